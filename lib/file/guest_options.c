// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/guest_options.h"

#include "base/cursor.h"
#include "base/endian.h"
#include "base/parse.h"

void guest_threads_free(struct guest_threads *threads)
{
	array_free(&threads->all);
}

void guest_option_encode(struct buffer *out, const char *name, uint64_t trace_id,
			 const struct vcpus *vcpus, uint32_t cpu_count)
{
	buffer_add_string(out, name);
	buffer_add_uint(out, trace_id, 8);
	buffer_add_uint(out, cpu_count, 4);
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		int32_t thread = cpu < vcpus->all.count ? vcpus->all.items[cpu].thread : -1;

		buffer_add_uint(out, cpu, 4);
		buffer_add_uint(out, (uint32_t)thread, 4);
	}
}

static int decode_threads(struct cursor *cursor, struct guest_threads *threads)
{
	for (uint32_t left = cursor_count(cursor, 8); left; left--) {
		uint32_t cpu = cursor_uint(cursor, 4);
		int32_t thread = (int32_t)cursor_uint(cursor, 4);

		while (cpu < CPU_LIMIT && threads->all.count <= cpu)
			TRY(array_append(&threads->all, -1));
		if (cpu < CPU_LIMIT)
			threads->all.items[cpu] = thread;
	}
	return 1;
}

int guest_option_find(const struct trace_header *host, uint64_t trace_id,
		      struct guest_threads *threads)
{
	array_for_each(option, &host->options.all) {
		struct cursor cursor = cursor_over(option_span(option), host->big_endian);

		if (option->id != OPTION_GUEST)
			continue;
		cursor_string(&cursor);
		if (trace_id && cursor_uint(&cursor, 8) == trace_id)
			return decode_threads(&cursor, threads);
	}
	return 0;
}

void shift_samples_free(struct shift_samples *samples)
{
	array_free(&samples->all);
}

int shift_samples_add(struct shift_samples *samples, uint32_t cpu, uint64_t time, uint64_t on_host)
{
	struct shift_sample sample = {
		.cpu = cpu, .time = time, .offset = on_host - time, .scale = 1
	};

	return array_append(&samples->all, sample);
}

/* Appends one member of each of a CPU's samples, and returns how many there are. */
static uint32_t add_column(struct buffer *out, const struct shift_samples *samples, uint32_t cpu,
			   size_t member)
{
	uint32_t count = 0;

	array_for_each(sample, &samples->all) {
		if (sample->cpu != cpu)
			continue;
		buffer_add_uint(out, load_u64((const char *)sample + member, HOST_BIG_ENDIAN), 8);
		count++;
	}
	return count;
}

void time_shift_encode(struct buffer *out, uint64_t host_id, const struct shift_samples *samples,
		       uint32_t cpu_count)
{
	buffer_add_uint(out, host_id, 8);
	buffer_add_uint(out, samples->interpolate, 4);
	buffer_add_uint(out, cpu_count, 4);
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		size_t start = out->size;

		buffer_add_uint(out, 0, 4);
		uint32_t count = add_column(out, samples, cpu, offsetof(struct shift_sample, time));

		add_column(out, samples, cpu, offsetof(struct shift_sample, offset));
		add_column(out, samples, cpu, offsetof(struct shift_sample, scale));
		if (!out->failed)
			store_u32(out->data + start, count, out->big_endian);
	}
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
		add_column(out, samples, cpu, offsetof(struct shift_sample, fraction_bits));
}

int header_set_time_shift(struct trace_header *guest, uint64_t host_id,
			  const struct shift_samples *samples)
{
	AUTO_BUFFER data = { .big_endian = guest->big_endian };

	time_shift_encode(&data, host_id, samples, guest->cpu_count);
	options_remove(&guest->options, OPTION_TIME_SHIFT);
	return options_add_buffer(&guest->options, OPTION_TIME_SHIFT, &data);
}
