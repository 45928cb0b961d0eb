// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/conversion.h"

#include <math.h>

#include "base/map.h"

/* How one CPU's samples compare with its clock's main map. */
struct cpu_clock {
	int64_t skew_ns;
	uint64_t skew_bound_ns; /* the most that the true skew can have been at those samples */
	bool has_own_map;
	struct clock_map map;
};

struct modelled_clock {
	bool known, cpus_differ;
	uint32_t main_cpu;
	struct clock_map map;
	struct map cpus;
	uint64_t worst_skew_ns;
};

struct clock_model {
	struct modelled_clock clocks[CLK_COUNT];
};

struct contexts {
	struct clock_context on_raw, on_mono;
};

static void contexts_free(struct contexts *contexts)
{
	array_free(&contexts->on_raw.suspends);
	array_free(&contexts->on_mono.suspends);
}

/* Returns whether the brackets can explain every difference. */
static bool compare_with(const struct clock_map *main, const struct clock_series *series,
			 struct cpu_clock *cpu)
{
	struct map_cursor cursor = map_cursor_on(main, AXIS_REFERENCE);
	bool agrees = true;

	array_for_each(sample, &series->samples) {
		long double ahead =
			reading_difference(sample->value,
					   map_cursor_apply(&cursor, sample->reference)) /
			main->rate;
		int64_t skew = llroundl(fmaxl(fminl(ahead, 0x1p62L), -0x1p62L));
		uint64_t size = llabs(skew),
			 error = MAX(sample->error_ns, sample->thinned_error_ns);

		if (size > (uint64_t)llabs(cpu->skew_ns))
			cpu->skew_ns = skew;
		cpu->skew_bound_ns = MAX(cpu->skew_bound_ns, size + error);
		agrees &= size <= error + main->sample_error_ns;
	}
	return agrees;
}

static void share_main_map(const struct clock_map *main, const struct clock_series *series,
			   struct cpu_clock *cpu)
{
	uint64_t last = array_last(&series->samples)->reference;
	/* The CPU may have drifted since, if it was passed over at the end. */
	long double drift = 2 * main->wander * (main->sampled.last - MIN(last, main->sampled.last));

	cpu->skew_bound_ns = main->traits.agreement == CPUS_IN_STEP
				     ? 0
				     : bound_add(cpu->skew_bound_ns, bound_from(drift));
}

static int add_cpu(struct modelled_clock *clock, const struct clock_series *series, bool is_main,
		   const struct clock_context *context)
{
	if (series->traits.reference != clock->map.traits.reference ||
	    map_get(&clock->cpus, series->cpu))
		return 0;
	struct cpu_clock *cpu = map_get_or_create(&clock->cpus, series->cpu, sizeof(*cpu));

	if (!cpu)
		return -ENOMEM;
	if (is_main)
		return 0;
	bool agrees = compare_with(&clock->map, series, cpu);

	clock->cpus_differ |= !agrees;
	/* A clock that hangs from mono is pulled towards it on each CPU by itself. */
	if (agrees && series->traits.reference != CLK_MONO) {
		share_main_map(&clock->map, series, cpu);
		return 0;
	}
	int status = clock_map_build(&cpu->map, series, context);

	cpu->has_own_map = status == 0;
	if (!cpu->has_own_map)
		cpu->skew_bound_ns = BOUND_UNKNOWN;
	return status == -ENOLINK ? 0 : status;
}

static int model_clock(struct modelled_clock *clock, const struct calibration *calibration,
		       enum clock_id id, const struct contexts *contexts)
{
	const struct clock_series *main = calibration_main_series(calibration, id);

	if (!main)
		return 0;
	const struct clock_context *context =
		main->traits.reference == CLK_MONO ? &contexts->on_mono : &contexts->on_raw;
	int status = clock_map_build(&clock->map, main, context);

	if (status < 0)
		return status == -ENOLINK ? 0 : status;
	clock->known = true;
	clock->main_cpu = main->cpu;
	array_for_each(series, &calibration->series) {
		if (series->traits.clock == id && main->traits.per_cpu)
			TRY(add_cpu(clock, series, series == main, context));
	}
	map_for_each(slot, &clock->cpus) {
		const struct cpu_clock *cpu = slot->value;

		clock->worst_skew_ns = MAX(clock->worst_skew_ns, (uint64_t)llabs(cpu->skew_ns));
	}
	return 0;
}

/* boot gains on mono only while the machine sleeps, so its steps show the suspends. */
static int find_suspends(const struct clock_map *boot, const struct clock_map *mono,
			 struct contexts *contexts)
{
	const struct map_knot *last = array_last(&boot->knots);
	struct map_cursor to_raw = map_cursor_on(mono, AXIS_VALUE);

