// SPDX-License-Identifier: LGPL-2.1-or-later
#include "rows/rows.h"

#include "base/log.h"
#include "text/printer.h"
#include "timeline/scan_losses.h"

#define UNKNOWN_TYPE_KEY UINT32_MAX

bool rows_in_ns(const struct rows *rows)
{
	array_for_each(stream, &rows->scan->timeline->streams) {
		if (!stream->track->in_ns)
			return false;
	}
	return true;
}

static int prefer_nanoseconds(struct rows *rows, const struct timeline_options *options)
{
	if (rows_in_ns(rows) || options->clock)
		return 0;
	struct timeline_options on_mono = *options;

	on_mono.clock = clock_name(CLK_MONO);
	struct scan *scan = scan_open(&on_mono, NULL);

	if (!scan)
		return error_code() == -ENOMEM ? -ENOMEM : 0;
	scan_close(rows->scan);
	rows->scan = scan;
	return 0;
}

/* The scan is given no filter, or it would drop a loss together with the event after it. */
static int open_parts(struct rows *rows, const struct timeline_options *options,
		      const struct filter_options *filters, bool keep_ticks)
{
	rows->scan = scan_open(options, NULL);
	if (!rows->scan)
		return error_code();
	if (!keep_ticks)
		TRY(prefer_nanoseconds(rows, options));
	array_for_each(source, &rows->scan->timeline->sources)
		TRY(trace_file_refuse_text(source->file, "read events from"));
	rows->loss_shape = shape_of_loss("lost_events");
	rows->drop_shape = shape_of_loss("dropped_events");
	if (!rows->loss_shape || !rows->drop_shape)
		return error_code();
	/* Nothing says whether they fell within a window. */
	if (!rows->scan->has_window)
		TRY(drops_init(&rows->drops, rows->scan->timeline));
	if (!filters->rules.count && !filters->no_hardirq && !filters->no_softirq)
		return 0;
	rows->filter =
		filter_create(filters, rows->scan->catalogs, rows->scan->timeline->sources.count);
	return rows->filter ? 0 : error_code();
}

struct rows *rows_open(const struct timeline_options *options, const struct filter_options *filters,
		       bool keep_ticks)
{
	AUTO_ROWS *rows = allocate(1, sizeof(*rows));

	return rows && open_parts(rows, options, filters, keep_ticks) == 0 ? take(rows) : NULL;
}

void rows_close(struct rows *rows)
{
	if (!rows)
		return;
	printer_close(rows->printer);
	filter_free(rows->filter);
	map_free(&rows->shapes, shape_free);
	shape_free(rows->loss_shape);
	shape_free(rows->drop_shape);
	drops_free(&rows->drops);
	buffer_free(&rows->message);
	scan_close(rows->scan);
	free(rows);
}

const struct shape *rows_shape(struct rows *rows, size_t source, const struct event_type *type)
{
	uint64_t key = (uint64_t)source << 32 | (type ? type->index : UNKNOWN_TYPE_KEY);
	struct shape *shape = map_get(&rows->shapes, key);

	if (likely(shape))
		return shape;
	shape = type ? shape_of_type(type)
		     : shape_of_unknown(rows->scan->catalogs[source]->big_endian);
	if (shape && map_put(&rows->shapes, key, shape) < 0)
		shape_free(take(shape));
	return shape;
}

int rows_text(struct rows *rows, const struct event *event, struct buffer *out)
{
	if (!rows->printer)
		rows->printer = printer_open(rows->scan, NULL);
	return rows->printer ? printer_text(rows->printer, event, out) : error_code();
}

/* A trace_printk() record holds a format's address and packed arguments, which help nobody. */
static int add_message(struct rows *rows, struct row *row)
{
	rows->message.size = 0;
	TRY(rows_text(rows, row->event, &rows->message));
	const char *text = buffer_text(&rows->message), *after_caller = strstr(text, ": ");

	row->message = span_of_string(after_caller ? after_caller + 2 : text);
	return 0;
}

static int yield_event(struct rows *rows, const struct event *event)
{
	size_t source = event->record->stream->track->source->index;

	rows->current = (struct row){ event, rows_shape(rows, source, event->type), event->data,
				      .recent = rows->recent };
	if (unlikely(!rows->current.shape))
		return error_code();
	if (unlikely(rows->current.shape->has_message))
		TRY(add_message(rows, &rows->current));
	return 1;
}

static int yield_loss(struct rows *rows, const struct event *event, const struct shape *shape)
{
	const int64_t *lost = &event->record->lost;
	struct span count = { (const uint8_t *)lost, *lost > 0 ? sizeof(*lost) : 0 };

	rows->current =
		(struct row){ event, shape, count, .is_loss = true, .recent = rows->recent };
	return 1;
}

static int finish(struct rows *rows)
{
	struct scan_losses losses;

	if (rows->scan->has_window && !rows->finished &&
	    scan_count_losses(rows->scan, &losses) == 0 && losses.may_be_in_window)
		log_warning(LOSS_NEAR_WINDOW);
	rows->finished = true;
	return scan_check_memory(rows->scan);
}

static int yield_drop(struct rows *rows)
{
	const struct record *record = drops_next(&rows->drops);

	if (!record)
		return finish(rows);
	rows->drop = (struct event){
		.record = record,
		.catalog = rows->scan->catalogs[record->stream->track->source->index]
	};
	return yield_loss(rows, &rows->drop, rows->drop_shape);
}

int rows_next(struct rows *rows)
{
	for (;;) {
		const struct event *event = take(rows->held);

		if (likely(!event)) {
			event = scan_next(rows->scan);
			if (!event)
				return yield_drop(rows);
			drops_note(&rows->drops, event->record);
			if (unlikely(event->record->lost)) {
				rows->held = event;
				return yield_loss(rows, event, rows->loss_shape);
			}
		}
		if (!rows->filter || filter_accepts(rows->filter, event))
			return yield_event(rows, event);
	}
}
