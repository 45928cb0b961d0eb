// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a trace says of the links between its machines. */
#pragma once

#include "present/json.h"
#include "present/table.h"
#include "timeline/timeline.h"

/* Returns false, and leaves @table empty, if no file is a companion. */
bool links_fill_table(const struct timeline *timeline, struct table *table);

/* Adds the array "machines". */
void links_add_json(const struct timeline *timeline, struct json *json);
