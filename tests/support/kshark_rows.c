// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Prints the rows of KernelShark's event list for a trace, from the library that fills that list.
 */
#include <err.h>
#include <libkshark-tepdata.h>
#include <libkshark.h>
#include <stdio.h>
#include <stdlib.h>

#define NS_PER_SEC 1000000000

static void print_row(const struct kshark_entry *row)
{
	char *info = kshark_get_info(row);

	printf("%ld.%09ld: [%d] %s\n", row->ts / NS_PER_SEC, row->ts % NS_PER_SEC, row->cpu, info);
	free(info);
}

int main(int argc, char **argv)
{
	struct kshark_context *session = NULL;
	struct kshark_entry **rows = NULL;

	if (argc < 2 || !kshark_instance(&session))
		errx(2, "name a trace");
	int top = kshark_open(session, argv[1]);

	if (top < 0)
		errx(1, "the loader refuses %s", argv[1]);
	if (kshark_tep_init_all_buffers(session, top) < 0)
		errx(1, "the loader refuses the instances of %s", argv[1]);
	ssize_t total = kshark_load_all_entries(session, &rows);

	for (struct kshark_entry **row = rows; total > 0 && row < rows + total; row++)
		print_row(*row);
	return total < 0;
}
