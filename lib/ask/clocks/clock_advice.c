// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns the figures of clocks --live into a recommendation. */
#include <math.h>

#include "ask/clocks/clock_survey.h"
#include "base/human.h"

#define FINE_RESOLUTION_NS 1000
#define NOTABLE_DRIFT_PPM 1.0
#define NOTABLE_SAVING 0.1 /* of an event's cost */
#define COSTLY                                                                                     \
	2 /* times the cost on the cheapest sound clock, as with a clock source such as HPET */

static bool is_fine(const struct clock_trial *trial)
{
	return trial->resolution_ns > 0 && trial->resolution_ns <= FINE_RESOLUTION_NS;
}

static bool cpus_disagree(const struct clock_trial *trial)
{
	const struct track *track = trial->summary->track;

	return trial->backward_steps ||
	       (track->clock != CLK_UNKNOWN &&
		clock_model_cpus_differ(track->source->model, track->clock));
}

static bool is_sound(const struct clock_trial *trial)
{
	return is_fine(trial) && !cpus_disagree(trial) && !trial->summary->steps.count;
}

static const struct clock_trial *cheapest_sound(const struct clock_survey *survey)
{
	const struct clock_trial *cheapest = NULL;

	array_for_each(trial, &survey->trials)
		if (is_sound(trial) && (!cheapest || trial->cost_ns < cheapest->cost_ns))
			cheapest = trial;
	return cheapest;
}

static const struct clock_trial *sound_mono(const struct clock_survey *survey)
{
	array_for_each(trial, &survey->trials)
		if (trial->summary->track->clock == CLK_MONO && is_sound(trial))
			return trial;
	return NULL;
}

static void advise_mono(struct clock_survey *survey, const struct clock_trial *cheapest)
{
	const struct clock_trial *mono = survey->recommended;
	uint64_t saving = mono->cost_ns - cheapest->cost_ns;

	buffer_add_text(
		&survey->advice,
		"Use mono: it kept order across CPUs, and programs read the same time as CLOCK_MONOTONIC.\n");
	if ((double)saving > NOTABLE_SAVING * (double)mono->cost_ns)
		buffer_printf(&survey->advice,
			      "For the least overhead use %s, which saves %s an event.\n",
			      cheapest->summary->clock, human_duration((int64_t)saving).text);
	if (fabs(mono->summary->drift_ppm) >= NOTABLE_DRIFT_PPM)
		buffer_printf(
			&survey->advice,
			"NTP is steering mono by %+.1f ppm; mono_raw keeps the hardware's own rate.\n",
			mono->summary->drift_ppm);
}

static void warn_of(struct buffer *advice, const struct clock_trial *trial)
{
	const char *name = trial->summary->clock;

	if (trial->summary->track->clock == CLK_COUNTER)
		buffer_printf(advice, "%s gives the order of events, not their times.\n", name);
	else if (cpus_disagree(trial))
		buffer_printf(
			advice,
			"%s differs between CPUs: read it with --timeline mono, which corrects that.\n",
			name);
	else if (trial->summary->steps.count)
		buffer_printf(advice, "%s jumped while it was watched.\n", name);
	else if (trial->resolution_ns > FINE_RESOLUTION_NS)
		buffer_printf(advice, "%s ticks only every %s.\n", name,
			      human_duration(llround(trial->resolution_ns)).text);
}

int clock_survey_advise(struct clock_survey *survey)
{
	const struct clock_trial *cheapest = cheapest_sound(survey), *mono = sound_mono(survey);

	survey->recommended = mono && mono->cost_ns <= COSTLY * cheapest->cost_ns ? mono : cheapest;
	if (!survey->recommended)
		buffer_add_text(&survey->advice,
				"No clock here is both fine-grained and the same on all CPUs.\n");
	else if (survey->recommended == mono)
		advise_mono(survey, cheapest);
	else
		buffer_printf(
			&survey->advice,
			"Use %s: it is the cheapest that kept order across CPUs, and mono %s.\n",
			cheapest->summary->clock,
			mono ? "costs over twice as much here" : "is not reliable here");
	array_for_each(trial, &survey->trials)
		warn_of(&survey->advice, trial);
	return buffer_check(&survey->advice);
}
