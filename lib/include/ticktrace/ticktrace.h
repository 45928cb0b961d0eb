// SPDX-License-Identifier: LGPL-2.1-or-later
#ifndef TICKTRACE_H
#define TICKTRACE_H

#define TT_API __attribute__((visibility("default")))

/* The library's release, such as "0.1.0". */
TT_API const char *tt_version(void);

#endif
