// SPDX-License-Identifier: LGPL-2.1-or-later
/* The constants of trace.dat that the reader and the writer share. */
#pragma once

#include "file/reader.h"

#define FILE_MAGIC "\x17\x08\x44tracing"
#define FILE_MAGIC_SIZE 10

/* In v6, what follows the CPU count. Each is stored with its NUL. */
#define LABEL_OPTIONS "options  "
#define LABEL_FLYRECORD "flyrecord"
#define LABEL_LATENCY "latency  "
#define LABEL_SIZE 10

#define SECTION_HEADER_SIZE 16
#define SECTION_COMPRESSED 1
#define CHUNK_HEADER_SIZE 8

/* Some 3.x recorders state the size of compressed data this much short. */
#define STATED_SIZE_SLACK 4

static inline uint16_t section_option_id(enum section_id id)
{
	return id == SECTION_BTF       ? OPTION_BTF
	       : id == SECTION_MODULES ? OPTION_MODULES
				       : OPTION_HEADER_INFO + id;
}

/* SECTION_COUNT if it names none. */
static inline enum section_id section_of_option(uint16_t option)
{
	enum section_id id = 0;

	while (id < SECTION_COUNT && section_option_id(id) != option)
		id++;
	return id;
}

/* The width of the count or size with which a section's body starts. */
static inline size_t section_prefix_size(enum section_id id)
{
	return id == SECTION_CMDLINES ? 8 : 4;
}

const char *section_title(enum section_id id);

static inline bool page_size_is_valid(uint32_t size)
{
	return size >= PAGE_SIZE_LEAST && size <= PAGE_SIZE_LIMIT && powerof2(size);
}
