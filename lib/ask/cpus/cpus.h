// SPDX-License-Identifier: LGPL-2.1-or-later
/* What each CPU did, as spans that follow one another from the trace's first event to its last. */
#pragma once

#include "analyze/interrupts.h"
#include "analyze/pass.h"
#include "analyze/steal.h"

enum activity_kind {
	ACTIVITY_TASK,
	ACTIVITY_HARDIRQ,
	ACTIVITY_SOFTIRQ,
	ACTIVITY_IDLE,	 /* the idle task, not known to be halted */
	ACTIVITY_HALTED, /* between the two cpu_idle events */
	ACTIVITY_OTHER,	 /* a task that is not followed */
	ACTIVITY_UNKNOWN,
	ACTIVITY_KINDS,
};

struct activity {
	enum activity_kind kind;
	const struct task *task; /* the one that has the CPU, or NULL */
	const char *handler;	 /* of an interrupt */
};

struct cpu_span {
	uint64_t start, length;
	uint32_t cpu, machine;
	struct activity activity;
};

#define NESTING_LIMIT 8

struct cpu_row {
	uint32_t cpu;
	uint64_t time[ACTIVITY_KINDS];
	/* The present: */
	struct activity activity;
	uint64_t since, last_event;
	bool known, halted, saw_halt;
	const struct task *task;
	struct interrupt interrupts[NESTING_LIMIT]; /* outermost first */
	size_t depth;
	/* A first span of idle, until cpu_idle tells whether it was a halt. */
	uint64_t first_idle_ns;
	size_t first_idle_span;
};

/* The CPUs of one machine, from its own first event to its own last. */
struct cpus {
	struct analysis *analysis;
	struct cpus_answer *answer;
	ARRAY(struct cpu_row *) rows; /* by CPU number */
	struct map rows_by_cpu;
	struct map preempted_softirqs; /* by pid: a real-time kernel switches tasks within them */
	struct interrupt_listener interrupts;
	uint64_t missed_switches;
	bool recorder_is_hidden;
};

/* Set ->keep_spans in one that is all zeroes. Each machine's ->state is a struct cpus. */
struct cpus_answer {
	bool keep_spans;
	const struct pass *pass;
	struct steal steal;
	ARRAY(struct cpu_span) spans; /* by start */
};

/* Runs the pass, which must outlive @answer. */
MUST_CHECK int cpus_measure(struct cpus_answer *answer, struct pass *pass);
void cpus_free(struct cpus_answer *answer);

/* The summary, or the spans if they were kept. */
void cpus_print(const struct cpus_answer *answer, struct buffer *out);
void cpus_print_json(const struct cpus_answer *answer, struct buffer *out);
