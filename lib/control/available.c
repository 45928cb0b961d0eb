// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/available.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>

#include "base/log.h"
#include "base/nearest.h"
#include "clock/host_clocks.h"
#include "file/codec.h"
#include "tracefs/events.h"
#include "tracefs/running_kernel.h"
#include "tracefs/setting.h"

struct pattern {
	char *text;
	regex_t regex;
	bool compiled;
};

#define AUTO_PATTERN CLEANUP(pattern_free) struct pattern

static void pattern_free(struct pattern *pattern)
{
	if (pattern->compiled)
		regfree(&pattern->regex);
	free(pattern->text);
}

static int pattern_compile(struct pattern *pattern, const char *text, size_t length)
{
	char why[128];

	pattern->text = string_format("%.*s", (int)length, text);
	if (!pattern->text)
		return -ENOMEM;
	/* A basic expression would look for these characters themselves, which no name has. */
	bool extended = strpbrk(pattern->text, "|(+{") && !strchr(pattern->text, '\\');
	int code = regcomp(&pattern->regex, pattern->text,
			   REG_ICASE | REG_NOSUB | (extended ? REG_EXTENDED : 0));

	pattern->compiled = code == 0;
	if (pattern->compiled)
		return 0;
	regerror(code, &pattern->regex, why, sizeof(why));
	return fail(EINVAL, "'%s' is no regular expression: %s", pattern->text, why);
}

static bool pattern_matches(const struct pattern *pattern, const char *name)
{
	return !regexec(&pattern->regex, name, 0, NULL, 0) ||
	       !fnmatch(pattern->text, name, FNM_CASEFOLD);
}

/* A colon within brackets, as in [[:digit:]], divides nothing. */
static const char *find_divider(const char *pattern)
{
	int depth = 0;

	for (const char *at = pattern; *at; at++) {
		depth += (*at == '[') - (*at == ']');
		if (strchr(":/", *at) && depth <= 0)
			return at;
	}
	return NULL;
}

static int find_events(const char *typed, struct names *found)
{
	const char *divider = find_divider(typed), *rest = divider ? divider + 1 : typed;
	struct nearest nearest = { .typed = rest };
	AUTO_PATTERN of_system = {};
	AUTO_PATTERN of_event = {};
	AUTO_NAMES events = {};

	TRY(pattern_compile(&of_system, typed,
			    divider ? (size_t)(divider - typed) : strlen(typed)));
	TRY(pattern_compile(&of_event, rest, strlen(rest)));
	TRY(events_list(&events));
	array_for_each(event, &events.all) {
		char *colon = strchr(*event, ':');

		*colon = 0;
		int parts =
			pattern_matches(&of_system, *event) + pattern_matches(&of_event, colon + 1);

		*colon = ':';
		nearest_offer(&nearest, colon + 1);
		if (parts >= (divider ? 2 : 1))
			TRY(names_add(found, *event));
	}
	if (!found->all.count)
		log_warning("no event matches '%s'%s", typed, nearest_hint(&nearest));
	names_sort(found);
	return 0;
}

static int add_format(const char *event, bool with_print_format, struct buffer *out)
{
	AUTO_BUFFER format = {};

	TRY(kernel_read("", event_file(event, "format").text, &format));
	const char *text = buffer_text(&format), *last_line = strstr(text, "\nprint fmt:");

	buffer_printf(out, "system: %.*s\n", (int)strcspn(event, ":"), event);
	buffer_add(out, text,
		   last_line && !with_print_format ? (size_t)(last_line + 1 - text) : format.size);
	return 0;
}

/* Most of ftrace's own events have neither a filter nor triggers. */
static int add_event_file(const char *event, const char *name, struct buffer *out)
{
	struct kernel_path file = event_file(event, name);

	buffer_printf(out, "%s\n", event);
	if (kernel_has("", file.text))
		TRY(kernel_read("", file.text, out));
	buffer_add_char(out, '\n');
	return 0;
}

static int add_event(const struct event_query *query, const char *event, struct buffer *out)
{
	if (query->format)
		TRY(add_format(event, query->print_format, out));
	if (query->filter)
		TRY(add_event_file(event, "filter", out));
	if (query->triggers)
		TRY(add_event_file(event, "trigger", out));
	if (!query->format && !query->filter && !query->triggers)
		buffer_printf(out, "%s\n", event);
	return 0;
}

