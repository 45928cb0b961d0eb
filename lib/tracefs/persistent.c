// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/persistent.h"

#include "file/last_boot.h"

#define DISTANCE_LABEL "text delta:"

static bool is_idle(const char *instance)
{
	AUTO_FREE char *events = kernel_get(instance, "set_event");
	AUTO_FREE char *tracer = kernel_get(instance, "current_tracer");

	return events && !events[0] && tracer && streq(tracer, "nop");
}

/*
 * Linux 6.12 to 6.14 say only how far the kernel has moved, which is 0 in this boot too. An
 * instance that traces nothing now cannot have been filled by this one.
 */
static int add_from_distance(const char *instance, int64_t distance, struct buffer *info)
{
	AUTO_BUFFER kallsyms = {};

	if (!distance && !is_idle(instance))
		return 0;
	TRY(kernel_read("", "/proc/kallsyms", &kallsyms));
	uint64_t now = kallsyms_text_address(buffer_span(&kallsyms));

	buffer_printf(info, "%" PRIx64 "\t[kernel]\n", now ? now - distance : 0);
	return buffer_check(info);
}

int persistent_last_boot(const char *instance, struct buffer *info)
{
	AUTO_FREE char *text = kernel_has(instance, "last_boot_info")
				       ? kernel_get(instance, "last_boot_info")
				       : NULL;

	if (text && starts_with(text, DISTANCE_LABEL))
		return add_from_distance(instance, strtoll(text + strlen(DISTANCE_LABEL), NULL, 10),
					 info);
	/* It is "# Current" once this boot has used it, and the address is 0 if no boot has. */
	if (text && strtoull(text, NULL, 16))
		buffer_printf(info, "%s\n", text);
	return buffer_check(info);
}
