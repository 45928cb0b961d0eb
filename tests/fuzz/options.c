// SPDX-License-Identifier: LGPL-2.1-or-later
/* Nested options, behind a tail with a correct checksum, and all that is computed from them. */
#include "clock/conversion.h"
#include "file/companions.h"
#include "file/extension.h"
#include "file/tail.h"
#include "fuzz.h"
#include "text/dump.h"
#include "timeline/time_shift.h"

static void convert_samples(const struct clock_model *model, const struct clock_series *series,
			    enum clock_id to)
{
	struct clock_conversion conversion;
	uint64_t previous = 0;

	if (clock_conversion_init(&conversion, model, series->traits.clock, series->cpu, to) < 0)
		return;
	array_for_each(sample, &series->samples) {
		uint64_t value = sample->value + sample->gap_ns;

		clock_conversion_new_page(&conversion, value, previous);
		clock_conversion_excess(&conversion, value);
		clock_convert(&conversion, previous = value);
	}
}

/* The one machine stands for both ends. */
static void use_link(const struct trace_header *header, const struct clock_model *model)
{
	AUTO_COMPANION_LINK link = {};
	struct link_model *maps =
		extension_get_link(header, &link) > 0 ? link_model_build(&link.clocks) : NULL;
	struct link_path path = { .far = model, .link = maps, .near = model };
	struct clock_conversion conversion;

	for (int from = 0; maps && from < CLK_COUNT; from++) {
		if (link_conversion_init(&conversion, &path, from, 1, CLK_MONO) < 0)
			continue;
		array_for_each(bracket, &link.clocks.brackets) {
			clock_conversion_excess(&conversion,
						bracket->heard + link_model_bound(maps));
			clock_convert(&conversion, bracket->sent);
		}
	}
	link_model_free(maps);
}

static void use_calibration(const struct trace_header *header)
{
	CLEANUP(calibration_free) struct calibration calibration = {};
	struct clock_model *model = extension_get_calibration(header, &calibration) < 0
					    ? NULL
					    : clock_model_build(&calibration);

	if (!model)
		return;
	tsc_to_ns(calibration_tsc_scale(&calibration), UINT64_MAX);
	array_for_each(series, &calibration.series) {
		for (int to = 0; to < CLK_COUNT; to++)
			convert_samples(model, series, to);
	}
	use_link(header, model);
	clock_model_free(model);
}

static void use_other_options(struct trace_header *header, const struct trace_instance *instance)
{
	struct time_shift *shift;
	struct losses losses = {};
	AUTO_BUFFER text = {};

	IGNORE_FAILURE(extension_get_losses(header, instance, &losses));
	array_free(&losses.cpus);
	extension_get_origin(header, instance);
	tsc_to_ns(extension_get_tsc2nsec(header, instance), UINT64_MAX);
	array_for_each(option, &instance->options.all)
		dump_option(header, option, true, &text);
	IGNORE_FAILURE(options_copy(&header->options, &instance->options));
	IGNORE_FAILURE(time_shift_load(header, &shift));
	for (int bits = 0; shift && bits < 64; bits++)
		time_shift_apply(shift, bits % 2, UINT64_C(1) << bits);
	time_shift_free(shift);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(header_free) struct trace_header header = {};
	struct trace_instance *instance = header_add_instance(&header, "", "local", 4096);
	AUTO_BUFFER tail = {};

	tail_wrap(&tail, (struct span){ data, size });
	IGNORE_FAILURE(tail_decode(instance, buffer_span(&tail), 0, false));
	use_calibration(&header);
	use_other_options(&header, instance);
	return 0;
}
