// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export/export.h"

#include "base/printable.h"

#define FLUSH_SIZE (128U << 10)

static const struct export_format *const formats[] = { &jsonl_format, &csv_format,
						       &perfetto_format };

const struct export_format *export_format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(formats[i]->name, name))
			return formats[i];
	}
	error_set(EINVAL, "'%s' is not one of jsonl, csv and perfetto", name);
	return NULL;
}

const struct export_format *export_format_for(const char *path)
{
	const char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(formats[i]->suffix, suffix))
			return formats[i];
	}
	return &jsonl_format;
}

static int flush(struct buffer *out, int fd, const char *what)
{
	TRY(write_text(fd, out, what));
	out->size = 0;
	return 0;
}

static int write_rows(struct rows *rows, const struct export_format *format, void *state, int fd,
		      const char *what)
{
	AUTO_BUFFER out = {};
	int found;

	TRY(format->begin(state, rows, &out));
	while ((found = rows_next(rows)) > 0) {
		TRY(format->add(state, &rows->current, &out));
		if (out.size >= FLUSH_SIZE)
			TRY(flush(&out, fd, what));
	}
	TRY(found);
	if (format->end)
		TRY(format->end(state, &out));
	return flush(&out, fd, what);
}

int export_rows(struct rows *rows, const struct export_format *format, int fd, const char *what)
{
	AUTO_FREE void *state = allocate(1, format->state_size);

	if (!state)
		return -ENOMEM;
	int result = write_rows(rows, format, state, fd, what);

	format->release(state);
	return result;
}
