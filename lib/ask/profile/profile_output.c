// SPDX-License-Identifier: LGPL-2.1-or-later
/* Prints a profile in trace-cmd's layout. */
#include <math.h>
#include <stdio.h>

#include "analyze/interrupts.h"
#include "ask/profile/profile_data.h"

#include "analyze/stacks.h"
#include "base/digits.h"
#include "base/human.h"
#include "file/task_states.h"
#include "present/table.h"

#define TREE_INDENT "          "

/* There may be a line for every page of memory, so what they are sorted by is kept together. */
struct listed_line {
	const struct profile_line *line;
	uint64_t order[4];
};

/* One heading and its lines: an owner, or with --by-comm all the tasks of one name. */
struct profile_section {
	const struct profile_owner *owner;
	const char *name;
	bool is_group;
	ARRAY(struct listed_line) lines;
};

struct printer {
	struct machine_profile *profile;
	struct buffer *out;
	struct intern_table by_owner, merged_lines;
	ARRAY(struct profile_section *) sections;
	const struct profile_line *line; /* the one whose stacks are being printed */
	struct buffer prefix;
};

static struct profile_section *section_for(struct printer *printer,
					   const struct profile_owner *owner)
{
	const char *name = owner->kind != OWNER_TASK ? ""
			   : owner->comm[0]
				   ? owner->comm
				   : analysis_task_name(printer->profile->analysis, owner->number);
	bool by_name = owner->kind == OWNER_TASK && printer->profile->options->by_comm;
	const void *key =
		by_name ? (const void *)intern_text(&printer->profile->analysis->names, name)
			: owner;
	struct profile_section *section =
		key ? intern_value(&printer->by_owner, span_of_object(&key), sizeof(*section))
		    : NULL;

	if (!section || section->owner)
		return section;
	section->owner = owner;
	section->name = name;
	section->is_group = by_name;
	return array_append(&printer->sections, section) < 0 ? NULL : section;
}

static void merge_line(struct profile_line *into, struct profile_line *from)
{
	struct profile_stack **tail = &from->stacks;

	tally_merge(&into->tally, &from->tally);
	while (*tail)
		tail = &(*tail)->next;
	*tail = into->stacks;
	into->stacks = from->stacks;
}

static int list_line(struct profile_section *section, struct profile_line *line)
{
	return array_append(&section->lines, (struct listed_line){ line });
}

static int place_line(struct printer *printer, struct profile_line *line)
{
	struct profile_section *section = line->owner->section;
	if (!printer->profile->options->by_comm)
		return list_line(section, line);
	if (line->style == STYLE_WAKEUP) /* the value is a pid, which a group does not have */
		line->value = 0;
	const uint64_t key[] = { (uintptr_t)section, (uintptr_t)line->type, line->value };
	struct interned *first = intern(&printer->merged_lines, span_of_object(&key));

	if (!first)
		return error_code();
	if (first->value) {
		merge_line(first->value, line);
		return 0;
	}
	first->value = line;
	return list_line(section, line);
}

static int by_line_order(const void *left, const void *right)
{
	const uint64_t *a = ((const struct listed_line *)left)->order,
		       *b = ((const struct listed_line *)right)->order;

	return compare_values(a[0], b[0]) ?: compare_values(b[1], a[1]) ?: compare_values(b[2], a[2]) ?: compare_values(a[3], b[3]);
}

/* By event; then the states of a switch in their own order, and all else the largest first. */
static void sort_lines(struct profile_section *section)
{
	array_for_each(listed, &section->lines) {
		const struct profile_line *line = listed->line;
		struct tally size = line->style == STYLE_STATE ? (struct tally){} : line->tally;
		uint64_t event = (uint64_t)MIN(line->style, STYLE_HEX) << 16 | line->type->id;

		*listed = (struct listed_line){
			.line = line, .order = { event, size.total, size.count, line->value }
		};
	}
	array_sort(&section->lines, by_line_order);
}

