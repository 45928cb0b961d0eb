// SPDX-License-Identifier: LGPL-2.1-or-later
/* This machine's mono_raw, as the kernel's traces have it, for stamping round trips. */
#pragma once

#include "base/base.h"
#include <time.h>

/* A clock may tick coarsely, so these give the least and the most that it can truly be. */
uint64_t raw_clock_least(void);
uint64_t raw_clock_most(void);

/* What a time namespace adds to clock_gettime(@clock). */
int64_t namespace_offset_of(clockid_t clock);

/* What one reading of a socket leaves for the next. It starts as zeroes. */
struct arrival_clock {
	int64_t wall_offset, wall_time;
};

/* Has the kernel stamp what arrives on @fd, if that is a socket which can. */
void arrival_stamps_enable(int fd);

/*
 * read(). By the raw time *@arrival, the bytes had come. With the kernel's stamp, that
 * leaves out most of the time that the reader took to wake.
 */
ssize_t read_with_arrival(int fd, void *into, size_t size, struct arrival_clock *clock,
			  uint64_t *arrival);
