// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A plugin writes the text of a few event types in place of their print formats, as trace-cmd's
 * plugin of that name does. render/plugin.h is the interface. This is the list of those that are
 * built in, and of the options that -O sets.
 */
#pragma once

#include "render/plugin.h"

#define PLUGIN_COUNT 10
extern const struct plugin *const all_plugins[PLUGIN_COUNT];
extern const struct plugin function_plugin, function_graph_plugin, futex_plugin, hrtimer_plugin,
	kmem_plugin, kvm_plugin, printk_plugin, sched_plugin, stacks_plugin, tlb_plugin;

struct plugin_option {
	const char *plugin, *name, *description;
	size_t member; /* of struct plugin_settings */
	bool is_default;
};

/* Ends with {}. */
extern const struct plugin_option plugin_options[];

/* Sets the defaults, then applies each "[plugin:]name[=value]". */
MUST_CHECK int plugin_settings_parse(struct plugin_settings *settings, const char *const *texts,
				     size_t count);
