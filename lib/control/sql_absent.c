// SPDX-License-Identifier: LGPL-2.1-or-later
/* In place of sql.c, in a build without libtracefs. */
#include "control/sql.h"

int sql_run(const struct sql_request *request, struct buffer *script)
{
	return fail_left_out("sqlhist", "sqlhist");
}
