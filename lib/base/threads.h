// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <pthread.h>

#include "base/array.h"

/* Starts a thread with every signal blocked, so that the program's own threads get them. */
MUST_CHECK int thread_start(pthread_t *thread, const char *name, void *(*run)(void *context),
			    void *context);

struct thread_ids {
	ARRAY(pid_t) all;
};

/* Appends the threads of the process that @task is a thread of. */
MUST_CHECK int threads_list(pid_t task, struct thread_ids *into);
