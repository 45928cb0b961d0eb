// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"

static log_handler current_handler;
static void *current_context;
static log_handler diversion;
static void *diversion_context;
static enum log_level current_level = LOG_WARNING;

void log_set_handler(log_handler handler, void *context)
{
	current_handler = handler;
	current_context = context;
}

void log_set_diversion(log_handler handler, void *context)
{
	diversion = handler;
	diversion_context = context;
}

void log_set_level(enum log_level level)
{
	current_level = level;
}

enum log_level log_get_level(void)
{
	return current_level;
}

void log_at(enum log_level level, const char *format, ...)
{
	va_list arguments;
	char line[2048];

	if (!current_handler || level > current_level)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	blank_controls(line);
	if (diversion)
		diversion(level, line, diversion_context);
	else
		current_handler(level, line, current_context);
}
