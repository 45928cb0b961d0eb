// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/convert.h"
#include "base/parse.h"
#include "progress.h"
#include "verb.h"

struct convert_settings {
	struct convert_options options;
	const char *compression;
};

static int set_version(void *settings, const char *value, size_t detail)
{
	int64_t version;

	TRY(parse_integer(value, 6, 7, &version));
	((struct convert_settings *)settings)->options.version = (int)version;
	return 0;
}

static const struct flag flags[] = {
	{ 'i', NULL, "FILE", "the trace to read (default trace.dat)",
	  SETS_TEXT(struct convert_settings, options.input) },
	{ 'o', NULL, "FILE", "the file to write; it may be the operand instead",
	  SETS_TEXT(struct convert_settings, options.output) },
	{ 0, "file-version", "6|7", "the version to write (default 7)", set_version },
	{ 0, "compression", "none|zlib|zstd|any", "how to compress version 7 (default any)",
	  SETS_TEXT(struct convert_settings, compression) },
	{ 0, "timeline", "CLOCK",
	  "rewrite every instance onto this clock: mono, mono_raw, boot, tai, realtime, local or tsc2nsec",
	  SETS_TEXT(struct convert_settings, options.clock) },
	{}
};

static int choose_codec(struct convert_options *options, const char *name)
{
	bool automatic = !name || streq(name, "any");

	if (codec_parse(automatic ? (options->version == 6 ? "none" : "any") : name,
			&options->codec) < 0)
		return fail_within("--compression");
	return 0;
}

static int run_convert(const struct verb *verb, int argc, char **argv)
{
	struct convert_settings settings = {
		.options = { .input = "trace.dat", .version = 7, .progress = &rewrite_progress }
	};
	struct convert_options *options = &settings.options;
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	if (argc - first + !!options->output != 1)
		return fail(EINVAL,
			    "convert needs one output file: ticktrace convert -i IN -o OUT");
	if (!options->output)
		options->output = argv[first];
	TRY(choose_codec(options, settings.compression));
	return convert_file(options);
}

VERB(convert) = {
	.name = "convert",
	.topic = TOPIC_READ,
	.summary = "write a trace in another version or compression, or on one clock",
	.operands = "[OUTPUT]",
	.description =
		"Copies a trace into a new file, with every instance, clock sample, loss mark and option. The input is never changed.\n\n"
		"With --timeline, the events of all instances get times on one clock. KernelShark, trace-cmd and other readers that know only one clock then show them in their true order.",
	.example = "ticktrace convert -i trace.dat -o mono.dat --timeline mono\n"
		   "ticktrace convert -i trace.dat -o old.dat --file-version 6",
	.groups = { { flags } },
	.run = run_convert,
};