static int by_section_order(const void *left, const void *right)
{
	const struct profile_section *a = *(struct profile_section *const *)left,
				     *b = *(struct profile_section *const *)right;

	if (a->owner->kind != b->owner->kind)
		return compare_values(a->owner->kind, b->owner->kind);
	return a->is_group ? strcmp(a->name, b->name)
			   : compare_values(a->owner->number, b->owner->number);
}

static int make_sections(struct printer *printer)
{
	map_for_each(slot, &printer->profile->owners) {
		struct profile_owner *owner = slot->value;

		owner->section = section_for(printer, owner);
		if (!owner->section)
			return error_code();
	}
	array_for_each(entry, &printer->profile->lines.all) {
		struct profile_line *line = (*entry)->value;

		TRY(line->tally.count ? place_line(printer, line) : 0);
	}
	array_sort(&printer->sections, by_section_order);
	return 0;
}

/* Seconds, rounded to microseconds. */
static struct short_text moment(uint64_t ts)
{
	struct short_text seconds = exact_seconds(ts + NS_PER_US / 2);

	seconds.text[strlen(seconds.text) - 3] = '\0';
	return seconds;
}

static void add_frame(struct printer *printer, const char *lead, uint64_t address)
{
	const struct symbol *symbol =
		symbols_find(catalog_symbols(printer->line->catalog), address);

	buffer_printf(printer->out, "%s%s", buffer_text(&printer->prefix), lead);
	if (symbol)
		add_printable(printer->out, symbol->name);
	buffer_printf(printer->out, symbol ? " (0x%" PRIx64 ")\n" : "0x%" PRIx64 "\n", address);
}

