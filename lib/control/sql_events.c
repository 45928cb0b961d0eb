// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * tracefs_local_events() would parse some two thousand formats to use two, and with them print
 * formats on which libtraceevent 1.7 frees memory twice.
 */
#include "control/sql_events.h"

#include <ctype.h>

#include "base/nearest.h"
#include "tracefs/kernel.h"

#define NOT_IN_NAMES " \t,.()=!<>&|~+-*/\"'\\"

static int load_event(struct tep_handle *tep, const char *events, const char *system,
		      const char *name)
{
	AUTO_FREE char *file = string_format("%s/%s/%s/format", events, system, name);
	AUTO_BUFFER format = {};

	if (!file)
		return -ENOMEM;
	if (!kernel_has("", file))
		return 0;
	TRY(kernel_read("", file, &format));
	const char *print_format = strstr(buffer_text(&format), "\nprint fmt:");

	if (print_format) {
		format.size = print_format - (const char *)format.data;
		buffer_add_text(&format, "\nprint fmt: \"\"\n");
	}
	TRY(buffer_check(&format));
	if (tep_parse_event(tep, buffer_text(&format), format.size, system))
		return fail(EBADMSG, "%s is not the format of an event",
			    kernel_path("", "%s", file).text);
	return 0;
}

int sql_load_events(struct tep_handle *tep, const char *directory, const char *statement)
{
	AUTO_FREE char *copy = directory ? realpath(directory, NULL) : NULL;
	AUTO_NAMES systems = {};
	AUTO_NAMES words = {};

	if (directory && !copy)
		return fail_errno("cannot open %s", directory);
	AUTO_FREE char *events = copy ? string_format("%s/events", copy) : string_copy("events");

	if (!events)
		return -ENOMEM;
	TRY(kernel_list("", events, true, &systems));
	TRY(names_split(&words, statement, NOT_IN_NAMES));
	names_sort(&words);
	array_for_each(system, &systems.all) {
		array_for_each(word, &words.all)
			TRY(load_event(tep, events, *system, *word));
	}
	return 0;
}

static bool is_keyword(const char *word)
{
	static const char *const keywords[] = { "select", "as",	  "from", "join", "on",
						"where",  "cast", "and",  "or",	  "not" };

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		if (!strcasecmp(word, keywords[i]))
			return true;
	}
	return false;
}

static bool follows_as(const struct names *words, const char *word)
{
	for (size_t i = 1; i < words->all.count; i++) {
		if (streq(words->all.items[i], word) && !strcasecmp(words->all.items[i - 1], "as"))
			return true;
	}
	return false;
}

/* Offers the fields as the nearest names meanwhile. */
static bool is_in_events(struct tep_handle *tep, const char *word, struct nearest *nearest)
{
	for (int i = 0; i < tep_get_events_count(tep); i++) {
		struct tep_event *event = tep_get_event(tep, i);

		if (streq(word, event->system) || streq(word, event->name) ||
		    tep_find_any_field(event, word))
			return true;
		for (struct tep_format_field *field = event->format.fields; field;
		     field = field->next)
			nearest_offer(nearest, field->name);
	}
	return false;
}

int sql_check_words(struct tep_handle *tep, const char *statement)
{
	AUTO_NAMES words = {};

	TRY(names_split(&words, statement, NOT_IN_NAMES));
	array_for_each(word, &words.all) {
		struct nearest nearest = { .typed = *word };

		if (isdigit((unsigned char)**word) || is_keyword(*word) ||
		    follows_as(&words, *word) || is_in_events(tep, *word, &nearest))
			continue;
		return fail(
			EINVAL,
			"'%s' is neither a field of its events nor a word that this libtracefs knows%s",
			*word, nearest_hint(&nearest));
	}
	return 0;
}
