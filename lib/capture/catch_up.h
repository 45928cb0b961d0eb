// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * When a CPU loses events because its draining thread was too slow, that thread moves to the CPU.
 * There it runs as soon as it is woken, and the CPU makes no events while it works. That costs the
 * traced tasks time, so a thread that loses nothing stays where the scheduler puts it.
 */
#pragma once

#include "base/parse.h"

/* A thread that has moved must call catch_up_beat() this often, or it is taken to be starved. */
#define CATCH_UP_BEAT_MS 100

/* Starts as zeroes, but for ->wanted. */
struct catch_up {
	bool wanted;
	_Atomic int64_t last_beat; /* 0 unless the thread is held on ->cpu */
	pid_t thread;
	int cpu;
	struct cpu_set allowed;
};

/* Moves the calling thread to @cpu, if that has lost events of @instance. It does so only once. */
void catch_up_if_losing(struct catch_up *catch_up, const char *instance, int cpu);

/* Returns whether the thread is still held on one CPU. */
bool catch_up_beat(struct catch_up *catch_up);

/* For another thread: frees one that a real-time task keeps from running, or with @always, any. */
void catch_up_release(struct catch_up *catch_up, bool always);
