// SPDX-License-Identifier: LGPL-2.1-or-later
#include "setup/setup_functions.h"

#include "base/log.h"
#include "tracefs/functions.h"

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

/* A module that is not loaded yet has no functions to choose from, but the kernel will wait. */
static int choose_or_await(struct setup *setup, const char *pattern, const char *module,
			   struct buffer *chosen)
{
	int result = choose_functions(setup, pattern, module, chosen);

	return result == -ENOENT && functions_await_module(pattern, module, chosen) ? 0 : result;
}

/* Scripts name functions that only some kernels have. */
static int pass_over_stale(int result, struct names *stale)
{
	return result == -ENOENT ? names_add(stale, error_message()) : result;
}

/* An empty filter would mean every function. */
static int check_some_left(const struct names *stale, bool any_left)
{
	if (stale->all.count && !any_left)
		return fail(ENOENT, "%s", stale->all.items[0]);
	array_for_each(message, &stale->all)
		log_warning("%s", *message);
	return 0;
}

int setup_check_functions(struct setup *setup, struct setup_instance *instance)
{
	const struct plan_instance *plan = instance->plan;
	AUTO_NAMES stale = {};
	AUTO_NAMES stale_exclusions = {};

	array_for_each(pattern, &plan->functions.all) {
		TRY(function_is_command(*pattern)
			    ? check_function_command(setup, *pattern)
			    : pass_over_stale(choose_or_await(setup, *pattern, plan->module,
							      &instance->functions),
					      &stale));
	}
	TRY(check_some_left(&stale, instance->functions.size));
	array_for_each(pattern, &plan->not_functions.all)
		TRY(pass_over_stale(exclude_functions(setup, instance, *pattern),
				    &stale_exclusions));
	TRY(check_some_left(&stale_exclusions, true));
	if (plan->module && !instance->functions.size && !instance->not_functions.size)
		TRY(choose_or_await(setup, "", plan->module, &instance->functions));
	return check_function_stacks(setup, instance);
}

static int check_graph_functions(struct setup *setup)
{
	AUTO_NAMES stale = {};

	array_for_each(pattern, &setup->plan->graph_functions.all)
		TRY(pass_over_stale(choose_for_graph(setup, *pattern, &setup->graph_functions),
				    &stale));
	return check_some_left(&stale, setup->graph_functions.size);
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

int setup_finish_functions(struct setup *setup)
{
	TRY(check_graph_functions(setup));
	names_free(&setup->functions);
	return check_filters_apply(setup);
}
