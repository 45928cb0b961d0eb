// SPDX-License-Identifier: LGPL-2.1-or-later
/* Simulated clocks, whose true relation is known at every moment. */
#include "clock/conversion.h"
#include "unit.h"

#define INTERVAL (50 * NS_PER_MS)
#define START (100 * NS_PER_SEC)
#define DAY (86400 * NS_PER_SEC)
#define BRACKET_NS 300
#define EPOCH (1800000000 * NS_PER_SEC)

/* A clock's reading on a CPU, given that of its reference. */
typedef uint64_t (*simulated)(uint64_t reference, uint32_t cpu);

static uint64_t seed = 7;
static struct calibration calibration;
static struct clock_model *model;

static const struct clock_traits mono = { CLK_MONO, CLK_MONO_RAW, .wander_ppb = 1000000 };
static const struct clock_traits tsc = { CLK_TSC, CLK_MONO_RAW, .per_cpu = true };
static const struct clock_traits boot = { CLK_BOOT, CLK_MONO, .fixed_rate = true };
static const struct clock_traits tai = { CLK_TAI, CLK_MONO, .fixed_rate = true };

static void sample(const struct clock_traits *traits, simulated clock, uint32_t cpu,
		   uint64_t length, uint64_t interval)
{
	for (uint64_t at = START; at <= START + length; at += interval) {
		uint64_t truly_at = at - BRACKET_NS + random_below(&seed, 2 * BRACKET_NS + 1);

		MUST_SUCCEED(calibration_add(
			&calibration, traits, cpu,
			(struct clock_sample){ at, clock(truly_at, cpu), BRACKET_NS }));
	}
}

static struct clock_conversion conversion_of(enum clock_id from, uint32_t cpu, enum clock_id to)
{
	struct clock_conversion conversion;

	model = model ? model : clock_model_build(&calibration);
	MUST(model);
	MUST_SUCCEED(clock_conversion_init(&conversion, model, from, cpu, to));
	return conversion;
}

static void forget_samples(void)
{
	clock_model_free(take(model));
	calibration_free(&calibration);
}

/* Holds the bound against the truth at many moments, each taken as the start of a page. */
static void check_bound(struct clock_conversion conversion, simulated from, simulated to,
			uint32_t cpu, uint64_t length)
{
	uint64_t previous = 0;

	for (uint64_t at = START; at < START + length;
	     at += 1 + random_below(&seed, length / 1000)) {
		clock_conversion_new_page(&conversion, from(at, cpu), previous);
		previous = from(at, cpu);
		CHECK_NEAR(clock_convert(&conversion, previous), to(at, cpu), conversion.bound_ns);
	}
}

static uint64_t same(uint64_t reference, uint32_t cpu)
{
	return reference;
}

static uint64_t cycles(uint64_t raw, uint32_t cpu)
{
	return (unsigned __int128)raw * 4987654321 / NS_PER_SEC;
}

TEST(a_year_of_tsc_neither_overflows_nor_loses_precision)
{
	sample(&tsc, cycles, 0, 366 * DAY, 366 * DAY);
	struct clock_conversion conversion = conversion_of(CLK_TSC, 0, CLK_MONO_RAW);

	MUST(conversion.bound_ns < BRACKET_NS + 10);
	check_bound(conversion, cycles, same, 0, 366 * DAY);
	struct tsc_scale scale = calibration_tsc_scale(&calibration);

	CHECK_NEAR(tsc_to_ns(scale, cycles(366 * DAY, 0)), 366 * DAY, 366 * DAY / 400000000);
	forget_samples();
}

/* CPU 1 is in step with CPU 0. CPU 2 is 40 us ahead, and CPU 3 gains 3 ppm as well. */
static uint64_t skewed_cycles(uint64_t raw, uint32_t cpu)
{
	return cycles(
		raw + (cpu >= 2 ? 40000 : 0) + (cpu == 3 ? (raw - START / 2) * 3 / 1000000 : 0), 0);
}

