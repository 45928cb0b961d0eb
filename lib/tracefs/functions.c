// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/functions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>

#include "base/log.h"
#include "base/nearest.h"

#define MODULE_MARK ":mod:"
#define GLOB_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_*?."
#define SYMBOL_SIZE 512

/* The kernel looks up every function's symbol for each name that it is given; an index is free. */
#define FEW_NAMES 2

struct matcher {
	const char *glob; /* or NULL, for ->regex */
	regex_t regex;
	const char *module;
};

bool function_is_glob(const char *pattern)
{
	return !pattern[strspn(pattern, GLOB_CHARACTERS)];
}

bool function_is_command(const char *pattern)
{
	const char *colon = strchr(pattern, ':');
	bool in_character_class = colon && colon > pattern && colon[-1] == '[';

	return colon && !in_character_class && !starts_with(colon, MODULE_MARK);
}

int function_check_command(const char *command)
{
	static const char *const known[] = {
		"traceon", "traceoff", "stacktrace",   "snapshot",
		"dump",	   "cpudump",  "enable_event", "disable_event"
	};
	const char *start = strchr(command, ':') + 1;
	struct nearest nearest = { .typed = strndupa(start, strcspn(start, ":")) };

	if (strpbrk(command, " \t\n!") || command[0] == ':')
		return fail(EINVAL, "'%s' is not one command such as 'schedule:stacktrace'",
			    command);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (streq(known[i], nearest.typed))
			return 0;
		nearest_offer(&nearest, known[i]);
	}
	return fail(
		EINVAL,
		"'%s' is not a kernel function, and '%s' is not a command such as stacktrace or traceoff%s",
		command, nearest.typed, nearest_hint(&nearest));
}

/* Copies the name out of "NAME [MODULE]", and returns the module or "". */
static const char *split_function(const char *function, char name[static SYMBOL_SIZE])
{
	name[0] = 0;
	strncat(name, function, SYMBOL_SIZE - 1);
	char *bracket = strstr(name, " [");

	if (!bracket)
		return "";
	*bracket = 0;
	*strchrnul(bracket + 2, ']') = 0;
	return bracket + 2;
}

static int compile(struct matcher *matcher, const char *pattern)
{
	size_t length = strlen(pattern);
	char why[128];

	if (function_is_glob(pattern)) {
		matcher->glob = length ? pattern : "*";
		return 0;
	}
	AUTO_FREE char *whole = string_format("%s%s%s", pattern[0] == '^' ? "" : "^", pattern,
					      pattern[length - 1] == '$' ? "" : "$");

	if (!whole)
		return -ENOMEM;
	int problem = regcomp(&matcher->regex, whole, REG_NOSUB | REG_ICASE);

	if (!problem)
		return 0;
	regerror(problem, &matcher->regex, why, sizeof(why));
	return fail(EINVAL, "'%s' is not a regular expression: %s", pattern, why);
}

static bool matches(const struct matcher *matcher, const char *function)
{
	char name[SYMBOL_SIZE];
	const char *module = split_function(function, name);

	if (starts_with(name, "__ftrace_invalid_address__"))
		return false;
	if (matcher->module && (!module[0] || fnmatch(matcher->module, module, 0)))
		return false;
	return matcher->glob ? !fnmatch(matcher->glob, name, FNM_CASEFOLD)
			     : !regexec(&matcher->regex, name, 0, NULL, 0);
}

static int no_match(const struct names *known, const char *pattern, const char *module)
{
	struct nearest nearest = { .typed = pattern };
	char name[SYMBOL_SIZE];

	if (module)
		return fail(
			ENOENT,
			"no function of a loaded module '%s' matches '%s'; 'ticktrace list -f' lists them",
			module, pattern[0] ? pattern : "*");
	array_for_each(function, &known->all) {
		split_function(*function, name);
		nearest_offer(&nearest, name);
	}
	return fail(ENOENT, "no function matches '%s'%s; 'ticktrace list -f' lists them", pattern,
		    nearest_hint(&nearest));
}

int functions_match(const struct names *known, const char *pattern, const char *module,
		    struct buffer *chosen)
{
	AUTO_FREE char *name = string_copy(pattern);
	struct matcher matcher = { .module = module };
	size_t size_before = chosen->size;

	if (!name)
		return -ENOMEM;
	char *mark = strstr(name, MODULE_MARK);

	if (mark) {
		*mark = 0;
		matcher.module = mark + strlen(MODULE_MARK);
	}
	TRY(compile(&matcher, name));
	array_for_each(function, &known->all) {
		if (matches(&matcher, *function))
			buffer_printf(chosen, "%s\n", *function);
	}
	if (!matcher.glob)
		regfree(&matcher.regex);
	TRY(buffer_check(chosen));
	return chosen->size > size_before ? 0 : no_match(known, name, matcher.module);
}

bool functions_await_module(const char *pattern, const char *module, struct buffer *chosen)
{
	const char *mark = strstr(pattern, MODULE_MARK);
	const char *glob = mark ? strndupa(pattern, MIN(mark - pattern, SYMBOL_SIZE)) : pattern;

	module = mark ? mark + strlen(MODULE_MARK) : module;
	/* The kernel would take a word that starts with a digit for an index. */
	if (!module || !module[0] || !function_is_glob(module) || strpbrk(module, "*?.") ||
	    !function_is_glob(glob) || isdigit((unsigned char)glob[0]) ||
	    !kernel_has("", "/proc/modules") ||
	    kernel_has("", kernel_path("", "/sys/module/%s", module).text))
		return false;
	log_warning("the module %s is not loaded; its functions will be traced once it is", module);
	buffer_printf(chosen, "%s" MODULE_MARK "%s\n", glob[0] ? glob : "*", module);
	return true;
}

static int add_indexes(const struct names *wanted, struct buffer *words)
{
	AUTO_NAMES known = {};

	TRY(kernel_words("", "available_filter_functions", "\n", &known));
	for (size_t i = 0; i < known.all.count; i++) {
		if (sorted_names_have(wanted, known.all.items[i]))
			buffer_printf(words, "%zu\n", i + 1);
	}
	return 0;
}

int functions_write(const char *instance, const char *file, const char *lines)
{
	AUTO_NAMES wanted = {};
	AUTO_BUFFER words = {};

	TRY(names_split(&wanted, lines, "\n"));
	names_sort(&wanted);
	/* By name, the kernel would take a module such as "9p" for an index. */
	bool by_index = wanted.all.count > FEW_NAMES || strchr(lines, '[');

	if (by_index)
		TRY(add_indexes(&wanted, &words));
	array_for_each(function, &wanted.all) {
		/* A line with a mark waits for its module to be loaded, so it has no index. */
		if (!by_index || strstr(*function, MODULE_MARK))
			buffer_printf(&words, "%s\n", *function);
	}
	TRY(buffer_check(&words));
	/* An empty filter means every function. */
	if (wanted.all.count && !words.size)
		return fail(ENOENT, "the functions for %s have gone with their module", file);
	return kernel_write(instance, file, buffer_text(&words));
}

bool functions_have_command(const struct texts *patterns)
{
	array_for_each(pattern, &patterns->all) {
		if (function_is_command(*pattern))
			return true;
	}
	return false;
}
