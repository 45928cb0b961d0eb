// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/journal_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cursor.h"
#include "base/io.h"
#include "base/log.h"
#include "base/monotonic.h"

#define JOURNAL_PREFIX "journal-"

/* Others hold the lock for a moment, unless they have been stopped. */
#define LOCK_PATIENCE_NS (4 * NS_PER_SEC)
#define LOCK_PAUSE_US 2000

/* Only root can write in /run. /tmp may outlast the boot, so there the name has the boot's id. */
struct kernel_path state_directory(void)
{
	if (is_real_root())
		return kernel_path("", "/run/ticktrace");
	AUTO_FREE char *boot = kernel_get("", BOOT_ID_FILE);

	return kernel_path("", "/tmp/ticktrace-%u-%.8s", geteuid(), boot ?: "");
}

static int lock_in_time(int fd)
{
	for (int64_t deadline = monotonic_ns() + LOCK_PATIENCE_NS; flock(fd, LOCK_EX | LOCK_NB);) {
		if (errno != EWOULDBLOCK)
			return fail_errno("cannot lock the undo journals");
		if (monotonic_ns() > deadline)
			return fail(
				EBUSY,
				"another ticktrace has kept %s locked; it may have been stopped",
				state_directory().text);
		usleep(LOCK_PAUSE_US);
	}
	return 0;
}