static void add_branch_figures(struct printer *printer, const struct call_node *node)
{
	const struct tally *tally = &node->tally, *whole = &node->parent->tally;
	double share = whole->total ? (double)tally->total / (double)whole->total
				    : (double)tally->count / (double)whole->count;

	buffer_printf(printer->out, "%s   %.0f%% (%" PRIu64 ")", buffer_text(&printer->prefix),
		      round(100 * share), tally->count);
	if (tally->total)
		buffer_printf(printer->out,
			      " time:%" PRIu64 " max:%" PRIu64 "(ts:%s) min:%" PRIu64
			      "(ts:%s) avg:%" PRIu64,
			      tally->total, tally->max, moment(tally->max_at).text, tally->min,
			      moment(tally->min_at).text, tally->total / tally->count);
	buffer_add_char(printer->out, '\n');
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than STACK_DEPTH_LIMIT */
static void print_branches(struct printer *printer, const struct call_node *parent)
{
	size_t indent = printer->prefix.size;

	array_for_each(child, &parent->children) {
		const struct call_node *node = *child;

		buffer_printf(printer->out, "%s| \n", buffer_text(&printer->prefix));
		add_frame(printer, "+ ", node->frame);
		buffer_add_char(&printer->prefix,
				child == array_last(&parent->children) ? ' ' : '|');
		add_branch_figures(printer, node);
		while (node->children.count == 1 &&
		       node->children.items[0]->tally.count == node->tally.count) {
			node = node->children.items[0];
			add_frame(printer, "    ", node->frame);
		}
		buffer_add_text(&printer->prefix, "     ");
		print_branches(printer, node);
		printer->prefix.size = indent;
	}
}

static int print_stacks(struct printer *printer, const struct profile_line *line)
{
	CLEANUP(call_tree_free) struct call_tree tree = {};
	struct call_node *root = call_tree_find(&tree, NULL, 0);

	for (const struct profile_stack *sum = line->stacks; sum; sum = sum->next) {
		struct call_node *node = root;

		for (size_t i = 0; node && i < stack_depth(sum->stack); i++) {
			tally_merge(&node->tally, &sum->tally);
			node = call_tree_child(&tree, node, sum->stack->words[i]);
		}
		if (!node)
			return error_code();
		tally_merge(&node->tally, &sum->tally);
	}
	TRY(call_tree_link(&tree));
	printer->line = line;
	print_branches(printer, root);
	buffer_add_char(printer->out, '\n');
	return 0;
}

/* A task that was preempted has a bit that has no letter, and is shown as R+ by the kernel too. */
static void add_state(struct buffer *out, const struct profile_line *line)
{
	struct task_states states = task_states_of(line->type);
	AUTO_BUFFER letters = {};

	task_states_add(&letters, &states, line->value);
	buffer_add_char(out, ':');
	add_printable(out, buffer_text(&letters));
	buffer_add_text(out, line->value && streq(buffer_text(&letters), "R") ? "+" : "");
}

static void add_label(struct printer *printer, const struct profile_line *line)
{
	const struct symbol *symbol =
		line->style == STYLE_FUNCTION
			? symbols_find(catalog_symbols(line->catalog), line->value)
			: NULL;
	struct buffer *out = printer->out;

	add_printable(out, line->style == STYLE_FUNCTION ? "func: " : line->type->name);
	if (symbol) {
		add_printable(out, symbol->name);
		buffer_add_text(out, "()");
	} else if (line->style == STYLE_STATE) {
		add_state(out, line);
	} else if (line->style == STYLE_SOFTIRQ && softirq_name(line->value)) {
		buffer_printf(out, ":%s", softirq_name(line->value));
	} else if (line->style == STYLE_DECIMAL || line->style == STYLE_SOFTIRQ) {
		buffer_printf(out, ":%" PRId64, (int64_t)line->value);
	} else {
		buffer_add_text(out, line->style == STYLE_FUNCTION ? "0x" : ":0x");
		buffer_add_hex(out, line->value);
	}
}

static int print_line(struct printer *printer, const struct profile_line *line)
{
	const struct tally *tally = &line->tally;

	buffer_add_text(printer->out, "  Event: ");
	add_label(printer, line);
	buffer_add_text(printer->out, " (");
	buffer_add_decimal(printer->out, tally->count);
	buffer_add_char(printer->out, ')');
	if (tally->total)
		buffer_printf(printer->out,
			      " Total: %" PRIu64 " Avg: %" PRIu64 " Max: %" PRIu64
			      "(ts:%s) Min:%" PRIu64 "(ts:%s)",
			      tally->total, tally->total / tally->count, tally->max,
			      moment(tally->max_at).text, tally->min, moment(tally->min_at).text);
	buffer_add_char(printer->out, '\n');
	return line->stacks ? print_stacks(printer, line) : 0;
}

static void print_heading(const struct profile_section *section, struct buffer *out)
{
	if (section->owner->kind == OWNER_GLOBAL) {
		buffer_add_text(out, "Global Events\n");
	} else if (section->owner->kind == OWNER_CPU) {
		buffer_printf(out, "Global CPU[%d] Events\n", section->owner->number);
	} else {
		buffer_add_text(out, section->is_group ? "\ngroup: " : "\ntask: ");
		add_printable(out, section->name);
		if (!section->is_group)
			buffer_printf(out, "-%d", section->owner->number);
		buffer_add_char(out, '\n');
	}
}

static void clear_section(void *value)
{
	array_free(&((struct profile_section *)value)->lines);
}

static void printer_release(struct printer *printer)
{
	intern_free(&printer->by_owner, clear_section);
	intern_free(&printer->merged_lines, NULL);
	array_free(&printer->sections);
	buffer_free(&printer->prefix);
}

int machine_profile_print(struct machine_profile *profile, struct buffer *out)
{
	CLEANUP(printer_release) struct printer printer = { .profile = profile, .out = out };

	add_machine_heading(out, profile->analysis);
	TRY(make_sections(&printer));
	buffer_add_text(&printer.prefix, TREE_INDENT);
	array_for_each(section, &printer.sections) {
		print_heading(*section, out);
		sort_lines(*section);
		array_for_each(listed, &(*section)->lines)
			TRY(print_line(&printer, listed->line));
	}
	return buffer_check(&printer.prefix) ?: buffer_check(out);
}
