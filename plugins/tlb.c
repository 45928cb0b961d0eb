// SPDX-License-Identifier: LGPL-2.1-or-later
/* TLB flushes, with their reason in words. */
#include "plugins.h"

enum {
	PAGES,
	REASON
};

static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	static const char *const reasons[] = { "flush on task switch", "remote shootdown",
					       "local shootdown", "local mm shootdown" };
	uint64_t reason = field_unsigned(renderer->fields[REASON], record);
	struct buffer *out = &canvas->out;

	buffer_add_text(out, "pages=");
	buffer_add_signed(out, sign_extended(field_unsigned(renderer->fields[PAGES], record),
					     renderer->fields[PAGES]->size));
	buffer_add_text(out, " reason=");
	buffer_add_text(out, reason < ARRAY_SIZE(reasons) ? reasons[reason] : "");
	buffer_add_text(out, " (");
	buffer_add_signed(out, (int64_t)reason);
	buffer_add_char(out, ')');
}

const struct plugin tlb_plugin = {
	.name = "tlb",
	.replaces = "plugin_tlb.so",
	.handlers =
		(const struct handler[]){
			{ "tlb", "tlb_flush", { "pages", "reason" }, 2, .render = render }, {} },
};
