// SPDX-License-Identifier: LGPL-2.1-or-later
/* libbpf checks that BTF is laid out well, but not that its numbers refer to anything. */
#include "file/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>

#include "base/span.h"

#define TYPEDEF_DEPTH_LIMIT 32

struct kernel_types {
	struct btf *btf;
	uint32_t first_id;
	struct map functions;  /* their prototypes, by the hash of their names */
	struct btf_dump *dump; /* made on first use; it writes to ->declarations */
	struct buffer declarations;
};

/* Stands for a name that two functions with different prototypes have. */
static struct btf_type ambiguous;

int kernel_types_check_support(void)
{
	return 0;
}

static struct kernel_types *wrap(struct btf *btf, uint32_t first_id)
{
	struct kernel_types *types = btf ? allocate(1, sizeof(*types)) : NULL;

	if (types)
		*types = (struct kernel_types){ .btf = btf, .first_id = first_id };
	else if (btf)
		btf__free(btf);
	else
		error_set(errno == ENOMEM ? ENOMEM : EBADMSG,
			  "libbpf cannot parse the kernel's BTF: %s", strerror(errno));
	return types;
}

struct kernel_types *kernel_types_open(struct span btf)
{
	libbpf_print_fn_t printer = libbpf_set_print(NULL);
	struct btf *parsed = btf__new(btf.data, btf.size);

	libbpf_set_print(printer);
	return wrap(parsed, 1);
}

struct kernel_types *kernel_types_open_module(const char *path, struct kernel_types *kernel)
{
	libbpf_print_fn_t printer = libbpf_set_print(NULL);
	struct btf *parsed = btf__parse_raw_split(path, kernel->btf);

	libbpf_set_print(printer);
	return wrap(parsed, btf__type_cnt(kernel->btf));
}

void kernel_types_close(struct kernel_types *types)
{
	if (!types)
		return;
	map_free(&types->functions, NULL);
	btf_dump__free(types->dump);
	buffer_free(&types->declarations);
	btf__free(types->btf);
	free(types);
}

static struct span name_at(const struct kernel_types *types, uint32_t offset)
{
	return span_of_string(btf__name_by_offset(types->btf, offset) ?: "");
}

/* Without its typedefs and qualifiers; or NULL. */
static const struct btf_type *bare_type(const struct kernel_types *types, uint32_t id)
{
	for (int depth = 0; depth < TYPEDEF_DEPTH_LIMIT; depth++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		if (!type || (!btf_is_mod(type) && !btf_is_typedef(type)))
			return type;
		id = type->type;
	}
	return NULL;
}

static struct c_type c_type_of(const struct btf_type *type)
{
	if (type && btf_is_int(type))
		return (struct c_type){ .size = type->size,
					.is_signed = btf_int_encoding(type) & BTF_INT_SIGNED };
	if (type && (btf_is_any_enum(type) || btf_is_composite(type)))
		return (struct c_type){ .size = type->size,
					.is_signed = btf_is_any_enum(type) && btf_kflag(type) };
	return (struct c_type){ .is_pointer = type && btf_is_ptr(type) };
}

static int define(const struct kernel_types *types, struct kernel_names *names, enum name_kind kind,
		  uint32_t name_offset, int64_t value)
{
	struct span name = name_at(types, name_offset);

	return intern_find(&names->wanted, name) ? kernel_names_define(names, kind, name, value)
						 : 0;
}

static int define_constants(const struct kernel_types *types, const struct btf_type *type,
			    struct kernel_names *names)
{
	for (int i = 0; btf_is_enum64(type) && i < btf_vlen(type); i++)
		TRY(define(types, names, NAME_CONSTANT, btf_enum64(type)[i].name_off,
			   (int64_t)btf_enum64_value(&btf_enum64(type)[i])));
	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
		int32_t value = btf_enum(type)[i].val;
		/* Before Linux 6.0 no enum is marked as signed, so a small negative one must be. */
		bool is_signed = btf_kflag(type) || value > INT16_MIN;

		TRY(define(types, names, NAME_CONSTANT, btf_enum(type)[i].name_off,
			   is_signed ? value : (int64_t)(uint32_t)value));
	}
	return 0;
}

int kernel_types_define(const struct kernel_types *types, struct kernel_names *names)
{
	for (uint32_t id = types->first_id; id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);
		struct c_type meant = btf_is_typedef(type) || btf_is_composite(type)
					      ? c_type_of(bare_type(types, id))
					      : (struct c_type){};

		if (meant.size)
			TRY(define(types, names,
				   btf_is_composite(type) ? NAME_STRUCT
				   : meant.is_signed	  ? NAME_SIGNED_TYPE
							  : NAME_UNSIGNED_TYPE,
				   type->name_off, meant.size));
		TRY(define_constants(types, type, names));
	}
	return 0;
}

int kernel_types_index_functions(struct kernel_types *types)
{
	for (uint32_t id = types->first_id; id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);
		const struct btf_type *prototype =
			btf_is_func(type) ? btf__type_by_id(types->btf, type->type) : NULL;

		if (!prototype || !btf_is_func_proto(prototype))
			continue;
		uint64_t key = hash_bytes(name_at(types, type->name_off));
		const struct btf_type *other = map_get(&types->functions, key);

		TRY(map_put(&types->functions, key,
			    other && other != prototype ? &ambiguous : (void *)prototype));
	}
	return 0;
}

static const struct btf_type *prototype_of(const struct kernel_types *types, struct span function)
{
	const struct btf_type *prototype = map_get(&types->functions, hash_bytes(function));

	return prototype == &ambiguous ? NULL : prototype;
}

bool kernel_types_has_function(const struct kernel_types *types, struct span function)
{
	return prototype_of(types, function);
}

bool kernel_types_parameter(const struct kernel_types *types, struct span function, size_t index,
			    struct parameter *parameter)
{
	const struct btf_type *prototype = prototype_of(types, function);

	if (!prototype || index >= btf_vlen(prototype))
		return false;
	const struct btf_param *declared = &btf_params(prototype)[index];
	const struct btf_type *type = bare_type(types, declared->type);

	*parameter = (struct parameter){
		.name = declared->type ? (const char *)name_at(types, declared->name_off).data
				       : NULL,
		.type = c_type_of(type),
		.is_enum = type && btf_is_any_enum(type),
		.is_struct = type && btf_is_composite(type)
	};
	return true;
}

PRINTF_LIKE(2, 0) static void add_declaration(void *out, const char *format, va_list arguments)
{
	char piece[512];

	vsnprintf(piece, sizeof(piece), format, arguments);
	buffer_add_text(out, piece);
}

void kernel_types_add_prototype(struct kernel_types *types, struct span function,
				struct buffer *out)
{
	const struct btf_type *prototype = prototype_of(types, function);
	struct buffer *text = &types->declarations;

	if (!prototype)
		return;
	types->dump = types->dump ?: btf_dump__new(types->btf, add_declaration, text, NULL);
	text->size = 0;
	for (int i = 0; types->dump && i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];
		struct btf_dump_emit_type_decl_opts options = {
			.sz = sizeof(options),
			.field_name = btf__name_by_offset(types->btf, parameter->name_off)
		};

		buffer_add_text(text, i ? ", " : "");
		if (parameter->type)
			btf_dump__emit_type_decl(types->dump, parameter->type, &options);
		else
			buffer_add_text(text, "...");
	}
	buffer_printf(out, "(%s)", buffer_text(text));
	out->failed |= !types->dump || text->failed;
}
