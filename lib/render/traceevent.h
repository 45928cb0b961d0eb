// SPDX-License-Identifier: LGPL-2.1-or-later
/* One file's libtraceevent handle, with its plugins. It is shown only what is safe to show it. */
#pragma once

#include "base/buffer.h"
#include "timeline/event.h"

struct tep_event;

enum plugin_choice {
	PLUGINS_ALL,
	PLUGINS_LOCAL, /* -L: only the user's */
	PLUGINS_NONE,  /* -N */
};

struct traceevent *traceevent_open(struct catalog *catalog, enum plugin_choice plugins);
void traceevent_close(struct traceevent *traceevent);

/*
 * Sets an option of the user's plugins, for the whole process. False if there are no such plugins.
 */
bool traceevent_set_option(const char *name, const char *value);

/* Appends the path of every plugin that it loaded, a line each. */
void traceevent_list_plugins(struct traceevent *traceevent, struct buffer *out);

/*
 * Has libtraceevent parse a type, once, and gives its format string. If the print format cannot be
 * followed this fails, but may still set *@event, with the fields and any plugin's handler.
 */
MUST_CHECK int traceevent_parse(struct traceevent *traceevent, const struct event_type *type,
				struct tep_event **event, struct buffer *format);

/* The file name of the plugin whose handler has taken @event, or NULL. */
const char *traceevent_handler_file(const struct tep_event *event);

/* Appends what that handler writes. True if it asks for the print format's text to follow. */
bool traceevent_run_handler(struct traceevent *traceevent, struct tep_event *parsed,
			    const struct event *event, struct buffer *out);

/* Appends the print format's text. Only for a record on which the type's plan ran without fault. */
void traceevent_run_format(struct traceevent *traceevent, struct tep_event *parsed,
			   const struct event *event, struct buffer *out);
