// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"
#include "control/available.h"
#include "verb.h"

/* In the order in which they are printed. */
enum subject {
	EVENTS,
	TRACERS,
	OPTIONS,
	PLUGINS,
	PLUGIN_OPTIONS,
	FUNCTIONS,
	INSTANCES,
	CLOCKS,
	SYSTEMS,
	CODECS,
	SUBJECT_COUNT,
};

struct list_settings {
	char **argv;
	bool wanted[SUBJECT_COUNT];
	struct event_query events;
	const char *functions;
	bool prototypes;
};

/*
 * getopt takes an optional value only when it is joined to its flag; trace-cmd, the next word too.
 */
static int want_matching(void *context, const char *pattern, size_t subject)
{
	struct list_settings *settings = context;
	const char **kept = subject == EVENTS ? &settings->events.pattern : &settings->functions;
	const char *next = settings->argv[optind];

	if (settings->wanted[subject])
		return fail(EINVAL, "give it once; 'a|b' matches either of two patterns");
	if (!pattern && next && next[0] != '-')
		pattern = settings->argv[optind++];
	settings->wanted[subject] = true;
	*kept = pattern;
	return 0;
}

#define WANTS(subject) SETS_TRUE(struct list_settings, wanted[subject])
#define WITH(part) SETS_TRUE(struct list_settings, events.part)

static const struct flag list_flags[] = {
	{ 'e', NULL, "[PATTERN]",
	  "events: all, or those whose system or name, or SYSTEM:NAME, matches", want_matching,
	  EVENTS },
	{ 'F', NULL, NULL, "with -e: their fields", WITH(format) },
	{ 0, "full", NULL, "with -e: their fields and print formats", WITH(print_format) },
	{ 'l', NULL, NULL, "with -e: their filters", WITH(filter) },
	{ 'R', NULL, NULL, "with -e: their triggers", WITH(triggers) },
	{ 's', NULL, NULL, "the systems of events", WANTS(SYSTEMS) },
	{ 't', NULL, NULL, "tracers", WANTS(TRACERS) },
	{ 'p', NULL, NULL, "the same as -t", WANTS(TRACERS) },
	{ 'o', NULL, NULL, "the kernel's options, for record -O", WANTS(OPTIONS) },
	{ 'f', NULL, "[PATTERN]", "functions that can be traced: all, or those that match",
	  want_matching, FUNCTIONS },
	{ 0, "proto", NULL, "with -f: their parameters, from the kernel's BTF",
	  SETS_TRUE(struct list_settings, prototypes) },
	{ 'B', NULL, NULL, "instances", WANTS(INSTANCES) },
	{ 'C', NULL, NULL, "clocks; the top level's is in brackets", WANTS(CLOCKS) },
	{ 'c', NULL, NULL, "compression algorithms", WANTS(CODECS) },
	{ 'P', NULL, NULL, "the plugins that report uses", WANTS(PLUGINS) },
	{ 'O', NULL, NULL, "their options, for report -O", WANTS(PLUGIN_OPTIONS) },
	{},
};

static int add_subject(const struct list_settings *settings, enum subject subject,
		       struct buffer *out)
{
	static int (*const plain[SUBJECT_COUNT])(struct buffer * out) = {
		[TRACERS] = listing_tracers,	 [OPTIONS] = listing_options,
		[PLUGINS] = listing_plugins,	 [PLUGIN_OPTIONS] = listing_plugin_options,
		[INSTANCES] = listing_instances, [CLOCKS] = listing_clocks,
		[SYSTEMS] = listing_systems,	 [CODECS] = listing_codecs,
	};

	if (subject == EVENTS)
		return listing_events(&settings->events, out);
	if (subject == FUNCTIONS)
		return listing_functions(settings->functions, settings->prototypes, out);
	return plain[subject](out);
}

static int add_overview(const struct list_settings *settings, struct buffer *out)
{
	static const struct {
		const char *heading;
		enum subject subject;
	} parts[] = {
		{ "event systems:\n", SYSTEMS },
		{ "\nevents:\n", EVENTS },
		{ "\ntracers:\n", TRACERS },
		{ "\noptions:\n", OPTIONS },
		{ "", CODECS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		buffer_add_text(out, parts[i].heading);
		TRY(add_subject(settings, parts[i].subject, out));
	}
	return 0;
}

static int run_list(const struct verb *verb, int argc, char **argv)
{
	struct list_settings settings = { .argv = argv };
	struct event_query *events = &settings.events;
	AUTO_BUFFER text = {};

	TRY(parse_flags(verb, argc, argv, &settings));
	events->format |= events->print_format;
	if ((events->format || events->filter || events->triggers) && !events->pattern)
		return fail(EINVAL, "-F, --full, -l and -R need -e PATTERN to say of which events");
	if (settings.prototypes && !settings.wanted[FUNCTIONS])
		return fail(EINVAL, "--proto needs -f");
	if (!memchr(settings.wanted, true, sizeof(settings.wanted)))
		TRY(add_overview(&settings, &text));
	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
		if (settings.wanted[subject])
			TRY(add_subject(&settings, subject, &text));
	}
	return print_answer(&text);
}

VERB(list) = {
	.name = "list",
	.topic = TOPIC_CONTROL,
	.summary = "list the kernel's events, tracers, functions, clocks and more",
	.description = "Without a flag, lists systems, events, tracers, options and compression "
		       "algorithms. A PATTERN is a regular expression that may match anywhere, or "
		       "a glob; case does not matter.",
	.example = "ticktrace list -e sched:wak -F\n"
		   "ticktrace list -f '^vfs_'",
	.groups = { { list_flags } },
	.run = run_list,
};