int listing_events(const struct event_query *query, struct buffer *out)
{
	AUTO_NAMES events = {};

	TRY(kernel_init());
	TRY(query->pattern ? find_events(query->pattern, &events)
			   : kernel_words("", "available_events", "\n", &events));
	array_for_each(event, &events.all)
		TRY(add_event(query, *event, out));
	return 0;
}

static int add_matching_functions(const char *typed, struct kernel_types *types, struct buffer *out)
{
	struct nearest nearest = { .typed = typed };
	AUTO_PATTERN pattern = {};
	AUTO_NAMES functions = {};
	size_t size_before = out->size;

	TRY(pattern_compile(&pattern, typed, strlen(typed)));
	TRY(kernel_words("", "available_filter_functions", "\n", &functions));
	array_for_each(function, &functions.all) {
		bool in_module = strchr(*function, ' ');

		*strchrnul(*function, ' ') = 0; /* before its [module] */
		if (!pattern_matches(&pattern, *function))
			continue;
		buffer_add_text(out, *function);
		if (types && !in_module)
			kernel_types_add_prototype(types, span_of_string(*function), out);
		buffer_add_char(out, '\n');
	}
	if (out->size > size_before)
		return 0;
	array_for_each(function, &functions.all)
		nearest_offer(&nearest, *function);
	log_warning("no function matches '%s'%s", typed, nearest_hint(&nearest));
	return 0;
}

int listing_functions(const char *pattern, bool prototypes, struct buffer *out)
{
	TRY(kernel_init());
	if (!kernel_has("", "available_filter_functions"))
		return fail(ENOTSUP, "this kernel was built without CONFIG_DYNAMIC_FTRACE");
	if (!pattern && !prototypes)
		return kernel_read("", "available_filter_functions", out);
	AUTO_KERNEL_TYPES *types = prototypes ? running_kernel_types() : NULL;

	if (prototypes && (!types || kernel_types_index_functions(types) < 0))
		return fail_within("--proto");
	return add_matching_functions(pattern ?: ".", types, out);
}

static void add_lines(const struct names *lines, struct buffer *out)
{
	array_for_each(line, &lines->all)
		buffer_printf(out, "%s\n", *line);
}

int listing_systems(struct buffer *out)
{
	AUTO_NAMES systems = {};

	TRY(kernel_init());
	TRY(kernel_list("", "events", true, &systems));
	add_lines(&systems, out);
	return 0;
}

int listing_tracers(struct buffer *out)
{
	TRY(kernel_init());
	return kernel_read("", "available_tracers", out);
}

int listing_read_options(const char *instance, struct names *into)
{
	AUTO_NAMES options = {};

	TRY(kernel_list(instance, "options", false, &options));
	array_for_each(option, &options.all) {
		char text[NAME_MAX + sizeof("options/")];

		snprintf(text, sizeof(text), "options/%s", *option);
		int64_t on = setting_number(instance, text);

		TRY((int)on);
		snprintf(text, sizeof(text), "%s%s", on ? "" : "no", *option);
		TRY(names_add(into, text));
	}
	return 0;
}

int listing_options(struct buffer *out)
{
	AUTO_NAMES options = {};

	TRY(kernel_init());
	TRY(listing_read_options("", &options));
	add_lines(&options, out);
	return 0;
}

int listing_instances(struct buffer *out)
{
	AUTO_NAMES instances = {};

	TRY(kernel_init());
	TRY(kernel_list("", "instances", true, &instances));
	add_lines(&instances, out);
	if (!instances.all.count)
		buffer_add_text(out, "No buffer instances defined\n");
	return 0;
}

int listing_clocks(struct buffer *out)
{
	TRY(kernel_init());
	AUTO_FREE char *clocks = kernel_get("", "trace_clock");

	if (!clocks)
		return error_code();
	buffer_printf(out, "%s%s\n", clocks,
		      strstr(clocks, clock_name(HOST_COUNTER_CLOCK)) ? " tsc2nsec" : "");
	return 0;
}

int listing_codecs(struct buffer *out)
{
	buffer_add_text(out, "Supported compression algorithms:\n");
	for (enum codec codec = CODEC_ZSTD; codec > CODEC_NONE; codec--)
		buffer_printf(out, "\t%s, %s\n", codec_name(codec), codec_version(codec));
	return 0;
}
