// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/stock_sync.h"

#include "base/cpu_visit.h"
#include "base/cursor.h"
#include "base/endian.h"
#include "base/monotonic.h"
#include "base/parse.h"
#include "clock/host_clocks.h"
#include "remote/raw_clock.h"
#include "tracefs/cpu_buffer.h"
#include "tracefs/kernel.h"

enum {
	COMMAND_PROBE = 1,
	COMMAND_STOP = 2,

	PTP_START = 1,
	PTP_PROBE = 2,
	PTP_PROBES = 3,
	PTP_OFFSET = 4,
	PTP_END = 5,

	KVM_REQUEST = 1,
	KVM_RESPONSE = 2,
};

#define PTP_FLAGS 3 /* take the quickest probe, and read the trace clock */
#define PROBE_LIMIT 339
#define OUR_PROBES 64
#define KVM_PROBES 4

/* The kernel prints it as seconds with six decimals, or as ticks. */
static uint64_t read_kernels_clock(const struct sync_clock *clock, uint32_t cpu)
{
	AUTO_FREE char *stats = kernel_get(clock->instance, cpu_file((int)cpu, "stats").text);
	char *at = stats ? strstr(stats, "now ts:") : NULL;
	uint64_t whole = at ? strtoull(at + strlen("now ts:"), &at, 10) : 0;

	return at && *at == '.' ? whole * NS_PER_SEC + strtoull(at + 1, NULL, 10) * NS_PER_US
				: whole;
}

uint64_t sync_clock_read(const struct sync_clock *clock, uint32_t cpu)
{
	static const clockid_t readable[CLK_COUNT + 1] = { [CLK_MONO] = CLOCK_MONOTONIC,
							   [CLK_MONO_RAW] = CLOCK_MONOTONIC_RAW,
							   [CLK_BOOT] = CLOCK_BOOTTIME,
							   [CLK_TAI] = CLOCK_TAI };
	clockid_t id = readable[clock->id];

	if (id)
		return clock_ns(id) - namespace_offset_of(id);
	return clock->id == CLK_TSC ? host_read_counter() : read_kernels_clock(clock, cpu);
}

static int send_step(struct channel *channel, const char *protocol, uint32_t step, struct span data)
{
	AUTO_BUFFER out = { .big_endian = true };

	sync_step_encode(&out, protocol, step, data);
	return channel_queue(channel, &out);
}

static int receive_step(struct channel *channel, struct sync_step *step, int64_t patience_ns)
{
	struct message message;

	TRY(channel_expect(channel, &message, patience_ns));
	return sync_step_decode(&message, step);
}

static int expect_step(struct channel *channel, uint32_t wanted, struct sync_step *step)
{
	TRY(receive_step(channel, step, channel->timeout_ns));
	return step->step == wanted ? 0 : fail(EPROTO, "its clock exchange is out of step");
}

/* Our clock and our TSC as START arrived, then each probe, and then END. */
struct arrivals {
	uint64_t times[PROBE_LIMIT + 2], cycles[PROBE_LIMIT + 2];
	size_t count;
	uint32_t series;
};

static int echo_probes(const struct sync_leader *leader, struct arrivals *arrivals)
{
	struct channel *channel = leader->channel;

	for (struct sync_step step; arrivals->count < ARRAY_SIZE(arrivals->times);) {
		TRY(receive_step(channel, &step, channel->timeout_ns));
		arrivals->times[arrivals->count] = sync_clock_read(&leader->clock, 0);
		arrivals->cycles[arrivals->count++] = host_read_counter();
		if (step.step == PTP_END && arrivals->count > 2)
			return 0;
		if (step.step != (arrivals->count == 1 ? PTP_START : PTP_PROBE) ||
		    step.data.size < 4)
			break;
		if (step.step == PTP_START)
			arrivals->series = load_u32(step.data.data, true);
		TRY(send_step(channel, "ptp", step.step, step.data));
		if (leader->after_probe)
			TRY(leader->after_probe(leader->context));
	}
	return fail(EPROTO, "its clock exchange is out of step");
}

