// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/split.h"

#include "convert/derived.h"
#include "convert/repage.h"
#include "timeline/window.h"

struct splitter {
	const struct split_options *options;
	struct timeline_input input;
	struct timeline_options reading;
	struct timeline *timeline;
	struct trace_file *file;
	/*
	 * Parts are written a CPU at a time, so counting events in merged order takes a second
	 * pass.
	 */
	struct timeline *counter;
	struct repager repager;
	struct part_layout layout;
	unsigned parts;
	uint64_t start; /* where the next part's duration counts from; 0 for its first event */
};

static void splitter_free(struct splitter *splitter)
{
	part_layout_free(&splitter->layout);
	repager_free(&splitter->repager);
	timeline_close(splitter->counter);
	timeline_close(splitter->timeline);
	array_free(&splitter->reading.instances);
}

/* trace-cmd's way to leave out the start is "0.0", whatever the clock. */
static int parse_time(const char *text, bool in_ns, uint64_t *time)
{
	return text && !streq(text, "0.0") ? window_parse_time(text, in_ns, time) : 0;
}

static int set_window(struct splitter *splitter)
{
	const struct split_options *options = splitter->options;
	struct timeline_options *reading = &splitter->reading;
	bool in_ns = true;

	if (options->start || options->unit == SPLIT_NS)
		TRY(window_counts_ns(reading, &in_ns));
	if (options->unit == SPLIT_NS && !in_ns)
		return fail(
			EINVAL,
			"the times in %s are ticks, not seconds: split it by events or pages, or use 'convert --timeline mono' first",
			options->input);
	if (parse_time(options->start, in_ns, &reading->from) < 0)
		return fail_within("start time");
	if (parse_time(options->end, in_ns, &reading->to) < 0)
		return fail_within("end time");
	if (reading->to && reading->to < reading->from)
		return fail(EINVAL, "the end time %s is before the start time %s", options->end,
			    options->start);
	return 0;
}

static int open_timeline(struct splitter *splitter, struct timeline **timeline)
{
	*timeline = timeline_open(&splitter->reading);
	splitter->reading.quiet = true;
	return *timeline ? 0 : error_code();
}

static int open_input(struct splitter *splitter)
{
	const struct split_options *options = splitter->options;

	splitter->input.path = options->input;
	splitter->reading = (struct timeline_options){
		.inputs = { .items = &splitter->input, .count = 1, .capacity = 1 },
		.cpus = options->cpus,
		.alone = true
	};
	array_for_each(kept, &options->kept.list)
		TRY(array_append(&splitter->reading.instances, kept->name));
	TRY(set_window(splitter));
	TRY(open_timeline(splitter, &splitter->timeline));
	if (options->unit == SPLIT_EVENTS && !options->per_cpu)
		TRY(open_timeline(splitter, &splitter->counter));
	splitter->file = splitter->timeline->sources.items->file;
	splitter->start = splitter->reading.from;
	return trace_file_refuse_text(splitter->file, "split");
}

/* The earliest record that is in no part yet, or NULL. */
static const struct record *next_record(const struct repager *repager)
{
	const struct record *first = NULL;

	array_for_each(input, &repager->streams) {
		if (input->next && (!first || input->next->ts < first->ts))
			first = input->next;
	}
	return first;
}

static struct quota quota_for(const struct splitter *splitter, const struct repage_stream *input,
			      uint64_t first_time)
{
	const struct split_options *options = splitter->options;
	struct quota quota = NO_QUOTA;

	if (options->per_cpu && input->next)
		first_time = input->next->ts;
	if (splitter->start)
		first_time = splitter->start;
	if (options->unit == SPLIT_NS)
		quota.until = first_time + MIN(options->size, UINT64_MAX - first_time);
	else if (options->unit == SPLIT_PAGES)
		quota.pages = options->size;
	else if (options->unit == SPLIT_EVENTS)
		quota.events = options->per_cpu ? options->size : 0;
	return quota;
}

static void plan_part(struct splitter *splitter, uint64_t first_time)
{
	const struct record *record;

	array_for_each(input, &splitter->repager.streams)
		input->quota = quota_for(splitter, input, first_time);
	for (uint64_t left = splitter->counter ? splitter->options->size : 0;
	     left && (record = timeline_next(splitter->counter)); left--)
		splitter->repager.streams.items[record->stream->index].quota.events++;
}

static ssize_t read_part(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct splitter *splitter = context;

	return repager_read(&splitter->repager, splitter->layout.origins.items[instance], cpu, into,
			    size);
}

static char *part_name(const struct split_options *options, unsigned number)
{
	if (options->repeat)
		return string_format("%s.%04u", options->output ? options->output : options->input,
				     number);
	return options->output ? string_copy(options->output)
			       : string_format("%s.1", options->input);
}

static int write_part(struct splitter *splitter)
{
	const struct split_options *options = splitter->options;
	struct derived_file part = { .origin = splitter->file,
				     .header = &splitter->layout.header,
				     .read = read_part,
				     .context = splitter,
				     .progress = options->progress };
	AUTO_FREE char *path = part_name(options, ++splitter->parts);
	AUTO_OUTPUT_FILE output = {};

	if (!path)
		return -ENOMEM;
	splitter->repager.events = 0;
	TRY(output_file_open(&output, path));
	TRY(output_file_add_input(&output, options->input));
	TRY(derived_write(&part, &output));
	if (splitter->counter)
		TRY(trace_file_check_memory(splitter->counter->sources.items->file));
	if (splitter->counter && !splitter->repager.events)
		return fail(EIO, "%s changed while it was read", options->input);
	TRY(output_file_commit(&output));
	if (options->written)
		options->written(path, splitter->repager.events);
	return 0;
}

int split_file(const struct split_options *options)
{
	CLEANUP(splitter_free) struct splitter splitter = { .options = options };
	const struct record *first;

	TRY(open_input(&splitter));
	TRY(part_layout_init(&splitter.layout, splitter.file, &options->kept));
	TRY(trace_check_writable(&splitter.layout.header));
	TRY(repager_init(&splitter.repager, splitter.timeline, splitter.timeline->sources.items));
	while ((options->repeat || !splitter.parts) && (first = next_record(&splitter.repager))) {
		/*
		 * The first event may come after the end of a part that begins at the start time.
		 */
		bool is_empty = options->unit == SPLIT_NS && splitter.start &&
				first->ts - splitter.start > options->size;

		if (is_empty && !options->repeat)
			break;
		if (!is_empty) {
			plan_part(&splitter, first->ts);
			TRY(write_part(&splitter));
		}
		splitter.start = 0;
	}
	TRY(timeline_check(splitter.timeline));
	if (!splitter.parts)
		return fail(ENODATA, "%s has no events in the chosen times, CPUs and instances",
			    options->input);
	return 0;
}
