// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/journal_global.h"

#include "tracefs/setting.h"

struct search {
	const struct journal *asker;
	const char *file;
	char *original;
};

static int find_original(struct journal **journal, void *context)
{
	struct search *search = context;

	array_for_each(entry, &(*journal)->entries) {
		if (entry->settled || !streq(entry->file, search->file) ||
		    !journal_shares(*journal, entry) ||
		    streq((*journal)->name, search->asker->name))
			continue;
		search->original = string_copy(entry->value);
		return search->original ? 1 : -ENOMEM;
	}
	return 0;
}

bool journal_shares(const struct journal *journal, const struct journal_entry *entry)
{
	if (entry->kind != ENTRY_VALUE || entry->instance[0])
		return false;
	array_for_each(claim, &journal->entries) {
		if (claim->kind == ENTRY_FILE && claim->value[0] &&
		    streq(claim->file, kernel_path("", "%s", entry->file).text))
			return true;
	}
	return false;
}

int journal_undo_shared(struct journal *journal, size_t index,
			int (*undo)(const struct journal_entry *entry))
{
	AUTO_CLOSE int directory = journal_lock_directory(false);
	struct search search = { .asker = journal, .file = journal->entries.items[index].file };

	TRY(directory);
	int found = journal_for_each(directory, find_original, &search);

	free(search.original);
	TRY(found ?: undo(&journal->entries.items[index]));
	/* Under the lock, or two that end together would each leave it to the other. */
	return journal_settle(journal, index);
}

/* Takes on the undoing of another recording's change. Returns 1 if that has been made already. */
static int join_change(struct journal *journal, const char *file, const char *now)
{
	AUTO_CLOSE int directory = journal_lock_directory(false);
	struct search search = { .asker = journal, .file = file };

	TRY(directory);
	TRY(journal_for_each(directory, find_original, &search));
	AUTO_FREE char *original = search.original;

	if (!original || streq(original, now))
		return 0;
	TRY(journal_add(journal, ENTRY_VALUE, "", file, original));
	return 1;
}

int journal_set_global(struct journal *journal, const char *file, const char *value, bool for_good)
{
	struct kernel_path path = kernel_path("", "%s", file);
	AUTO_FREE char *old = setting_read("", file);

	if (!old)
		return error_code();
	TRY(for_good && !streq(old, value) ? journal_claim_file(journal, path.text)
					   : journal_share_file(journal, path.text, value));
	/* The kernel shows a size rounded and a glob expanded, so only a journal can tell. */
	int joined = journal->script ? 0 : join_change(journal, file, old);

	if (joined > 0 && for_good)
		return journal_claim_file(journal, path.text);
	return joined ? MIN(joined, 0) : journal_set(journal, "", file, value);
}
