// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/scan_losses.h"

#include "file/extension.h"
#include "timeline/merge.h"

static int add_track(const struct scan *scan, const struct track *track, struct scan_losses *sum)
{
	struct losses losses = {};
	int result = extension_get_losses(&track->source->file->header, track->instance, &losses);

	sum->is_uncounted |= !!options_find(&track->instance->options, OPTION_DISRUPTIONS);
	array_for_each(loss, &losses.cpus) {
		if (!scan->all_cpus && !cpu_set_has(&scan->cpus, loss->cpu))
			continue;
		if (scan->has_window)
			sum->may_be_in_window |= loss->dropped > 0;
		else
			sum->total += loss->overwritten + loss->dropped;
	}
	array_free(&losses.cpus);
	return result;
}

static bool is_of(const struct machine *machine, const struct track *track)
{
	return !machine || track->source->machine == machine;
}

/* A loss is marked on the event after it, which may be the first that is past the window. */
static bool window_ends_in_gap(const struct timeline *timeline, const struct machine *machine)
{
	for (size_t i = 0; i < timeline->streams.count; i++) {
		const struct feed *feed = &timeline->merge->feeds[i];

		if (feed->record.lost && feed->record.ts > feed->to &&
		    is_of(machine, feed->record.stream->track))
			return true;
	}
	return false;
}

int scan_count_losses(const struct scan *scan, const struct machine *machine,
		      struct scan_losses *losses)
{
	*losses = (struct scan_losses){ .may_be_in_window =
						window_ends_in_gap(scan->timeline, machine) };
	array_for_each(track, &scan->timeline->tracks) {
		/* Each part of a recording has the totals of the whole. */
		if (track->selected && track->first_part == track && is_of(machine, track))
			TRY(add_track(scan, track, losses));
	}
	return 0;
}
