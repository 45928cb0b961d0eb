// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/clocks/link_summary.h"

#include "ask/clocks/clock_output.h"

struct link_summary {
	const struct source *source;
	const char *method;
	/* Of its clock, against the controller's mono_raw: at the start, and from there to the end.
	 */
	bool has_offset, has_drift;
	int64_t offset_ns;
	double drift_ppm;
	/* These are BOUND_UNKNOWN if they are: */
	uint64_t round_trip_ns, vcpu_skew_ns, link_bound_ns, bound_ns;
};

static void compare_clocks(struct link_summary *summary, const struct clock_map *map)
{
	const struct clock_link *link = &summary->source->link->clocks;
	const struct map_knot *first = map->knots.items, *last = array_last(&map->knots);

	array_for_each(bracket, &link->brackets)
		summary->round_trip_ns =
			MIN(summary->round_trip_ns, (uint64_t)MAX(link_bracket_width(bracket), 0));
	summary->has_offset = clock_counts_ns(link->far_clock);
	summary->has_drift = summary->has_offset && last > first;
	summary->offset_ns = (int64_t)(first->on[AXIS_VALUE] - first->on[AXIS_REFERENCE]);
	if (summary->has_drift)
		summary->drift_ppm =
			((double)(last->on[AXIS_VALUE] - first->on[AXIS_VALUE]) /
				 (double)(last->on[AXIS_REFERENCE] - first->on[AXIS_REFERENCE]) -
			 1) *
			1e6;
}

static uint64_t vcpu_skew_ns(const struct source *source)
{
	const struct vcpus *vcpus = &source->link->clocks.vcpus;
	const struct clock_map *tsc = clock_model_map(source_keeping_time(source)->model, CLK_TSC);
	int64_t least = 0, most = 0;

	if (!vcpus->held || !tsc)
		return BOUND_UNKNOWN;
	array_for_each(vcpu, &vcpus->all) {
		int64_t ahead = (int64_t)(vcpu_cycles(vcpu, vcpus->host_cycles) -
					  vcpu_cycles(vcpus->all.items, vcpus->host_cycles));

		least = MIN(least, ahead);
		most = MAX(most, ahead);
	}
	return bound_from(((long double)most - least) / tsc->rate);
}

static struct link_summary summarize(const struct timeline *timeline, const struct source *source)
{
	static const char *const names[] = { [LINK_NONE] = "none",
					     [LINK_ROUND_TRIPS] = "round trips",
					     [LINK_KVM] = "kvm",
					     [LINK_CONVERTED] = "converted" };
	struct link_summary summary = { .source = source,
					.round_trip_ns = BOUND_UNKNOWN,
					.vcpu_skew_ns = vcpu_skew_ns(source),
					.link_bound_ns = link_model_bound(source->link_model) };
	enum link_method method = LINK_NONE;

	if (link_model_map(source->link_model))
		compare_clocks(&summary, link_model_map(source->link_model));
	array_for_each(track, &timeline->tracks) {
		if (track->source != source || !track->recorded || !source->controller)
			continue;
		struct link_path path = source_link_path(source);

		method = MAX(method, link_path_method(&path, track->clock));
		summary.bound_ns = MAX(summary.bound_ns, track->bound_ns);
	}
	summary.method = names[method];
	summary.bound_ns = method == LINK_NONE ? BOUND_UNKNOWN : summary.bound_ns;
	return summary;
}

static void add_duration(struct table *table, uint64_t ns, const char *otherwise)
{
	if (ns == BOUND_UNKNOWN)
		table_text(table, otherwise);
	else
		table_duration(table, ns);
}

static void add_row(struct table *table, const struct link_summary *summary)
{
	const struct clock_link *link = &summary->source->link->clocks;

	table_text(table, summary->source->machine->name);
	table_text(table, summary->method);
	table_text(table, clock_name(link->far_clock));
	table_offset(table, summary->has_offset, summary->offset_ns);
	table_drift(table, summary->has_drift, summary->drift_ppm);
	table_count(table, link->brackets.count);
	add_duration(table, summary->round_trip_ns, "-");
	add_duration(table, summary->link_bound_ns, "-");
	add_duration(table, summary->vcpu_skew_ns, "-");
	add_duration(table, summary->bound_ns, "unknown");
}

bool links_fill_table(const struct timeline *timeline, struct table *table)
{
	table->alignment = "lllrrrrr-r";
	array_for_each(source, &timeline->sources) {
		if (!source->link || !is_first_part(source))
			continue;
		struct link_summary summary = summarize(timeline, source);

		if (!table->cells.size)
			table_headings(
				table,
				"machine|related by|clock|offset|drift|brackets|round trip|their bound|vCPU skew|bound");
		add_row(table, &summary);
		if (summary.vcpu_skew_ns != BOUND_UNKNOWN)
			table->alignment = "lllrrrrrrr";
	}
	return table->cells.size;
}

static void add_json_duration(struct json *json, const char *key, uint64_t ns)
{
	if (json_unless_null(json, key, ns != BOUND_UNKNOWN))
		json_unsigned(json, key, ns);
}

static void add_json_row(struct json *json, const struct link_summary *summary)
{
	const struct source *source = summary->source;

	json_begin_row(json);
	json_text(json, "name", source->machine->name);
	json_text(json, "file", source->file->path);
	json_text(json, "method", summary->method);
	json_text(json, "clock", clock_name(source->link->clocks.far_clock));
	if (json_unless_null(json, "offset_ns", summary->has_offset))
		json_signed(json, "offset_ns", summary->offset_ns);
	if (json_unless_null(json, "drift_ppm", summary->has_drift))
		json_real(json, "drift_ppm", "%.3f", summary->drift_ppm);
	json_unsigned(json, "brackets", source->link->clocks.brackets.count);
	add_json_duration(json, "round_trip_ns", summary->round_trip_ns);
	add_json_duration(json, "link_bound_ns", summary->link_bound_ns);
	add_json_duration(json, "vcpu_skew_ns", summary->vcpu_skew_ns);
	add_json_duration(json, "bound_ns", summary->bound_ns);
	json_end_object(json);
}

void links_add_json(const struct timeline *timeline, struct json *json)
{
	json_begin_array(json, "machines");
	array_for_each(source, &timeline->sources) {
		if (!source->link || !is_first_part(source))
			continue;
		struct link_summary summary = summarize(timeline, source);

		add_json_row(json, &summary);
	}
	json_end_array(json);
}
