// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/sources.h"

#include "base/log.h"
#include "file/clock_series.h"
#include "file/identity.h"
#include "timeline/time_shift.h"

/* So many inputs stay open. With the others, no limit on open files can be in the way. */
#define OPEN_FILE_LIMIT 8

static int load_link(struct source *source)
{
	AUTO_COMPANION_LINK link = {};
	int found = extension_get_link(&source->file->header, &link);

	if (found < 0)
		trace_file_damage(source->file, 0, "%s", error_message());
	if (found <= 0)
		return 0;
	source->link = allocate(1, sizeof(*source->link));
	if (!source->link)
		return -ENOMEM;
	*source->link = link;
	link = (struct companion_link){};
	source->link_model = link_model_build(&source->link->clocks);
	return source->link_model ? 0 : error_code();
}

/* It takes @file over, even if it fails. */
static int add_source(struct timeline *timeline, struct trace_file *file, size_t input)
{
	struct source *source = array_push(&timeline->sources);

	if (!source) {
		trace_file_close(file);
		return -ENOMEM;
	}
	*source = (struct source){ .index = timeline->sources.count - 1,
				   .input = input,
				   .file = file,
				   .trace_id = header_trace_id(&file->header),
				   .calibration = allocate(1, sizeof(*source->calibration)) };
	if (!source->calibration)
		return -ENOMEM;
	if (input >= OPEN_FILE_LIMIT)
		trace_file_spare_descriptor(file);
	if (extension_get_calibration(&file->header, source->calibration) < 0) {
		trace_file_damage(file, 0, "%s", error_message());
		calibration_free(source->calibration);
	}
	TRY(load_link(source));
	/* A companion's TIME_SHIFT is for stock readers, and says less than its link. */
	if (!source->link && time_shift_load(&file->header, &source->time_shift) < 0)
		trace_file_damage(file, 0, "%s", error_message());
	source->model = clock_model_build(source->calibration);
	return source->model ? 0 : error_code();
}

/* Whether this very file is read already, in the same way. */
static bool is_repeat(const struct timeline *timeline, const struct timeline_options *options,
		      const struct timeline_input *input, const struct trace_file *file)
{
	array_for_each(source, &timeline->sources) {
		const struct timeline_input *earlier = &options->inputs.items[source->input];

		if (!input->live && source->file->inode == file->inode &&
		    source->file->device == file->device &&
		    earlier->ts_offset == input->ts_offset &&
		    earlier->ts2secs_hz == input->ts2secs_hz && !earlier->has_own_filter &&
		    !input->has_own_filter)
			return true;
	}
	return false;
}

static int open_input(struct timeline *timeline, const struct timeline_options *options,
		      const struct timeline_input *input)
{
	const struct live_input *live = input->live;
	size_t index = input - options->inputs.items;
	AUTO_TRACE_FILE *file =
		live ? trace_file_from_header(input->path, live->header, live->sections)
		     : trace_file_open(input->path);

	if (!file)
		return error_code();
	return is_repeat(timeline, options, input, file) ? 0
							 : add_source(timeline, take(file), index);
}

static const struct source *find_trace(const struct timeline *timeline, uint64_t trace_id)
{
	array_for_each(source, &timeline->sources) {
		if (trace_id && source->trace_id == trace_id)
			return source;
	}
	return NULL;
}

static int add_companions(struct timeline *timeline, const struct timeline_options *options,
			  struct trace_file *controller, size_t input)
{
	array_for_each(option, &controller->header.instances.items->options.all) {
		struct companion_entry entry;

		if (!companion_entry_of(controller, option, &entry) ||
		    find_trace(timeline, entry.trace_id))
			continue;
		struct trace_file *file = companion_open(controller->path, &entry);

		if (file)
			TRY(add_source(timeline, file, input));
		else if (error_code() == -ENOMEM)
			return -ENOMEM;
		else if (!options->quiet)
			log_warning("the machine %s is left out: %s", entry.name, error_message());
	}
	return 0;
}

static bool link_leads_somewhere(const struct source *source)
{
	struct link_path path = source_link_path(source);

	array_for_each(instance, &source->file->header.instances) {
		if (link_path_method(&path, clock_find(instance->clock)) != LINK_NONE)
			return true;
	}
	return false;
}

/* The brackets of a live link are still to come. */
static void find_controller(const struct timeline *timeline, struct source *source, bool is_live)
{
	const struct source *found = find_trace(timeline, source->link->controller_id);

	source->controller = found && !found->link ? found : NULL;
	if (source->controller && !is_live && !link_leads_somewhere(source))
		source->controller = NULL;
}

int sources_open(struct timeline *timeline, const struct timeline_options *options)
{
	array_for_each(input, &options->inputs)
		TRY(open_input(timeline, options, input));
	for (size_t i = 0, named = timeline->sources.count; !options->alone && i < named; i++) {
		const struct source *source = &timeline->sources.items[i];

		if (!options->inputs.items[source->input].live)
			TRY(add_companions(timeline, options, source->file, source->input));
	}
	array_for_each(source, &timeline->sources) {
		if (source->link)
			find_controller(timeline, source,
					options->inputs.items[source->input].live);
	}
	return 0;
}

void sources_close(struct timeline *timeline)
{
	array_for_each(source, &timeline->sources) {
		time_shift_free(source->time_shift);
		link_model_free(source->link_model);
		if (source->link)
			companion_link_free(source->link);
		free(source->link);
		clock_model_free(source->model);
		if (source->calibration)
			calibration_free(source->calibration);
		free(source->calibration);
		trace_file_close(source->file);
	}
	array_free(&timeline->sources);
}
