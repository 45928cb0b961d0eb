// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/link.h"

#include "base/map.h"
#include "clock/gap.h"
#include "clock/link_fit.h"

/* A vCPU's map is one straight line, through two knots this many cycles apart. */
#define KNOT_CYCLES (UINT64_C(1) << 48)

struct link_model {
	const struct clock_link *link;
	struct clock_map shared;       /* it has no knots if the brackets give none */
	struct map cpus;	       /* the map of each that has brackets of its own */
	ARRAY(struct clock_map) vcpus; /* from the far TSC to the near one */
};

void clock_link_free(struct clock_link *link)
{
	array_free(&link->brackets);
	array_free(&link->vcpus.all);
}

static int fit_brackets(struct link_model *model)
{
	int status = link_fit(&model->shared, model->link, ANY_CPU, NULL);

	if (status < 0)
		return status == -ENOLINK ? 0 : status;
	array_for_each(bracket, &model->link->brackets) {
		if (bracket->cpu == ANY_CPU || map_get(&model->cpus, bracket->cpu))
			continue;
		struct clock_map *own = map_get_or_create(&model->cpus, bracket->cpu, sizeof(*own));

		status = own ? link_fit(own, model->link, bracket->cpu, &model->shared) : -ENOMEM;
		if (status < 0 && status != -ENOLINK)
			return status;
	}
	return 0;
}

static int map_vcpu(struct clock_map *map, const struct clock_link *link, const struct vcpu *vcpu)
{
	for (uint64_t step = 0; step <= KNOT_CYCLES; step += KNOT_CYCLES) {
		uint64_t host = link->vcpus.host_cycles + step, guest = vcpu_cycles(vcpu, host);

		TRY(link->far_is_host ? link_map_add_knot(map, host, guest)
				      : link_map_add_knot(map, guest, host));
	}
	const struct map_knot *first = map->knots.items, *last = array_last(&map->knots);

	map->traits = (struct clock_traits){ .clock = CLK_TSC, .reference = CLK_TSC };
	map->stretch = 1;
	map->steady_bound_ns = ROUNDING_NS;
	map->bound_ns[AXIS_VALUE] = first == last ? BOUND_UNKNOWN : ROUNDING_NS;
	map->rate = first == last ? 1
				  : (long double)(last->on[AXIS_VALUE] - first->on[AXIS_VALUE]) /
					    (last->on[AXIS_REFERENCE] - first->on[AXIS_REFERENCE]);
	return 0;
}

static int map_vcpus(struct link_model *model)
{
	if (!model->link->vcpus.held)
		return 0;
	array_for_each(vcpu, &model->link->vcpus.all) {
		struct clock_map *map = array_push(&model->vcpus);

		TRY(map ? map_vcpu(map, model->link, vcpu) : -ENOMEM);
	}
	return 0;
}

struct link_model *link_model_build(const struct clock_link *link)
{
	struct link_model *model = allocate(1, sizeof(*model));

	if (!model)
		return NULL;
	model->link = link;
	if (fit_brackets(model) < 0 || map_vcpus(model) < 0)
		link_model_free(take(model));
	return model;
}

static void free_cpu_map(void *map)
{
	clock_map_free(map);
	free(map);
}

void link_model_free(struct link_model *model)
{
	if (!model)
		return;
	clock_map_free(&model->shared);
	map_free(&model->cpus, free_cpu_map);
	array_for_each(map, &model->vcpus)
		clock_map_free(map);
	array_free(&model->vcpus);
	free(model);
}

const struct clock_map *link_model_map(const struct link_model *model)
{
	return model->shared.knots.count ? &model->shared : NULL;
}

uint64_t link_model_bound(const struct link_model *model)
{
	bool is_shared = link_model_map(model) && !clock_is_per_cpu(model->link->far_clock);
	uint64_t worst = model->cpus.count ? 0 : BOUND_UNKNOWN;

	map_for_each(slot, &model->cpus) {
		const struct clock_map *own = slot->value;

		worst = MAX(worst, own->knots.count ? own->bound_ns[AXIS_VALUE] : BOUND_UNKNOWN);
	}
	return is_shared ? model->shared.bound_ns[AXIS_VALUE] : worst;
}

static bool can_convert(const struct clock_model *model, enum clock_id from, enum clock_id to)
{
	struct clock_conversion conversion;

	return clock_conversion_init(&conversion, model, from, 0, to) == 0;
}

enum link_method link_path_method(const struct link_path *path, enum clock_id from)
{
	const struct clock_link *link = path->link->link;

	if (link->is_converted)
		return from == link->far_clock ? LINK_CONVERTED : LINK_NONE;
	if (path->link->vcpus.count && can_convert(path->far, from, CLK_TSC) &&
	    clock_model_map(path->near, CLK_TSC))
		return LINK_KVM;
	return link_model_map(path->link) && can_convert(path->far, from, link->far_clock)
		       ? LINK_ROUND_TRIPS
		       : LINK_NONE;
}

