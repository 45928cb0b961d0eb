// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a trace.dat says about itself. The reader fills one in, and the writer is given one. */
#pragma once

#include "file/codec.h"
#include "file/options.h"

#define INSTANCE_LIMIT 1024

/* Where one CPU's pages are. The writer looks at ->cpu only. */
struct cpu_data {
	uint32_t cpu;
	uint64_t offset, size;
	uint64_t checksums; /* the offset of its table of CRCs, or 0 */
};

struct trace_instance {
	char *name;  /* "" for the top level */
	char *clock; /* "" if the file does not say */
	uint32_t page_size;
	bool is_text;		     /* a latency tracer's text, held as the data of one CPU */
	ARRAY(struct cpu_data) cpus; /* in rising order; one without data may be absent */
	struct option_list options;  /* nested: they override the file's */
	bool extended;		     /* set by the reader: it has our tail */
	bool compressed;	     /* set by the reader */
	uint64_t section_offset;     /* set by the reader */
};

struct trace_header {
	int version; /* 6 or 7 */
	bool big_endian;
	uint8_t long_size; /* user space's; the kernel's is in the page layout */
	uint32_t page_size;
	enum codec codec;
	uint32_t cpu_count;
	/*
	 * Without those that only say where things are: DONE, BUFFER, CPUCOUNT and the sections'.
	 */
	struct option_list options;
	ARRAY(struct trace_instance) instances; /* the top level first, even if it has no data */
};

/* Returns the new instance, valid until the next is added; or NULL. */
struct trace_instance *header_add_instance(struct trace_header *header, const char *name,
					   const char *clock, uint32_t page_size);
MUST_CHECK int header_copy(struct trace_header *to, const struct trace_header *from);
void instance_free(struct trace_instance *instance);
void header_free(struct trace_header *header);

/* The instance's own option, else the file's, else NULL. */
const struct trace_option *instance_option(const struct trace_header *header,
					   const struct trace_instance *instance, uint16_t id);

bool instance_has_data(const struct trace_instance *instance);

/* Its name for a message: "top" for the top level. */
const char *instance_label(const struct trace_instance *instance);

/* What FLAG_SECOND meant to the kernel that made the trace. */
enum second_flag {
	SECOND_FLAG_UNKNOWN,
	SECOND_FLAG_NO_IRQ_STATE,
	SECOND_FLAG_LAZY_RESCHED,
};

enum second_flag header_second_flag(const struct trace_header *header);
