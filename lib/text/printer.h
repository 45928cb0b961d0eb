// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A printer turns the events of a scan into the lines of trace-cmd's report, in two stages. The
 * sequence (sequence.h) sees the events in order, and works out all that depends on earlier ones,
 * such as task names and indentation. It fills batches (batch.h), whose text any thread can then
 * write (pipeline.h).
 *
 * A printer is for one thread at a time.
 */
#pragma once

#include "text/print_options.h"
#include "timeline/scan.h"

/* @options may be NULL. The scan, and the lists in @options, must outlive the printer. */
struct printer *printer_open(struct scan *scan, const struct print_options *options);
void printer_close(struct printer *printer);

static inline void printer_release(struct printer **printer)
{
	printer_close(*printer);
}

#define AUTO_PRINTER CLEANUP(printer_release) struct printer

/* Appends the line that starts a file's report: "cpus=4". */
void printer_heading(const struct printer *printer, const struct source *source,
		     struct buffer *out);

/* Writes the whole report to @fd: headings, any latency tracer's text, and the scan's events. */
MUST_CHECK int printer_run(struct printer *printer, int fd);

/*
 * Appends the line of the timeline's current event, whose record then becomes invalid. The line may
 * take in the next record of the same CPU, which gets no line of its own when it is given later.
 */
MUST_CHECK int printer_line(struct printer *printer, const struct event *event, struct buffer *out);

/* Between two such lines: the task of @event has a new name. */
void printer_forget_task(struct printer *printer, const struct event *event);

/* Appends only what follows the event's name, without a final newline. */
MUST_CHECK int printer_text(struct printer *printer, const struct event *event, struct buffer *out);

/* Warns of each event type that can only be shown field by field. */
MUST_CHECK int printer_check_formats(struct printer *printer);
