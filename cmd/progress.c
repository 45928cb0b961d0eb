// SPDX-License-Identifier: LGPL-2.1-or-later
#include "progress.h"

#include <stdio.h>

#include "base/human.h"
#include "base/log.h"

#define REDRAW_BYTES (4U << 20)
#define ERASE_LINE "\r\033[K"

static void draw(const struct progress_state *progress, void *context)
{
	static uint64_t drawn_at;

	if (!progress) {
		if (drawn_at)
			fputs(ERASE_LINE, stderr);
		drawn_at = 0;
	} else if ((!drawn_at || progress->bytes >= drawn_at + REDRAW_BYTES) &&
		   log_get_level() >= LOG_WARNING && isatty(STDERR_FILENO)) {
		/* The cursor goes back to the margin, so that a warning overwrites this line. */
		fprintf(stderr, ERASE_LINE "writing: %s, buffer %zu of %zu\r",
			human_size(progress->bytes).text, progress->buffer, progress->buffers);
		drawn_at = progress->bytes;
	}
}

const struct progress rewrite_progress = { .report = draw };
