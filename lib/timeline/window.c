// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/window.h"

int window_counts_ns(const struct timeline_options *options, bool *in_ns)
{
	struct timeline_options quietly = *options;

	quietly.quiet = true;
	struct timeline *timeline = timeline_open(&quietly);

	if (!timeline)
		return error_code();
	*in_ns = !timeline->streams.count;
	array_for_each(stream, &timeline->streams)
		*in_ns |= stream->track->in_ns;
	timeline_close(timeline);
	return 0;
}

int window_try_mono(struct timeline_options *options, bool *in_ns)
{
	options->clock = clock_name(CLK_MONO);
	int result = window_counts_ns(options, in_ns);

	if (result < 0)
		options->clock = NULL;
	return result == -ENOLINK ? 0 : result;
}

int window_parse_time(const char *text, bool in_ns, uint64_t *time)
{
	int64_t value;

	if (in_ns)
		TRY(parse_seconds(text, &value));
	else if (parse_integer(text, 0, INT64_MAX, &value) < 0)
		return fail_within("this trace's clock counts ticks, not seconds");
	if (value < 0)
		return fail(EINVAL, "'%s' is before the clock's start", text);
	*time = value;
	return 0;
}
