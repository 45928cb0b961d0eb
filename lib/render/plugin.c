// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/plugin.h"

#include "render/traceevent.h"

static bool fields_fit(const struct event_type *type, struct span record)
{
	array_for_each(field, &type->fields) {
		if (!field_fits(field, record))
			return false;
	}
	return true;
}

void renderer_describe_by_traceevent(struct renderer *renderer, struct turn *turn)
{
	const struct event *event = turn->event;
	struct buffer *out = &turn->canvas->out;

	if (renderer->has_traceevent_handler &&
	    !traceevent_run_handler(renderer->traceevent, renderer->parsed, event, out))
		return;
	size_t start = out->size;

	/* The plan goes first, and so shows that libtraceevent will not trap on this record. */
	if (render_plan_run(renderer->plan, event->data, turn->canvas) &&
	    renderer->has_traceevent_format && fields_fit(renderer->type, event->data)) {
		out->size = start;
		traceevent_run_format(renderer->traceevent, renderer->parsed, event, out);
	}
}
