// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/cpu_stats.h"

#include "tracefs/cpu_buffer.h"

int stats_read_cpu(const char *instance, int cpu, struct buffer *text)
{
	buffer_printf(text, "%sCPU: %d\n", cpu ? STATS_SEPARATOR : "", cpu);
	if (kernel_read(instance, cpu_file(cpu, "stats").text, text) < 0 && error_code() != -ENOENT)
		return error_code();
	return buffer_check(text);
}

int stats_read(const char *instance, int cpu_count, struct buffer *text)
{
	for (int cpu = 0; cpu < cpu_count; cpu++)
		TRY(stats_read_cpu(instance, cpu, text));
	return 0;
}

static uint64_t counter(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

struct cpu_stats stats_parse(const char *text)
{
	return (struct cpu_stats){
		.entries = counter(text, "\nentries:"),
		.overwritten = counter(text, "\noverrun:"),
		.dropped = counter(text, "\ndropped events:") + counter(text, "\ncommit overrun:"),
		.read = counter(text, "\nread events:"),
	};
}

struct cpu_stats stats_next(const char **text)
{
	size_t length = strcspn(*text, STATS_SEPARATOR);
	struct cpu_stats stats = stats_parse(strndupa(*text, length));

	*text += length + !!(*text)[length];
	return stats;
}

struct cpu_stats stats_add(struct cpu_stats a, struct cpu_stats b)
{
	return (struct cpu_stats){ .entries = a.entries + b.entries,
				   .overwritten = a.overwritten + b.overwritten,
				   .dropped = a.dropped + b.dropped,
				   .read = a.read + b.read };
}

int stats_total(const char *instance, int cpu_count, struct cpu_stats *total)
{
	AUTO_BUFFER text = {};

	*total = (struct cpu_stats){};
	TRY(stats_read(instance, cpu_count, &text));
	for (const char *rest = buffer_text(&text); *rest;)
		*total = stats_add(*total, stats_next(&rest));
	return 0;
}

bool stats_went_back(struct cpu_stats before, struct cpu_stats after)
{
	return after.overwritten < before.overwritten || after.dropped < before.dropped ||
	       after.read < before.read;
}

struct cpu_stats stats_since(struct cpu_stats before, struct cpu_stats after)
{
	if (stats_went_back(before, after))
		return after;
	return (struct cpu_stats){ .entries = after.entries,
				   .overwritten = after.overwritten - before.overwritten,
				   .dropped = after.dropped - before.dropped,
				   .read = after.read - before.read };
}
