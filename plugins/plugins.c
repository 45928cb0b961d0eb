// SPDX-License-Identifier: LGPL-2.1-or-later
/* The list of plugins, and their options. */
#include "plugins.h"
#include "base/nearest.h"
#include "base/span.h"
#include "render/traceevent.h"

const struct plugin *const all_plugins[PLUGIN_COUNT] = {
	&function_plugin, &function_graph_plugin, &futex_plugin, &hrtimer_plugin, &kmem_plugin,
	&kvm_plugin,	  &printk_plugin,	  &sched_plugin, &stacks_plugin,  &tlb_plugin,
};

#define MEMBER(name) offsetof(struct plugin_settings, name)

const struct plugin_option plugin_options[] = {
	{ "ftrace", "parent", "show each function's caller", MEMBER(parent) },
	{ "ftrace", "indent", "indent each function under its caller", MEMBER(indent), true },
	{ "ftrace", "offset", "show the offset into each function", MEMBER(offset) },
	{ "fgraph", "tailprint", "name the function at its closing brace", MEMBER(tailprint) },
	{ "fgraph", "depth", "show the depth of each call", MEMBER(depth) },
	{ "fgraph", "retval-skip", "leave return values out", MEMBER(retval_skip) },
	{ "fgraph", "retval-dec", "show return values in decimal", MEMBER(retval_decimal) },
	{ "fgraph", "retval-hex", "show return values in hexadecimal", MEMBER(retval_hex) },
	{}
};

static bool *member_of(struct plugin_settings *settings, const struct plugin_option *option)
{
	return (bool *)((char *)settings + option->member);
}

/* As in trace-cmd, an option without a value is turned from its default. */
static int set_option(struct plugin_settings *settings, const struct plugin_option *option,
		      const char *value)
{
	bool on = value && (streq(value, "1") || !strcasecmp(value, "true"));

	if (value && !on && !streq(value, "0") && strcasecmp(value, "false") != 0)
		return fail(EINVAL, "the option %s takes 1, 0, true or false", option->name);
	*member_of(settings, option) = value ? on : !option->is_default;
	return 0;
}

static int apply(struct plugin_settings *settings, const char *text)
{
	AUTO_FREE char *whole = string_copy(text);

	if (!whole)
		return error_code();
	char *value = whole;
	const char *name = strsep(&value, "=");
	bool may_be_the_users = traceevent_set_option(name, value);
	struct nearest nearest = { .typed = strchr(name, ':') ? strchr(name, ':') + 1 : name };

	for (const struct plugin_option *option = plugin_options; option->name; option++) {
		struct span rest = span_of_string(name);

		if (streq(name, option->name) ||
		    (span_skip(&rest, option->plugin) && span_skip(&rest, ":") &&
		     span_is(rest, option->name)))
			return set_option(settings, option, value);
		nearest_offer(&nearest, option->name);
	}
	if (may_be_the_users)
		return 0;
	return fail(EINVAL, "no plugin has an option '%s'%s; 'ticktrace options' lists them", name,
		    nearest_hint(&nearest));
}

int plugin_settings_parse(struct plugin_settings *settings, const char *const *texts, size_t count)
{
	for (const struct plugin_option *option = plugin_options; option->name; option++)
		*member_of(settings, option) = option->is_default;
	for (size_t i = 0; i < count; i++)
		TRY(apply(settings, texts[i]));
	return 0;
}
