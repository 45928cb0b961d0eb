// SPDX-License-Identifier: LGPL-2.1-or-later
/* A journal's entries, and the files in the state directory that hold them. */
#pragma once

#include "tracefs/instance_lock.h"
#include "tracefs/journal.h"

enum entry_kind {
	ENTRY_OWNER = 'o',    /* ->value is the pid */
	ENTRY_INSTANCE = 'i', /* a claim on ->instance */
	ENTRY_FILE = 'f',     /* a claim on ->file, shared by those with the same ->value, if any */
	ENTRY_CREATED = 'c',  /* ->instance is to be removed */
	ENTRY_VALUE = 'v',    /* ->file held ->value */
	ENTRY_COMMAND = 't',  /* ->value is to be taken out of ->file */
	ENTRY_NOTE = 'n',     /* ->file is the key, ->instance the subject */
	ENTRY_SETTLED = 's',  /* the entry whose index is in ->value no longer counts */
};

/* Stored as its kind, 'T' or '-', and its three strings, each with its NUL. */
struct journal_entry {
	enum entry_kind kind;
	bool temporary, settled;
	char *instance, *file, *value;
};

struct journal {
	char name[32];
	int fd; /* -1 for a dry run */
	uint64_t size;
	bool alive; /* someone else holds its lock */
	bool temporary;
	struct buffer *script;
	ARRAY(struct journal_entry) entries;
	struct instance_locks locks;
};

/* Opens the state directory, making it if @create, and locks it until it is closed. */
MUST_CHECK int journal_lock_directory(bool create);

/* Adds an entry to the file, and then to ->entries. */
MUST_CHECK int journal_add(struct journal *journal, enum entry_kind kind, const char *instance,
			   const char *file, const char *value);

MUST_CHECK int journal_settle(struct journal *journal, size_t index);

/* Reads each journal in turn, until @visit returns other than 0. It may take() the journal. */
typedef int (*journal_visitor)(struct journal **journal, void *context);
MUST_CHECK int journal_for_each(int directory, journal_visitor visit, void *context);
