// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads an instance that serves only the recorder, as for measuring the clocks. */
#pragma once

#include "ring/page.h"

struct scratch_instance {
	int directory;
	struct page_layout layout;
	uint8_t *page; /* NULL unless it is open */
};

MUST_CHECK int scratch_open(struct scratch_instance *scratch, const char *directory);

/* Safe on a zeroed structure. */
void scratch_close(struct scratch_instance *scratch);

/* Returns a descriptor for scratch_read(). */
MUST_CHECK int scratch_open_cpu(const struct scratch_instance *scratch, unsigned cpu);

/* Empties a CPU's buffer, whatever @visit returns. Fails if that did, or if events were lost. */
typedef int (*scratch_visitor)(const struct page_event *event, void *context);
MUST_CHECK int scratch_read(const struct scratch_instance *scratch, int fd, scratch_visitor visit,
			    void *context);