	contexts->on_raw.has_slept = contexts->on_mono.has_slept =
		last->on[AXIS_VALUE] > bound_add(last->on[AXIS_REFERENCE], boot->steady_bound_ns);
	array_for_each(knot, &boot->knots) {
		if (!knot->follows_step)
			continue;
		struct time_range range = { .first = knot[-1].on[AXIS_REFERENCE],
					    .last = knot->on[AXIS_REFERENCE] };

		TRY(array_append(&contexts->on_mono.suspends, range));
		range.first = map_cursor_apply(&to_raw, range.first);
		range.last = map_cursor_apply(&to_raw, range.last);
		TRY(array_append(&contexts->on_raw.suspends, range));
	}
	return 0;
}

static int model_clocks(struct clock_model *model, const struct calibration *calibration)
{
	CLEANUP(contexts_free) struct contexts contexts = {};
	struct modelled_clock *mono = &model->clocks[CLK_MONO], *boot = &model->clocks[CLK_BOOT];

	contexts.on_raw.growing = contexts.on_mono.growing = calibration->growing;
	TRY(model_clock(mono, calibration, CLK_MONO, &contexts));
	TRY(model_clock(boot, calibration, CLK_BOOT, &contexts));
	if (mono->known) {
		contexts.on_raw.end = array_last(&mono->map.knots)->on[AXIS_REFERENCE];
		contexts.on_mono.end = array_last(&mono->map.knots)->on[AXIS_VALUE];
	}
	if (mono->known && boot->known && boot->map.traits.reference == CLK_MONO) {
		TRY(find_suspends(&boot->map, &mono->map, &contexts));
		boot->map.may_step_outside = contexts.on_mono.has_slept;
	}
	for (int id = 0; id < CLK_COUNT; id++) {
		if (id != CLK_MONO && id != CLK_BOOT)
			TRY(model_clock(&model->clocks[id], calibration, id, &contexts));
	}
	return 0;
}

struct clock_model *clock_model_build(const struct calibration *calibration)
{
	struct clock_model *model = allocate(1, sizeof(*model));

	if (model && model_clocks(model, calibration) < 0)
		clock_model_free(take(model));
	return model;
}

static void free_cpu_clock(void *value)
{
	clock_map_free(&((struct cpu_clock *)value)->map);
	free(value);
}

void clock_model_free(struct clock_model *model)
{
	for (int id = 0; model && id < CLK_COUNT; id++) {
		clock_map_free(&model->clocks[id].map);
		map_free(&model->clocks[id].cpus, free_cpu_clock);
	}
	free(model);
}

const struct clock_map *clock_model_map(const struct clock_model *model, enum clock_id clock)
{
	return clock < CLK_COUNT && model->clocks[clock].known ? &model->clocks[clock].map : NULL;
}

uint32_t clock_model_main_cpu(const struct clock_model *model, enum clock_id clock)
{
	return clock < CLK_COUNT ? model->clocks[clock].main_cpu : 0;
}

bool clock_model_skew(const struct clock_model *model, enum clock_id clock, uint32_t cpu,
		      int64_t *skew_ns)
{
	const struct cpu_clock *found =
		clock < CLK_COUNT ? map_get(&model->clocks[clock].cpus, cpu) : NULL;

	*skew_ns = found ? found->skew_ns : 0;
	return found;
}

uint64_t clock_model_worst_skew(const struct clock_model *model, enum clock_id clock)
{
	return clock < CLK_COUNT ? model->clocks[clock].worst_skew_ns : 0;
}

bool clock_model_cpus_differ(const struct clock_model *model, enum clock_id clock)
{
	return clock < CLK_COUNT && model->clocks[clock].cpus_differ;
}

bool clock_model_is_monotonic(const struct clock_model *model, enum clock_id clock)
{
	const struct clock_map *map = clock_model_map(model, clock);

	return !map || !map->may_go_back;
}

static bool is_out_of_reach(const struct modelled_clock *clock, uint32_t cpu)
{
	return clock->known && clock->map.traits.per_cpu &&
	       clock->map.traits.agreement == CPUS_INDEPENDENT && !map_get(&clock->cpus, cpu);
}

uint64_t clock_model_own_bound(const struct clock_model *model, enum clock_id clock, uint32_t cpu)
{
	const struct clock_map *map = clock_model_map(model, clock);

	if (!map)
		return 0;
	if (is_out_of_reach(&model->clocks[clock], cpu))
		return BOUND_UNKNOWN;
	return bound_add(model->clocks[clock].worst_skew_ns, map->hidden_ns);
}

static uint64_t stretched(uint64_t bound_ns, const struct clock_map *map)
{
	return bound_ns == BOUND_UNKNOWN ? bound_ns : bound_from(bound_ns * map->stretch);
}

