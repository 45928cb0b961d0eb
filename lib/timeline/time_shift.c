// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/time_shift.h"

#include "base/cursor.h"
#include "base/wide.h"

#define SHIFT_INTERPOLATE 1

/* One CPU's corrections, as arrays of 64-bit numbers in the option itself. */
struct corrections {
	uint32_t count;
	struct span times, offsets, scalings, fractions;
};

struct time_shift {
	bool big_endian, interpolate;
	ARRAY(struct corrections) cpus;
};

static int parse_corrections(struct time_shift *shift, struct cursor *cursor)
{
	cursor_span(cursor, 8); /* the host's trace id */
	shift->interpolate = cursor_uint(cursor, 4) & SHIFT_INTERPOLATE;
	for (uint32_t left = cursor_count(cursor, 4); left; left--) {
		struct corrections cpu = { .count = cursor_count(cursor, 24) };

		cpu.times = cursor_span(cursor, cpu.count * UINT64_C(8));
		cpu.offsets = cursor_span(cursor, cpu.count * UINT64_C(8));
		cpu.scalings = cursor_span(cursor, cpu.count * UINT64_C(8));
		TRY(array_append(&shift->cpus, cpu));
	}
	/* Later recorders add the number of fraction bits in each scaling. */
	if (cursor_left(cursor)) {
		array_for_each(cpu, &shift->cpus)
			cpu->fractions = cursor_span(cursor, cpu->count * UINT64_C(8));
	}
	return cursor->overrun ? fail(EBADMSG, "the TIME_SHIFT option is malformed") : 0;
}

int time_shift_load(const struct trace_header *guest, struct time_shift **shift)
{
	const struct trace_option *option = options_find(&guest->options, OPTION_TIME_SHIFT);

	*shift = NULL;
	if (!option)
		return 0;
	struct cursor cursor = cursor_over(option_span(option), guest->big_endian);

	*shift = allocate(1, sizeof(**shift));
	if (!*shift)
		return -ENOMEM;
	(*shift)->big_endian = guest->big_endian;
	int status = parse_corrections(*shift, &cursor);

	if (status < 0)
		time_shift_free(take(*shift));
	return status;
}

void time_shift_free(struct time_shift *shift)
{
	if (shift)
		array_free(&shift->cpus);
	free(shift);
}

static uint64_t item(const struct time_shift *shift, struct span array, size_t index)
{
	return array.size ? load_u64(array.data + 8 * index, shift->big_endian) : 0;
}

/* The first of the two corrections around @time, or of the nearest two. */
static size_t find_pair(const struct time_shift *shift, const struct corrections *cpu,
			uint64_t time)
{
	size_t low = 0, high = cpu->count - 1;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(item(shift, cpu->times, middle) <= time ? &low : &high) = middle;
	}
	return low;
}

uint64_t time_shift_apply(const struct time_shift *shift, uint32_t cpu_number, uint64_t time)
{
	if (cpu_number >= shift->cpus.count || !shift->cpus.items[cpu_number].count)
		return time;
	const struct corrections *cpu = &shift->cpus.items[cpu_number];
	size_t at = find_pair(shift, cpu, time);
	uint64_t start = item(shift, cpu->times, at), offset = item(shift, cpu->offsets, at);

	if (cpu->count == 1)
		return time + offset;
	int64_t length = (int64_t)(item(shift, cpu->times, at + 1) - start);
	int64_t change = (int64_t)(item(shift, cpu->offsets, at + 1) - offset);
	struct wide scaled = wide_multiply(time, item(shift, cpu->scalings, at));
	struct wide gained =
		wide_product(wide_of_signed((int64_t)(time - start)), wide_of_signed(change));

	if (shift->interpolate && length > 0)
		offset += wide_divide_signed(wide_add(gained, wide_of(length / 2)), wide_of(length))
				  .low;
	return wide_shift_right(scaled, MIN(item(shift, cpu->fractions, at), 127)).low + offset;
}
