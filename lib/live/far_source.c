// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/far_source.h"

#include "base/log.h"
#include "base/span.h"

/* Besides the first. */
#define BRACKETS_KEPT 64

struct far_pages {
	struct page_source source;
	struct inbox *inbox;
	const char *machine;
	size_t instance;
	uint32_t cpu, page_size;
	uint8_t page[];
};

static int give_section(void *description, enum section_id id, struct span *body)
{
	return trace_file_section(description, id, body);
}

static int add_brackets(struct clock_link *link, const struct inbox_news *news)
{
	if (link->brackets.count > 2 * BRACKETS_KEPT) {
		memmove(link->brackets.items + 1, array_last(&link->brackets) + 1 - BRACKETS_KEPT,
			BRACKETS_KEPT * sizeof(*link->brackets.items));
		link->brackets.count = BRACKETS_KEPT + 1;
	}
	array_for_each(bracket, &news->brackets)
		TRY(array_append(&link->brackets, *bracket));
	link->vcpus.held &= !news->tsc_has_moved;
	return 0;
}

int far_source_describe(struct far_source *far, struct far_machine *machine)
{
	struct trace_file *description = machine->companion.description;
	struct companion_link link = machine->companion.link;
	CLEANUP(inbox_news_free) struct inbox_news news;

	inbox_take_news(machine->inbox, &news);
	far->inbox = machine->inbox;
	far->sections = (struct trace_source){ .section = give_section, .context = description };
	if (!description)
		return fail(ENOLINK, "%s was lost before the start", machine->name);
	TRY(header_copy(&far->header, &description->header));
	int result = add_brackets(&link.clocks, &news) ?: extension_set_link(&far->header, &link);

	array_free(&link.clocks.brackets);
	return result;
}

void far_source_free(struct far_source *far)
{
	header_free(&far->header);
	task_names_free(&far->names);
}

static const uint8_t *next_page(struct page_source *source)
{
	struct far_pages *pages = (struct far_pages *)source;

	return inbox_take_page(pages->inbox, pages->instance, pages->cpu, pages->page,
			       pages->page_size)
		       ? pages->page
		       : NULL;
}

static void reject_page(struct page_source *source)
{
	log_error("%s: %s", ((struct far_pages *)source)->machine, error_message());
}

static void close_pages(struct page_source *source)
{
	free(source);
}

struct page_source *far_source_open_pages(struct far_source *far, const struct stream *stream)
{
	static const struct page_source_ops ops = {
		.next = next_page,
		.reject = reject_page,
		.close = close_pages,
	};
	const struct track *track = stream->track;
	struct far_pages *pages = allocate(1, sizeof(*pages) + track->instance->page_size);

	if (!pages)
		return NULL;
	*pages = (struct far_pages){
		.source.ops = &ops,
		.inbox = far->inbox,
		.machine = track->source->machine->name,
		.instance = track_place(track),
		.cpu = stream->cpu,
		.page_size = track->instance->page_size,
	};
	return &pages->source;
}

static void learn_names(struct task_names *names, struct buffer *lines)
{
	buffer_text(lines);
	for (char *rest = (char *)lines->data, *line; (line = strsep(&rest, "\n")) && rest;) {
		char *name;
		long pid = strtol(line, &name, 10);

		if (pid > 0 && pid <= INT32_MAX && name[0] == ' ')
			task_names_replace(names, (int32_t)pid, name + 1);
	}
}

int far_source_update(struct far_source *far, struct buffer *samples)
{
	CLEANUP(inbox_news_free) struct inbox_news news;
	struct source *source = far->source;

	inbox_take_news(far->inbox, &news);
	far->has_ended = news.has_ended;
	buffer_add(samples, news.samples.data, news.samples.size);
	learn_names(&far->names, &news.names);
	if (!news.brackets.count && !news.tsc_has_moved)
		return 0;
	TRY(add_brackets(&source->link->clocks, &news));
	struct link_model *model = link_model_build(&source->link->clocks);

	if (!model)
		return error_code();
	link_model_free(source->link_model);
	source->link_model = model;
	return 0;
}

uint64_t far_source_measured_until(const struct far_source *far)
{
	const struct clock_link *link = &far->source->link->clocks;
	struct clock_conversion to_mono;

	if (!link->brackets.count || clock_conversion_init(&to_mono, far->source->controller->model,
							   CLK_MONO_RAW, 0, CLK_MONO) < 0)
		return UINT64_MAX;
	return clock_convert(&to_mono, array_last(&link->brackets)->sent);
}
