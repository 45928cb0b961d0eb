// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/last_boot.h"

#include "base/span.h"

/* Each line is an address, @skipped more bytes and a name. 0 if @name is not among them. */
static uint64_t listed_address(struct span lines, size_t skipped, struct span name)
{
	uint64_t address;

	while (lines.size) {
		struct span line = span_split(&lines, '\n');

		if (span_skip_number(&line, 16, &address) &&
		    span_equals(span_trimmed(span_from(line, skipped)), name))
			return address;
	}
	return 0;
}

uint64_t kallsyms_text_address(struct span kallsyms)
{
	return listed_address(kallsyms, strlen(" T "), span_of_string("_text"));
}

/* A line is "NAME SIZE USERS BY STATE 0xADDRESS", perhaps with flags after it. */
static uint64_t later_address(struct span modules, struct span name)
{
	uint64_t address;

	while (modules.size) {
		struct span line = span_split(&modules, '\n');

		if (!span_equals(span_split(&line, ' '), name))
			continue;
		for (int column = 1; column < 5; column++)
			span_split(&line, ' ');
		return span_skip(&line, "0x") && span_skip_number(&line, 16, &address) ? address
										       : 0;
	}
	return 0;
}

struct module_move {
	struct span name;
	uint64_t distance;
	bool is_known;
};

static struct module_move find_module_move(const struct boot_move *move, struct span name)
{
	uint64_t earlier = listed_address(move->last_boot_info, 0, name);
	uint64_t later = move->modules.size ? later_address(move->modules, name) : earlier;

	return (struct module_move){ .name = name,
				     .distance = earlier - later,
				     .is_known = earlier && later };
}

/* Only a module's code is known to have moved with it, so its other symbols are left out. */
void last_boot_move(const struct boot_move *move, struct span text, struct buffer *moved)
{
	uint64_t earlier = listed_address(move->last_boot_info, 0, span_of_string("[kernel]"));
	uint64_t later = kallsyms_text_address(move->kallsyms), address;
	struct module_move module = {};

	while (text.size) {
		struct span line = span_split(&text, '\n'), rest = line;
		bool is_string = span_skip(&rest, "0x");

		if (!span_skip_number(&rest, 16, &address) || rest.size < 3)
			continue;
		struct span name = rest;

		span_split(&name, '\t');
		if (!is_string && span_skip(&name, "[")) {
			name = span_split(&name, ']');
			module = span_equals(name, module.name) ? module
								: find_module_move(move, name);
			if (!module.is_known || (rest.data[1] | 0x20) != 't')
				continue;
			address += module.distance;
		} else if (earlier && later && address >= later) {
			address += earlier - later;
		}
		buffer_printf(moved, "%s%016" PRIx64 "%.*s\n", is_string ? "0x" : "", address,
			      (int)rest.size, rest.data);
	}
}

int last_boot_move_section(struct trace_file *file, struct span *text, struct buffer *moved)
{
	const struct trace_option *option =
		options_find(&file->header.options, OPTION_LAST_BOOT_INFO);

	if (!option)
		return 0;
	struct span info = span_until_nul(option_span(option));

	span_split(&info, ':');
	last_boot_move(&(struct boot_move){ .last_boot_info = info,
					    .kallsyms = trace_file_text(file, SECTION_KALLSYMS),
					    .modules = trace_file_body(file, SECTION_MODULES) },
		       *text, moved);
	buffer_text(moved);
	*text = buffer_span(moved);
	return buffer_check(moved);
}
