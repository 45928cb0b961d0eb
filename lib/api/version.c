// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ticktrace/ticktrace.h>

const char *tt_version(void)
{
	return TICKTRACE_VERSION;
}
