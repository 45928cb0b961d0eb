// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libtracefs gives the writes as echo commands. The actions are added here, to that text: version
 * 1.6 cannot find a column's variable by the column's name, and its save action loops for ever.
 */
#include "control/sql.h"

#include <ctype.h>
#include <tracefs.h>

#include "base/saved_error.h"
#include "control/sql_events.h"
#include "tracefs/journal.h"

#define STATEMENT_LIMIT 16384
#define WRITE_LIMIT 3 /* the event's definition, and a trigger on each side of the join */

struct compilation {
	const struct sql_request *request;
	struct tep_handle *tep;
	struct buffer statement;
	struct {
		struct buffer path, text;
	} writes[WRITE_LIMIT];
	size_t count;
};

static void compilation_free(struct compilation *compilation)
{
	for (size_t i = 0; i < WRITE_LIMIT; i++) {
		buffer_free(&compilation->writes[i].path);
		buffer_free(&compilation->writes[i].text);
	}
	buffer_free(&compilation->statement);
	tep_free(compilation->tep);
}

/* One line, without what editors and habit add: a byte order mark, CRs, a closing semicolon. */
static int tidy_statement(const char *typed, struct buffer *line)
{
	typed += starts_with(typed, "\xef\xbb\xbf") ? 3 : 0;
	for (; *typed; typed++)
		buffer_add_char(line, isspace((unsigned char)*typed) ? ' ' : *typed);
	while (line->size && strchr(" ;", line->data[line->size - 1]))
		line->size--;
	if (line->size > STATEMENT_LIMIT)
		return fail(E2BIG, "the statement is longer than %d bytes", STATEMENT_LIMIT);
	TRY(buffer_check(line));
	return line->size
		       ? 0
		       : fail(EINVAL, "give a statement, such as 'SELECT pid FROM sched_waking'");
}

static const char *watched_column(const struct sql_request *request)
{
	return request->on_maximum ? request->on_maximum : request->on_change;
}

static int check_request(const struct sql_request *request)
{
	const char *name = request->name;

	if (request->on_maximum && request->on_change)
		return fail(EINVAL, "give either -m or -c");
	if (!watched_column(request) &&
	    (request->snapshot || request->trace_and_snapshot || request->saved_fields))
		return fail(EINVAL, "-s, -T and -S need -m or -c to say when");
	for (const char *at = name; at && (*at || at == name); at++) {
		if (!isalpha((unsigned char)*at) && *at != '_' &&
		    (at == name || !isdigit((unsigned char)*at)))
			return fail(EINVAL, "'%s' cannot name an event: use a C identifier", name);
	}
	return 0;
}

/*
 * The library's message is the statement, a line with a caret, and then what is wrong. For a word
 * that it cannot place in any event it has no message.
 */
static int explain_rejection(struct compilation *compilation, const char *message)
{
	const char *caret = message ? strstr(message, "^\n") : NULL;
	AUTO_NAMES lines = {};
	AUTO_BUFFER why = {};

	if (message && strstr(message, "Field '(null)'"))
		return fail(
			EINVAL,
			"WHERE cannot test a computed column; make the synthetic event without that test, and then filter it, as in: record -e NAME -f 'COLUMN > 100'");
	if (message)
		TRY(names_split(&lines, caret ? caret + 2 : message, "\n"));
	array_for_each(line, &lines.all)
		buffer_printf(&why, ": %s",
			      *line + (starts_with(*line, "ERROR: ") ? strlen("ERROR: ") : 0));
	if (!why.size &&
	    sql_check_words(compilation->tep, buffer_text(&compilation->statement)) < 0)
		buffer_printf(&why, ": %s", error_message());
	return fail(
		EINVAL,
		"cannot compile the statement%s; tracefs_sql(3) has the language, and 'ticktrace list -e EVENT -F' the fields",
		buffer_text(&why));
}

static int echo_histogram(const struct sql_request *request, struct tracefs_synth *synth,
			  struct trace_seq *commands)
{
	if (request->name || watched_column(request))
		return fail(EINVAL, "-n, -m and -c are for a synthetic event, which takes a JOIN");
	struct tracefs_hist *histogram = tracefs_synth_get_start_hist(synth);
	int result = histogram ? tracefs_hist_echo_cmd(commands, NULL, histogram, 0) : -1;

