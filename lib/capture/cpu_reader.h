// SPDX-License-Identifier: LGPL-2.1-or-later
/* The pages of one CPU of one instance, on their way from the kernel to the spool. */
#pragma once

#include "capture/spool.h"

/* A pipe through which pages move without being copied. */
struct splice_pipe {
	int ends[2];
	size_t size;
};

int splice_pipe_open(struct splice_pipe *pipe);
void splice_pipe_close(struct splice_pipe *pipe);

struct cpu_reader {
	const struct spool *spool;
	size_t instance; /* its index in the spool */
	int cpu;
	uint32_t page_size;
	int source, sink;
	uint64_t buffer_size; /* the kernel's, for a reader that keeps pace with it */
	uint64_t size;	      /* of the file at ->sink */
	uint64_t size_limit;  /* at which it takes the place of the older one; 0 for never */
};

/* Fill in the members up to ->page_size first. It carries on after what the spool has. */
int cpu_reader_open(struct cpu_reader *reader, const char *instance, const char *file);
void cpu_reader_close(struct cpu_reader *reader);

/* Moves full pages, up to @most bytes but at least one page. Returns the bytes moved. */
ssize_t cpu_reader_splice(struct cpu_reader *reader, const struct splice_pipe *pipe, uint64_t most);

/* Moves the page that is being filled. Returns the bytes moved. */
ssize_t cpu_reader_flush(struct cpu_reader *reader);
