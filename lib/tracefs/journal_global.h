// SPDX-License-Identifier: LGPL-2.1-or-later
/* The undoing of a setting that several recordings may share: see journal_set_global(). */
#pragma once

#include "tracefs/journal_file.h"

bool journal_shares(const struct journal *journal, const struct journal_entry *entry);

/* Calls @undo, unless another journal has the same to undo. */
MUST_CHECK int journal_undo_shared(struct journal *journal, size_t index,
				   int (*undo)(const struct journal_entry *entry));
