// SPDX-License-Identifier: LGPL-2.1-or-later
/* In place of traceevent.c, in a build without libtraceevent. */
#include "base/log.h"
#include "render/traceevent.h"

struct traceevent {
	char nothing;
};

int traceevent_check_support(void)
{
	return fail_left_out("libtraceevent, and loads no plugins", "plugins");
}

static bool user_has_plugins(void)
{
	static const char *const folders[] = { ".trace-cmd", ".local/lib/traceevent" };
	bool found = getenv("TRACEEVENT_PLUGIN_DIR");

	for (size_t i = 0; i < ARRAY_SIZE(folders) && getenv("HOME"); i++) {
		AUTO_FREE char *path = string_format("%s/%s/plugins", getenv("HOME"), folders[i]);

		found = found || (path && access(path, F_OK) == 0);
	}
	return found;
}

struct traceevent *traceevent_open(struct catalog *catalog, enum plugin_choice plugins)
{
	if (plugins != PLUGINS_NONE && user_has_plugins() && traceevent_check_support() < 0)
		log_warning("%s", error_message());
	return allocate(1, sizeof(struct traceevent));
}

void traceevent_close(struct traceevent *traceevent)
{
	free(traceevent);
}

bool traceevent_set_option(const char *name, const char *value)
{
	return false;
}

void traceevent_list_plugins(struct traceevent *traceevent, struct buffer *out)
{
}

struct function_finder traceevent_functions(struct traceevent *traceevent)
{
	return (struct function_finder){};
}

bool traceevent_parse(struct traceevent *traceevent, const struct event_type *type,
		      const struct render_plan *plan, struct tep_event **event)
{
	*event = NULL;
	return false;
}

const char *traceevent_handler_file(const struct tep_event *event)
{
	return NULL;
}

bool traceevent_run_handler(struct traceevent *traceevent, struct tep_event *parsed,
			    const struct event *event, struct buffer *out)
{
	return true;
}

void traceevent_run_format(struct traceevent *traceevent, struct tep_event *parsed,
			   const struct event *event, struct buffer *out)
{
}
