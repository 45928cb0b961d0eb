// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text/printer.h"

#include "base/io.h"
#include "base/printable.h"
#include "file/blocks.h"
#include "text/pipeline.h"

struct printer {
	struct sequence sequence;
	/* For single events. */
	struct batch *batch;
	struct canvas *canvas;
};

struct printer *printer_open(struct scan *scan, const struct print_options *options)
{
	struct printer *printer = allocate(1, sizeof(*printer));

	if (!printer)
		return NULL;
	printer->batch = batch_create();
	printer->canvas = canvas_create();
	if (printer->batch && printer->canvas &&
	    sequence_init(&printer->sequence, scan, options ?: &(struct print_options){}) == 0)
		return printer;
	printer_close(printer);
	return NULL;
}

void printer_close(struct printer *printer)
{
	if (!printer)
		return;
	sequence_free(&printer->sequence);
	batch_free(printer->batch);
	canvas_free(printer->canvas);
	free(printer);
}

void printer_heading(const struct printer *printer, const struct source *source, struct buffer *out)
{
	if (printer->sequence.scan->timeline->sources.count > 1)
		buffer_printf(out, "%*s: ", printer->sequence.origin_width, source_label(source));
	buffer_printf(out, "cpus=%u\n", source->file->header.cpu_count);
}

static int flush(struct buffer *text, int fd)
{
	TRY(write_text(fd, text, "standard output"));
	text->size = 0;
	return 0;
}

static int copy_latency_text(const struct track *track, int fd)
{
	struct codec_state codec = {};
	int result = 0;

	array_for_each(data, &track->instance->cpus) {
		struct block_reader reader;

		block_reader_init(&reader, track->source->file, track->instance, data, &codec);
		while (result == 0 && block_next(&reader))
			result = flush(&reader.block, fd);
		block_reader_free(&reader);
	}
	codec_state_free(&codec);
	return result ?: write_all(fd, "\n", 1, "standard output");
}

int printer_run(struct printer *printer, int fd)
{
	struct scan *scan = printer->sequence.scan;
	AUTO_BUFFER text = {};

	array_for_each(source, &scan->timeline->sources)
		printer_heading(printer, source, &text);
	TRY(flush(&text, fd));
	array_for_each(track, &scan->timeline->tracks) {
		if (track->selected && track->instance->is_text)
			TRY(copy_latency_text(track, fd));
	}
	TRY(pipeline_run(&printer->sequence, fd));
	wakeups_summarize(&printer->sequence.wakeups, &text);
	return flush(&text, fd);
}

static int add_one(struct printer *printer, const struct event *event, bool may_fold)
{
	batch_clear(printer->batch);
	printer->canvas->out.size = 0;
	return sequence_add(&printer->sequence, event, may_fold, printer->batch, printer->canvas);
}

static int hand_over(const struct printer *printer, struct buffer *out)
{
	TRY(buffer_check(&printer->canvas->out));
	add_span(out, buffer_span(&printer->canvas->out));
	return buffer_check(out);
}

int printer_line(struct printer *printer, const struct event *event, struct buffer *out)
{
	size_t first = 0;

	TRY(add_one(printer, event, true));
	batch_write(printer->batch, &first, SIZE_MAX, &printer->sequence.options, printer->canvas);
	return hand_over(printer, out);
}

void printer_forget_task(struct printer *printer, const struct event *event)
{
	sequence_forget_task(&printer->sequence,
			     first_part_index(event->record->stream->track->source), event->pid);
}

int printer_text(struct printer *printer, const struct event *event, struct buffer *out)
{
	TRY(add_one(printer, event, false));
	if (printer->batch->line_count)
		batch_write_text(printer->batch, &printer->batch->lines[0], printer->canvas);
	return hand_over(printer, out);
}

int printer_check_formats(struct printer *printer)
{
	array_for_each(source, &printer->sequence.scan->timeline->sources) {
		if (is_first_part(source))
			TRY(renderer_set_check(&printer->sequence.files[source->index].renderers));
	}
	return 0;
}
