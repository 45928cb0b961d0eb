// SPDX-License-Identifier: LGPL-2.1-or-later
/* Everything that can be known to be wrong with a plan before the kernel is touched. */
#include <ctype.h>
#include <stdio.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "clock/host_clocks.h"
#include "file/header.h"
#include "setup/chosen_tasks.h"
#include "setup/setup.h"
#include "tracefs/events.h"
#include "tracefs/functions.h"

#define SUBBUFFER_PAGE_LIMIT 128
#define TSC2NSEC "tsc2nsec"

static int parse_cpumask(const char *typed, struct cpu_set *set)
{
	const char *digits = typed + strspn(typed, " ");
	unsigned cpu = 0;

	digits += strncasecmp(digits, "0x", 2) ? 0 : 2;
	for (size_t i = strlen(digits); i--;) {
		if (strchr(", \n", digits[i]))
			continue;
		if (!isxdigit((unsigned char)digits[i]) || cpu == CPU_LIMIT)
			return fail(EINVAL,
				    "'%s' is not a CPU mask: use hexadecimal, or -1 for all",
				    typed);
		unsigned long bits = strtoul((char[]){ digits[i], 0 }, NULL, 16);

		for (int bit = 0; bit < 4; bit++, cpu++) {
			if (bits >> bit & 1)
				cpu_set_add(set, cpu);
		}
	}
	return 0;
}

int cpumask_format(const char *typed, int cpu_count, struct buffer *mask)
{
	bool all = streq(typed, "-1"), any = false;
	struct cpu_set set = {};
	unsigned digit = 0;

	if (!all)
		TRY(parse_cpumask(typed, &set));
	for (int cpu = cpu_count - 1; cpu >= 0; cpu--) {
		digit = digit << 1 | (all || cpu_set_has(&set, cpu));
		any = any || digit;
		if (cpu % 4)
			continue;
		buffer_printf(mask, "%x%s", digit, cpu && cpu % 32 == 0 ? "," : "");
		digit = 0;
	}
	if (!any)
		return fail(EINVAL, "the CPU mask '%s' has none of CPUs 0 to %d", typed,
			    cpu_count - 1);
	return buffer_check(mask);
}

/* Fails unless @name is a word of a top-level file. */
static int check_listed(const char *what, const char *name, const char *file)
{
	struct nearest nearest = { .typed = name };
	AUTO_NAMES known = {};
	AUTO_BUFFER all = {};

	TRY(kernel_words("", file, " \n[]", &known));
	if (names_have(&known, name))
		return 0;
	array_for_each(word, &known.all) {
		nearest_offer(&nearest, *word);
		buffer_printf(&all, " %s", *word);
	}
	return fail(ENOENT, "unknown %s '%s'%s; this kernel has%s", what, name,
		    nearest_hint(&nearest), buffer_text(&all));
}

int setup_find_option(const char *option, struct kernel_path *file, const char **value)
{
	struct nearest nearest = { .typed = option };
	AUTO_NAMES known = {};

	TRY(kernel_list("", "options", false, &known));
	bool off = !names_have(&known, option) && starts_with(option, "no");
	const char *name = option + (off ? 2 : 0);

	*value = off ? "0" : "1";
	snprintf(file->text, sizeof(file->text), "options/%s", name);
	if (names_have(&known, name))
		return 0;
	array_for_each(other, &known.all) {
		char offered[NAME_MAX + 3];

		snprintf(offered, sizeof(offered), "%s%s", off ? "no" : "", *other);
		nearest_offer(&nearest, offered);
	}
	return fail(ENOENT, "unknown option '%s'%s; 'ticktrace list -o' lists them", option,
		    nearest_hint(&nearest));
}

static int check_clock(const struct plan *plan, struct setup_instance *instance)
{
	const char *clock = instance->plan->clock ?: plan->default_clock;

	if (!clock && plan->tsc2nsec)
		clock = TSC2NSEC;
	if (!clock)
		return 0;
	instance->clock = streq(clock, TSC2NSEC) ? clock_name(HOST_COUNTER_CLOCK) : clock;
	instance->tsc2nsec =
		clock_find(clock) == CLK_TSC && (plan->tsc2nsec || streq(clock, TSC2NSEC));
	return check_listed("clock", instance->clock, "trace_clock");
}

static int check_event(struct setup *setup, const struct plan_event *event)
{
	if (!setup->events.all.count)
		TRY(events_list(&setup->events));
	if (events_check(&setup->events, event->pattern) < 0) {
		if (!event->optional && !setup->plan->ignore_missing_events)
			return error_code();
		log_info("%s", error_message());
	}
	if (event->filter && !event->filter[strspn(event->filter, " \t\n")])
		return fail(EINVAL, "the filter for '%s' is empty", event->pattern);
	array_for_each(trigger, &event->triggers.all) {
		if (!isalpha((unsigned char)**trigger) &&
		    (**trigger != '!' || setup->mode != SETUP_SET))
			return fail(EINVAL,
				    "'%s' is not a trigger such as 'stacktrace' or 'traceoff:1'",
				    *trigger);
	}
	return 0;
}

