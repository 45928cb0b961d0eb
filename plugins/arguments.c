// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arguments.h"

#include "base/span.h"

static uint64_t take_register(const struct catalog *catalog, struct span *registers)
{
	uint64_t value = load_uint(registers->data, catalog->long_size, catalog->big_endian);

	*registers = span_from(*registers, catalog->long_size);
	return value;
}

static void add_unnamed(struct buffer *out, const struct catalog *catalog, struct span registers)
{
	while (registers.size >= catalog->long_size) {
		buffer_add_hex(out, take_register(catalog, &registers));
		buffer_add_text(out, registers.size >= catalog->long_size ? ", " : "");
	}
}

/* The rest of a register may hold anything. */
static void add_value(struct buffer *out, const struct parameter *parameter, uint64_t value)
{
	if (is_integer_size(parameter->type.size))
		value = c_type_convert(parameter->type, value);
	buffer_add_text(out, parameter->is_struct ? "(STRUCT)[" : "");
	if (parameter->type.is_signed || parameter->is_enum)
		buffer_add_signed(out, (int64_t)value);
	else
		add_0x(out, value);
	buffer_add_text(out, parameter->is_struct ? "]" : "");
}

void arguments_add(struct buffer *out, const struct catalog *catalog, const struct symbol *function,
		   struct span registers)
{
	const struct kernel_types *types = catalog->types_of_btf;
	struct span name =
		function ? (struct span){ (const uint8_t *)function->name, function->length }
			 : (struct span){};
	struct parameter parameter;

	/* The BTF is the kernel's own, and a module may have another function of that name. */
	if (!types || !function || function->in_module || !kernel_types_has_function(types, name))
		return add_unnamed(out, catalog, registers);
	for (size_t i = 0; kernel_types_parameter(types, name, i, &parameter); i++) {
		buffer_add_text(out, i ? ", " : "");
		/* Where a wide one goes, and so where the rest do, depends on the architecture. */
		if (!parameter.name || registers.size < catalog->long_size ||
		    parameter.type.size > catalog->long_size)
			return buffer_add_text(out, "...");
		buffer_add_text(out, parameter.name);
		buffer_add_char(out, '=');
		add_value(out, &parameter, take_register(catalog, &registers));
	}
}
