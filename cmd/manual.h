// SPDX-License-Identifier: LGPL-2.1-or-later
/* The manual pages, in roff, from the verbs' tables. */
#pragma once

#include "verb.h"

/* ticktrace(1), and ticktrace-VERB(1). */
void print_main_page(void);
void print_verb_page(const struct verb *verb);