int journal_lock_directory(bool create)
{
	struct kernel_path path = state_directory();
	struct stat status;

	if (create && mkdir(path.text, 0700) && errno != EEXIST)
		return fail_errno("cannot create %s, where the undo journal is kept", path.text);
	int fd = open(path.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot open %s, where the undo journal is kept", path.text);
	if (fstat(fd, &status))
		error_set_errno("cannot examine %s", path.text);
	else if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
		error_set(EPERM, "others can write to %s, so it is not trusted; remove it",
			  path.text);
	else if (lock_in_time(fd) == 0)
		return fd;
	close(fd);
	return error_code();
}

static int remember(struct journal *journal, enum entry_kind kind, bool temporary,
		    const char *const strings[3])
{
	struct journal_entry *entry = array_push(&journal->entries);

	if (!entry)
		return -ENOMEM;
	*entry = (struct journal_entry){ .kind = kind,
					 .temporary = temporary,

					 .instance = string_copy(strings[0]),
					 .file = string_copy(strings[1]),
					 .value = string_copy(strings[2]) };
	if (!entry->instance || !entry->file || !entry->value) {
		entry->settled = true;
		return -ENOMEM;
	}
	size_t settled = kind == ENTRY_SETTLED ? strtoul(entry->value, NULL, 10) : SIZE_MAX;

	if (settled < journal->entries.count)
		journal->entries.items[settled].settled = true;
	return 0;
}

int journal_add(struct journal *journal, enum entry_kind kind, const char *instance,
		const char *file, const char *value)
{
	const char *const strings[] = { instance, file, value };
	AUTO_BUFFER bytes = {};

	buffer_add_char(&bytes, (char)kind);
	buffer_add_char(&bytes, journal->temporary ? 'T' : '-');
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		buffer_add_string(&bytes, strings[i]);
	TRY(buffer_check(&bytes));
	if (journal->fd >= 0) {
		/* An entry that was torn, by a kill or a full disk, is cut off first. */
		if (ftruncate(journal->fd, (off_t)journal->size))
			return fail_errno("cannot write the undo journal");
		TRY(write_all(journal->fd, bytes.data, bytes.size, "the undo journal"));
		journal->size += bytes.size;
	}
	return remember(journal, kind, journal->temporary, strings);
}

int journal_settle(struct journal *journal, size_t index)
{
	char number[32];

	journal->entries.items[index].settled = true;
	snprintf(number, sizeof(number), "%zu", index);
	return journal_add(journal, ENTRY_SETTLED, "", "", number);
}

static int load_entries(struct journal *journal)
{
	AUTO_BUFFER bytes = {};

	TRY(read_all(journal->fd, &bytes, journal->name));
	for (struct cursor cursor = cursor_over(buffer_span(&bytes), false);;) {
		enum entry_kind kind = cursor_uint(&cursor, 1);
		bool temporary = cursor_uint(&cursor, 1) == 'T';
		const char *strings[3];

		for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
			strings[i] = cursor_string(&cursor);
		if (cursor.overrun)
			return 0;
		TRY(remember(journal, kind, temporary, strings));
		journal->size = cursor.at;
	}
}

/* Takes the lock if it is free, so that only one process at a time sees a journal as dead. */
static struct journal *open_journal(int directory, const char *name, int flags)
{
	struct journal *journal = allocate(1, sizeof(*journal));

	if (!journal)
		return NULL;
	snprintf(journal->name, sizeof(journal->name), "%s", name);
	journal->fd =
		openat(directory, name, flags | O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (journal->fd < 0) {
		error_set_errno("cannot open the undo journal %s", name);
	} else {
		journal->alive = flock(journal->fd, LOCK_EX | LOCK_NB) != 0;
		if (load_entries(journal) == 0)
			return journal;
	}
	journal_close(journal, false);
	return NULL;
}

struct journal *journal_create(void)
{
	AUTO_CLOSE int directory = journal_lock_directory(true);
	struct timespec now;
	char name[32], pid[16];

	if (directory < 0)
		return NULL;
	/* So that names sort by age. */
	clock_gettime(CLOCK_MONOTONIC, &now);
	snprintf(name, sizeof(name), JOURNAL_PREFIX "%016" PRIx64,
		 (uint64_t)(now.tv_sec * NS_PER_SEC + now.tv_nsec));
	snprintf(pid, sizeof(pid), "%d", getpid());
	struct journal *journal = open_journal(directory, name, O_CREAT | O_EXCL);

	if (!journal || journal_add(journal, ENTRY_OWNER, "", "", pid) == 0)
		return journal;
	journal_close(journal, true);
	return NULL;
}

struct journal *journal_create_dry(struct buffer *script)
{
	struct journal *journal = allocate(1, sizeof(*journal));

	if (journal)
		*journal = (struct journal){ .fd = -1, .script = script };
	return journal;
}

const char *journal_name(const struct journal *journal)
{
	return journal->name;
}

bool journal_is_dry(const struct journal *journal)
{
	return journal->script;
}

pid_t journal_owner(const struct journal *journal)
{
	return journal->entries.count ? (pid_t)strtol(journal->entries.items->value, NULL, 10) : 0;
}

void journal_close(struct journal *journal, bool erase)
{
	if (!journal)
		return;
	if (erase && journal->fd >= 0)
		unlink(kernel_path("", "%s/%s", state_directory().text, journal->name).text);
	instance_locks_release(&journal->locks);
	close_variable(&journal->fd);
	array_for_each(entry, &journal->entries) {
		free(entry->instance);
		free(entry->file);
		free(entry->value);
	}
	array_free(&journal->entries);
	free(journal);
}

/* Its owner erases a journal without the directory's lock, and lets go of it only then. */
static bool was_erased(const struct journal *journal)
{
	struct stat status;

	return fstat(journal->fd, &status) == 0 && status.st_nlink == 0;
}

int journal_for_each(int directory, journal_visitor visit, void *context)
{
	AUTO_NAMES names = {};

	TRY(kernel_list("", state_directory().text, false, &names));
	array_for_each(name, &names.all) {
		if (!starts_with(*name, JOURNAL_PREFIX))
			continue;
		struct journal *journal = open_journal(directory, *name, 0);

		if (!journal && error_code() != -ENOENT)
			return error_code();
		int result = journal && !was_erased(journal) ? visit(&journal, context) : 0;

		journal_close(journal, false);
		if (result)
			return result;
	}
	return 0;
}

/* For those who only look: with no directory, nobody has recorded since the boot. */
static int visit_existing(journal_visitor visit, void *context)
{
	AUTO_CLOSE int directory = journal_lock_directory(false);

	if (directory < 0)
		return directory == -ENOENT ? 0 : directory;
	return journal_for_each(directory, visit, context);
}

struct adoption {
	const char *after;
	struct journal **adopted;
};

static int adopt_if_dead(struct journal **journal, void *context)
{
	const struct adoption *adoption = context;

	if ((*journal)->alive || strcmp((*journal)->name, adoption->after) <= 0)
		return 0;
	*adoption->adopted = take(*journal);
	return 1;
}

int journal_adopt(const char *after, struct journal **journal)
{
	return visit_existing(adopt_if_dead,
			      &(struct adoption){ .after = after, .adopted = journal });
}

static int warn_if_dead(struct journal **journal, void *context)
{
	if (!(*journal)->alive)
		log_warning(
			"the recording of pid %d was interrupted; 'ticktrace recover' restores the kernel and saves its trace",
			journal_owner(*journal));
	return 0;
}

int journal_warn_of_dead(void)
{
	return visit_existing(warn_if_dead, NULL);
}

struct claim {
	enum entry_kind kind;
	const char *instance, *file;
	const struct journal *asker;
	const char *shared; /* what others must have to share it, or NULL */
};

static int refuse_if_claimed(struct journal **journal, void *context)
{
	const struct claim *claim = context;
	struct kernel_label label = kernel_label(claim->instance);
	const char *what = claim->kind == ENTRY_FILE ? claim->file : label.text;

	if (claim->asker && streq(claim->asker->name, (*journal)->name))
		return 0;
	array_for_each(entry, &(*journal)->entries) {
		if (entry->settled || entry->kind != claim->kind ||
		    !streq(entry->instance, claim->instance) || !streq(entry->file, claim->file))
			continue;
		if (claim->shared && streq(claim->shared, entry->value))
			continue;
		if ((*journal)->alive)
			return fail(
				EBUSY,
				"%s is busy: ticktrace pid %d is recording with it; stop that first%s",
				what, journal_owner(*journal),
				claim->kind == ENTRY_FILE ? "" : ", or use another instance (-B)");
		return fail(
			EBUSY,
			"%s belongs to the interrupted recording of pid %d; run 'ticktrace recover' first",
			what, journal_owner(*journal));
	}
	return 0;
}

static struct claim claim_on_instance(const struct journal *asker, const char *instance)
{
	return (struct claim){
		.kind = ENTRY_INSTANCE, .instance = instance, .file = "", .asker = asker
	};
}

static struct claim claim_on_file(const struct journal *asker, const char *path, const char *shared)
{
	return (struct claim){
		.kind = ENTRY_FILE, .instance = "", .file = path, .asker = asker, .shared = shared
	};
}

static int check_claim(struct claim claim)
{
	return visit_existing(refuse_if_claimed, &claim);
}

int journal_check_idle(const char *instance)
{
	TRY(check_claim(claim_on_instance(NULL, instance)));
	return instance_lock_check(instance);
}

int journal_check_file(const struct journal *journal, const char *path)
{
	return check_claim(claim_on_file(journal, path, NULL));
}

static int add_claim(struct journal *journal, struct claim claim)
{
	if (journal->script)
		return check_claim(claim);
	AUTO_CLOSE int directory = journal_lock_directory(false);

	TRY(directory);
	TRY(journal_for_each(directory, refuse_if_claimed, &claim));
	return journal_add(journal, claim.kind, claim.instance, claim.file, claim.shared ?: "");
}

int journal_claim_instance(struct journal *journal, const char *instance)
{
	TRY(add_claim(journal, claim_on_instance(journal, instance)));
	return journal->script ? instance_lock_check(instance)
			       : instance_lock_take(&journal->locks, instance);
}

int journal_lock_instances(struct journal *journal)
{
	array_for_each(entry, &journal->entries) {
		if (entry->kind == ENTRY_INSTANCE && !entry->settled)
			TRY(instance_lock_take(&journal->locks, entry->instance));
	}
	return 0;
}

int journal_claim_file(struct journal *journal, const char *path)
{
	return add_claim(journal, claim_on_file(journal, path, NULL));
}

int journal_share_file(struct journal *journal, const char *path, const char *value)
{
	AUTO_FREE char *terms = string_format("=%s", value);

	return terms ? add_claim(journal, claim_on_file(journal, path, terms)) : -ENOMEM;
}

struct instance_walk {
	claim_visitor visit;
	void *context;
};

static int walk_instances(struct journal **journal, void *context)
{
	const struct instance_walk *walk = context;

	array_for_each(entry, &(*journal)->entries) {
		if (entry->kind == ENTRY_INSTANCE && !entry->settled)
			TRY(walk->visit(entry->instance, journal_owner(*journal), (*journal)->alive,
					walk->context));
	}
	return 0;
}

int journal_for_each_instance(claim_visitor visit, void *context)
{
	return visit_existing(walk_instances,
			      &(struct instance_walk){ .visit = visit, .context = context });
}