TEST(a_cpu_that_is_skewed_gets_its_own_map)
{
	const uint64_t length = 10 * NS_PER_SEC;
	int64_t skew;

	for (uint32_t cpu = 0; cpu < 4; cpu++)
		sample(&tsc, skewed_cycles, cpu, length, cpu ? length : INTERVAL);
	for (uint32_t cpu = 0; cpu < 4; cpu++) {
		struct clock_conversion conversion = conversion_of(CLK_TSC, cpu, CLK_MONO_RAW);

		MUST(conversion.bound_ns < 2000);
		check_bound(conversion, skewed_cycles, same, cpu, length);
	}
	MUST(clock_model_skew(model, CLK_TSC, 2, &skew) && clock_model_cpus_differ(model, CLK_TSC));
	CHECK_NEAR(skew, 40000, 1000);
	/* On a timeline of the TSC itself, it is brought into line with CPU 0. */
	struct clock_conversion onto_main = conversion_of(CLK_TSC, 2, CLK_TSC);

	CHECK_NEAR(clock_convert(&onto_main, skewed_cycles(START + INTERVAL, 2)),
		   cycles(START + INTERVAL, 0), 5000);
	/* A CPU that was never sampled may be as far out as the worst. */
	MUST(conversion_of(CLK_TSC, 9, CLK_MONO_RAW).bound_ns > 200000);
	forget_samples();
}

static uint64_t flip_period;

/* 500 ppm fast for one period, and 500 ppm slow for the next. */
static uint64_t flipping(uint64_t raw, uint32_t cpu)
{
	uint64_t phase = raw % (2 * flip_period);

	return raw + MIN(phase, 2 * flip_period - phase) / 2000;
}

TEST(the_bound_holds_however_often_ntp_flips_the_rate)
{
	for (int round = 0; round < 40; round++) {
		/*
		 * At half the interval, every sample sees the same offset and none sees the slew.
		 */
		flip_period =
			round ? NS_PER_MS + random_below(&seed, 400 * NS_PER_MS) : INTERVAL / 2;
		sample(&mono, flipping, 0, 3 * NS_PER_SEC, INTERVAL);
		sample(&tsc, cycles, 0, 3 * NS_PER_SEC, INTERVAL);
		MUST(conversion_of(CLK_TSC, 0, CLK_MONO).bound_ns < 30000);
		check_bound(conversion_of(CLK_TSC, 0, CLK_MONO), cycles, flipping, 0,
			    3 * NS_PER_SEC);
		check_bound(conversion_of(CLK_MONO, 0, CLK_MONO_RAW), flipping, same, 0,
			    3 * NS_PER_SEC);
		CHECK_EQUAL(clock_model_map(model, CLK_MONO)->segments.count, 1);
		forget_samples();
	}
}

#define SUSPEND_AT (START + 1020 * NS_PER_MS)

static uint64_t boot_with_an_hour_asleep(uint64_t time, uint32_t cpu)
{
	return time + (time >= SUSPEND_AT ? 3600 * NS_PER_SEC : 0);
}

static uint64_t cycles_that_restart(uint64_t raw, uint32_t cpu)
{
	return cycles(raw >= SUSPEND_AT ? raw - SUSPEND_AT : raw, cpu);
}

TEST(a_suspend_starts_a_new_segment)
{
	sample(&boot, boot_with_an_hour_asleep, 0, 2 * NS_PER_SEC, INTERVAL);
	sample(&tsc, cycles_that_restart, 0, 2 * NS_PER_SEC, INTERVAL);
	struct clock_conversion conversion = conversion_of(CLK_BOOT, 0, CLK_MONO);
	const struct clock_map *map = clock_model_map(model, CLK_BOOT);

	/* The samples would be the same after two suspends, with events in between. */
	MUST(map->segments.count == 2);
	CHECK_NEAR(conversion.bound_ns, INTERVAL, 2000);
	CHECK_NEAR(map->segments.items[1].step_ns, 3600 * NS_PER_SEC, 2 * BRACKET_NS);
	conversion.bound_ns = 1000;
	check_bound(conversion, boot_with_an_hour_asleep, same, 0, 2 * NS_PER_SEC);
	/* The stated bound allows for a step that the kernel hid. None is hidden here. */
	conversion = conversion_of(CLK_TSC, 0, CLK_MONO_RAW);
	conversion.bound_ns = 1000;
	check_bound(conversion, cycles_that_restart, same, 0, 2 * NS_PER_SEC);
	MUST(!clock_model_is_monotonic(model, CLK_TSC));
	forget_samples();
}

static int64_t step_size;

static uint64_t stepped(uint64_t time, uint32_t cpu)
{
	return EPOCH + time + (time >= SUSPEND_AT ? step_size : 0);
}