static int send_arrivals(struct channel *channel, const struct arrivals *arrivals)
{
	AUTO_BUFFER data = { .big_endian = true };

	buffer_add_uint(&data, arrivals->series, 4);
	buffer_add_uint(&data, arrivals->count - 2, 4);
	for (size_t probe = 1; probe < arrivals->count - 1; probe++) {
		buffer_add_uint(&data, arrivals->times[probe], 8);
		buffer_add_uint(&data, probe, 4);
	}
	TRY(buffer_check(&data));
	return send_step(channel, "ptp", PTP_PROBES, buffer_span(&data));
}

static uint64_t midway(const uint64_t *pair)
{
	return pair[0] + (pair[1] - pair[0]) / 2;
}

/*
 * The follower gives the middle of one probe's round trip. That began after the probe before had
 * arrived, and ended before the next did.
 */
static int find_bracket(const struct arrivals *arrivals, struct span answer,
			struct sync_result *result)
{
	struct cursor cursor = cursor_over(answer, true);
	uint64_t time = cursor_uint(&cursor, 8), arrival = time + cursor_uint(&cursor, 8);
	size_t first = 1, last = arrivals->count - 2;

	/* A coarse clock may have read the same for several. */
	while (first <= last && arrivals->times[first] != arrival)
		first++;
	while (last > first && arrivals->times[last] != arrival)
		last--;
	if (cursor.overrun || first > last)
		return 0;
	*result = (struct sync_result){ .time = time,
					.earliest = midway(&arrivals->times[first - 1]),
					.latest = midway(&arrivals->times[last]) + 1,
					.cycles = { .before = arrivals->cycles[first - 1],
						    .guest = time,
						    .after = arrivals->cycles[last + 1] } };
	return 1;
}

static int command_probe(struct channel *channel, uint16_t cpu)
{
	return send_step(channel, "none", COMMAND_PROBE,
			 (struct span){ (const uint8_t *)&cpu, sizeof(cpu) });
}

int sync_lead(const struct sync_leader *leader, uint32_t cpu, struct sync_result *result)
{
	struct channel *channel = leader->channel;
	struct arrivals arrivals = {};
	struct sync_step step;

	TRY(command_probe(channel, cpu));
	TRY(echo_probes(leader, &arrivals));
	TRY(send_arrivals(channel, &arrivals));
	TRY(expect_step(channel, PTP_OFFSET, &step));
	return find_bracket(&arrivals, step.data, result);
}

/* Its request has its TSC, which it read after our command had left. */
static int probe_by_kvm(struct channel *channel, uint32_t cpu, struct cycle_bracket *cycles)
{
	uint64_t response[4] = { [2] = 1 }; /* time, offset, scale, shift */
	struct sync_step step;

	cycles->before = host_read_counter();
	TRY(command_probe(channel, cpu));
	TRY(expect_step(channel, KVM_REQUEST, &step));
	cycles->after = host_read_counter();
	if (step.data.size < sizeof(response))
		return fail(EPROTO, "its clock exchange is out of step");
	response[0] = cycles->guest = load_u64(step.data.data, HOST_BIG_ENDIAN);
	response[1] = cycles->after - cycles->guest;
	return send_step(channel, "kvm", KVM_RESPONSE,
			 (struct span){ (const uint8_t *)response, sizeof(response) });
}

int sync_lead_kvm(struct channel *channel, uint32_t cpu, struct sync_result *result)
{
	for (int probe = 0; probe < KVM_PROBES; probe++) {
		struct cycle_bracket cycles;

		TRY(probe_by_kvm(channel, cpu, &cycles));
		if (!probe || cycles.after - cycles.before < result->latest - result->earliest)
			*result = (struct sync_result){ .time = cycles.guest,
							.earliest = cycles.before,
							.latest = cycles.after,
							.cycles = cycles };
	}
	return 1;
}

int sync_stop_follower(struct channel *channel)
{
	TRY(send_step(channel, "none", COMMAND_STOP, NO_DATA));
	return channel_flush(channel);
}

/* Sends numbers of @size bytes each, and waits for the step @answer unless that is 0. */
static int ask(struct channel *channel, uint32_t step, const uint64_t *numbers, size_t count,
	       size_t size, uint32_t answer, struct sync_step *reply)
{
	uint8_t data[16];

	for (size_t i = 0; i < count; i++)
		store_uint(data + i * size, numbers[i], size, true);
	TRY(send_step(channel, "ptp", step, (struct span){ data, count * size }));
	return answer ? expect_step(channel, answer, reply) : 0;
}

