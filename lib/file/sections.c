// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loads the sections that describe the kernel, when they are first wanted. */
#include "base/cursor.h"
#include "base/log.h"
#include "file/dat.h"
#include "file/input.h"

const char *section_title(enum section_id id)
{
	static const char *const titles[SECTION_COUNT] = {
		"headers", "ftrace events", "events format", "kallsyms",
		"printk",  "command lines", "BTF",	     "modules",
	};

	return titles[id];
}

static int reserve_body(struct section *section, uint64_t size)
{
	if (size > SECTION_SIZE_LIMIT)
		return fail(EBADMSG, "%" PRIu64 " bytes is past the limit of %u", size,
			    SECTION_SIZE_LIMIT);
	return buffer_reserve(&section->body, size) ? 0 : -ENOMEM;
}

static int load_plain(struct trace_file *file, struct section *section)
{
	if (section->size > file->size - section->offset)
		return fail(EBADMSG, "it runs past the end of the file");
	TRY(reserve_body(section, section->size));
	ssize_t got = trace_file_read(file, section->body.data, section->size, section->offset);

	if (got != (ssize_t)section->size)
		return got < 0 ? (int)got : fail(EBADMSG, "the file has shrunk");
	section->body.size = got;
	return 0;
}

/* Goes by the compression header, since some recorders state the section's size short. */
static int load_compressed(struct trace_file *file, struct section *section)
{
	AUTO_INPUT input = { .file = file, .at = section->offset };
	CLEANUP(codec_state_free) struct codec_state codec = {};
	uint32_t packed_size = input_uint(&input, 4), size = input_uint(&input, 4);
	struct span packed = input_span(&input, packed_size);

	TRY(input.status);
	TRY(reserve_body(section, size));
	if (size)
		TRY(codec_decompress(&codec, file->header.codec, packed, section->body.data, size));
	section->body.size = size;
	return 0;
}

static int load(struct trace_file *file, struct section *section)
{
	section->body.size = 0;
	if (section->offset)
		TRY(section->compressed ? load_compressed(file, section)
					: load_plain(file, section));
	if (section->has_checksum && checksum(0, buffer_span(&section->body)) != section->checksum)
		return fail(EBADMSG, "it fails its checksum");
	buffer_text(&section->body);
	return buffer_check(&section->body);
}

int trace_file_section(struct trace_file *file, enum section_id id, struct span *body)
{
	struct section *section = &file->sections[id];

	*body = span_of_string("");
	int status = section->loaded ? 0 : load(file, section);

	if (status == -ENOMEM)
		return fail_within("cannot read the %s section of %s", section_title(id),
				   file->path);
	if (status < 0)
		return fail_within("%s: damaged at offset %" PRIu64 ": the %s section", file->path,
				   section->offset, section_title(id));
	section->loaded = true;
	*body = buffer_span(&section->body);
	return 0;
}

struct span trace_file_body(struct trace_file *file, enum section_id id)
{
	struct span body;
	int status = trace_file_section(file, id, &body);

	if (status == -ENOMEM) {
		file->out_of_memory = true;
	} else if (status < 0) {
		log_error("%s", error_message());
		__atomic_add_fetch(&file->damage_count, 1, __ATOMIC_RELAXED);
	}
	return body;
}

struct span trace_file_text(struct trace_file *file, enum section_id id)
{
	struct cursor cursor = cursor_over(trace_file_body(file, id), file->header.big_endian);
	struct span text = cursor_span(&cursor, cursor_uint(&cursor, section_prefix_size(id)));

	if (cursor.overrun && cursor.bytes.size)
		trace_file_damage(file, file->sections[id].offset,
				  "the %s section is shorter than it claims", section_title(id));
	return text;
}

struct span trace_file_take_text(struct trace_file *file, enum section_id id, struct buffer *owner)
{
	struct section *section = &file->sections[id], shared = *section;

	if (section->offset) {
		section->body = (struct buffer){};
		section->loaded = false;
	} else { /* there is no file to read a second copy from */
		shared = (struct section){};
	}
	struct span text = trace_file_text(file, id);

	*owner = section->body;
	*section = shared;
	return text;
}

void trace_file_unload(struct trace_file *file, enum section_id id)
{
	/* The file's ->header_page and ->header_event point into this one. */
	if (id == SECTION_HEADER_INFO)
		return;
	buffer_free(&file->sections[id].body);
	file->sections[id].loaded = false;
}

/* Never 0. A section that cannot be read has one that no other has. */
static uint64_t take_fingerprint(const struct trace_file *file, const struct section *section)
{
	uint32_t sum = section->checksum;
	uint8_t piece[16 << 10];

	for (uint64_t at = 0; !section->has_checksum && at < section->size; at += sizeof(piece)) {
		size_t size = MIN(sizeof(piece), section->size - at);

		if (trace_file_read(file, piece, size, section->offset + at) != (ssize_t)size)
			return (uintptr_t)section;
		sum = checksum(sum, (struct span){ .data = piece, .size = size });
	}
	/* Our checksums are of the uncompressed body, so they hold whatever the compression. */
	return (uint64_t)sum << 32 | (section->has_checksum ? 0 : (uint32_t)section->size << 1) | 1;
}

static uint64_t fingerprint(struct trace_file *file, enum section_id id)
{
	struct section *section = &file->sections[id];

	if (!section->fingerprint)
		section->fingerprint = take_fingerprint(file, section);
	return section->fingerprint;
}

bool trace_files_share_section(struct trace_file *a, struct trace_file *b, enum section_id id)
{
	return a->header.big_endian == b->header.big_endian &&
	       fingerprint(a, id) == fingerprint(b, id);
}

static int visit_system(struct cursor *cursor, const char *system, format_visitor visit,
			void *context)
{
	for (uint32_t left = cursor_count(cursor, 8); left; left--) {
		struct span format = cursor_span(cursor, cursor_uint(cursor, 8));

		if (cursor->overrun)
			break;
		TRY(visit(system, format, context));
	}
	return 0;
}

static int visit_section(struct trace_file *file, enum section_id id, format_visitor visit,
			 void *context)
{
	struct cursor cursor = cursor_over(trace_file_body(file, id), file->header.big_endian);
	bool is_ftrace = id == SECTION_FTRACE_EVENTS;

	for (uint32_t left = is_ftrace ? 1 : cursor_count(&cursor, 5); left && !cursor.overrun;
	     left--)
		TRY(visit_system(&cursor, is_ftrace ? "ftrace" : cursor_string(&cursor), visit,
				 context));
	if (cursor.overrun && cursor.bytes.size)
		trace_file_damage(file, file->sections[id].offset,
				  "the %s section is shorter than it claims", section_title(id));
	return 0;
}

int trace_file_formats(struct trace_file *file, format_visitor visit, void *context)
{
	TRY(visit_section(file, SECTION_FTRACE_EVENTS, visit, context));
	return visit_section(file, SECTION_EVENT_FORMATS, visit, context);
}
