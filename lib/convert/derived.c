// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/derived.h"

struct relay {
	const struct derived_file *derived;
	struct progress_state progress;
};

static int relay_section(void *context, enum section_id id, struct span *body)
{
	struct trace_file *origin = ((struct relay *)context)->derived->origin;

	return trace_file_section(origin, id, body);
}

static ssize_t relay_read(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct relay *relay = context;
	const struct derived_file *derived = relay->derived;
	ssize_t got = derived->read(derived->context, instance, cpu, into, size);

	if (got == 0)
		relay->progress.buffer++;
	if (got > 0) {
		relay->progress.bytes += got;
		progress_report(derived->progress, &relay->progress);
	}
	return got;
}

int derived_write(const struct derived_file *derived, struct output_file *output)
{
	struct relay relay = { .derived = derived, .progress.buffer = 1 };
	struct trace_source source = { .section = relay_section,
				       .read = relay_read,
				       .context = &relay };

	array_for_each(instance, &derived->header->instances)
		relay.progress.buffers += instance->cpus.count;
	int result = trace_write(output->fd, output->path, derived->header, &source);

	progress_report(derived->progress, NULL);
	return result < 0 ? result : trace_file_check_memory(derived->origin);
}
