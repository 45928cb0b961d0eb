// SPDX-License-Identifier: LGPL-2.1-or-later
/* The library never prints: what it has to say goes to a handler that the program sets. */
#pragma once

#include "base/base.h"

/* Numbered as trace-cmd's --verbose levels are. */
enum log_level {
	LOG_NONE,
	LOG_CRITICAL,
	LOG_ERROR,
	LOG_WARNING,
	LOG_INFO,
	LOG_DEBUG,
	LOG_ALL,
};

/* @line has no newline. A handler may be called from any thread. */
typedef void (*log_handler)(enum log_level level, const char *line, void *context);

void log_set_handler(log_handler handler, void *context);
/* While there is one, it gets the lines instead. Set it while there is only one thread. */
void log_set_diversion(log_handler handler, void *context);
void log_set_level(enum log_level level);
enum log_level log_get_level(void);
PRINTF_LIKE(2, 3) void log_at(enum log_level level, const char *format, ...);

#define log_error(...) log_at(LOG_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LOG_DEBUG, __VA_ARGS__)
