// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/pipe_reader.h"

#include "tracefs/cpu_buffer.h"

int pipe_reader_init(struct pipe_reader *reader, int fd, struct page_layout layout)
{
	*reader = (struct pipe_reader){ fd, layout, allocate(2, layout.size) };
	return reader->pages ? 0 : -ENOMEM;
}

void pipe_reader_free(struct pipe_reader *reader)
{
	free(take(reader->pages));
}

int pipe_reader_next(struct pipe_reader *reader, struct record *record)
{
	bool other_half = !reader->on_second_page;
	uint8_t *page = reader->pages + (other_half ? reader->layout.size : 0);
	struct page_event event;
	int status;

	while ((status = page_next(&reader->page, &event)) == 0) {
		status = cpu_buffer_read_page(reader->fd, page, reader->layout.size);
		if (status <= 0)
			return status;
		TRY(page_open(&reader->page, page, &reader->layout));
		reader->on_second_page = other_half;
		reader->lost = page_add_losses(reader->lost, reader->page.lost);
		reader->turned_page = true;
	}
	TRY(status);
	record->raw_ts = event.time;
	record->data = event.data;
	record->size = event.size;
	record->starts_page = reader->turned_page;
	record->lost = reader->lost;
	reader->turned_page = false;
	reader->lost = 0;
	return 1;
}
