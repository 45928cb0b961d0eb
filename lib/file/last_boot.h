// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A persistent instance holds the events of an earlier boot, when the kernel and its modules were
 * at other addresses. Its last_boot_info says where: "ADDRESS\t[kernel]", and then a line of
 * "ADDRESS\tMODULE" for each module.
 */
#pragma once

#include "file/reader.h"

/* How to get from the addresses of the boot that saved a trace to those of the one that made it. */
struct boot_move {
	struct span last_boot_info;
	struct span kallsyms; /* of the later boot */
	struct span modules;  /* its /proc/modules. If there is none, modules stay where they are */
};

/* The address of _text, or 0. */
uint64_t kallsyms_text_address(struct span kallsyms);

/* Appends the lines of kallsyms or printk_formats with their addresses moved. */
void last_boot_move(const struct boot_move *move, struct span text, struct buffer *moved);

/* If @file needs it, replaces @text, that of one of those sections, by a copy in @moved. */
MUST_CHECK int last_boot_move_section(struct trace_file *file, struct span *text,
				      struct buffer *moved);
