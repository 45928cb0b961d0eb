// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/attach.h"
#include "base/names.h"
#include "base/parse.h"
#include "verb.h"

static int set_cpus(void *options, const char *value, size_t detail)
{
	return parse_integer(value, 1, CPU_LIMIT, &((struct attach_options *)options)->cpu_count);
}

static int add_shift(void *options, const char *value, size_t detail)
{
	struct vcpu_shift shift = { .ratio = 1 };
	AUTO_NAMES parts = {};

	TRY(names_split(&parts, value, ","));
	size_t count = parts.all.count;

	if (!count || count == 2 || count > 4)
		return fail(EINVAL, "'%s' is not OFFSET[,RATIO,BITS[,TIME]]", value);
	TRY(parse_integer(parts.all.items[0], INT64_MIN, INT64_MAX, &shift.offset));
	if (count > 2) {
		TRY(parse_integer(parts.all.items[1], 1, INT64_MAX, &shift.ratio));
		TRY(parse_integer(parts.all.items[2], 0, 62, &shift.fraction_bits));
	}
	if (count > 3)
		TRY(parse_integer(parts.all.items[3], 0, INT64_MAX - 1, &shift.time));
	return array_append(&((struct attach_options *)options)->shifts, shift);
}

static const struct flag flags[] = {
	{ 'c', NULL, "CPUS", "how many CPUs the guest has, if not as its file says", set_cpus },
	{ 's', NULL, "OFFSET[,RATIO,BITS[,TIME]]",
	  "minus a vCPU's tsc-offset, and its scaling; repeat it for the next vCPU", add_shift },
	{},
};

static int add_threads(struct attach_options *options, const char *list)
{
	AUTO_NAMES words = {};
	int64_t thread;

	TRY(names_split(&words, list, ", \n"));
	array_for_each(word, &words.all) {
		TRY(parse_integer(*word, 1, INT32_MAX, &thread));
		TRY(array_append(&options->threads, (int32_t)thread));
	}
	return 0;
}

static void options_release(struct attach_options *options)
{
	array_free(&options->shifts);
	array_free(&options->threads);
}

static int run_attach(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(options_release) struct attach_options options = {};
	int first = parse_flags(verb, argc, argv, &options);

	TRY(first);
	for (int i = first + 2; i < argc; i++)
		TRY(add_threads(&options, argv[i]));
	if (!options.threads.count || !options.shifts.count)
		return fail(
			EINVAL,
			"attach needs an offset, two files and the vCPUs' threads: ticktrace attach -s OFFSET HOST.dat GUEST.dat THREAD...");
	options.host = argv[first];
	options.guest = argv[first + 1];
	return attach_guest(&options);
}

VERB(attach) = {
	.name = "attach",
	.topic = TOPIC_READ,
	.summary = "tie together the traces of a KVM host and its guest that were recorded apart",
	.operands = "HOST.dat GUEST.dat THREAD...",
	.description =
		"Changes both files, so that any reader shows the guest's events in step with the host's. Both must be on the clock x86-tsc. The threads are those of the host that ran the guest's CPUs. The offsets are in /sys/kernel/debug/kvm on the host.\n\n"
		"'ticktrace record -A' needs none of this, and gives a bound too.",
	.example =
		"ticktrace attach -s 7183928475 host.dat guest.dat 4211 4212\nticktrace report host.dat guest.dat",
	.groups = { { flags } },
	.run = run_attach,
};
