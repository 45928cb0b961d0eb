// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/header.h"

#include "base/span.h"

struct trace_instance *header_add_instance(struct trace_header *header, const char *name,
					   const char *clock, uint32_t page_size)
{
	if (header->instances.count >= INSTANCE_LIMIT) {
		error_set(E2BIG, "there are more instances than the limit of %d", INSTANCE_LIMIT);
		return NULL;
	}
	struct trace_instance made = { .name = string_copy(name),
				       .clock = string_copy(clock),
				       .page_size = page_size };

	if (made.name && made.clock && array_append(&header->instances, made) == 0)
		return array_last(&header->instances);
	instance_free(&made);
	return NULL;
}

static int copy_instance(struct trace_header *to, const struct trace_instance *from)
{
	struct trace_instance *copy =
		header_add_instance(to, from->name, from->clock, from->page_size);

	if (!copy)
		return error_code();
	copy->is_text = from->is_text;
	array_for_each(data, &from->cpus)
		TRY(array_append(&copy->cpus, *data));
	return options_copy(&copy->options, &from->options);
}

int header_copy(struct trace_header *to, const struct trace_header *from)
{
	*to = (struct trace_header){
		.version = from->version,
		.big_endian = from->big_endian,
		.long_size = from->long_size,
		.page_size = from->page_size,
		.codec = from->codec,
		.cpu_count = from->cpu_count,
	};
	array_for_each(instance, &from->instances)
		TRY(copy_instance(to, instance));
	return options_copy(&to->options, &from->options);
}

void instance_free(struct trace_instance *instance)
{
	free(instance->name);
	free(instance->clock);
	array_free(&instance->cpus);
	options_free(&instance->options);
}

void header_free(struct trace_header *header)
{
	array_for_each(instance, &header->instances)
		instance_free(instance);
	array_free(&header->instances);
	options_free(&header->options);
}

const struct trace_option *instance_option(const struct trace_header *header,
					   const struct trace_instance *instance, uint16_t id)
{
	const struct trace_option *own = options_find(&instance->options, id);

	return own ? own : options_find(&header->options, id);
}

bool instance_has_data(const struct trace_instance *instance)
{
	array_for_each(data, &instance->cpus) {
		if (data->size)
			return true;
	}
	return false;
}

const char *instance_label(const struct trace_instance *instance)
{
	return *instance->name ? instance->name : "top";
}

/* The option is "Linux HOST RELEASE MACHINE". */
enum second_flag header_second_flag(const struct trace_header *header)
{
	const struct trace_option *uname = options_find(&header->options, OPTION_UNAME);
	struct span rest = uname ? span_until_nul(option_span(uname)) : (struct span){};
	uint64_t major, minor;

	span_split(&rest, ' ');
	span_split(&rest, ' ');
	struct span release = span_split(&rest, ' ');

	if (!span_skip_number(&release, 10, &major) || !span_skip(&release, ".") ||
	    !span_skip_number(&release, 10, &minor))
		return SECOND_FLAG_UNKNOWN;
	bool is_real_time = memmem(release.data, release.size, "rt", 2) ||
			    memmem(release.data, release.size, "realtime", 8);

	if (major > 6 || (major == 6 && minor >= (is_real_time ? 6 : 13)))
		return SECOND_FLAG_LAZY_RESCHED;
	/* From 6.6 on, a kernel may have the real-time patches without saying so. */
	return major < 6 || minor < 6 ? SECOND_FLAG_NO_IRQ_STATE : SECOND_FLAG_UNKNOWN;
}