static void add_hop(struct clock_conversion *conversion, const struct clock_map *map,
		    enum map_axis axis, uint64_t skew_bound_ns)
{
	conversion->hops[conversion->hop_count++] = map_cursor_on(map, axis);
	conversion->bound_ns = bound_add(stretched(conversion->bound_ns, map),
					 bound_add(map->bound_ns[axis], skew_bound_ns));
	conversion->steady_bound_ns = bound_add(conversion->steady_bound_ns, map->steady_bound_ns);
}

void clock_conversion_add_map(struct clock_conversion *conversion, const struct clock_map *map)
{
	add_hop(conversion, map, AXIS_VALUE, 0);
}

void clock_conversion_append(struct clock_conversion *conversion,
			     const struct clock_conversion *rest)
{
	for (unsigned i = 0; i < rest->hop_count; i++) {
		conversion->hops[conversion->hop_count++] = rest->hops[i];
		conversion->bound_ns = stretched(conversion->bound_ns, rest->hops[i].map);
	}
	conversion->bound_ns = bound_add(conversion->bound_ns, rest->bound_ns);
	conversion->steady_bound_ns = bound_add(conversion->steady_bound_ns, rest->steady_bound_ns);
}

static void add_hop_up(struct clock_conversion *conversion, const struct modelled_clock *clock,
		       uint32_t cpu)
{
	const struct cpu_clock *own = map_get(&clock->cpus, cpu);
	uint64_t skew = !own ? clock->worst_skew_ns : own->has_own_map ? 0 : own->skew_bound_ns;

	/* The kernel raises a reading of global to the last one from any CPU. */
	if (clock->map.traits.clock == CLK_GLOBAL)
		skew = MAX(skew, clock->worst_skew_ns);
	if (is_out_of_reach(clock, cpu))
		skew = BOUND_UNKNOWN;
	add_hop(conversion, own && own->has_own_map ? &own->map : &clock->map, AXIS_VALUE, skew);
}

/* Fills @path with the clocks from @clock up towards mono_raw, and returns how many there are. */
static unsigned path_up(const struct clock_model *model, enum clock_id clock, enum clock_id path[3])
{
	unsigned length = 0;

	for (path[length++] = clock; length < 3 && clock_model_map(model, clock);
	     path[length++] = clock)
		clock = clock_model_map(model, clock)->traits.reference;
	return length;
}

static void add_hop_down(struct clock_conversion *conversion, const struct modelled_clock *clock,
			 uint32_t cpu)
{
	const struct cpu_clock *own = map_get(&clock->cpus, cpu);

	if (own && own->has_own_map)
		add_hop(conversion, &own->map, AXIS_REFERENCE, 0);
	else
		add_hop(conversion, &clock->map, AXIS_REFERENCE, own ? own->skew_bound_ns : 0);
}

int clock_conversion_init(struct clock_conversion *conversion, const struct clock_model *model,
			  enum clock_id from, uint32_t cpu, enum clock_id to)
{
	return clock_conversion_init_onto(conversion, model, from, cpu, to, MAIN_CPU);
}

int clock_conversion_init_onto(struct clock_conversion *conversion, const struct clock_model *model,
			       enum clock_id from, uint32_t cpu, enum clock_id to, uint32_t to_cpu)
{
	enum clock_id up[3], down[3];
	unsigned ups = path_up(model, from, up), downs = path_up(model, to, down);

	*conversion = (struct clock_conversion){};
	if (from == CLK_UNKNOWN || up[ups - 1] != down[downs - 1])
		return fail(ENOLINK, "no clock samples relate %s to %s", clock_name(from),
			    clock_name(to));
	/* Turn at the nearest clock that both hang from. */
	while (ups && downs && up[ups - 1] == down[downs - 1]) {
		ups--;
		downs--;
	}
	/*
	 * A timeline is the same on all CPUs, so a CPU that differs is carried onto the main one.
	 */
	const struct cpu_clock *own = map_get(&model->clocks[from].cpus, cpu);

	if (from == to && own && own->has_own_map)
		ups = downs = 1;
	else if (from == to && is_out_of_reach(&model->clocks[from], cpu))
		conversion->bound_ns = BOUND_UNKNOWN;
	else if (from == to && model->clocks[from].known)
		conversion->bound_ns = model->clocks[from].map.hidden_ns;
	for (unsigned i = 0; i < ups; i++)
		add_hop_up(conversion, &model->clocks[up[i]], cpu);
	while (downs--)
		add_hop_down(conversion, &model->clocks[down[downs]], to_cpu);
	return 0;
}

uint64_t clock_conversion_excess(const struct clock_conversion *conversion, uint64_t value)
{
	uint64_t excess = 0;

	for (unsigned i = 0; i < conversion->hop_count; i++) {
		struct map_cursor hop = conversion->hops[i];
		uint64_t converted = map_cursor_apply(&hop, value);

		excess = bound_add(stretched(excess, hop.map), map_cursor_excess(&hop, value));
		value = converted;
	}
	return excess;
}
