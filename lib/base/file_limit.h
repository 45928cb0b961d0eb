// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each CPU of each instance takes files of its own, which may be more than the soft limit allows.
 */
#pragma once

/* Allows as many open files as the hard limit does, until each call has been matched. */
void file_limit_raise(void);

/* A limit that the program has set since is left as it is. */
void file_limit_restore(void);