	tracefs_hist_free(histogram);
	return result < 0 ? fail(EINVAL,
				 "cannot make a histogram: it needs a column that is no counter")
			  : 0;
}

static int echo_commands(struct compilation *compilation, struct trace_seq *commands)
{
	const struct sql_request *request = compilation->request;
	AUTO_FREE char *message = NULL;
	struct tracefs_synth *synth =
		tracefs_sql(compilation->tep, request->name ? request->name : "Anonymous",
			    buffer_text(&compilation->statement), &message);
	int result = 0;

	if (!synth)
		return explain_rejection(compilation, message);
	if (!tracefs_synth_complete(synth))
		result = echo_histogram(request, synth, commands);
	else if (tracefs_synth_echo_cmd(commands, synth) < 0)
		result = fail(ENODEV, "libtracefs compiles a JOIN only where tracefs is mounted");
	tracefs_synth_free(synth);
	trace_seq_terminate(commands);
	return result;
}

/* Takes apart "echo 'TEXT' >> PATH", and moves a trigger to the instance that was asked for. */
static int add_write(struct compilation *compilation, const char *command)
{
	const char *opening = strchr(command, '\''), *closing = strrchr(command, '\'');
	const char *instance = compilation->request->instance;

	if (opening == closing || compilation->count == WRITE_LIMIT)
		return fail(EPROTO, "cannot understand '%s' from libtracefs", command);
	struct buffer *path = &compilation->writes[compilation->count].path;
	struct buffer *text = &compilation->writes[compilation->count++].text;
	const char *trigger = strstr(closing, "/events/");

	buffer_add(text, opening + 1, closing - opening - 1);
	buffer_add_text(path, tracefs_tracing_dir());
	if (trigger && instance[0])
		buffer_printf(path, "/instances/%s", instance);
	buffer_add_text(path, trigger ? trigger : "/dynamic_events");
	TRY(buffer_check(text));
	return buffer_check(path);
}

static int compile(struct compilation *compilation)
{
	struct trace_seq commands;
	AUTO_NAMES lines = {};

	trace_seq_init(&commands);
	int result = echo_commands(compilation, &commands);

	if (result == 0)
		result = names_split(&lines, commands.buffer, "\n");
	trace_seq_destroy(&commands);
	TRY(result);
	array_for_each(line, &lines.all)
		TRY(add_write(compilation, *line));
	return 0;
}

/* The trigger defines a column's variable as "COLUMN=" or as "__COLUMN_NUMBER_NUMBER=". */
static int find_variable(const char *trigger, const char *column, struct buffer *variable)
{
	size_t length = strlen(column);
	AUTO_NAMES terms = {};

	TRY(names_split(&terms, trigger, ":,"));
	array_for_each(term, &terms.all) {
		const char *name = *term + (starts_with(*term, "__") ? 2 : 0);
		int numbers = 0;

		if (!starts_with(name, column) || starts_with(name, "keys="))
			continue;
		if (name != *term)
			sscanf(name + length, "_%*[0-9]_%*[0-9]%n", &numbers);
		if (name[length + numbers] == '=') {
			buffer_add(variable, *term, strcspn(*term, "="));
			return buffer_check(variable);
		}
	}
	return fail(EINVAL, "'%s' is no column that the second event fills; name one with AS",
		    column);
}

static int add_save_action(const struct compilation *compilation, const char *path,
			   struct buffer *actions)
{
	AUTO_NAMES fields = {};
	AUTO_NAMES parts = {};

	TRY(names_split(&fields, compilation->request->saved_fields, ", "));
	TRY(names_split(&parts, path, "/"));
	char **system = array_last(&parts.all) - 2; /* .../SYSTEM/EVENT/trigger */
	struct tep_event *event = tep_find_event_by_name(compilation->tep, system[0], system[1]);

	if (!fields.all.count)
		return fail(EINVAL, "-S needs a field to save");
	array_for_each(field, &fields.all) {
		if (!event || !tep_find_any_field(event, *field))
			return fail(ENOENT, "-S: %s has no field '%s'", system[1], *field);
		buffer_printf(actions, "%s%s", field == fields.all.items ? ".save(" : ",", *field);
	}
	buffer_add_char(actions, ')');
	return 0;
}

