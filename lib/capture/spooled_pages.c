// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/spooled_pages.h"

#include <stdio.h>

#include "tracefs/events.h"

#define PAGES_AT_ONCE 16
#define EVENT_ID_LIMIT 65536

typedef int (*event_visitor)(const struct page_event *event, void *context);

int spooled_pages_open(const struct session *session, const struct session_instance *instance,
		       uint32_t cpu, struct spool_reader *reader)
{
	const struct instance_cut *cut = session_cut_of(session, instance);

	if (!cut)
		return spool_reader_open(reader, &session->spool,
					 session_index_of(session, instance), (int)cpu,
					 instance->kind == KIND_TEXT ? 1 : instance->page_size);
	*reader = cut->cpus[cpu];
	reader->borrowed = true;
	return 0;
}

int spooled_pages_layout(const struct session_instance *instance, struct page_layout *layout)
{
	return page_layout_parse(layout, span_of_string(instance->header_page), HOST_BIG_ENDIAN);
}

static int for_each_event(const struct session *session, const struct session_instance *instance,
			  uint32_t cpu, event_visitor visit, void *context)
{
	AUTO_FREE uint8_t *pages = allocate(PAGES_AT_ONCE, instance->page_size);
	AUTO_SPOOL_READER reader = {};
	struct page_layout layout;
	struct page_reader page;
	struct page_event event;
	ssize_t got;

	if (!pages)
		return -ENOMEM;
	TRY(spooled_pages_layout(instance, &layout));
	TRY(spooled_pages_open(session, instance, cpu, &reader));
	while ((got = spool_reader_read(&reader, pages, (size_t)PAGES_AT_ONCE * layout.size)) > 0) {
		for (ssize_t at = 0; at < got; at += layout.size) {
			if (page_open(&page, pages + at, &layout) < 0)
				continue;
			while (page_next(&page, &event) > 0)
				TRY(visit(&event, context));
		}
	}
	return (int)got;
}

static int count_event(const struct page_event *event, void *count)
{
	++*(uint64_t *)count;
	return 0;
}

int spooled_pages_count_events(const struct session *session,
			       const struct session_instance *instance, uint32_t cpu,
			       uint64_t *count)
{
	*count = 0;
	return for_each_event(session, instance, cpu, count_event, count);
}

/*
 * Marks the ids of the instance's events whose fields are all too small, or signed, for an address.
 */
static int find_plain_events(const struct session_instance *instance, uint8_t *plain)
{
	struct page_layout layout;
	AUTO_NAMES events = {};
	char wide_field[32];

	TRY(spooled_pages_layout(instance, &layout));
	snprintf(wide_field, sizeof(wide_field), "size:%u;\tsigned:0;", layout.long_size);
	TRY(names_split(&events, instance->events, "\n"));
	array_for_each(event, &events.all) {
		AUTO_FREE char *format = kernel_get("", event_file(*event, "format").text);
		const char *id = format ? strstr(format, "\nID: ") : NULL;

		if (id && !strstr(format, wide_field) && !strstr(format, "%p") &&
		    !strstr(format, "unsigned long"))
			setbit(plain, strtoul(id + strlen("\nID: "), NULL, 10) % EVENT_ID_LIMIT);
	}
	return 0;
}

static int require_plain(const struct page_event *event, void *plain)
{
	return isset((uint8_t *)plain, load_u16(event->data, HOST_BIG_ENDIAN)) ? 0 : -ECANCELED;
}

bool spooled_pages_need_symbols(const struct session *session)
{
	uint8_t plain[EVENT_ID_LIMIT / NBBY] = {};

	array_for_each(instance, &session->instances) {
		if (instance->kind == KIND_TEXT)
			continue;
		if (find_plain_events(instance, plain) < 0)
			return true;
		for (int cpu = 0; cpu < session->state.cpu_count; cpu++) {
			if (for_each_event(session, instance, cpu, require_plain, plain) < 0)
				return true;
		}
	}
	return false;
}
