// SPDX-License-Identifier: LGPL-2.1-or-later
/* The state of a file that is being written. For the writer only. */
#pragma once

#include "file/dat.h"
#include "file/writer.h"

struct sink {
	int fd;
	const char *what;
	const struct trace_source *source;
	struct trace_header header; /* a copy, into which offsets and sizes go as they are known */
	uint64_t at;
	struct buffer pending; /* bytes that belong at ->at */
	struct codec_state codec;
	uint64_t section_offsets[SECTION_COUNT];
	uint32_t section_checksums[SECTION_COUNT];
};

/* Writes what is pending at the end of the file, or over what stands at @offset. */
int sink_flush(struct sink *sink);
int sink_patch(struct sink *sink, uint64_t offset);

/* Appends the two sizes and the compressed form of @plain to what is pending. */
int sink_add_compressed(struct sink *sink, struct span plain);

/* Fetches a section's body from the source and notes its checksum. */
int sink_get_section(struct sink *sink, enum section_id id, struct span *body);

/* Writes the data of every CPU of an instance, then their checksums. */
int sink_write_data(struct sink *sink, struct trace_instance *instance);

/* Appends the option that carries @instance's tail after the standard fields in @data. */
int sink_add_carrier(struct sink *sink, uint16_t id, struct buffer *data,
		     const struct trace_instance *instance);

int sink_write_v6(struct sink *sink);
int sink_write_v7(struct sink *sink);
