// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the verb, runs it, and turns a failure into one line and an exit status. */
#include <ticktrace/ticktrace.h>

#include "base/array.h"
#include "base/log.h"
#include "base/nearest.h"
#include "capture/starvation.h"
#include "file/codec.h"
#include "output_guard.h"
#include "privilege.h"
#include "verb.h"

#define VERB_LIMIT 64

/* The linker gathers what VERB() defines between these two. */
extern const struct verb *const first_verb[] __asm__("__start_verbs");
extern const struct verb *const end_of_verbs[] __asm__("__stop_verbs");

static int compare_verbs(const void *left, const void *right)
{
	const struct verb *a = *(const struct verb *const *)left,
			  *b = *(const struct verb *const *)right;

	return a->topic != b->topic ? compare_values(a->topic, b->topic) : strcmp(a->name, b->name);
}

const struct verb *const *all_verbs(void)
{
	static const struct verb *sorted[VERB_LIMIT + 1];
	size_t size =
		MIN((uintptr_t)end_of_verbs - (uintptr_t)first_verb, VERB_LIMIT * sizeof(void *));

	if (!sorted[0])
		qsort(memcpy(sorted, first_verb, size), size / sizeof(void *), sizeof(void *),
		      compare_verbs);
	return sorted;
}

const struct verb *find_verb(const char *name)
{
	struct nearest nearest = { .typed = name };

	for (const struct verb *const *verb = all_verbs(); *verb; verb++) {
		if (streq((*verb)->name, name))
			return *verb;
		nearest_offer(&nearest, (*verb)->name);
	}
	error_set(EINVAL, "unknown verb '%s'%s; see 'ticktrace --help'", name,
		  nearest_hint(&nearest));
	return NULL;
}

/*
 * A verb may open its file more than once, or read what it has recorded, and meets the same faults.
 */
static bool was_said(const char *line)
{
	static uint32_t said[64];
	uint32_t sum = checksum(0, span_of_string(line)) | 1;

	return __atomic_exchange_n(&said[sum / 2 % ARRAY_SIZE(said)], sum, __ATOMIC_RELAXED) == sum;
}

static void print_message(enum log_level level, const char *line, void *context)
{
	output_guard_enrol();
	if (level > LOG_WARNING || !was_said(line))
		fprintf(stderr, "ticktrace: %s%s\n", level == LOG_WARNING ? "warning: " : "", line);
}

static int run_help(const struct verb *verb, int argc, char **argv)
{
	int first = parse_flags(verb, argc, argv, NULL);

	TRY(first);
	if (first == argc) {
		print_overview(stdout);
		return 0;
	}
	verb = find_verb(argv[first]);
	if (!verb)
		return error_code();
	print_verb_help(verb, stdout);
	return 0;
}

VERB(help) = {
	.name = "help",
	.topic = TOPIC_HIDDEN,
	.summary = "list the verbs, or explain one",
	.operands = "[VERB]",
	.example = "ticktrace help record",
	.run = run_help,
};

/* The verbs that record or run a command have a watch of their own, which they pause. */
static int run_verb(const struct verb *verb, int argc, char **argv)
{
	bool is_control = verb->topic == TOPIC_CONTROL && !verb->takes_command;
	struct starvation_watch *watch = is_control ? starvation_watch_open() : NULL;
	int status = verb->run(verb, argc, argv);

	starvation_watch_close(&watch);
	return status;
}

static int run(int argc, char **argv)
{
	TRY(refuse_borrowed_privilege());
	if (argc == 0) {
		print_overview(stderr);
		return 1;
	}
	if (streq(argv[0], "--version")) {
		printf("ticktrace %s\n", tt_version());
		return 0;
	}
	const struct verb *verb =
		find_verb(streq(argv[0], "--help") || streq(argv[0], "-h") ? "help" : argv[0]);

	return verb ? run_verb(verb, argc, argv) : error_code();
}

int main(int argc, char **argv)
{
	log_set_handler(print_message, NULL);
	int status = run(MAX(argc - 1, 0), argv + 1);

	if (fflush(stdout) && status >= 0)
		status = fail_errno("cannot write to standard output");
	if (ferror(stdout) && status >= 0)
		status = fail(EIO, "cannot write to standard output");
	if (status >= 0)
		return status;
	print_message(LOG_ERROR, error_message(), NULL);
	return 1;
}
