// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/writer.h"

#include "base/log.h"
#include "file/write_state.h"

static int check_fits_v6(const struct trace_header *header, const struct trace_instance *instance)
{
	if (instance->page_size != header->page_size && instance->cpus.count)
		return fail(
			EINVAL,
			"file version 6 has one page size, %u bytes, and instance %s has pages of %u; use version 7",
			header->page_size, instance_label(instance), instance->page_size);
	if (instance->is_text && header->instances.count > 1)
		return fail(
			EINVAL,
			"file version 6 cannot hold latency text beside other instances; use version 7");
	return 0;
}

static int check_cpus(const struct trace_header *header, const struct trace_instance *instance)
{
	array_for_each(data, &instance->cpus) {
		if (data->cpu >= MAX(header->cpu_count, 1) ||
		    (data != instance->cpus.items && data[-1].cpu >= data->cpu))
			return fail(EINVAL, "the CPUs of instance %s are out of order or range",
				    instance_label(instance));
	}
	return 0;
}

int trace_check_writable(const struct trace_header *header)
{
	if (header->version != 6 && header->version != 7)
		return fail(EINVAL, "there is no file version %d; use 6 or 7", header->version);
	if (header->version == 6 && header->codec != CODEC_NONE)
		return fail(
			EINVAL,
			"file version 6 cannot be compressed; use version 7, or compression none");
	if (!header->instances.count || *header->instances.items[0].name)
		return fail(EINVAL, "a trace must start with the top instance");
	array_for_each(instance, &header->instances) {
		TRY(check_cpus(header, instance));
		if (header->version == 6)
			TRY(check_fits_v6(header, instance));
	}
	return 0;
}

static int add_trace_clock(struct option_list *list, const char *clock)
{
	AUTO_FREE char *text = string_format("[%s]", clock);

	options_remove(list, OPTION_TRACECLOCK);
	return text ? options_add_text(list, OPTION_TRACECLOCK, text) : -ENOMEM;
}

/* Stock readers look for a clock only in a file that has this option. */
static int label_clocks(struct trace_header *header)
{
	array_for_each(instance, &header->instances) {
		if (!*instance->clock)
			continue;
		if (!options_find(&header->options, OPTION_TRACECLOCK))
			TRY(add_trace_clock(&header->options, instance->clock));
		TRY(add_trace_clock(&instance->options, instance->clock));
	}
	/* In version 6 they would take the first 8 bytes of a latency text for the clock's size. */
	if (header->version == 6 && header->instances.items[0].is_text)
		options_remove(&header->options, OPTION_TRACECLOCK);
	return 0;
}

/* In the new file they would point at something else. */
static void drop_offsets(struct option_list *list)
{
	for (size_t i = list->all.count; i--;) {
		uint16_t id = list->all.items[i].id;

		if (!list->all.items[i].is_offset && section_of_option(id) == SECTION_COUNT)
			continue;
		if (!option_name(id))
			log_warning(
				"section %u is of a kind that ticktrace does not know, and is left out",
				id);
		options_remove(list, id);
		i = MIN(i, list->all.count);
	}
}

/*
 * Version 6 has no place for these sections, and trace-cmd 3.4 prints nothing of a file in which
 * one is not compressed. So they go in our tail, which it does not read.
 */
static int nest_optional_sections(struct write_state *state)
{
	for (int id = SECTION_V6_COUNT; id < SECTION_COUNT; id++) {
		struct span body = {};

		TRY(state->source->section(state->source->context, id, &body));
		if (body.size)
			TRY(options_add(&state->header.instances.items->options,
					section_option_id(id), body));
	}
	return 0;
}

static void add_initial_format(struct buffer *out, const struct trace_header *header)
{
	buffer_add(out, FILE_MAGIC, FILE_MAGIC_SIZE);
	buffer_add_string(out, header->version == 6 ? "6" : "7");
	buffer_add_uint(out, header->big_endian, 1);
	buffer_add_uint(out, header->long_size, 1);
	buffer_add_uint(out, header->page_size, 4);
}

static void write_state_free(struct write_state *state)
{
	header_free(&state->header);
	buffer_free(&state->pending);
	codec_state_free(&state->codec);
}

static int write_trace(int fd, const char *what, const struct trace_header *header,
		       const struct trace_source *source, bool only_describes)
{
	CLEANUP(write_state_free)
	struct write_state state = {
		.fd = fd, .what = what, .source = source, .pending.big_endian = header->big_endian
	};

	TRY(trace_check_writable(header));
	if (lseek(fd, 0, SEEK_CUR) < 0)
		return fail(ESPIPE,
			    "cannot write a trace to %s, in which we cannot seek; name a file",
			    what);
	TRY(header_copy(&state.header, header));
	drop_offsets(&state.header.options);
	if (header->codec == CODEC_NONE)
		TRY(nest_optional_sections(&state));
	TRY(label_clocks(&state.header));
	while (only_describes && state.header.instances.count)
		instance_free(&state.header.instances.items[--state.header.instances.count]);
	add_initial_format(&state.pending, header);
	return header->version == 6 ? write_state_write_v6(&state) : write_state_write_v7(&state);
}

int trace_write(int fd, const char *what, const struct trace_header *header,
		const struct trace_source *source)
{
	return write_trace(fd, what, header, source, false);
}

int trace_write_description(int fd, const char *what, const struct trace_header *header,
			    const struct trace_source *source)
{
	return write_trace(fd, what, header, source, true);
}
