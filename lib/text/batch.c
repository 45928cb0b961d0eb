// SPDX-License-Identifier: LGPL-2.1-or-later
/* The columns of a line. */
#include "text/batch.h"

#define SECONDS_WIDTH 5
#define TICKS_WIDTH 12
#define COLUMNS_ROOM 192 /* for the flags, the time, and what their writers scribble on */

void batch_clear(struct batch *batch)
{
	batch->lines.count = batch->extras.count = batch->records.size = batch->texts.size = 0;
}

void batch_free(struct batch *batch)
{
	array_free(&batch->lines);
	array_free(&batch->extras);
	buffer_free(&batch->records);
	buffer_free(&batch->texts);
}

static uint8_t *put_aligned(uint8_t *at, uint64_t value, size_t width)
{
	uint8_t digits[DIGITS_ROOM];
	size_t count = put_decimal(digits, value) - digits;
	size_t spaces = count < width ? width - count : 0;

	return mempcpy((uint8_t *)memset(at, ' ', spaces) + spaces, digits, count);
}

/* The digits before the point change seldom, so they are kept from line to line. */
struct whole_seconds {
	uint64_t start; /* in the unit shown */
	size_t size;	/* 0 at first */
	uint8_t text[2 * DIGITS_ROOM];
};

static inline uint8_t *put_seconds(uint8_t *at, uint64_t ns, bool nanoseconds,
				   struct whole_seconds *whole)
{
	uint64_t time = nanoseconds ? ns : rounded_to_us(ns);
	uint64_t per_second = nanoseconds ? NS_PER_SEC : NS_PER_SEC / NS_PER_US;

	if (unlikely(time - whole->start >= per_second || time < whole->start || !whole->size)) {
		uint8_t *end = put_aligned(whole->text + 1, time / per_second, SECONDS_WIDTH);

		whole->text[0] = ' ';
		*end = '.';
		whole->size = end + 1 - whole->text;
		whole->start = time - time % per_second;
	}
	uint32_t fraction = time - whole->start;

	memcpy(at, whole->text, 16);
	at += whole->size;
	if (!nanoseconds)
		return put_digits(at, fraction, 6);
	*at = '0' + fraction / 100000000;
	return put_digits(at + 1, fraction % 100000000, 8);
}

uint8_t *put_time(uint8_t *at, uint64_t time, bool in_seconds, bool nanoseconds)
{
	struct whole_seconds whole = {};

	return in_seconds ? put_seconds(at, time, nanoseconds, &whole)
			  : put_aligned(at, time, TICKS_WIDTH);
}

static inline uint8_t *put_flags(uint8_t *at, const struct stream_columns *stream,
				 struct span record)
{
	static const char counts[] = ".123456789abcdef";
	unsigned flags = record_flags(record), preempt_count = record_preempt_count(record);

	at[0] = ".dXd"[flags & (FLAG_IRQS_OFF | FLAG_IRQS_UNSUPPORTED)];
	at[1] = ".N"[!!(flags & FLAG_NEED_RESCHED)];
	at[2] = ".hsH"[(flags & (FLAG_HARDIRQ | FLAG_SOFTIRQ)) / FLAG_HARDIRQ];
	at[3] = counts[preempt_count & 15];
	at[4] = counts[preempt_count >> 4];
	if (unlikely(stream->migrate_disable))
		return put_decimal(at + 5, field_unsigned(stream->migrate_disable, record));
	return at + 5;
}

static struct span record_of(const struct batch *batch, const struct line *line)
{
	return (struct span){ batch->records.data + line->record_at, line->record_size };
}

static void add_extra(struct buffer *out, const struct batch *batch, const struct line *line,
		      enum extra which)
{
	const struct extras *extras = &batch->extras.items[line->extras - 1];
	size_t start = which ? extras->ends[which - 1] : extras->start;

	if (extras->ends[which] > start)
		buffer_add(out, batch->texts.data + start, extras->ends[which] - start);
}

static inline void add_text(const struct batch *batch, const struct line *line,
			    struct canvas *canvas)
{
	struct buffer *out = &canvas->out;
	size_t start = out->size;

	if (unlikely(line->renderer->in_order))
		add_extra(out, batch, line, EXTRA_TEXT);
	else
		line->renderer->render(line->renderer, record_of(batch, line), &line->note, canvas);
	out->size -= out->size > start && out->data[out->size - 1] == '\n';
}

void batch_write_text(const struct batch *batch, const struct line *line, struct canvas *canvas)
{
	add_text(batch, line, canvas);
}

/* From the task to the colon after the time. */
static inline uint8_t *put_columns(uint8_t *at, const struct line *line, struct span record,
				   const struct print_options *options, struct whole_seconds *whole)
{
	at = put_snippet(put_snippet(at, line->task), line->stream->cpu);
	if (likely(!options->no_flags || options->latency_layout))
		at = options->raw ? put_hex(mempcpy(at, "-0x", 3), record_flags(record))
				  : put_flags(at, line->stream, record);
	if (likely(line->stream->in_seconds))
		at = put_seconds(at, line->time, options->nanoseconds, whole);
	else
		at = put_aligned(at, line->time, TICKS_WIDTH);
	*at = ':';
	return at + 1;
}

static inline void add_line(const struct batch *batch, const struct line *line,
			    const struct print_options *options, struct whole_seconds *whole,
			    struct canvas *canvas)
{
	struct buffer *out = &canvas->out;

	add_snippet(out, line->stream->origin);
	if (unlikely(line->extras))
		add_extra(out, batch, line, EXTRA_MARKS);
	uint8_t *at = buffer_reserve(out, line->task->size + COLUMNS_ROOM);

	if (unlikely(!at))
		return;
	out->size = put_columns(at, line, record_of(batch, line), options, whole) - out->data;
	if (unlikely(line->extras))
		add_extra(out, batch, line, EXTRA_DIFFERENCE);
	add_snippet(out, line->renderer->name_column);
	add_text(batch, line, canvas);
	if (unlikely(line->extras))
		add_extra(out, batch, line, EXTRA_LATENCY);
	buffer_add_char(out, '\n');
}

void batch_write(const struct batch *batch, size_t *next, size_t enough,
		 const struct print_options *options, struct canvas *canvas)
{
	struct whole_seconds whole = {};
	size_t at = *next;

	while (at < batch->lines.count && canvas->out.size < enough)
		add_line(batch, &batch->lines.items[at++], options, &whole, canvas);
	*next = at;
}
