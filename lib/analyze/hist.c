// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/hist.h"

#include "analyze/call_tree.h"
#include "analyze/stacks.h"
#include "analyze/table.h"

#define TREE_INDENT "            "
#define NAME_WIDTH 30

/*
 * Chains are counted outermost first, which costs one step an event, and turned round at the end.
 * Frames are names, told apart by their addresses. A root's frame is a pid. Events are marked.
 */
struct hist {
	struct analysis *analysis;
	struct buffer *out;
	bool merge_tasks;
	struct call_tree forward, backward;
	struct map tasks;
	struct map names; /* by address */

	struct buffer prefix;
};

struct hist_task {
	struct call_node *root, *top; /* the call that it is in */
	size_t depth;
	int32_t graph_depths[STACK_DEPTH_LIMIT + 1]; /* the tracer's, for each of ours */
	bool top_is_uncounted;
	struct call_node *last; /* what its last event counted, which a stack trace replaces */
	uint64_t last_name;
};

static const char *name_of(const struct call_node *node)
{
	return (const char *)(uintptr_t)node->frame; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t function_frame(struct hist *hist, struct catalog *catalog, uint64_t address)
{
	uint64_t key = address ^ (uintptr_t)catalog;
	const char *name = map_get(&hist->names, key);

	if (likely(name))
		return (uintptr_t)name;
	name = kernel_function_name(hist->analysis, catalog, address);
	return name && map_put(&hist->names, key, (void *)name) == 0 ? (uintptr_t)name : 0;
}

static struct hist_task *task_of(struct hist *hist, const struct event *event)
{
	struct hist_task *task = map_get(&hist->tasks, event_task_key(event));

	if (likely(task))
		return task;
	task = map_get_or_create(&hist->tasks, event_task_key(event), sizeof(*task));
	if (task)
		task->top = task->root = call_tree_child(
			&hist->forward, NULL, hist->merge_tasks ? 0 : (uint32_t)event->pid);
	return task && task->root ? task : NULL;
}

static void pop(struct hist_task *task)
{
	task->top = task->top->parent;
	task->depth--;
}

static int push(struct hist *hist, struct hist_task *task, uint64_t frame)
{
	if (unlikely(task->depth == STACK_DEPTH_LIMIT))
		pop(task);
	struct call_node *node = frame ? call_tree_child(&hist->forward, task->top, frame) : NULL;

	if (unlikely(!node))
		return error_code();
	task->top = node;
	task->depth++;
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
	if (task->top_is_uncounted && task->top->frame != caller)
		task->top->tally.count++;
	while (task->depth && task->top->frame != caller)
		pop(task);
	if (!task->depth)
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
	while (task->depth && task->graph_depths[task->depth] >= depth)
		pop(task);
	task->last_name = 0;
	if (binding->subscription->detail)
		return 0;
	TRY(push(hist, task,
		 function_frame(hist, event->catalog,
				field_unsigned(binding->fields[0], event->data))));
	task->graph_depths[task->depth] = depth;
	task->top->tally.count++;
	return 0;
}

static int count_event(struct hist *hist, struct hist_task *task, struct call_node *caller)
{
	task->last = caller ? call_tree_child(&hist->forward, caller, task->last_name) : NULL;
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
	task->last_name = (uintptr_t)event->type->name;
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

		node = symbol ? call_tree_child(&hist->forward, node, (uintptr_t)symbol->name)
			      : node;
	}
	TRY(count_event(hist, task, node));
	task->last_name = 0;
	return 0;
}

/* Adds a chain innermost first, under a node for its task, which is a child of @all. */
static int turn_round(struct hist *hist, struct call_node *all, const struct call_node *leaf)
{
	const struct call_node *task = leaf;

	while (task->parent)
		task = task->parent;
	struct call_node *node = call_tree_child(&hist->backward, all, task->frame);

	for (const struct call_node *frame = leaf; node && frame != task; frame = frame->parent) {
		node = call_tree_child(&hist->backward, node, frame->frame);
		if (node) {
			node->tally.count += leaf->tally.count;
			node->marked |= frame->marked;
		}
	}
	all->tally.count += leaf->tally.count;
	return node ? 0 : error_code();
}

static double percent(const struct call_node *part, const struct call_node *whole)
{
	return 100.0 * (double)part->tally.count / (double)whole->tally.count;
}

static bool forks(const struct call_node *node)
{
	while (node->children.count == 1)
		node = node->children.items[0];
	return node->children.count;
}