static int choose_functions(struct setup *setup, const char *pattern, const char *module,
			    struct buffer *chosen)
{
	if (!kernel_has("", "available_filter_functions"))
		return fail(ENOTSUP, "this kernel cannot filter functions (CONFIG_DYNAMIC_FTRACE)");
	if (!pattern[0] && !module)
		return fail(EINVAL, "a function's name is empty");
	if (!setup->functions.all.count)
		TRY(kernel_words("", "available_filter_functions", "\n", &setup->functions));
	return functions_match(&setup->functions, pattern, module, chosen);
}

/* The graph's files take no indexes, and a name at a time is slow, so the kernel expands a glob. */
static int choose_for_graph(struct setup *setup, const char *pattern, struct buffer *list)
{
	AUTO_BUFFER chosen = {};
	AUTO_NAMES names = {};

	TRY(choose_functions(setup, pattern, NULL, &chosen));
	TRY(names_split(&names, function_is_glob(pattern) ? pattern : buffer_text(&chosen), "\n"));
	names_sort(&names);
	array_for_each(name, &names.all)
		buffer_printf(list, "%.*s\n", (int)strcspn(*name, " "), *name);
	return buffer_check(list);
}

/* As in trace-cmd, the top level's graph leaves out what the function calls too. */
static int exclude_functions(struct setup *setup, struct setup_instance *instance,
			     const char *pattern)
{
	const struct plan_instance *plan = instance->plan;

	if (!plan->name[0] && !plan->module && plan_has_tracer(plan, "function_graph"))
		return choose_for_graph(setup, pattern, &setup->graph_exclusions);
	return choose_functions(setup, pattern, plan->module, &instance->not_functions);
}

/* `set` and -K leave a filter in place, which may be narrow enough. */
static int check_function_stacks(const struct setup *setup, const struct setup_instance *instance)
{
	const struct plan_instance *plan = instance->plan;
	bool traces_functions = plan_has_tracer(plan, "function");
	bool clears_filter = setup->mode != SETUP_SET && !setup->plan->keep_setup;
	const char *flag = plan->function_stacks ? "--func-stack" : NULL;

	array_for_each(option, &plan->options.all) {
		if (traces_functions && clears_filter && streq(*option, "func_stack_trace"))
			flag = "-O func_stack_trace";
	}
	if (flag && !instance->functions.size)
		return fail(EINVAL,
			    "%s needs -l: a stack for every function can lock the machine up",
			    flag);
	if (plan->function_stacks && !traces_functions && setup->mode != SETUP_SET)
		return fail(EINVAL, "--func-stack needs -p function");
	return 0;
}

static int check_function_command(struct setup *setup, const char *command)
{
	AUTO_BUFFER chosen = {};

	TRY(function_check_command(command));
	return choose_functions(setup, strndupa(command, strcspn(command, ":")), NULL, &chosen);
}

static int check_functions(struct setup *setup, struct setup_instance *instance)
{
	const struct plan_instance *plan = instance->plan;

	array_for_each(pattern, &plan->functions.all) {
		TRY(function_is_command(*pattern) ? check_function_command(setup, *pattern)
						  : choose_functions(setup, *pattern, plan->module,
								     &instance->functions));
	}
	array_for_each(pattern, &plan->not_functions.all)
		TRY(exclude_functions(setup, instance, *pattern));
	if (plan->module && !instance->functions.size && !instance->not_functions.size)
		TRY(choose_functions(setup, "", plan->module, &instance->functions));
	return check_function_stacks(setup, instance);
}

static int check_sizes(const struct setup *setup, const struct plan_instance *instance)
{
	int64_t page_kb = getpagesize() / 1024;
	int64_t memory_kb = sysconf(_SC_PHYS_PAGES) * page_kb;

	if (instance->buffer_kb > memory_kb / MAX(sysconf(_SC_NPROCESSORS_ONLN), 1))
		return fail(
			ENOMEM,
			"-b %" PRId64
			" is in KiB for each CPU, and together that is more than this machine's memory",
			instance->buffer_kb);
	if (instance->subbuf_kb && !kernel_has("", "buffer_subbuf_size_kb"))
		return fail(ENOTSUP, "--subbuf-size needs Linux 6.8 or later");
	if (instance->subbuf_kb > SUBBUFFER_PAGE_LIMIT * page_kb)
		return fail(ERANGE, "--subbuf-size is in KiB, and at most %" PRId64,
			    SUBBUFFER_PAGE_LIMIT * page_kb);
	return 0;
}

