// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns a verb's tables into a run of getopt_long(). */
#include <getopt.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "verb.h"

#define FLAG_LIMIT 128
#define LONG_FLAG_BASE 256

struct parser {
	const struct flag *flags[FLAG_LIMIT];
	size_t offsets[FLAG_LIMIT];
	size_t count, long_count;
	struct option long_options[FLAG_LIMIT + 1];
	char letters[FLAG_LIMIT * 3 + 3];
};

int flag_set_true(void *settings, const char *value, size_t offset)
{
	*(bool *)((char *)settings + offset) = true;
	return 0;
}

int flag_set_text(void *settings, const char *value, size_t offset)
{
	*(const char **)((char *)settings + offset) = value;
	return 0;
}

int flag_set_count(void *settings, const char *value, size_t offset)
{
	return parse_integer(value, 0, INT32_MAX, (int64_t *)((char *)settings + offset));
}

/* trace-cmd report also takes crit, err and warn. */
static int set_verbosity(void *settings, const char *value, size_t detail)
{
	static const char *const names[] = { "none", "critical", "error", "warning",
					     "info", "debug",	 "all" };

	for (int level = LOG_NONE; level <= LOG_ALL; level++) {
		const char *wanted = value ? value : "info";

		if (!strncasecmp(wanted, names[level], MAX(strlen(wanted), 3)) ||
		    (wanted[0] == '0' + level && !wanted[1])) {
			log_set_level(level);
			return 0;
		}
	}
	return fail(EINVAL,
		    "'%s' is not one of none, critical, error, warning, info, debug and all",
		    value);
}

static const struct flag verbose_flag = {
	.letter = 0,
	.name = "verbose",
	.value = "[LEVEL]",
	.help = "how much to say on stderr: none, critical, error, warning, info, debug or all",
	.apply = set_verbosity
};
static const struct flag help_flag = {
	.letter = 'h', .name = "help", .value = NULL, .help = "show this help"
};

void for_each_flag(const struct verb *verb,
		   void (*visit)(const struct flag *flag, size_t offset, void *context),
		   void *context)
{
	for (size_t i = 0; i < FLAG_GROUP_LIMIT && verb->groups[i].flags; i++) {
		for (const struct flag *flag = verb->groups[i].flags; flag->letter || flag->name;
		     flag++)
			visit(flag, verb->groups[i].offset, context);
	}
	if (verb->is_for_peer)
		return;
	visit(&verbose_flag, 0, context);
	visit(&help_flag, 0, context);
}

static void add_flag(const struct flag *flag, size_t offset, void *context)
{
	static const char *const marks[] = {
		[no_argument] = "", [required_argument] = ":", [optional_argument] = "::"
	};
	struct parser *parser = context;
	int argument = !flag->value	       ? no_argument
		       : flag->value[0] == '[' ? optional_argument
					       : required_argument;

	if (parser->count == FLAG_LIMIT)
		abort();
	if (flag->letter)
		sprintf(strchr(parser->letters, 0), "%c%s", flag->letter, marks[argument]);
	if (flag->name)
		parser->long_options[parser->long_count++] =
			(struct option){ .name = flag->name,
					 .has_arg = argument,
					 .flag = NULL,
					 .val = LONG_FLAG_BASE + (int)parser->count };
	parser->offsets[parser->count] = offset;
	parser->flags[parser->count++] = flag;
}

static size_t index_of(const struct parser *parser, int key)
{
	size_t index = 0;

	if (key >= LONG_FLAG_BASE)
		return key - LONG_FLAG_BASE;
	while (parser->flags[index]->letter != key)
		index++;
	return index;
}

/* Puts the flag, as it was typed, before the current error message. */
static int blame(const struct parser *parser, int key)
{
	if (key < LONG_FLAG_BASE)
		return fail_within("-%c", key);
	return fail_within("--%s", parser->flags[index_of(parser, key)]->name);
}

static int unknown_flag(const struct parser *parser, const struct verb *verb, const char *word)
{
	struct nearest nearest = { .typed = word + strspn(word, "-") };

	if (optopt >= LONG_FLAG_BASE) {
		error_set(EINVAL, "takes no value");
		return blame(parser, optopt);
	}
	if (optopt)
		return fail(EINVAL, "%s has no flag -%c; see 'ticktrace %s --help'", verb->name,
			    optopt, verb->name);
	for (size_t i = 0; i < parser->long_count; i++)
		nearest_offer(&nearest, parser->long_options[i].name);
	return fail(EINVAL, "%s has no flag %s%s; see 'ticktrace %s --help'", verb->name, word,
		    nearest_hint(&nearest), verb->name);
}

static int apply_flag(const struct parser *parser, const struct verb *verb, int key, void *settings)
{
	size_t index = index_of(parser, key);
	const struct flag *flag = parser->flags[index];

	if (flag == &help_flag) {
		print_verb_help(verb, stdout);
		exit(0);
	}
	if (flag->refusal)
		error_set(ENOTSUP, "not supported: %s", flag->refusal);
	else if (flag->apply(settings ? (char *)settings + parser->offsets[index] : NULL, optarg,
			     flag->detail) >= 0)
		return 0;
	return blame(parser, key);
}

int parse_flags(const struct verb *verb, int argc, char **argv, void *settings)
{
	struct parser parser = {};
	int key;

	stpcpy(parser.letters, verb->takes_command ? "+:" : ":");
	for_each_flag(verb, add_flag, &parser);
	optind = 0;
	while ((key = getopt_long(argc, argv, parser.letters, parser.long_options, NULL)) != -1) {
		if (key == '?')
			return unknown_flag(&parser, verb, argv[optind - 1]);
		if (key == ':') {
			error_set(EINVAL, "needs a value (%s)",
				  parser.flags[index_of(&parser, optopt)]->value);
			return blame(&parser, optopt);
		}
		TRY(apply_flag(&parser, verb, key, settings));
	}
	if (optind < argc && !verb->operands)
		return fail(EINVAL, "%s does not expect '%s'; see 'ticktrace %s --help'",
			    verb->name, argv[optind], verb->name);
	return optind;
}