/* Replaces the ":onmatch(...).trace(...)" of the last trigger. */
static int set_actions(struct compilation *compilation)
{
	const struct sql_request *request = compilation->request;
	struct buffer *text = &compilation->writes[compilation->count - 1].text;
	const char *path = buffer_text(&compilation->writes[compilation->count - 1].path);
	const char *old = buffer_text(text), *handler = strstr(old, ":onmatch(");
	const char *trace = handler ? strstr(handler, ".trace(") : NULL;
	AUTO_BUFFER when = {};
	AUTO_BUFFER changed = {};

	if (!trace)
		return fail(EPROTO, "cannot understand '%s' from libtracefs", old);
	const char *filter = trace + strcspn(trace, " ");

	buffer_add(&changed, old, handler - old);
	buffer_add_text(&when, request->on_maximum ? ":onmax($" : ":onchange($");
	TRY(find_variable(buffer_text(&changed), watched_column(request), &when));
	buffer_add_char(&when, ')');
	if (request->saved_fields) {
		buffer_add_text(&changed, buffer_text(&when));
		TRY(add_save_action(compilation, path, &changed));
	}
	if (request->trace_and_snapshot || (!request->snapshot && !request->saved_fields))
		buffer_printf(&changed, "%s%.*s", buffer_text(&when), (int)(filter - trace), trace);
	if (request->trace_and_snapshot || request->snapshot)
		buffer_printf(&changed, "%s.snapshot()", buffer_text(&when));
	buffer_add_text(&changed, filter);
	TRY(buffer_check(&changed));
	text->size = 0;
	buffer_add_text(text, buffer_text(&changed));
	return buffer_check(text);
}

static int add_to_journal(struct compilation *compilation, struct journal *journal)
{
	const char *instance = compilation->request->instance;

	TRY(journal_save(journal, instance, "trace_clock"));
	for (size_t i = 0; i < compilation->count; i++) {
		const char *path = buffer_text(&compilation->writes[i].path);

		/* The kernel explains a refusal in the error log of the file's own instance. */
		TRY(journal_add_command(journal, strstr(path, "/events/") ? instance : "", path,
					buffer_text(&compilation->writes[i].text)));
	}
	return 0;
}

/* Makes the writes through @journal, and closes it. */
static int write_all_or_none(struct compilation *compilation, struct journal *journal)
{
	struct saved_error failure = {};

	if (!journal)
		return error_code();
	error_keep_first(&failure, add_to_journal(compilation, journal));
	journal_close(journal, !failure.code || journal_undo(journal, UNDO_ALL, "") == 0);
	return error_restore(&failure);
}

static int execute(struct compilation *compilation)
{
	TRY(kernel_require_instance(compilation->request->instance));
	/*
	 * A trigger that reads the time moves its instance to the global clock, which empties it.
	 */
	for (size_t i = 0; i < compilation->count; i++) {
		if (strstr(buffer_text(&compilation->writes[i].text), "common_timestamp"))
			TRY(journal_check_idle(compilation->request->instance));
	}
	return write_all_or_none(compilation, journal_create());
}

int sql_run(const struct sql_request *request, struct buffer *script)
{
	CLEANUP(compilation_free)
	struct compilation compilation = { .request = request, .tep = tep_alloc() };
	bool uses_kernel = !request->formats || request->execute;

	if (!compilation.tep)
		return fail_no_memory();
	TRY(check_request(request));
	TRY(tidy_statement(request->statement, &compilation.statement));
	if (uses_kernel)
		TRY(kernel_init());
	/* Unless it is told where tracefs is, libtracefs mounts it. */
	tracefs_set_tracing_dir(uses_kernel ? (char *)kernel_root() : USUAL_TRACEFS);
	TRY(sql_load_events(compilation.tep, request->formats,
			    buffer_text(&compilation.statement)));
	TRY(compile(&compilation));
	if (watched_column(request))
		TRY(set_actions(&compilation));
	if (request->execute)
		TRY(execute(&compilation));
	return write_all_or_none(&compilation, journal_create_dry(script));
}
