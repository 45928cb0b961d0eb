// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"

static __thread char message[ERROR_MESSAGE_SIZE];
static __thread int last_code;

/* Works on a copy, because the arguments and @cause may point into the current message. */
static void compose(const char *format, va_list arguments, const char *cause)
{
	char text[ERROR_MESSAGE_SIZE];
	int length = vsnprintf(text, sizeof(text), format, arguments);

	if (cause && length >= 0 && (size_t)length + 2 < sizeof(text)) {
		size_t room = sizeof(text) - length;

		snprintf(text + length, room, ": %.*s", (int)room - 3, cause);
	}
	blank_controls(text);
	memcpy(message, text, strlen(text) + 1);
}

void error_set(int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(format, arguments, NULL);
	va_end(arguments);
	last_code = -code;
}

void error_set_errno(const char *format, ...)
{
	va_list arguments;

	last_code = -errno;
	va_start(arguments, format);
	compose(format, arguments, strerror(-last_code));
	va_end(arguments);
}

void error_prefix(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(format, arguments, message);
	va_end(arguments);
}

const char *error_message(void)
{
	return message;
}

int error_last_code(void)
{
	return last_code;
}

static void *checked(void *memory)
{
	if (!memory)
		error_set(ENOMEM, "out of memory");
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

char *string_copy(const char *text)
{
	return checked(strdup(text));
}

char *string_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}
