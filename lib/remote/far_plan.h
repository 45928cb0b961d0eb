// SPDX-License-Identifier: LGPL-2.1-or-later
/* What to trace on another machine. It travels as the arguments that `record` would take. */
#pragma once

#include "remote/address.h"
#include "setup/plan.h"

struct far_plan {
	struct address address; /* its ->name is the machine's */
	const char *program;	/* for ssh to run; NULL for ticktrace */
	bool is_host;		/* --proxy: we are its guest */
	struct plan plan;
	bool is_private; /* its one instance is to have a name that nobody else has there */
	bool annotates, names_devices; /* as a question's recording does (ask/annotate.h) */
};

/* For one of our agents. */
MUST_CHECK int far_plan_arguments(const struct far_plan *far, struct names *arguments);

/* For trace-cmd's, which is to use @clock. Fails, saying why, if that cannot carry the plan out. */
MUST_CHECK int far_plan_stock_arguments(const struct far_plan *far, const char *clock,
					struct names *arguments);

/* Whether it seems to be a KVM guest of this machine, whose TSC is then its best clock. */
bool far_plan_is_guest(const struct far_plan *far);
