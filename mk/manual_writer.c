// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the manual pages into a folder. It runs no verb, so it is linked without the library. */
#include <err.h>
#include <ticktrace/ticktrace.h>

#include "../cmd/manual.h"

const char *tt_version(void)
{
	return TICKTRACE_VERSION;
}

static void write_page(const char *folder, const struct verb *verb)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/ticktrace%s%s.1", folder, verb ? "-" : "",
		 verb ? verb->name : "");
	if (!freopen(path, "w", stdout))
		err(1, "%s", path);
	if (verb)
		print_verb_page(verb);
	else
		print_main_page();
	if (fflush(stdout))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(1, "give a folder");
	for (const struct verb *const *verb = all_verbs(); *verb && (*verb)->topic != TOPIC_HIDDEN;
	     verb++)
		write_page(argv[1], *verb);
	write_page(argv[1], NULL);
	return 0;
}
