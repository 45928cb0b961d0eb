// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/filter.h"

#include "base/log.h"
#include "base/map.h"
#include "base/nearest.h"
#include "base/span.h"
#include "file/event_pattern.h"
#include "timeline/condition.h"

struct rule {
	struct filter_rule given;
	struct condition condition;
};

/* A rule as it applies to one event type. */
struct test {
	const struct rule *rule;
	const struct field **fields;
};

struct type_tests {
	ARRAY(struct test) tests;
	const struct field *pid, *next_pid; /* set if tasks are picked */
};

/* The rules of one file, or of all the parts of a recording if they have the same. */
struct file_filter {
	size_t input;
	struct catalog *catalog;
	struct type_tests *by_type;
	const struct event_type *stack_type;
	struct map tasks; /* the pids that are picked */
	bool picks;	  /* it has a rule that is not negated, so what none matches is hidden */
};

struct filter {
	struct rule *rules;
	struct file_filter *files, **by_source;
	size_t rule_count, file_count;
	uint8_t hidden_flags;
	ARRAY(bool) last_shown; /* by stream */
};

static bool rule_is_for(const struct rule *rule, size_t input)
{
	return rule->given.input == EVERY_INPUT || rule->given.input == input;
}

static int add_test(struct file_filter *file, size_t index, const struct rule *rule)
{
	struct type_tests *type = &file->by_type[index];

	if (type->tests.count && array_last(&type->tests)->rule == rule)
		return 0;
	struct test *test = array_push(&type->tests);

	if (!test)
		return fail_no_memory();
	test->rule = rule;
	test->fields = condition_bind(&rule->condition, catalog_type_at(file->catalog, index));
	return test->fields ? 0 : error_code();
}

static int no_such_event(const struct filter *filter, struct span name)
{
	AUTO_FREE char *typed = span_copy(span_trimmed(name));
	struct nearest nearest = { .typed = typed ?: "" };

	array_for_each(type, &filter->files[0].catalog->types)
		nearest_offer(&nearest, type->name);
	return fail(ENOENT, "the trace has no event or system '%s'%s; 'report -E' lists them",
		    nearest.typed, nearest_hint(&nearest));
}

static int add_tests(struct filter *filter, const struct rule *rule, struct span name)
{
	struct event_pattern pattern;
	bool found = false;
	int result = 0;

	TRY(event_pattern_compile(&pattern, name, false));
	for (size_t i = 0; i < filter->file_count; i++) {
		struct file_filter *file = &filter->files[i];

		if (!rule_is_for(rule, file->input))
			continue;
		file->picks |= !rule->given.negated;
		array_for_each(type, &file->catalog->types) {
			if (result == 0 && event_pattern_matches(&pattern, type)) {
				found = true;
				result = add_test(file, type->index, rule);
			}
		}
	}
	event_pattern_free(&pattern);
	return found ? result : no_such_event(filter, name);
}

/* How one term of a rule fares with the event types that the rule covers. */
struct term_survey {
	bool is_bound;	/* one of them has every field that the term itself names */
	bool fits;	/* and the types of those suit the term */
	bool may_match; /* and a function that it asks for exists */
};

static bool lacks_field(const struct test *test, size_t index)
{
	return test->rule->condition.terms.items[index].kind == TERM_FIELD && !test->fields[index];
}

static bool is_bound(const struct test *test, size_t index)
{
	const struct term *term = &test->rule->condition.terms.items[index];

	if (term->kind == TERM_NUMBER || term->kind == TERM_FIELD)
		return !lacks_field(test, index);
	return !lacks_field(test, term->left) &&
	       (term->kind != TERM_OPERATOR || !lacks_field(test, term->right));
}

/* An integer that may be an address is matched as its function's name, or in hexadecimal. */
static bool may_match(const struct file_filter *file, const struct test *test, size_t index)
{
	const struct term *term = &test->rule->condition.terms.items[index];
	const struct field *field = test->fields[term->left];

	if (term->kind != TERM_TEXT_EQUAL || term->is_numeral || field->kind != FIELD_INTEGER ||
	    field->size == 1)
		return true;
	return symbols_named(catalog_symbols(file->catalog), term->text);
}

static void survey_file(const struct file_filter *file, const struct rule *rule, size_t index,
			struct term_survey *survey)
{
	for (size_t i = 0; i < file->catalog->types.count && !survey->may_match; i++) {
		array_for_each(test, &file->by_type[i].tests) {
			if (test->rule != rule || !is_bound(test, index))
				continue;
			survey->is_bound = true;
			if (condition_check_term(&rule->condition, test->fields, index) < 0)
				continue;
			survey->fits = true;
			survey->may_match |= may_match(file, test, index);
		}
	}
}