/* Fills in our half of @best, and returns the number of that probe. */
static int send_probes(const struct sync_follower *follower, uint32_t cpu,
		       struct link_bracket *best)
{
	struct sync_step reply;
	int quickest = 0;

	for (int probe = 1; probe <= OUR_PROBES; probe++) {
		uint64_t sent = sync_clock_read(&follower->clock, cpu);

		TRY(ask(follower->channel, PTP_PROBE, NUMBERS(probe), 4, PTP_PROBE, &reply));
		uint64_t returned = sync_clock_read(&follower->clock, cpu);

		if (quickest && returned - sent >= best->returned - best->sent)
			continue;
		*best = (struct link_bracket){ .sent = sent, .returned = returned, .cpu = ANY_CPU };
		quickest = probe;
	}
	return quickest;
}

static int follow_ptp(const struct sync_follower *follower, uint32_t cpu, uint32_t series)
{
	struct channel *channel = follower->channel;
	struct link_bracket best = {};
	struct sync_step reply;

	TRY(ask(channel, PTP_START, NUMBERS(series, PTP_FLAGS), 4, PTP_START, &reply));
	int quickest = send_probes(follower, cpu, &best);

	TRY(quickest);
	TRY(ask(channel, PTP_END, NO_NUMBERS, 4, PTP_PROBES, &reply));
	struct cursor cursor = cursor_over(reply.data, true);

	cursor_span(&cursor, 8 + UINT64_C(12) * (quickest - 1));
	best.heard = best.answered = cursor_uint(&cursor, 8);
	if (cursor_uint(&cursor, 4) != (uint32_t)quickest)
		return fail(EPROTO, "it has no time for one of our probes");
	uint64_t time = best.sent + (best.returned - best.sent) / 2;

	/* trace-cmd would throw an offset of 0 away. */
	TRY(ask(channel, PTP_OFFSET, NUMBERS(time, best.heard - time ?: 1), 8, 0, NULL));
	return follower->measured ? follower->measured(&best, follower->context) : 0;
}

/* The leader looks the offset up. All that it wants of us is the time, in our own byte order. */
static int follow_kvm(const struct sync_follower *follower, uint32_t cpu)
{
	const uint64_t request[4] = { sync_clock_read(&follower->clock, cpu) };
	struct sync_step reply;

	TRY(send_step(follower->channel, "kvm", KVM_REQUEST,
		      (struct span){ (const uint8_t *)request, sizeof(request) }));
	return expect_step(follower->channel, KVM_RESPONSE, &reply);
}

/* It is in the leader's byte order, which we are not told. */
static uint32_t cpu_in(struct span data)
{
	uint16_t own = data.size < 2 ? 0 : load_u16(data.data, HOST_BIG_ENDIAN);

	return own < sysconf(_SC_NPROCESSORS_CONF) ? own : __builtin_bswap16(own);
}

static int follow_on_cpu(const struct sync_follower *follower, struct cpu_visit *visit,
			 uint32_t cpu, uint32_t series)
{
	bool is_kvm = streq(follower->protocol, "kvm");

	cpu_visit_new_round(visit);
	/* With `kvm`, the leader watches which of its threads runs this CPU. */
	bool moved = (is_kvm || clock_is_per_cpu(follower->clock.id)) && cpu < CPU_LIMIT &&
		     cpu_visit_begin(visit, cpu) == 0;
	int result = is_kvm ? follow_kvm(follower, cpu) : follow_ptp(follower, cpu, series);

	if (moved)
		cpu_visit_end(visit);
	return result;
}

static int obey(const struct sync_follower *follower, struct cpu_visit *visit)
{
	struct sync_step step;

	for (uint32_t series = 1;; series++) {
		TRY(receive_step(follower->channel, &step, INT64_MAX / 2));
		if (!streq(step.protocol, "none"))
			return fail(EPROTO, "its clock exchange is out of step");
		if (step.step == COMMAND_STOP)
			return 0;
		TRY(follow_on_cpu(follower, visit, cpu_in(step.data), series));
	}
}

int sync_follow(const struct sync_follower *follower)
{
	struct cpu_visit *visit = cpu_visit_open();

	if (!visit)
		return error_code();
	int result = obey(follower, visit);

	cpu_visit_close(visit);
	return result;
}
