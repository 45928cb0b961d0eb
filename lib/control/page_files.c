// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/page_files.h"

#include <fcntl.h>

#include "base/io.h"
#include "base/log.h"
#include "base/parse.h"
#include "file/dat.h"

/* The N of "...cpuN", or -1. */
static int64_t cpu_in_name(const char *path)
{
	const char *number = strrchr(path, 'u');
	int64_t cpu;

	if (!number || number < path + 2 || !starts_with(number - 2, "cpu") ||
	    parse_integer(number + 1, 0, CPU_LIMIT - 1, &cpu) < 0)
		return -1;
	return cpu;
}

static int compare_cpus(const void *a, const void *b)
{
	return compare_values(((const struct page_file *)a)->cpu,
			      ((const struct page_file *)b)->cpu);
}

int page_files_add(struct page_files *files, char *const *paths, size_t count)
{
	bool numbered = true;

	if (count > CPU_LIMIT)
		return fail(E2BIG, "a trace has at most %d CPUs", CPU_LIMIT);
	for (size_t i = 0; i < count; i++)
		numbered = numbered && cpu_in_name(paths[i]) >= 0;
	for (size_t i = 0; i < count; i++) {
		struct page_file file = { .path = paths[i],
					  .cpu = numbered ? cpu_in_name(paths[i]) : (int64_t)i };

		TRY(array_append(&files->all, file));
	}
	array_sort(&files->all, compare_cpus);
	array_for_each(file, &files->all) {
		if (file != files->all.items && file[-1].cpu == file->cpu)
			return fail(EINVAL,
				    "%s and %s are both of CPU %u; restore one instance at a time",
				    file[-1].path, file->path, file->cpu);
	}
	return 0;
}

static bool is_sound(const uint8_t *page, const struct page_layout *layout)
{
	struct page_reader reader;
	struct page_event event;
	int result = page_open(&reader, page, layout) < 0 ? -1 : 1;

	while (result > 0)
		result = page_next(&reader, &event);
	return result == 0;
}

/* Closes the gaps that damaged pages leave, and returns the size of the rest. */
static size_t keep_sound_pages(struct page_file *file, const struct page_layout *layout,
			       uint8_t *pages, size_t size)
{
	size_t kept = 0;

	for (size_t at = 0; at < size; at += layout->size) {
		bool whole = size - at >= layout->size;

		if (whole && is_sound(pages + at, layout)) {
			memmove(pages + kept, pages + at, layout->size);
			kept += layout->size;
			file->sound_pages++;
		} else if (!file->damaged_pages++) {
			log_warning("%s: the page at offset %" PRIu64 " is %s", file->path,
				    file->offset + at, whole ? "damaged" : "cut short");
		}
	}
	file->offset += size;
	return kept;
}

ssize_t page_files_read(struct page_files *files, uint32_t cpu, uint8_t *into, size_t size)
{
	struct page_file *file = bsearch(&(struct page_file){ .cpu = cpu }, files->all.items,
					 files->all.count, sizeof(*file), compare_cpus);
	AUTO_CLOSE int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	ssize_t got, kept;

	if (fd < 0)
		return fail_errno("cannot open %s", file->path);
	do {
		got = read_at(fd, into, size, file->offset, file->path);
		if (got < 0)
			return got;
		if (!file->offset && got >= FILE_MAGIC_SIZE &&
		    !memcmp(into, FILE_MAGIC, FILE_MAGIC_SIZE))
			return fail(EINVAL,
				    "%s is a trace file, not a CPU's pages; did you mean -i %s?",
				    file->path, file->path);
		kept = keep_sound_pages(file, &files->layout, into, got);
	} while (got && !kept);
	if (!file->sound_pages && file->offset >= files->layout.size)
		return fail(EBADMSG, "%s holds no ring-buffer pages of %u bytes", file->path,
			    files->layout.size);
	return kept;
}
