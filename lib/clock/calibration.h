// SPDX-License-Identifier: LGPL-2.1-or-later
/* What was measured about the clocks of one boot. docs/clocks.md has the model. */
#pragma once

#include "base/array.h"
#include "clock/clocks.h"

/* The clock read @value within @error_ns of the moment when its reference read @reference. */
struct clock_sample {
	uint64_t reference;
	uint64_t value;
	uint32_t error_ns;
	/* About the samples since the one before, which were left out because they lay on the line:
	 */
	uint32_t
		thinned_error_ns; /* how far from the line the truth may have been at any of them */
	uint64_t gap_ns;	  /* the longest time without a sample */
};

enum sample_method {
	METHOD_CLOCK_GETTIME = 1,
	METHOD_RDTSC,
	METHOD_PERF_PAGE,
	METHOD_MARKER,
	METHOD_LIMIT,
};

/* What the recorder knew of a clock when it sampled it. */
struct clock_traits {
	enum clock_id clock, reference;
	enum sample_method method;
	bool per_cpu;	     /* CPUs may disagree */
	bool fixed_rate;     /* it is its reference plus an offset, which changes only in steps */
	uint32_t wander_ppb; /* how far its rate may stray between samples */
	uint32_t jitter_ns; /* how far one reading may lie from the line, its resolution included */
	struct tsc_scale scale; /* the TSC's, if the perf page gave it */
};

/* The clocks form a tree: mono hangs from mono_raw, and each of the others from one of those two.
 */
bool clock_traits_valid(const struct clock_traits *traits);

const char *sample_method_name(enum sample_method method);

/* The samples of one clock on one CPU, in the order of their reference. */
struct clock_series {
	struct clock_traits traits;
	uint32_t cpu;
	uint64_t taken; /* how many samples there were before thinning */
	ARRAY(struct clock_sample) samples;
	/* While samples are added: the slopes from the last but one that pass all those left out.
	 */
	long double least_slope, most_slope;
};

/* All zeroes is one that knows nothing. */
struct calibration {
	ARRAY(struct clock_series) series;
};

/* Adds a sample, in place of the last one if that lies on the line: steady clocks cost no memory.
 */
int calibration_add(struct calibration *calibration, const struct clock_traits *traits,
		    uint32_t cpu, struct clock_sample sample);

/* The series of @clock with the most samples, or NULL. */
const struct clock_series *calibration_main_series(const struct calibration *calibration,
						   enum clock_id clock);

/* The perf page's scale, else one fitted to the samples, else none. */
struct tsc_scale calibration_tsc_scale(const struct calibration *calibration);

void calibration_free(struct calibration *calibration);
