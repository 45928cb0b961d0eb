// SPDX-License-Identifier: LGPL-2.1-or-later
/* One file's libtraceevent handle, with its plugins. It is shown only what is safe to show it. */
#pragma once

#include "render/render_plan.h"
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

/* Fails, saying why, in a build without libtraceevent. The rest then finds no plugins. */
MUST_CHECK int traceevent_check_support(void);

struct function_finder traceevent_functions(struct traceevent *traceevent);

/*
 * Has libtraceevent parse a type, once. *@event then has the fields and any plugin's handler, or is
 * NULL. Returns whether it also has the print format of @plan, which may be NULL.
 */
bool traceevent_parse(struct traceevent *traceevent, const struct event_type *type,
		      const struct render_plan *plan, struct tep_event **event);

/* The file name of the plugin whose handler has taken @event, or NULL. */
const char *traceevent_handler_file(const struct tep_event *event);

/* Appends what that handler writes. True if it asks for the print format's text to follow. */
bool traceevent_run_handler(struct traceevent *traceevent, struct tep_event *parsed,
			    const struct event *event, struct buffer *out);

/* Appends the print format's text. Only for a record on which the type's plan ran without fault. */
void traceevent_run_format(struct traceevent *traceevent, struct tep_event *parsed,
			   const struct event *event, struct buffer *out);