/* A rule may cover many types, so a term is a mistake only if it suits none of them. */
static int check_term(const struct filter *filter, const struct rule *rule, size_t index)
{
	const struct term *term = &rule->condition.terms.items[index];
	struct term_survey survey = {};

	for (size_t i = 0; i < filter->file_count; i++)
		survey_file(&filter->files[i], rule, index, &survey);
	if (survey.is_bound && !survey.fits)
		return error_code();
	if (survey.fits && !survey.may_match)
		log_warning(
			"filter '%s': %s is a number, and the trace has no function '%s' for it to point to",
			rule->given.text, rule->condition.terms.items[term->left].text, term->text);
	if (!survey.is_bound && term->kind == TERM_FIELD)
		log_warning(
			"filter '%s': none of its events has a field '%s' (a string needs quotes)",
			rule->given.text, term->text);
	return 0;
}

/* The colon before the condition. People also write SYSTEM:EVENT, as they do for record -e. */
static const char *end_of_names(const struct filter *filter, const char *text)
{
	const char *colon = strchrnul(text, ':'),
		   *next = *colon ? strchrnul(colon + 1, ':') : colon;
	struct span system = span_trimmed(span_first(span_of_string(text), colon - text));
	struct span name =
		span_trimmed(span_from(span_first(span_of_string(colon), next - colon), 1));

	for (size_t i = 0; i < filter->file_count; i++) {
		array_for_each(type, &filter->files[i].catalog->types) {
			if (span_is(system, type->system) && span_is(name, type->name))
				return next;
		}
	}
	return colon;
}

static int add_rule(struct filter *filter, struct rule *rule)
{
	const char *condition = end_of_names(filter, rule->given.text);
	struct span names =
		span_first(span_of_string(rule->given.text), condition - rule->given.text);

	TRY(condition_parse(&rule->condition, condition + (*condition == ':')));
	do {
		TRY(add_tests(filter, rule, span_split(&names, ',')));
	} while (names.size);
	for (size_t i = 0; i < rule->condition.terms.count; i++)
		TRY(check_term(filter, rule, i));
	return 0;
}

/* Returns how many have that name. */
static int pick_by_name(struct file_filter *file, const char *name)
{
	int count = 0;

	map_for_each(slot, &catalog_task_names(file->catalog)->by_pid) {
		if (streq(slot->value, name)) {
			TRY(map_put(&file->tasks, slot->key, file));
			count++;
		}
	}
	return count;
}

static int pick_by_pid(struct file_filter *file, const struct filter_options *options)
{
	file->picks = true;
	array_for_each(pid, &options->pids)
		TRY(map_put(&file->tasks, (uint32_t)*pid, file));
	for (size_t i = 0; i < file->catalog->types.count; i++) {
		const struct event_type *type = catalog_type_at(file->catalog, i);

		file->by_type[i].pid = event_type_field(type, "pid");
		file->by_type[i].next_pid = event_type_field(type, "next_pid");
	}
	return 0;
}

static int pick_tasks(struct filter *filter, const struct filter_options *options)
{
	for (size_t i = 0; i < filter->file_count; i++)
		TRY(pick_by_pid(&filter->files[i], options));
	array_for_each(name, &options->task_names) {
		int total = 0;

		for (size_t i = 0; i < filter->file_count; i++) {
			int count = pick_by_name(&filter->files[i], *name);

			TRY(count);
			total += count;
		}
		if (!total)
			return fail(ENOENT,
				    "the trace names no task '%s' (the kernel keeps 15 characters)",
				    *name);
	}
	return 0;
}

static bool has_own_rule(const struct filter *filter, const struct source *source)
{
	for (size_t i = 0; i < filter->rule_count; i++) {
		if (filter->rules[i].given.input == source->input)
			return true;
	}
	return false;
}

static int add_file(struct filter *filter, const struct source *source)
{
	struct file_filter *file = &filter->files[filter->file_count];

	if (!is_first_part(source) && !has_own_rule(filter, source) &&
	    !has_own_rule(filter, source->first_part)) {
		filter->by_source[source->index] = filter->by_source[first_part_index(source)];
		return 0;
	}
	file->input = source->input;
	file->catalog = source->catalog;
	file->stack_type = catalog_find(file->catalog, "ftrace", "kernel_stack");
	file->by_type = allocate(file->catalog->types.count + 1, sizeof(*file->by_type));
	if (!file->by_type)
		return error_code();
	filter->by_source[source->index] = file;
	filter->file_count++;
	return 0;
}

