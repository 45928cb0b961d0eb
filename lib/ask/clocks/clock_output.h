// SPDX-License-Identifier: LGPL-2.1-or-later
/* The answer of clocks for a terminal, a program and a browser. @survey is NULL for a file. */
#pragma once

#include "ask/clocks/clock_survey.h"
#include "present/table.h"

void clocks_print(const struct clock_summaries *summaries, const struct clock_survey *survey,
		  struct buffer *out);
void clocks_print_json(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct buffer *out);
void clocks_print_html(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct buffer *out);

void clocks_fill_table(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct table *table);

/* Cells that the tables of instances and of machines share. */
void table_offset(struct table *table, bool is_known, int64_t ns);
void table_drift(struct table *table, bool is_known, double ppm);
