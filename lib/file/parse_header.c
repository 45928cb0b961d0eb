// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/parse_header.h"

#include "base/parse.h"
#include "file/tail.h"

int parse_keep_option(struct trace_file *file, uint16_t id, struct span data)
{
	if (file->header.options.all.count == OPTION_COUNT_LIMIT)
		return fail(EBADMSG, "there are more options than the limit of %u",
			    OPTION_COUNT_LIMIT);
	return options_add(&file->header.options, id, data);
}

void parse_tail(struct input *input, struct trace_instance *instance, struct span option,
		size_t standard_size)
{
	if (tail_decode(instance, option, standard_size, input->file->header.big_endian) < 0)
		trace_file_damage(input->file, input->at - option.size, "%s", error_message());
}

int parse_set_cpu_count(struct trace_file *file, uint64_t count)
{
	if (count > CPU_LIMIT)
		return fail(EBADMSG, "%" PRIu64 " CPUs is past the limit of %d", count, CPU_LIMIT);
	file->header.cpu_count = MAX(file->header.cpu_count, count);
	return 0;
}

int parse_add_cpu(struct trace_file *file, struct trace_instance *instance, struct cpu_data data)
{
	if (!instance->is_text)
		TRY(parse_set_cpu_count(file, (uint64_t)data.cpu + 1));
	if (instance->cpus.count && array_last(&instance->cpus)->cpu >= data.cpu)
		return fail(EBADMSG, "the CPUs of instance %s are out of order",
			    instance_label(instance));
	if (data.offset > INT64_MAX || data.size > INT64_MAX - data.offset)
		return fail(EBADMSG, "the data of CPU %u has an impossible offset or size",
			    data.cpu);
	return array_append(&instance->cpus, data);
}

int parse_set_clock(struct trace_instance *instance, const char *clock)
{
	char *copy = string_copy(clock);

	if (!copy)
		return -ENOMEM;
	free(instance->clock);
	instance->clock = copy;
	return 0;
}
