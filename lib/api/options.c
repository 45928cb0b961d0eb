// SPDX-License-Identifier: LGPL-2.1-or-later
#include "api/objects.h"

struct tt_options *tt_options_new(void)
{
	return allocate(1, sizeof(struct tt_options));
}

void tt_options_free(struct tt_options *options)
{
	if (!options)
		return;
	array_for_each(string, &options->strings)
		free(*string);
	array_free(&options->strings);
	array_free(&options->timeline.inputs);
	array_free(&options->timeline.instances);
	array_free(&options->filters.rules);
	free(options);
}

/* Replaces *@text by a copy that lasts as long as @options. */
static int keep(struct tt_options *options, const char **text)
{
	if (!*text)
		return fail(EINVAL, "a name is NULL");
	char **slot = array_push(&options->strings);

	if (!slot)
		return -ENOMEM;
	*text = *slot = string_copy(*text);
	return *slot ? 0 : -ENOMEM;
}

int tt_options_add_file(struct tt_options *options, const char *path)
{
	TRY(keep(options, &path));
	return array_append(&options->timeline.inputs, (struct timeline_input){ .path = path });
}

int tt_options_set_timeline(struct tt_options *options, const char *clock)
{
	TRY(keep(options, &clock));
	options->timeline.clock = clock;
	return 0;
}

int tt_options_add_instance(struct tt_options *options, const char *name)
{
	TRY(keep(options, &name));
	return array_append(&options->timeline.instances, name);
}

int tt_options_add_cpu(struct tt_options *options, unsigned cpu)
{
	if (cpu >= CPU_LIMIT)
		return fail(EINVAL, "CPU %u is past the limit of %u", cpu, CPU_LIMIT - 1);
	cpu_set_add(&options->cpus, cpu);
	options->timeline.cpus = &options->cpus;
	return 0;
}

int tt_options_set_window(struct tt_options *options, uint64_t first, uint64_t last)
{
	if (last && last < first)
		return fail(EINVAL, "the time window ends before it starts");
	options->timeline.from = first;
	options->timeline.to = last;
	return 0;
}

int tt_options_add_filter(struct tt_options *options, const char *filter, bool exclude)
{
	TRY(keep(options, &filter));
	struct filter_rule rule = { .text = filter, .negated = exclude, .input = EVERY_INPUT };

	return array_append(&options->filters.rules, rule);
}

int api_options_copy(struct tt_options *to, const struct tt_options *from)
{
	array_for_each(input, &from->timeline.inputs)
		TRY(tt_options_add_file(to, input->path));
	array_for_each(name, &from->timeline.instances)
		TRY(tt_options_add_instance(to, *name));
	array_for_each(rule, &from->filters.rules)
		TRY(tt_options_add_filter(to, rule->text, rule->negated));
	if (from->timeline.clock)
		TRY(tt_options_set_timeline(to, from->timeline.clock));
	to->cpus = from->cpus;
	to->timeline.cpus = from->timeline.cpus ? &to->cpus : NULL;
	return tt_options_set_window(to, from->timeline.from, from->timeline.to);
}
