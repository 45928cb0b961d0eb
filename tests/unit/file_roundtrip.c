// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the writer writes, the reader reads; and no change to it goes unnoticed. */
#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"
#include "file/blocks.h"
#include "file/writer.h"
#include "unit.h"

#define PATH "roundtrip.dat"
#define CPUS 3
#define INSTANCES 2

struct sample_file {
	struct trace_header header;
	struct buffer sections[SECTION_COUNT], data[INSTANCES][CPUS];
	size_t served[INSTANCES][CPUS];
};

static void sample_free(struct sample_file *sample)
{
	header_free(&sample->header);
	for (int id = 0; id < SECTION_COUNT; id++)
		buffer_free(&sample->sections[id]);
	for (int i = 0; i < INSTANCES * CPUS; i++)
		buffer_free(&sample->data[i / CPUS][i % CPUS]);
	unlink(PATH);
}

static int give_section(void *context, enum section_id id, struct span *body)
{
	*body = buffer_span(&((struct sample_file *)context)->sections[id]);
	return 0;
}

/* One page at a time, which is less than the writer asks for. */
static ssize_t give_page(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct sample_file *sample = context;
	size_t *served = &sample->served[instance][cpu];

	size = MIN(sample->header.page_size, sample->data[instance][cpu].size - *served);
	if (size)
		memcpy(into, sample->data[instance][cpu].data + *served, size);
	*served += size;
	return (ssize_t)size;
}

static void add_sized(struct buffer *out, const char *text, size_t width)
{
	buffer_add_uint(out, strlen(text), width);
	buffer_add_text(out, text);
}

static void make_sections(struct sample_file *sample)
{
	struct buffer *sections = sample->sections;

	for (int id = 0; id < SECTION_COUNT; id++)
		sections[id].big_endian = sample->header.big_endian;
	buffer_add_string(&sections[SECTION_HEADER_INFO], "header_page");
	add_sized(&sections[SECTION_HEADER_INFO],
		  "x commit; size:8;\nx data; offset:16; size:48;\n", 8);
	buffer_add_string(&sections[SECTION_HEADER_INFO], "header_event");
	add_sized(&sections[SECTION_HEADER_INFO], "#", 8);
	buffer_add_uint(&sections[SECTION_FTRACE_EVENTS], 0, 4);
	buffer_add_uint(&sections[SECTION_EVENT_FORMATS], 0, 4);
	add_sized(&sections[SECTION_KALLSYMS], "1000 T start\n", 4);
	add_sized(&sections[SECTION_PRINTK], "", 4);
	add_sized(&sections[SECTION_CMDLINES], "1 init\n", 8);
}

static void make_instance(struct sample_file *sample, int index, size_t page_limit, uint64_t *seed)
{
	struct trace_header *header = &sample->header;
	struct trace_instance *instance = header_add_instance(
		header, index ? "other" : "", index ? "mono" : "x86-tsc", header->page_size);

	MUST(instance);
	MUST_SUCCEED(options_add_text(&instance->options, 0x7fff, "from a later release"));
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		size_t pages = cpu == 1 ? 0 : 1 + random_below(seed, page_limit);

		MUST_SUCCEED(array_append(&instance->cpus, (struct cpu_data){ cpu }));
		while (sample->data[index][cpu].size < pages * header->page_size)
			buffer_add_uint(&sample->data[index][cpu], random_below(seed, 4), 8);
	}
}

/* Kinds 0 to 3 are v6 and each compression of v7. The next four are those again, big-endian. */
static void write_sample(struct sample_file *sample, int kind, size_t page_limit, uint64_t seed)
{
	AUTO_CLOSE int fd = open(PATH, O_CREAT | O_TRUNC | O_WRONLY, 0600);

	sample->header = (struct trace_header){ kind % 4 ? 7 : 6,     kind / 4, 8, 64,
						MAX(kind % 4 - 1, 0), CPUS };
	MUST_SUCCEED(options_add_text(&sample->header.options, OPTION_OFFSET, "5"));
	make_sections(sample);
	for (int index = 0; index < INSTANCES; index++)
		make_instance(sample, index, page_limit, &seed);
	MUST_SUCCEED(trace_write(fd, PATH, &sample->header,
				 &(struct trace_source){ give_section, give_page, sample }));
}

