// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What a draining thread does once it has been too slow. On the CPU that makes the events it runs
 * as soon as it is woken, and none are made while it works. That costs the traced tasks time, so a
 * thread that loses nothing stays where the scheduler puts it.
 */
#pragma once

#include "base/base.h"

/* Moves the calling thread to @cpu, if that has lost events of @instance. True if it has. */
bool catch_up_if_losing(const char *instance, int cpu);
