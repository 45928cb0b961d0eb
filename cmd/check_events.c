// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/formats_file.h"
#include "text/printer.h"
#include "verb.h"

static int drop_plugins(void *settings, const char *value, size_t detail)
{
	((struct print_options *)settings)->plugins = PLUGINS_NONE;
	return 0;
}

static const struct flag check_flags[] = {
	{ 'N', "no-plugins", NULL, "use no plugins", drop_plugins }, {}
};

static int run_check_events(const struct verb *verb, int argc, char **argv)
{
	struct print_options options = {};
	char path[32];

	TRY(parse_flags(verb, argc, argv, &options));
	AUTO_CLOSE int fd = formats_file_create();

	TRY(fd);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	struct timeline_input input = { .path = path };
	AUTO_SCAN *scan = scan_open(
		&(struct timeline_options){
			.inputs = { .items = &input, .count = 1, .capacity = 1 }, .quiet = true },
		NULL);
	AUTO_PRINTER *printer = scan ? printer_open(scan, &options) : NULL;

	if (!printer)
		return error_code();
	TRY(printer_check_formats(printer));
	TRY(scan_check_memory(scan));
	return timeline_check(scan->timeline) < 0
		       ? fail(EBADMSG, "the kernel has a malformed event format")
		       : 0;
}

VERB(check_events) = {
	.name = "check-events",
	.topic = TOPIC_CONTROL,
	.summary = "check that the running kernel's events can be printed",
	.description =
		"Parses every event format of the running kernel. An event whose print format needs code that only the kernel has gets a warning, and report shows it field by field. The exit status is 1 only if an event's fields cannot be read.",
	.example = "ticktrace check-events",
	.groups = { { check_flags } },
	.run = run_check_events,
};