TEST(steps_of_any_size_and_sign_are_found_and_stay_within_the_bound)
{
	for (int64_t size = 5000; size < 1000 * NS_PER_SEC; size *= 3) {
		for (int sign = -1; sign <= 1; sign += 2) {
			step_size = sign * size;
			sample(&tai, stepped, 0, 2 * NS_PER_SEC, INTERVAL);
			check_bound(conversion_of(CLK_TAI, 0, CLK_MONO), stepped, same, 0,
				    2 * NS_PER_SEC);
			check_bound(conversion_of(CLK_MONO, 0, CLK_TAI), same, stepped, 0,
				    2 * NS_PER_SEC);
			const struct clock_map *map = clock_model_map(model, CLK_TAI);

			MUST(map->segments.count == 2);
			CHECK_NEAR(map->segments.items[1].step_ns, step_size, 2 * BRACKET_NS);
			forget_samples();
		}
	}
}

TEST(a_step_back_is_followed_only_from_the_next_page)
{
	const uint64_t before = SUSPEND_AT - INTERVAL, after = SUSPEND_AT + 4 * INTERVAL;

	step_size = -10 * NS_PER_SEC;
	sample(&tai, stepped, 0, 2 * NS_PER_SEC, INTERVAL);
	struct clock_conversion conversion = conversion_of(CLK_TAI, 0, CLK_MONO);

	clock_conversion_new_page(&conversion, EPOCH + before, 0);
	/* Until its page ends, the kernel goes on as if there had been no step. */
	CHECK_NEAR(clock_convert(&conversion, EPOCH + after), after, 1000);
	clock_conversion_new_page(&conversion, stepped(after + 1, 0), EPOCH + after);
	CHECK_NEAR(clock_convert(&conversion, stepped(after + 1, 0)), after, 1000);
	forget_samples();
}

static uint64_t uptime(uint64_t time, uint32_t cpu)
{
	return time / (4 * NS_PER_MS) * 4 / 10;
}

static uint64_t bursty_counter(uint64_t time, uint32_t cpu)
{
	return time / NS_PER_MS + time / (170 * NS_PER_MS) * 100000;
}

TEST(coarse_clocks_keep_their_wide_bounds)
{
	sample(&(struct clock_traits){ CLK_UPTIME, CLK_MONO, .jitter_ns = 14 * NS_PER_MS }, uptime,
	       0, 3 * NS_PER_SEC, 3 * NS_PER_MS);
	sample(&(struct clock_traits){ CLK_COUNTER, CLK_MONO, .wander_ppb = 2000000000 },
	       bursty_counter, 0, 3 * NS_PER_SEC, INTERVAL);
	check_bound(conversion_of(CLK_UPTIME, 0, CLK_MONO), uptime, same, 0, 3 * NS_PER_SEC);
	check_bound(conversion_of(CLK_COUNTER, 0, CLK_MONO), bursty_counter, same, 0,
		    3 * NS_PER_SEC);
	MUST(conversion_of(CLK_UPTIME, 0, CLK_MONO).bound_ns < 30 * NS_PER_MS);
	MUST(conversion_of(CLK_COUNTER, 0, CLK_MONO).bound_ns < 2 * INTERVAL);
	forget_samples();
}

TEST(an_hour_on_a_steady_clock_keeps_few_samples)
{
	sample(&tsc, cycles, 0, 3600 * NS_PER_SEC, INTERVAL);
	const struct clock_series *series = calibration_main_series(&calibration, CLK_TSC);

	CHECK_EQUAL(series->taken, 72001);
	MUST(series->samples.count < series->taken / 100);
	check_bound(conversion_of(CLK_TSC, 0, CLK_MONO_RAW), cycles, same, 0, 3600 * NS_PER_SEC);
	forget_samples();
}

TEST(the_bound_widens_outside_the_samples)
{
	flip_period = 7 * NS_PER_SEC;
	sample(&mono, flipping, 0, NS_PER_SEC, INTERVAL);
	struct clock_conversion conversion = conversion_of(CLK_MONO, 0, CLK_MONO_RAW);
	uint64_t early = flipping(START / 2, 0),
		 excess = clock_conversion_excess(&conversion, early);

	CHECK_EQUAL(clock_conversion_excess(&conversion, flipping(START + INTERVAL, 0)), 0);
	MUST(excess > NS_PER_MS);
	CHECK_NEAR(clock_convert(&conversion, early), START / 2, conversion.bound_ns + excess);
	CHECK_EQUAL(clock_conversion_init(&conversion, model, CLK_LOCAL, 0, CLK_MONO), -ENOLINK);
	forget_samples();
}
