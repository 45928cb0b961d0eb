// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/event_pattern.h"

#include "base/span.h"

static int compile(regex_t *regex, struct span text, bool partial)
{
	text = span_trimmed(text);
	if (!text.size)
		return fail(EINVAL, "an event's name is missing");
	AUTO_FREE char *source =
		string_format(partial ? "%.*s" : "^%.*s$", (int)text.size, text.data);
	char reason[128];

	if (!source)
		return error_code();
	int code = regcomp(regex, source, REG_ICASE | REG_NOSUB);

	if (!code)
		return 0;
	if (code == REG_ESPACE)
		return fail_no_memory();
	regerror(code, regex, reason, sizeof(reason));
	return fail(EINVAL, "'%.*s' is not a regular expression: %s", (int)text.size, text.data,
		    reason);
}

int event_pattern_compile(struct event_pattern *pattern, struct span text, bool partial)
{
	struct span name = text;
	struct span system =
		span_split(&name, text.size && memchr(text.data, '/', text.size) ? '/' : ':');

	pattern->has_system = name.size > 0;
	TRY(compile(&pattern->system, system, partial));
	int result = pattern->has_system ? compile(&pattern->name, name, partial) : 0;

	if (result < 0)
		regfree(&pattern->system);
	return result;
}

void event_pattern_free(struct event_pattern *pattern)
{
	regfree(&pattern->system);
	if (pattern->has_system)
		regfree(&pattern->name);
}

static bool matches(const regex_t *regex, const char *text)
{
	return regexec(regex, text, 0, NULL, 0) == 0;
}

bool event_pattern_matches(const struct event_pattern *pattern, const struct event_type *type)
{
	if (pattern->has_system)
		return matches(&pattern->system, type->system) &&
		       matches(&pattern->name, type->name);
	return matches(&pattern->system, type->system) || matches(&pattern->system, type->name);
}
