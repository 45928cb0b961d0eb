// SPDX-License-Identifier: LGPL-2.1-or-later
/* One file's libtraceevent handle, with its plugins. It is shown only what is safe to show it. */
#pragma once

#include "text/options.h"
#include "timeline/event.h"

struct tep_event;

struct stock *stock_open(struct catalog *catalog, enum plugin_choice plugins);
void stock_close(struct stock *stock);

/* Sets an option of the user's plugins, for the whole process. False if there are no such plugins.
 */
bool stock_set_option(const char *name, const char *value);

/* Appends the path of every plugin that it loaded, a line each. */
void stock_list_plugins(struct stock *stock, struct buffer *out);

/*
 * Has libtraceevent parse a type, once, and gives its format string. If the print format cannot be
 * followed this fails, but may still set *@event, with the fields and any plugin's handler.
 */
int stock_parse(struct stock *stock, const struct event_type *type, struct tep_event **event,
		struct buffer *format);

/* The file name of the plugin whose handler has taken @event, or NULL. */
const char *stock_handler_file(const struct tep_event *event);

/* Appends what that handler writes. True if it asks for the print format's text to follow. */
bool stock_run_handler(struct stock *stock, struct tep_event *parsed, const struct event *event,
		       struct buffer *out);

/* Appends the print format's text. Only for a record on which the type's plan ran without fault. */
void stock_run_format(struct stock *stock, struct tep_event *parsed, const struct event *event,
		      struct buffer *out);
