// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A recording of several machines is a file for each. That of the machine which controlled it lists
 * the others, its companions, and each of those has the link between its clocks and the
 * controller's. These are the COMPANION and LINK options.
 */
#pragma once

#include "base/cursor.h"
#include "base/names.h"
#include "clock/link.h"
#include "file/reader.h"

#define MACHINE_NAME_LIMIT 64 /* the kernel's, for a host name */
#define COMPANION_LIMIT 256

/* Fails unless @name can stand in a file's name, and before the slash of MACHINE/INSTANCE. */
MUST_CHECK int machine_name_check(const char *name);

/* "dir/trace-NAME.dat" for "dir/trace.dat", for the caller to free; or NULL. */
char *companion_path(const char *controller_path, const char *name);

/* Its texts point into the option. */
struct companion_entry {
	uint64_t trace_id;
	const char *name;
	const char *file; /* the name that it was written under, without a folder */
};

MUST_CHECK int extension_add_companion(struct trace_header *header, struct companion_entry entry);

/* Whether @option, one of those nested in the top instance, is a COMPANION. Damage is logged. */
bool companion_entry_of(struct trace_file *controller, const struct trace_option *option,
			struct companion_entry *entry);

/* Finds it beside its controller's file. NULL if it is not there, or is of another recording. */
struct trace_file *companion_open(const char *controller_path, const struct companion_entry *entry);

/* Adds @path and those of its companions. It passes over what cannot be opened. */
MUST_CHECK int companions_list(const char *path, struct names *paths);

struct companion_link {
	uint64_t controller_id;
	char name[MACHINE_NAME_LIMIT + 1];
	struct clock_link clocks;
};

void companion_link_free(struct companion_link *link);

#define AUTO_COMPANION_LINK CLEANUP(companion_link_free) struct companion_link

/* A bracket may be appended to what this gives, since they come last. */
void companion_link_encode(struct buffer *out, const struct companion_link *link);
void link_bracket_encode(struct buffer *out, const struct link_bracket *bracket);

/* Into a zeroed @link, which the caller frees in any case. A torn last bracket is passed over. */
MUST_CHECK int companion_link_decode(struct span data, bool big_endian,
				     struct companion_link *link);

void vcpus_encode(struct buffer *out, const struct vcpus *vcpus);
MUST_CHECK int vcpus_decode(struct cursor *cursor, struct vcpus *vcpus);

/* Replaces any that the header has. */
MUST_CHECK int extension_set_link(struct trace_header *header, const struct companion_link *link);

/* Returns 1 if it has one, and else 0. */
MUST_CHECK int extension_get_link(const struct trace_header *header, struct companion_link *link);
