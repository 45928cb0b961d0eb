// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/hist/hist.h"

#include "analyze/stacks.h"

struct hist_task {
	struct call_node *root, *top;		     /* the call that it is in */
	int32_t graph_depths[STACK_DEPTH_LIMIT + 1]; /* the tracer's, for each of ours */
	bool top_is_uncounted;
	struct call_node *last; /* what its last event counted, which a stack trace replaces */
	uint64_t last_name;
};

static inline uint64_t function_frame(struct hist *hist, struct catalog *catalog, uint64_t address)
{
	uint64_t key = address ^ (uintptr_t)catalog;
	const char *name = map_get(&hist->names, key);

	if (likely(name))
		return (uintptr_t)name;
	name = kernel_function_name(hist->analysis, catalog, address);
	return name && map_put(&hist->names, key, (void *)name) == 0 ? (uintptr_t)name : 0;
}

static inline struct hist_task *task_of(struct hist *hist, const struct event *event)
{
	struct hist_task *task = map_get(&hist->tasks, event_task_key(event));

	if (likely(task))
		return task;
	task = map_get_or_create(&hist->tasks, event_task_key(event), sizeof(*task));
	if (task)
		task->top = task->root = call_tree_find(
			&hist->chains, NULL, hist->merge_tasks ? 0 : (uint32_t)event->pid);
	return task && task->root ? task : NULL;
}

static void pop(struct hist_task *task)
{
	task->top = task->top->parent;
}

static int push(struct hist *hist, struct hist_task *task, uint64_t frame)
{
	if (unlikely(task->top->depth == STACK_DEPTH_LIMIT))
		pop(task);
	struct call_node *node = frame ? call_tree_child(&hist->chains, task->top, frame) : NULL;

	if (unlikely(!node))
		return error_code();
	task->top = node;
	return 0;
}

/* The function tracer shows no returns. As in trace-cmd, a chain counts where it stops growing. */
static int on_function(const struct event *event, const struct binding *binding)
{
	struct hist *hist = binding->context;
	struct hist_task *task = task_of(hist, event);
	uint64_t function = function_frame(hist, event->catalog,
					   field_unsigned(binding->fields[0], event->data));
	uint64_t caller = function_frame(hist, event->catalog,
					 field_unsigned(binding->fields[1], event->data));

	if (unlikely(!task))
		return error_code();
	if (task->top_is_uncounted && task->top->depth && task->top->frame != caller)
		task->top->tally.count++;
	while (task->top->depth && task->top->frame != caller)
		pop(task);
	if (!task->top->depth)
		TRY(push(hist, task, caller));
	task->top_is_uncounted = true;
	task->last = NULL;
	task->last_name = function;
	return push(hist, task, function);
}

static int on_graph(const struct event *event, const struct binding *binding)
{
	struct hist *hist = binding->context;
	struct hist_task *task = task_of(hist, event);
	int32_t depth = (int32_t)bound_integer(event, binding, 1);

	if (unlikely(!task))
		return error_code();
	while (task->top->depth && task->graph_depths[task->top->depth] >= depth)
		pop(task);
	task->last_name = 0;
	if (binding->subscription->detail)
		return 0;
	TRY(push(hist, task,
		 function_frame(hist, event->catalog,
				field_unsigned(binding->fields[0], event->data))));
	task->graph_depths[task->top->depth] = depth;
	task->top->tally.count++;
	return 0;
}

static int count_event(struct hist *hist, struct hist_task *task, struct call_node *caller)
{
	task->last = caller ? call_tree_child(&hist->chains, caller, task->last_name) : NULL;
	if (unlikely(!task->last))
		return error_code();
	task->last->tally.count++;
	task->last->marked = true;
	return 0;
}

static int on_event(const struct event *event, const struct binding *binding)
{
	struct hist *hist = binding->context;
	struct hist_task *task = task_of(hist, event);

	if (unlikely(!task))
		return error_code();
	task->last_name = (uintptr_t)binding->type->name;
	return count_event(hist, task, task->top);
}

static int on_stack(const struct event *event, const struct binding *binding)
{
	struct hist *hist = binding->context;
	struct hist_task *task = task_of(hist, event);
	const struct interned *stack =
		stack_intern(hist->analysis, event, binding->fields[0], binding->fields[1]);

	if (!task || !stack)
		return error_code();
	if (!task->last_name)
		return 0;
	if (task->last)
		task->last->tally.count--;
	else
		task->top_is_uncounted = false;
	struct call_node *node = task->root;

	for (size_t i = stack_depth(stack); node && i > 0; i--) {
		const struct symbol *symbol =
			symbols_find(catalog_symbols(event->catalog), stack->words[i - 1]);

		if (!symbol)
			continue;
		const char *name = kernel_symbol_name(hist->analysis, symbol);

		node = name ? call_tree_child(&hist->chains, node, (uintptr_t)name) : NULL;
	}
	TRY(count_event(hist, task, node));
	task->last_name = 0;
	return 0;
}

static void release_machine(void *state)
{
	struct hist *hist = state;

	call_tree_free(&hist->chains);
	map_free(&hist->tasks, free);
	map_free(&hist->names, NULL);
}

static int begin_machine(void *state, struct analysis *analysis, void *merge_tasks)
{
	static const struct subscription table[] = {
		{ "ftrace",
		  "function",
		  on_function,
		  { "ip", "parent_ip" },
		  .every_instance = true },
		{ "ftrace", "funcgraph_entry", on_graph, { "func", "depth" }, false, true },
		{ "ftrace", "funcgraph_exit", on_graph, { "func", "depth" }, true, true },
		{ "ftrace",
		  "kernel_stack",
		  on_stack,
		  { "caller", "size" },
		  .every_instance = true },
		{ "*", "*", on_event, .every_instance = true, .last_resort = true },
		{},
	};
	struct hist *hist = state;

	hist->analysis = analysis;
	hist->merge_tasks = *(bool *)merge_tasks;
	return analysis_subscribe(analysis, table, hist);
}

static int end_machine(void *state, void *context)
{
	struct hist *hist = state;

	map_for_each(slot, &hist->tasks) {
		struct hist_task *task = slot->value;

		task->top->tally.count += task->top_is_uncounted && task->top->depth;
	}
	return analysis_note_losses(
		hist->analysis, "counts are too low, and a chain that spans a gap may be wrong");
}

int hist_measure(struct pass *pass, bool merge_tasks)
{
	static const struct analyzer analyzer = {
		.state_size = sizeof(struct hist),
		.begin = begin_machine,
		.end = end_machine,
		.release = release_machine,
	};

	return pass_run(pass, &analyzer, &merge_tasks);
}
