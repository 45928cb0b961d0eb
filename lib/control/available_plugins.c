// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/available.h"
#include "plugins.h"
#include "render/traceevent.h"

int listing_plugins(struct buffer *out)
{
	struct traceevent *traceevent = traceevent_open(NULL, PLUGINS_ALL);
	AUTO_BUFFER paths = {};
	AUTO_NAMES loaded = {};

	if (!traceevent)
		return error_code();
	traceevent_list_plugins(traceevent, &paths);
	traceevent_close(traceevent);
	TRY(names_split(&loaded, buffer_text(&paths), "\n"));
	for (size_t i = 0; i < PLUGIN_COUNT; i++)
		buffer_printf(out, "  %s (built in)\n", all_plugins[i]->name);
	array_for_each(path, &loaded.all)
		buffer_printf(out, "  %s\n", *path);
	return buffer_check(&paths);
}

int listing_plugin_options(struct buffer *out)
{
	for (const struct plugin_option *option = plugin_options; option->name; option++) {
		if (option != plugin_options)
			buffer_add_text(out, streq(option[-1].plugin, option->plugin)
						     ? "------------\n"
						     : "============\n");
		buffer_printf(out, "  plugin:\t%s\n  option:\t%s\n    desc:\t%s\n     set:\t%d\n",
			      option->plugin, option->name, option->description,
			      option->is_default);
	}
	return 0;
}
