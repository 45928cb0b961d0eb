// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/file_check.h"

#include "capture/session_header.h"
#include "clock/host_clocks.h"
#include "file/writer.h"
#include "tracefs/cpu_buffer.h"
#include "tracefs/setting.h"

static int check_header(const struct trace_header *header, const struct plan *plan,
			const struct destination *destination, bool scales_cycles)
{
	enum clock_id first = clock_find(header->instances.items->clock);
	bool counts_cycles = false;

	array_for_each(instance, &header->instances)
		counts_cycles |= clock_find(instance->clock) == HOST_COUNTER_CLOCK;
	if (plan->tsc2nsec && !counts_cycles)
		return fail(EINVAL, "--tsc2nsec needs an instance on the clock %s",
			    clock_name(HOST_COUNTER_CLOCK));
	if (destination->date && session_header_has_one_clock(header) && !clock_counts_ns(first) &&
	    !scales_cycles)
		return fail(
			EINVAL,
			"--date needs a clock that counts nanoseconds, which %s does not; use 'report --timeline realtime' instead",
			header->instances.items->clock);
	return trace_check_writable(header);
}

static int planned_page_size(const struct setup_instance *instance)
{
	int size = getpagesize();

	if (!instance->plan->subbuf_kb && kernel_has(instance->name, "."))
		return instance_page_size(instance->name);
	while (size < instance->plan->subbuf_kb * 1024)
		size *= 2;
	return size;
}

static int add_planned(struct trace_header *header, const char *name,
		       const struct setup_instance *like)
{
	AUTO_FREE char *present = setting_read(like->name, "trace_clock");
	const char *inherited = present ?: clock_name(CLK_LOCAL);
	int page_size = planned_page_size(like);

	TRY(page_size);
	struct trace_instance *added =
		header_add_instance(header, name, like->clock ?: inherited, page_size);

	if (!added)
		return error_code();
	if (!streq(name, like->name))
		return 0;
	added->is_text = tracer_reports_text(like->plan->tracer);
	/* One CPU stands for all: an instance without any would fit every version. */
	return array_append(&added->cpus, (struct cpu_data){});
}

int file_check_setup(const struct setup *setup, const struct destination *destination)
{
	CLEANUP(header_free)
	struct trace_header header = { .version = (int)destination->file_version
							  ?: DEFAULT_FILE_VERSION };
	const struct setup_instance *model = setup->instances.items;
	bool scales_cycles = false;

	array_for_each(instance, &setup->instances) {
		model = instance->name[0] ? model : instance;
		scales_cycles |= instance->tsc2nsec;
	}
	TRY(add_planned(&header, "", model));
	header.page_size = header.instances.items->page_size;
	array_for_each(instance, &setup->instances) {
		if (instance->name[0])
			TRY(add_planned(&header, instance->name, instance));
	}
	return check_header(&header, setup->plan, destination, scales_cycles);
}

int file_check_session(const struct session *session, const struct plan *plan,
		       const struct destination *destination)
{
	CLEANUP(header_free) struct trace_header header = {};

	TRY(session_start_header(session, &header));
	return check_header(&header, plan, destination, plan->tsc2nsec);
}