static bool same_bytes(struct span a, struct span b)
{
	return a.size == b.size && (!a.data || !b.data || !memcmp(a.data, b.data, a.size));
}

static bool same_instance(struct trace_file *file, const struct sample_file *sample, int index)
{
	const struct trace_instance *read = &file->header.instances.items[index],
				    *written = &sample->header.instances.items[index];
	CLEANUP(codec_state_free) struct codec_state codec = {};
	bool same = streq(read->name, written->name) && streq(read->clock, written->clock) &&
		    read->cpus.count == CPUS && options_find(&read->options, 0x7fff);

	for (int cpu = 0; same && cpu < CPUS; cpu++) {
		CLEANUP(block_reader_free) struct block_reader blocks;
		AUTO_BUFFER all = {};

		block_reader_init(&blocks, file, read, &read->cpus.items[cpu], &codec);
		while (block_next(&blocks))
			buffer_add(&all, blocks.block.data, blocks.block.size);
		same = same_bytes(buffer_span(&all), buffer_span(&sample->data[index][cpu]));
	}
	return same;
}

enum verdict {
	READS_THE_SAME,
	IS_REFUSED,
	SILENTLY_DIFFERS
};

static enum verdict read_back(const struct sample_file *sample)
{
	AUTO_TRACE_FILE *file = trace_file_open(PATH);
	struct span body;

	if (!file)
		return IS_REFUSED;
	bool same = file->header.instances.count == INSTANCES && file->header.cpu_count == CPUS &&
		    options_find(&file->header.options, OPTION_OFFSET);

	for (int id = 0; id < SECTION_COUNT; id++) {
		if (trace_file_section(file, id, &body) < 0)
			return IS_REFUSED;
		same &= same_bytes(body, buffer_span(&sample->sections[id]));
	}
	for (size_t index = 0; index < MIN(file->header.instances.count, INSTANCES); index++)
		same &= same_instance(file, sample, (int)index);
	return trace_file_check(file) < 0 ? IS_REFUSED : same ? READS_THE_SAME : SILENTLY_DIFFERS;
}

TEST(every_version_compression_and_byte_order_reads_back)
{
	for (int kind = 0; kind < 8; kind++) {
		CLEANUP(sample_free) struct sample_file sample = {};

		write_sample(&sample, kind, 3000, kind);
		CHECK_EQUAL(read_back(&sample), READS_THE_SAME);
	}
}

static void check_noticed(const struct sample_file *sample, const char *change, int kind, size_t at)
{
	char where[64] = "";

	if (read_back(sample) == SILENTLY_DIFFERS)
		snprintf(where, sizeof(where), "%s of kind %d at %zu", change, kind, at);
	CHECK_TEXT(where, "");
}

TEST(no_changed_byte_and_no_truncation_goes_unnoticed)
{
	for (int kind = 0; kind < 4; kind++) {
		CLEANUP(sample_free) struct sample_file sample = {};
		AUTO_BUFFER bytes = {};

		write_sample(&sample, kind, 2, kind);
		MUST_SUCCEED(read_file(PATH, &bytes));
		AUTO_CLOSE int fd = open(PATH, O_WRONLY);

		for (size_t at = 0; at < bytes.size; at++) {
			uint8_t changed = bytes.data[at] ^ 1 << at % 8;

			MUST(pwrite(fd, &changed, 1, at) == 1);
			check_noticed(&sample, "a flip", kind, at);
			MUST(pwrite(fd, &bytes.data[at], 1, at) == 1);
		}
		for (size_t size = bytes.size; size--;) {
			MUST(ftruncate(fd, size) == 0);
			check_noticed(&sample, "a cut", kind, size);
		}
	}
}

TEST(version_6_refuses_what_it_cannot_hold)
{
	CLEANUP(sample_free) struct sample_file sample = {};

	write_sample(&sample, 0, 1, 0);
	sample.header.instances.items[1].page_size = 16384;
	MUST(trace_check_writable(&sample.header) < 0);
	CHECK_CONTAINS(error_message(), "instance other has pages of 16384");
	sample.header.codec = CODEC_ZSTD;
	MUST(trace_check_writable(&sample.header) < 0);
	CHECK_CONTAINS(error_message(), "cannot be compressed");
}
