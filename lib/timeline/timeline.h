// SPDX-License-Identifier: LGPL-2.1-or-later
/* Every event of some files, instances and CPUs, in the order of one clock. For one thread at a
 * time. */
#pragma once

#include "base/parse.h"
#include "clock/conversion.h"
#include "file/reader.h"

struct timeline_input {
	const char *path;
	int64_t ts_offset;   /* --ts-offset */
	uint64_t ts2secs_hz; /* --ts2secs, or 0 */
};

/* All zeroes, but for the inputs, is everything on the default timeline. */
struct timeline_options {
	ARRAY(struct timeline_input) inputs;
	const char *clock; /* --timeline */
	bool no_date;
	ARRAY(const char *) instances; /* only these; "" and "top" name the top level */
	const struct cpu_set *cpus;    /* only these */
	uint64_t from, to;	       /* only times in this closed range; a @to of 0 is no limit */
	bool quiet;		       /* no warnings about bounds, steps and labels */
};

/* One file. */
struct source {
	size_t index;
	struct trace_file *file;
	struct calibration *calibration;
	struct clock_model *model;
	struct time_shift *time_shift; /* a guest's, onto its host's clock */
};

/* One instance of one file. */
struct track {
	size_t index;
	struct source *source;
	const struct trace_instance *instance;
	enum clock_id clock;
	bool selected;
	bool in_ns;	   /* its times are nanoseconds, not ticks */
	uint64_t bound_ns; /* how wrong its times may be, or BOUND_UNKNOWN */
	bool recorded;	   /* it has events, or was set up to */
	bool converted;	   /* its times are on the timeline's clock, by its file's samples */
};

/* One CPU of one selected instance. The indexes of each kind count from 0, for side tables. */
struct stream {
	size_t index;
	struct track *track;
	uint32_t cpu;
};

struct record {
	uint64_t ts; /* on the timeline */
	uint64_t raw_ts;
	const uint8_t *data;
	uint32_t size; /* at least 4 */
	bool starts_page;
	int64_t lost; /* events lost just before it: 0, a count or LOST_COUNT_UNKNOWN */
	const struct stream *stream;
};

struct timeline {
	ARRAY(struct source) sources;
	ARRAY(struct track) tracks;
	ARRAY(struct stream) streams;
	enum clock_id clock; /* CLK_UNKNOWN if each instance is shown on its own clock */
	struct merge *merge;
};

struct timeline *timeline_open(const struct timeline_options *options);
void timeline_close(struct timeline *timeline);

/*
 * The next record, valid until the next call; NULL at the end. Ties go to the earlier stream.
 * Damage is logged and passed over, so callers end with timeline_check().
 */
const struct record *timeline_next(struct timeline *timeline);

/* The record of @track that will come next, or NULL. The current record becomes invalid. */
const struct record *timeline_peek(struct timeline *timeline, const struct track *track);

/* timeline_next() for one stream alone, whose record the other streams leave valid. Do not mix it
 * with timeline_next() on one timeline. */
const struct record *timeline_next_in(struct timeline *timeline, size_t stream);

/*
 * The one call that other threads may make meanwhile, each with its own @codec: it reads and
 * decompresses a block that will be needed. False if there is none to read just now.
 */
bool timeline_read_ahead(struct timeline *timeline, struct codec_state *codec);

/* Fails if any file has shown damage. */
int timeline_check(const struct timeline *timeline);
