// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/operator.h"

#include "base/span.h"

const char *operator_text(enum operator_id id)
{
	/* In the order of the ids, which has the longer ones first. */
	static const char *const texts[] = { "||", "&&", "==", "!=", "<=", ">=", "<<",
					     ">>", "<",	 ">",  "|",  "^",  "&",	 "+",
					     "-",  "*",	 "/",  "%",  "" };

	return texts[id];
}

enum operator_id operator_at(struct span text)
{
	enum operator_id id = 0;

	while (!span_skip(&text, operator_text(id)))
		id++;
	return id;
}
