// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/extension.h"

#include "base/cursor.h"

#define LOSS_SIZE 20

int extension_add_tsc2nsec(const struct trace_header *header, struct option_list *list,
			   struct tsc_scale scale)
{
	AUTO_BUFFER data = { .big_endian = header->big_endian };

	buffer_add_uint(&data, scale.mult, 4);
	buffer_add_uint(&data, scale.shift, 4);
	buffer_add_uint(&data, 0, 8);
	return options_add_buffer(list, OPTION_TSC2NSEC, &data);
}

static struct cursor cursor_over_option(const struct trace_header *header,
					const struct trace_option *option)
{
	return cursor_over(option ? option_span(option) : span_of_string(""), header->big_endian);
}

struct tsc_scale extension_get_tsc2nsec(const struct trace_header *header,
					const struct trace_instance *instance)
{
	struct cursor cursor =
		cursor_over_option(header, instance_option(header, instance, OPTION_TSC2NSEC));
	struct tsc_scale scale = { .mult = cursor_uint(&cursor, 4) };

	scale.shift = cursor_uint(&cursor, 4);
	return cursor.overrun || scale.shift > 63 ? (struct tsc_scale){} : scale;
}

int extension_add_losses(const struct trace_header *header, struct trace_instance *instance,
			 const struct losses *losses)
{
	AUTO_BUFFER data = { .big_endian = header->big_endian };

	buffer_add_uint(&data, losses->cpus.count, 4);
	array_for_each(loss, &losses->cpus) {
		buffer_add_uint(&data, loss->cpu, 4);
		buffer_add_uint(&data, loss->overwritten, 8);
		buffer_add_uint(&data, loss->dropped, 8);
	}
	return options_add_buffer(&instance->options, OPTION_LOSSES, &data);
}

int extension_get_losses(const struct trace_header *header, const struct trace_instance *instance,
			 struct losses *losses)
{
	const struct trace_option *option = options_find(&instance->options, OPTION_LOSSES);
	struct cursor cursor = cursor_over_option(header, option);

	for (uint32_t left = cursor_count(&cursor, LOSS_SIZE); left; left--) {
		struct cpu_loss loss = { .cpu = cursor_uint(&cursor, 4) };

		loss.overwritten = cursor_uint(&cursor, 8);
		loss.dropped = cursor_uint(&cursor, 8);
		TRY(array_append(&losses->cpus, loss));
	}
	return option && cursor.overrun ? fail(EBADMSG, "the count of lost events is malformed")
					: 0;
}

int extension_set_origin(const struct trace_header *header, struct trace_instance *instance,
			 struct time_origin origin)
{
	AUTO_BUFFER data = { .big_endian = header->big_endian };

	buffer_add_uint(&data, origin.bound_ns, 8);
	buffer_add_string(&data, origin.clock);
	options_remove(&instance->options, OPTION_ORIGIN);
	return options_add_buffer(&instance->options, OPTION_ORIGIN, &data);
}

struct time_origin extension_get_origin(const struct trace_header *header,
					const struct trace_instance *instance)
{
	struct cursor cursor =
		cursor_over_option(header, options_find(&instance->options, OPTION_ORIGIN));
	struct time_origin origin = { .bound_ns = cursor_uint(&cursor, 8) };

	origin.clock = cursor_string(&cursor);
	return cursor.overrun ? (struct time_origin){} : origin;
}
