// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ticktrace/ticktrace.h>

#include "capture/recording.h"

struct tt_recorder {
	struct plan plan;
	struct destination destination;
	struct observer observer;
	struct recording *recording;
	struct recording_result result;
};

/* Sets *@to to a copy of @text that the plan owns. */
static int keep(struct tt_recorder *recorder, const char **to, const char *text)
{
	if (!text)
		return fail(EINVAL, "a name is NULL");
	*to = plan_keep(&recorder->plan, text);
	return *to ? 0 : -ENOMEM;
}

struct tt_recorder *tt_recorder_new(const char *output)
{
	struct tt_recorder *recorder = allocate(1, sizeof(*recorder));

	if (!recorder)
		return NULL;
	/* The recorder is part of its caller, whose own events are often the ones wanted. */
	recorder->plan.trace_caller = true;
	if (keep(recorder, &recorder->destination.path, output) < 0)
		tt_recorder_free(take(recorder));
	return recorder;
}

void tt_recorder_free(struct tt_recorder *recorder)
{
	if (!recorder)
		return;
	if (recorder->recording)
		tt_recorder_stop(recorder, NULL);
	plan_free(&recorder->plan);
	free(recorder);
}

static int require_stopped(const struct tt_recorder *recorder)
{
	return recorder->recording ? fail(EBUSY, "the recorder is already running") : 0;
}

static struct plan_instance *find_instance(struct tt_recorder *recorder, const char *name)
{
	if (require_stopped(recorder) < 0 || keep(recorder, &name, name) < 0)
		return NULL;
	return plan_instance(&recorder->plan, streq(name, "top") ? "" : name);
}

int tt_recorder_set_clock(struct tt_recorder *recorder, const char *instance, const char *clock)
{
	struct plan_instance *planned = find_instance(recorder, instance);

	return planned ? keep(recorder, &planned->clock, clock) : error_code();
}

int tt_recorder_set_tracer(struct tt_recorder *recorder, const char *instance, const char *tracer)
{
	struct plan_instance *planned = find_instance(recorder, instance);

	return planned ? keep(recorder, &planned->tracer, tracer) : error_code();
}

int tt_recorder_set_buffer_kb(struct tt_recorder *recorder, const char *instance, unsigned kb)
{
	struct plan_instance *planned = find_instance(recorder, instance);

	if (!planned)
		return error_code();
	planned->buffer_kb = kb;
	return 0;
}

int tt_recorder_add_event(struct tt_recorder *recorder, const char *instance, const char *pattern,
			  const char *filter)
{
	struct plan_instance *planned = find_instance(recorder, instance);

	if (!planned)
		return error_code();
	TRY(keep(recorder, &pattern, pattern));
	struct plan_event *event = plan_add_event(planned, pattern);

	if (!event)
		return error_code();
	return filter ? keep(recorder, &event->filter, filter) : 0;
}

int tt_recorder_start(struct tt_recorder *recorder)
{
	TRY(require_stopped(recorder));
	TRY(kernel_init());
	recorder->result = (struct recording_result){};
	recorder->recording = recording_start(&recorder->plan, &recorder->destination,
					      &recorder->observer, &recorder->result);
	return recorder->recording ? 0 : error_code();
}

int tt_recorder_stop(struct tt_recorder *recorder, uint64_t *lost)
{
	if (!recorder->recording)
		return fail(EINVAL, "the recorder is not running");
	int result = recording_finish(take(recorder->recording));

	if (lost)
		*lost = recorder->result.lost;
	return MIN(result, 0);
}
