// SPDX-License-Identifier: LGPL-2.1-or-later
/* The ring buffer that an instance has for each CPU. */
#pragma once

#include "tracefs/kernel.h"

/* "per_cpu/cpuN/@file". */
struct kernel_path cpu_file(int cpu, const char *file);

/* In bytes; 0 if the CPU has not been online since the instance was made. */
uint64_t cpu_buffer_size(const char *instance, int cpu);

/* The size of an instance's pages, which libtracefs wrongly takes from the top level's. */
MUST_CHECK int instance_page_size(const char *instance);

/* Whether @result, from a read() or splice() of a CPU's buffer, says that it has no data. */
bool cpu_buffer_had_none(ssize_t result);

/* Reads one page, even one that is still being filled. Returns 1, or 0 if there is none. */
MUST_CHECK int cpu_buffer_read_page(int source, void *page, uint32_t page_size);

/* Reads all that the buffer holds, and drops it. */
MUST_CHECK int cpu_buffer_discard(const char *instance, int cpu);