/* Goes on from the near clock @from, as its main CPU has it. */
static int add_near_hops(struct clock_conversion *conversion, const struct link_path *path,
			 enum clock_id from, enum clock_id to)
{
	struct clock_conversion rest;

	TRY(clock_conversion_init(&rest, path->near, from, clock_model_main_cpu(path->near, from),
				  to));
	clock_conversion_append(conversion, &rest);
	return 0;
}

static int convert_by_brackets(struct clock_conversion *conversion, const struct link_path *path,
			       enum clock_id from, uint32_t cpu, enum clock_id to)
{
	const struct clock_link *link = path->link->link;
	const struct clock_map *own = map_get(&path->link->cpus, cpu);
	bool has_own = own && own->knots.count;

	TRY(clock_conversion_init(conversion, path->far, from, cpu, link->far_clock));
	clock_conversion_add_map(conversion, has_own ? own : &path->link->shared);
	if (clock_is_per_cpu(link->far_clock) && !has_own)
		conversion->bound_ns = BOUND_UNKNOWN;
	return add_near_hops(conversion, path, CLK_MONO_RAW, to);
}

/* A TSC that was moved may take its CPU's other clocks along, so an event stays on its vCPU. */
static uint32_t choose_vcpu(const struct link_path *path, enum clock_id from, uint32_t cpu)
{
	int64_t skew_ns;

	if (path->link->link->far_is_host)
		return clock_model_main_cpu(path->near, CLK_TSC);
	return from == CLK_TSC || clock_model_skew(path->far, CLK_TSC, cpu, &skew_ns)
		       ? cpu
		       : clock_model_main_cpu(path->far, CLK_TSC);
}

static int convert_by_vcpu(struct clock_conversion *conversion, const struct link_path *path,
			   enum clock_id from, uint32_t cpu, enum clock_id to)
{
	bool far_is_host = path->link->link->far_is_host;
	uint32_t vcpu = choose_vcpu(path, from, cpu);
	bool is_known = vcpu < path->link->vcpus.count;

	if (from != CLK_TSC || far_is_host)
		TRY(clock_conversion_init_onto(conversion, path->far, from, cpu, CLK_TSC,
					       far_is_host ? MAIN_CPU : vcpu));
	clock_conversion_add_map(conversion, &path->link->vcpus.items[is_known ? vcpu : 0]);
	/* A vCPU may have run on any CPU of its host. */
	conversion->bound_ns =
		is_known ? bound_add(conversion->bound_ns,
				     clock_model_worst_skew(far_is_host ? path->far : path->near,
							    CLK_TSC))
			 : BOUND_UNKNOWN;
	return add_near_hops(conversion, path, CLK_TSC, to);
}

/* They do not if a guest's kernel keeps time by TSCs that differ, which its own samples may miss.
 */
static bool round_trips_confirm_kvm(const struct link_path *path)
{
	const struct clock_link *link = path->link->link;
	struct clock_conversion way;

	if (link->far_clock != CLK_MONO_RAW ||
	    convert_by_vcpu(&way, path, CLK_MONO_RAW, clock_model_main_cpu(path->far, CLK_TSC),
			    CLK_MONO_RAW) < 0)
		return true;
	array_for_each(bracket, &link->brackets) {
		uint64_t slack =
			bound_add(way.bound_ns, clock_conversion_excess(&way, bracket->answered));
		long double early =
			reading_difference(bracket->sent, clock_convert(&way, bracket->heard));
		long double late = reading_difference(clock_convert(&way, bracket->answered),
						      bracket->returned);

		if (early > slack || late > slack)
			return false;
	}
	return true;
}

int link_conversion_init(struct clock_conversion *conversion, const struct link_path *path,
			 enum clock_id from, uint32_t cpu, enum clock_id to)
{
	enum link_method method = link_path_method(path, from);

	*conversion = (struct clock_conversion){};
	if (method == LINK_NONE)
		return fail(ENOLINK, "nothing relates the far machine's %s to this one's clocks",
			    clock_name(from));
	if (method == LINK_CONVERTED)
		return add_near_hops(conversion, path, from, to);
	TRY((method == LINK_KVM ? convert_by_vcpu : convert_by_brackets)(conversion, path, from,
									 cpu, to));
	bool uses_guests_time = from != CLK_TSC || path->link->link->far_is_host;

	conversion->bound_ns =
		method == LINK_KVM && uses_guests_time && !round_trips_confirm_kvm(path)
			? BOUND_UNKNOWN
			: bound_add(conversion->bound_ns, path->link->link->extra_bound_ns);
	return 0;
}
