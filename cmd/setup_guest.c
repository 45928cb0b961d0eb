// SPDX-License-Identifier: LGPL-2.1-or-later
#include <grp.h>

#include "base/parse.h"
#include "remote/fifos.h"
#include "verb.h"

static int set_cpus(void *options, const char *value, size_t detail)
{
	return parse_integer(value, 1, CPU_LIMIT, &((struct fifo_options *)options)->cpu_count);
}

static int set_mode(void *options, const char *value, size_t detail)
{
	char *end;
	unsigned long mode = strtoul(value, &end, 8);

	((struct fifo_options *)options)->mode = mode;
	return end > value && !*end && mode <= 0777
		       ? 0
		       : fail(EINVAL, "'%s' is not permissions in octal, such as 660", value);
}

static int set_group(void *options, const char *name, size_t detail)
{
	use_built_in_databases();
	const struct group *group = getgrnam(name);

	if (group)
		((struct fifo_options *)options)->group = group->gr_gid;
	return group ? 0 : fail(ENOENT, "there is no group '%s'", name);
}

static const struct flag flags[] = {
	{ 'c', NULL, "CPUS", "how many CPUs the guest has; without it, libvirt is asked",
	  set_cpus },
	{ 'p', NULL, "MODE", "the FIFOs' permissions, in octal (660)", set_mode },
	{ 'g', NULL, "GROUP", "the group of the FIFOs and their folder", set_group },
	{ 'a', NULL, NULL, "add them to the libvirt domain of that name",
	  SETS_TRUE(struct fifo_options, attach) },
	{},
};

static int run_setup_guest(const struct verb *verb, int argc, char **argv)
{
	struct fifo_options options = { .mode = 0660, .group = -1 };
	int first = parse_flags(verb, argc, argv, &options);

	TRY(first);
	if (argc - first != 1)
		return fail(EINVAL, "setup-guest needs the name of one guest");
	options.guest = argv[first];
	return fifos_create(&options);
}

VERB(setup_guest) = {
	.name = "setup-guest",
	.topic = TOPIC_CONTROL,
	.summary = "make the FIFOs through which trace-cmd's agent in a guest sends its pages",
	.operands = "GUEST",
	.description =
		"Creates /var/lib/trace-cmd/virt/GUEST/trace-pipe-cpuN.in and .out for each of the guest's CPUs. They are used when one side is trace-cmd. Two ticktraces need none.",
	.example = "ticktrace setup-guest -c 4 -g libvirt web",
	.groups = { { flags } },
	.run = run_setup_guest,
};
