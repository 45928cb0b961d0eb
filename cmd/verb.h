// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The program has a file for each verb, which turns flags into calls of the library and prints the
 * result. A verb is described by one table. Its parser, --help, manual page and completion are all
 * made from that table.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct flag {
	char letter;	   /* -x, or 0 */
	const char *name;  /* --name, or NULL */
	const char *value; /* "FILE" if it takes one, "[LEVEL]" if that is optional, else NULL */
	const char *help;
	/* Returns 0 or a failure, to which the parser adds the flag's name. */
	int (*apply)(void *settings, const char *value, size_t detail);
	size_t detail;
	const char *refusal; /* instead of ->apply: why this flag of trace-cmd's is not taken */
};

/* Ready-made ->apply and ->detail, for a flag that just sets one member of the settings. */
#define SETS_TRUE(type, member) flag_set_true, offsetof(type, member)
#define SETS_TEXT(type, member) flag_set_text, offsetof(type, member)
#define SETS_COUNT(type, member) flag_set_count, offsetof(type, member)
MUST_CHECK int flag_set_true(void *settings, const char *value, size_t offset); /* bool */
MUST_CHECK int flag_set_text(void *settings, const char *value, size_t offset); /* const char * */
MUST_CHECK int flag_set_count(void *settings, const char *value,
			      size_t offset); /* int64_t, 0 to INT32_MAX */

/*
 * Flags that fill one structure, which lies at @offset in the verb's settings. Verbs share groups.
 */
struct flag_group {
	const struct flag *flags; /* ends with {} */
	size_t offset;
};

#define FLAG_GROUP_LIMIT 10

enum verb_topic {
	TOPIC_RECORD,
	TOPIC_READ,
	TOPIC_ANALYZE,
	TOPIC_CONTROL,
	TOPIC_HIDDEN, /* not listed */
};

struct verb {
	const char *name;
	enum verb_topic topic;
	const char *summary;	 /* one line */
	const char *operands;	 /* "[FILE]", or NULL if it takes none */
	const char *description; /* paragraphs, with an empty line between them */
	const char *example;	 /* command lines */
	struct flag_group groups[FLAG_GROUP_LIMIT];
	bool takes_command; /* flags end at the first operand */
	bool is_for_peer;   /* its flags come from another machine, so --help and --verbose are not
			       among them */
	/* argv[0] is the verb. Returns the exit status, or a failure for main() to print. */
	int (*run)(const struct verb *verb, int argc, char **argv);
};

/* VERB(report) = { .name = "report", ... }; is all that it takes to add one. */
#define VERB(identifier)                                                                           \
	static const struct verb verb_##identifier;                                                \
	static const struct verb *const entry_##identifier                                         \
		__attribute__((used, section("verbs"))) = &verb_##identifier;                      \
	static const struct verb verb_##identifier

/* Every verb, by topic and then by name, and a NULL. */
const struct verb *const *all_verbs(void);

/* NULL, with a message that suggests the nearest, if there is no such verb. */
const struct verb *find_verb(const char *name);

/* Calls @visit for each flag of @verb, the common ones (--help, --verbose) included. */
void for_each_flag(const struct verb *verb,
		   void (*visit)(const struct flag *flag, size_t offset, void *context),
		   void *context);

/*
 * Applies the flags in order. Returns the index in @argv of the first operand, or a failure.
 * --help is answered here, and ends the program.
 */
MUST_CHECK int parse_flags(const struct verb *verb, int argc, char **argv, void *settings);

/* Whether the program was started by that name, through the link of make install-compat. */
static inline bool runs_as_trace_cmd(void)
{
	return streq(program_invocation_short_name, "trace-cmd");
}

void print_verb_help(const struct verb *verb, FILE *to);
void print_overview(FILE *to);
const char *topic_heading(enum verb_topic topic);