/* Lists callers a line each, with no figures, while there is no choice. Returns the last. */
static const struct call_node *print_only_callers(struct hist *hist, const struct call_node *node,
						  size_t indent)
{
	bool to_the_end = !forks(node);

	while (to_the_end ? node->children.count > 0 : call_node_sequel(node) != NULL) {
		node = node->children.items[0];
		buffer_add(hist->out, hist->prefix.data, MIN(indent, hist->prefix.size));
		add_printable(hist->out, name_of(node));
		buffer_add_char(hist->out, '\n');
	}
	return node;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than STACK_DEPTH_LIMIT */
static void print_callers(struct hist *hist, const struct call_node *parent)
{
	size_t indent = hist->prefix.size;

	array_for_each(child, &parent->children) {
		const struct call_node *node = *child;
		const char *prefix = buffer_text(&hist->prefix);

		buffer_printf(hist->out, "%s|\n%s|--%%%.2f-- ", prefix, prefix,
			      percent(node, parent));
		add_printable(hist->out, name_of(node));
		buffer_printf(hist->out, "  # %" PRIu64 "\n", node->tally.count);
		buffer_add_text(&hist->prefix, child == array_last(&parent->children)
						       ? "           "
						       : "|          ");
		node = print_only_callers(hist, node, hist->prefix.size);
		buffer_add_text(&hist->prefix, "  ");
		print_callers(hist, node);
		hist->prefix.size = indent;
	}
}

static void print_entry(struct hist *hist, const struct call_node *node)
{
	const char *name = name_of(node), *star = node->marked ? "*" : "";
	int32_t pid = (int32_t)node->parent->frame;

	buffer_printf(hist->out, "  %%%.2f ", percent(node, node->parent->parent));
	if (!hist->merge_tasks)
		buffer_printf(hist->out, " (%d) ", pid);
	add_printable(hist->out,
		      hist->merge_tasks ? "<all pids>" : analysis_task_name(hist->analysis, pid));
	buffer_fill(hist->out, ' ', 1 + NAME_WIDTH - MIN(strlen(name), NAME_WIDTH));
	add_printable(hist->out, name);
	buffer_printf(hist->out, " #%" PRIu64 "\n         |\n         --- %s", node->tally.count,
		      star);
	add_printable(hist->out, name);
	buffer_printf(hist->out, "%s\n", star);
	if (forks(node))
		print_callers(hist, node);
	else
		print_only_callers(hist, node, strlen(TREE_INDENT) - 2);
}

static int by_count(const void *left, const void *right)
{
	const struct call_node *a = *(struct call_node *const *)left,
			       *b = *(struct call_node *const *)right;

	return compare_values(b->tally.count, a->tally.count) ?: compare_values(a->parent->frame, b->parent->frame) ?: strcmp(name_of(a), name_of(b));
}

static int print_entries(struct hist *hist, const struct call_node *all)
{
	ARRAY(struct call_node *) entries = {};
	int result = 0;

	array_for_each(task, &all->children)
		array_for_each(entry, &(*task)->children)
			result = result ?: array_append(&entries, *entry);
	array_sort(&entries, by_count);
	buffer_add_text(&hist->prefix, TREE_INDENT);
	array_for_each(entry, &entries) {
		buffer_add_text(hist->out, entry == entries.items ? "" : "\n");
		print_entry(hist, *entry);
	}
	array_free(&entries);
	return result ?: buffer_check(&hist->prefix);
}

static void hist_release(struct hist *hist)
{
	call_tree_free(&hist->forward);
	call_tree_free(&hist->backward);
	map_free(&hist->tasks, free);
	map_free(&hist->names, NULL);
	buffer_free(&hist->prefix);
}

int hist_print(struct analysis *analysis, bool merge_tasks, struct buffer *out)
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
	CLEANUP(hist_release) struct hist hist = { analysis, out, merge_tasks };
	struct call_node *all = call_tree_child(&hist.backward, NULL, 0);

	TRY(all ? analysis_subscribe(analysis, table, &hist) : error_code());
	TRY(analysis_run(analysis));
	map_for_each(slot, &hist.tasks) {
		struct hist_task *task = slot->value;

		task->top->tally.count += task->top_is_uncounted;
	}
	array_for_each(entry, &hist.forward.nodes.all) {
		const struct call_node *node = (*entry)->value;

		TRY(node->parent && node->tally.count ? turn_round(&hist, all, node) : 0);
	}
	call_tree_sort(&hist.backward);
	TRY(print_entries(&hist, all));
	return analysis_note_losses(
		analysis, "counts are too low, and a chain that spans a gap may be wrong");
}
