// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ticktrace/ticktrace.h>

#include "base/error.h"
#include "base/log.h"

static void (*warning_handler)(const char *line, void *context);

const char *tt_version(void)
{
	return TICKTRACE_VERSION;
}

const char *tt_error(void)
{
	return error_message();
}

static void pass_on(enum log_level level, const char *line, void *context)
{
	if (level <= LOG_WARNING && warning_handler)
		warning_handler(line, context);
}

void tt_set_warning_handler(void (*handler)(const char *line, void *context), void *context)
{
	warning_handler = handler;
	log_set_handler(pass_on, context);
}