static int check_instance(struct setup *setup, struct setup_instance *instance)
{
	const struct plan_instance *plan = instance->plan;
	struct kernel_path file;
	const char *value;

	if (plan->remove && plan_instance_is_configured(plan))
		return fail(EINVAL, "instance %s is to be removed, so it takes no settings",
			    plan->name);
	if (plan->remove)
		return kernel_require_instance(plan->name);
	if (plan->name[0])
		TRY(kernel_check_instance_name(plan->name));
	TRY(check_clock(setup->plan, instance));
	if (plan->tracer)
		TRY(check_listed("tracer", plan->tracer, "available_tracers"));
	array_for_each(event, &plan->events)
		TRY(check_event(setup, event));
	array_for_each(option, &plan->options.all)
		TRY(setup_find_option(*option, &file, &value));
	if (plan->cpumask)
		TRY(cpumask_format(plan->cpumask, setup->cpu_count, &instance->cpumask));
	TRY(check_sizes(setup, plan));
	TRY(chosen_tasks_check(setup->plan, plan));
	return check_functions(setup, instance);
}

/* A filter that restrains no tracer, beside a tracer with no filter, was meant for that one. */
static int check_filters_apply(const struct setup *setup)
{
	const struct setup_instance *unfiltered = NULL, *idle = NULL;
	bool graph_filter_is_idle = setup->graph_functions.size;

	if (setup->mode == SETUP_SET || setup->plan->keep_setup)
		return 0;
	array_for_each(instance, &setup->instances) {
		bool graphs = plan_has_tracer(instance->plan, "function_graph");

		graph_filter_is_idle = graph_filter_is_idle && !graphs;
		if (instance->functions.size && !plan_runs_tracer(instance->plan))
			idle = instance;
		if (!instance->functions.size &&
		    (graphs ? !setup->graph_functions.size
			    : plan_has_tracer(instance->plan, "function")))
			unfiltered = instance;
	}
	if (!unfiltered || (!idle && !graph_filter_is_idle))
		return 0;
	if (!idle)
		return fail(
			EINVAL,
			"-g is for function_graph, so -p function would trace every function; use -l");
	return fail(EINVAL,
		    "-l belongs to %s, which has no tracer, so %s would trace every function",
		    kernel_label(idle->name).text, kernel_label(unfiltered->name).text);
}

static int check_command(const struct plan *plan)
{
	if (plan->only_command && !plan->command)
		return fail(EINVAL, "-F needs a command; -P traces a process that is running");
	if (plan->user && !plan->command)
		return fail(EINVAL, "--user needs a command");
	return 0;
}

int setup_check(struct setup *setup, const struct plan *plan, enum setup_mode mode)
{
	*setup = (struct setup){ .plan = plan, .mode = mode };
	if (plan->instances.count >= INSTANCE_LIMIT)
		return fail(E2BIG, "a trace holds at most %d instances", INSTANCE_LIMIT - 1);
	if (!plan->instances.count && mode != SETUP_SET)
		return fail(EINVAL, "nothing to trace: name events with -e, or a tracer with -p");
	TRY(kernel_init());
	TRY(setup->cpu_count = kernel_cpu_count());
	array_for_each(wanted, &plan->instances) {
		struct setup_instance *instance = array_push(&setup->instances);

		if (!instance)
			return -ENOMEM;
		*instance = (struct setup_instance){ .plan = wanted, .name = wanted->name };
		TRY(check_instance(setup, instance));
	}
	array_for_each(pattern, &plan->graph_functions.all)
		TRY(choose_for_graph(setup, *pattern, &setup->graph_functions));
	names_free(&setup->functions);
	TRY(check_filters_apply(setup));
	return check_command(plan);
}

void setup_free(struct setup *setup)
{
	array_for_each(instance, &setup->instances) {
		buffer_free(&instance->cpumask);
		buffer_free(&instance->functions);
		buffer_free(&instance->not_functions);
	}
	array_free(&setup->instances);
	names_free(&setup->events);
	names_free(&setup->functions);
	buffer_free(&setup->graph_functions);
	buffer_free(&setup->graph_exclusions);
}

/* A value may hold anything, but a setting is one line. */
static void describe(struct buffer *text, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_printf(text, "%s=", name);
	for (; *value; value++)
		buffer_add_char(text, iscntrl((unsigned char)*value) ? ' ' : *value);
	buffer_add_char(text, '\n');
}

static void describe_each(struct buffer *text, const char *name, const struct texts *values)
{
	array_for_each(value, &values->all)
		describe(text, name, *value);
}

void setup_describe(const struct setup *setup, const struct setup_instance *instance,
		    struct buffer *text)
{
	const struct plan_instance *plan = instance->plan;

	array_for_each(event, &plan->events) {
		describe(text, event->exclude ? "not_event" : "event", event->pattern);
		describe(text, "filter", event->filter);
		describe_each(text, "trigger", &event->triggers);
	}
	describe_each(text, "option", &plan->options);
	describe_each(text, "function", &plan->functions);
	describe_each(text, "not_function", &plan->not_functions);
	describe_each(text, "graph_function", &setup->plan->graph_functions);
	describe(text, "module", plan->module);
	describe(text, "max_graph_depth", setup->plan->max_graph_depth);
}