static int build(struct filter *filter, const struct filter_options *options,
		 const struct timeline *timeline)
{
	filter->hidden_flags =
		(options->no_hardirq ? FLAG_HARDIRQ : 0) | (options->no_softirq ? FLAG_SOFTIRQ : 0);
	filter->files = allocate(timeline->sources.count, sizeof(*filter->files));
	filter->by_source = allocate(timeline->sources.count, sizeof(struct file_filter *));
	filter->rules = allocate(options->rules.count + 1, sizeof(*filter->rules));
	if (!filter->files || !filter->by_source || !filter->rules)
		return error_code();
	array_for_each(given, &options->rules)
		filter->rules[filter->rule_count++].given = *given;
	array_for_each(source, &timeline->sources)
		TRY(add_file(filter, source));
	for (size_t i = 0; i < filter->rule_count; i++) {
		if (add_rule(filter, &filter->rules[i]) < 0)
			return fail_within("filter '%s'", filter->rules[i].given.text);
	}
	return options->pids.count || options->task_names.count ? pick_tasks(filter, options) : 0;
}

struct filter *filter_create(const struct filter_options *options, const struct timeline *timeline)
{
	struct filter *filter = allocate(1, sizeof(*filter));

	if (!filter || build(filter, options, timeline) == 0)
		return filter;
	filter_free(filter);
	return NULL;
}

static void free_file_filter(struct file_filter *file)
{
	for (size_t i = 0; i < file->catalog->types.count; i++) {
		array_for_each(test, &file->by_type[i].tests)
			free((void *)test->fields);
		array_free(&file->by_type[i].tests);
	}
	free(file->by_type);
	map_free(&file->tasks, NULL);
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	for (size_t i = 0; i < filter->file_count; i++)
		free_file_filter(&filter->files[i]);
	for (size_t i = 0; i < filter->rule_count; i++)
		condition_free(&filter->rules[i].condition);
	array_free(&filter->last_shown);
	free(filter->files);
	free(filter->by_source);
	free(filter->rules);
	free(filter);
}

static bool names_picked_task(const struct file_filter *file, const struct field *field,
			      const struct event *event)
{
	return field && map_get(&file->tasks, (uint32_t)field_unsigned(field, event->data));
}

static bool concerns_picked_task(const struct file_filter *file, const struct event *event)
{
	const struct type_tests *type = &file->by_type[event->type->index];

	return map_get(&file->tasks, (uint32_t)event->pid) ||
	       names_picked_task(file, type->pid, event) ||
	       names_picked_task(file, type->next_pid, event);
}

static bool passes(const struct file_filter *file, const struct event *event, bool follows_shown)
{
	if (!event->type)
		return !file->picks;
	bool picked = !file->picks || (event->type == file->stack_type && follows_shown) ||
		      concerns_picked_task(file, event);

	array_for_each(test, &file->by_type[event->type->index].tests) {
		bool negated = test->rule->given.negated;

		if ((picked && !negated) ||
		    !condition_holds(&test->rule->condition, test->fields, event))
			continue;
		if (negated)
			return false;
		picked = true;
	}
	return picked;
}

bool filter_accepts(struct filter *filter, const struct event *event)
{
	const struct stream *stream = event->record->stream;
	bool unremembered = false, *last_shown = &unremembered;

	while (filter->last_shown.count <= stream->first_part && array_push(&filter->last_shown))
		;
	if (stream->first_part < filter->last_shown.count)
		last_shown = &filter->last_shown.items[stream->first_part];
	*last_shown = !(record_flags(event->data) & filter->hidden_flags) &&
		      passes(filter->by_source[stream->track->source->index], event, *last_shown);
	return *last_shown;
}

/* By falling id, as trace-cmd lists them. */
static void describe_rule(const struct file_filter *file, const struct rule *rule,
			  struct buffer *out)
{
	for (size_t id = file->catalog->id_count; id-- > 0;) {
		const struct event_type *type = file->catalog->by_id[id];

		if (!type)
			continue;
		array_for_each(test, &file->by_type[type->index].tests) {
			if (test->rule != rule)
				continue;
			buffer_printf(out, " '%s: ", type->name);
			condition_describe(&rule->condition, test->fields, out);
			buffer_add_text(out, "'\n");
		}
	}
}

void filter_describe(const struct filter *filter, struct buffer *out)
{
	for (size_t input = 0; input < filter->file_count; input++) {
		for (size_t i = 0; i < filter->rule_count; i++)
			describe_rule(&filter->files[input], &filter->rules[i], out);
	}
}
