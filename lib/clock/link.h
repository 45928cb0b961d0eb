// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A link relates the clocks of two machines: a near one, which controlled a recording, and a far
 * one. It has the brackets that round trips gave, and for a KVM guest its host's own figures.
 */
#pragma once

#include "clock/conversion.h"

#define ANY_CPU UINT32_MAX

/*
 * The near mono_raw had reached @sent when the far clock read @heard, and had not passed @returned
 * when the far clock read @answered.
 */
struct link_bracket {
	uint64_t sent, heard, answered, returned;
	uint32_t cpu; /* the far one, if that matters and is known; else ANY_CPU */
};

/* The time that the way there and the way back took. It holds only for a far clock in ns. */
static inline int64_t link_bracket_width(const struct link_bracket *bracket)
{
	return (int64_t)((bracket->returned - bracket->sent) -
			 (bracket->answered - bracket->heard));
}

/* A guest CPU's TSC is its host's, times @ratio over 2 to the power of @fraction_bits, plus this.
 */
struct vcpu {
	uint64_t offset, ratio;
	uint32_t fraction_bits;
	int32_t thread; /* on the host, or -1 */
};

struct vcpus {
	ARRAY(struct vcpu) all;
	uint64_t host_cycles; /* when they were read */
	bool held;	      /* no offset changed during the recording */
};

/* All zeroes but for ->far_clock is a link that relates nothing. */
struct clock_link {
	enum clock_id far_clock;
	ARRAY(struct link_bracket) brackets;
	struct vcpus vcpus;
	bool far_is_host;	 /* of the near machine, instead of its guest */
	bool is_converted;	 /* the far times have been rewritten onto the near ->far_clock */
	uint64_t extra_bound_ns; /* for events after the last sample, if the link was cut */
};

void clock_link_free(struct clock_link *link);

static inline uint64_t vcpu_cycles(const struct vcpu *vcpu, uint64_t host_cycles)
{
	return wide_shift_right(wide_multiply(host_cycles, vcpu->ratio), vcpu->fraction_bits).low +
	       vcpu->offset;
}

/* Whether a machine's CPUs may disagree on it. */
static inline bool clock_is_per_cpu(enum clock_id clock)
{
	return clock == CLK_LOCAL || clock == CLK_GLOBAL || clock == CLK_PERF || clock == CLK_TSC;
}

/* The maps of a link. @link must outlast it. */
struct link_model;

struct link_model *link_model_build(const struct clock_link *link);
void link_model_free(struct link_model *model);

/* From the far clock to the near mono_raw, by all the brackets; or NULL. */
const struct clock_map *link_model_map(const struct link_model *model);

/* The bound that the brackets alone give, on the worst of the far CPUs. */
uint64_t link_model_bound(const struct link_model *model);

/* Two machines and what relates them. */
struct link_path {
	const struct clock_model *far;
	const struct link_model *link;
	const struct clock_model *near;
};

enum link_method {
	LINK_NONE,
	LINK_ROUND_TRIPS,
	LINK_KVM,
	LINK_CONVERTED,
};

/* How readings of the far clock @from reach the near machine. */
enum link_method link_path_method(const struct link_path *path, enum clock_id from);

/* clock_conversion_init(), from a far clock to a near one. */
MUST_CHECK int link_conversion_init(struct clock_conversion *conversion,
				    const struct link_path *path, enum clock_id from, uint32_t cpu,
				    enum clock_id to);
