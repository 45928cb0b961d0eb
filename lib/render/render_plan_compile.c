// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/span.h"
#include "render/render_plan.h"

struct compiler {
	struct render_plan *plan;
	struct parser parser;
	/* For each field: whether a certain value shows it, and why an uncertain one does not. */
	struct field_use {
		bool is_shown;
		char *obstacle;
	} * uses;
	bool packed;
	struct buffer before; /* the text for the next step */
};

static struct render_plan *plan_create(struct catalog *catalog, const struct event_type *type)
{
	struct render_plan *plan = allocate(1, sizeof(*plan));

	if (plan)
		plan->pool = (struct value_pool){ .catalog = catalog, .type = type };
	return plan;
}

void render_plan_free(struct render_plan *plan)
{
	if (!plan)
		return;
	array_for_each(step, &plan->steps)
		free((void *)step->before);
	array_free(&plan->steps);
	value_pool_free(&plan->pool);
	free(plan);
}

/* Gives the compiler's plan, unless @result is a failure. */
static struct render_plan *finish(struct compiler *compiler, int result)
{
	buffer_free(&compiler->before);
	if (result >= 0)
		return compiler->plan;
	render_plan_free(compiler->plan);
	return NULL;
}

static void locate_field(struct step *step, bool big_endian)
{
	const struct value *value = step->value;

	step->end = SIZE_MAX;
	if (!value || (value->kind != VALUE_LOAD && value->kind != VALUE_SIGNED_LOAD) ||
	    value->number + value->size < 8)
		return;
	/* A sign that has to be extended takes the slow way. */
	if (value->kind == VALUE_SIGNED_LOAD && 8U * value->size < 64 - step->unused_bits)
		return;
	step->end = value->number + value->size;
	step->shift = big_endian ? 0 : 64 - 8 * value->size;
	step->mask = UINT64_MAX >> MAX(64 - 8U * value->size, step->unused_bits);
}

static int add_step(struct compiler *compiler, struct step step)
{
	locate_field(&step, compiler->plan->pool.catalog->big_endian);
	compiler->plan->room += compiler->before.size + SNIPPET_PADDING + DIGITS_ROOM;
	TRY(buffer_check(&compiler->before));
	TRY(array_append(&compiler->plan->steps, step));
	step.before = array_last(&compiler->plan->steps)->before =
		snippet_create(buffer_span(&compiler->before));
	compiler->before.size = 0;
	return step.before ? 0 : error_code();
}

static enum step_kind kind_of(const struct specifier *conversion)
{
	char extension = conversion->extension[0];

	if (conversion->letter == 's')
		return STEP_TEXT;
	if (conversion->letter == 'p' && (!extension || strchr("xKe", extension)))
		return STEP_POINTER;
	if (conversion->letter == 'p')
		return strchr("FfSsB", extension) ? STEP_FUNCTION : STEP_BYTES;
	if (!specifier_is_plain(conversion) || !strchr("udx", conversion->letter))
		return STEP_NUMBER;
	return conversion->letter == 'u'   ? STEP_UNSIGNED
	       : conversion->letter == 'd' ? STEP_SIGNED
					   : STEP_HEX;
}

/* Notes the fields that are named in @text, the C of one argument. */
static int note_fields(struct compiler *compiler, struct span text, bool is_shown)
{
	const struct event_type *type = compiler->plan->pool.type;

	for (struct span word; (word = span_next_word(&text)).size;) {
		/* As in REC->name or __get_str(name), and not in a table's "name". */
		bool is_field = word.data[-1] == '>' || word.data[-1] == '(';

		for (size_t i = type->common_count; is_field && i < type->fields.count; i++) {
			struct field_use *use = &compiler->uses[i];

			if (word.data[0] != (uint8_t)type->fields.items[i].name[0] ||
			    !span_is(word, type->fields.items[i].name))
				continue;
			use->is_shown |= is_shown;
			if (!is_shown && !use->obstacle &&
			    !(use->obstacle = string_copy(compiler->parser.obstacle)))
				return -ENOMEM;
		}
	}
	return 0;
}

/* Whether the conversion can make anything of such a value. */
static bool suits(const struct step *step, const struct value *value)
{
	if (value->kind == VALUE_CHOICE)
		return suits(step, value->operands[1]) || suits(step, value->operands[2]);
	if (step->kind == STEP_BYTES)
		return value->kind == VALUE_ADDRESS && specifier_takes_bytes(&step->conversion);
	return step->kind == STEP_TEXT || value->kind < VALUE_ADDRESS;
}

static int take_argument(struct compiler *compiler, const struct step *step,
			 const struct value **value)
{
	struct parser *parser = &compiler->parser;

	if (!parser_accept(parser, ","))
		return fail(EINVAL, "it has more conversions than arguments");
	struct span start = parser->rest;

	*value = parse_argument(parser);
	if (*value && !suits(step, *value))
		*value = parser_give_up(parser, "it prints something that is not in the record");
	if (!*value)
		return error_code();
	if (!parser->obstacle[0])
		strcpy(parser->obstacle, "it reads the kernel's memory");
	return note_fields(compiler, span_first(start, start.size - parser->rest.size),
			   !(*value)->is_uncertain);
}

static int compile_width(struct compiler *compiler, const struct value **width)
{
	if (!compiler->packed)
		return take_argument(compiler, &(struct step){ .kind = STEP_NUMBER }, width);
	*width = value_create(&compiler->plan->pool, 0,
			      (struct value){ .kind = VALUE_PACKED, .size = 4 });
	return *width ? 0 : error_code();
}

static int compile_argument(struct compiler *compiler, struct step *step)
{
	TRY(take_argument(compiler, step, &step->value));
	const struct value *value = step->value;

	if (value->kind <= VALUE_CAST || value->kind == VALUE_ADDRESS)
		step->field = value->field;
	/* Now, before several threads look for a string at a kernel address. */
	if (step->kind == STEP_TEXT && value->kind < VALUE_ADDRESS)
		catalog_printk(compiler->plan->pool.catalog);
	if (step->kind <= STEP_HEX && (value->is_uncertain || value->type.is_pointer))
		step->kind = STEP_NUMBER;
	return 0;
}

/* For most %p extensions the kernel packs the finished text. */
static int compile_packed(struct compiler *compiler, struct step *step)
{
	const struct specifier *conversion = &step->conversion;
	struct value value = { .kind = VALUE_PACKED, .size = specifier_size(conversion) };

	if (step->kind == STEP_BYTES || conversion->extension[0] == 'B') {
		step->kind = STEP_TEXT;
		step->conversion = (struct specifier){ .letter = 's', .precision = NO_PRECISION };
	}
	if (conversion->letter == 'p')
		value.size = compiler->plan->pool.catalog->long_size;
	if (conversion->letter == 'c')
		value.size = 1;
	step->value = value_create(&compiler->plan->pool, 0, value);
	return step->value ? 0 : error_code();
}

static int compile_format(struct compiler *compiler, struct span format)
{
	for (;;) {
		struct step step = {};
		int found = specifier_next(&format, &compiler->before, &step.conversion);

		if (found <= 0)
			return found < 0 || !compiler->before.size ? found
								   : add_step(compiler, step);
		if (step.conversion.longs == 1 && compiler->plan->pool.catalog->long_size == 4)
			step.conversion.longs = 0;
		step.kind = kind_of(&step.conversion);
		step.unused_bits = 64 - 8 * specifier_size(&step.conversion);
		if (step.conversion.width_is_argument)
			TRY(compile_width(compiler, &step.width));
		if (step.conversion.precision_is_argument)
			TRY(compile_width(compiler, &step.precision));
		TRY(compiler->packed ? compile_packed(compiler, &step)
				     : compile_argument(compiler, &step));
		TRY(add_step(compiler, step));
	}
}

static int compile_print_format(struct compiler *compiler)
{
	const struct event_type *type = compiler->plan->pool.type;
	AUTO_BUFFER format = {};

	TRY(parse_strings(&compiler->parser, &format));
	TRY(compile_format(compiler, span_until_nul(buffer_span(&format))));
	for (size_t i = 0; i < type->fields.count; i++) {
		if (compiler->uses[i].obstacle && !compiler->uses[i].is_shown)
			return fail(EINVAL, "%s", compiler->uses[i].obstacle);
	}
	return 0;
}

struct render_plan *render_plan_compile(struct catalog *catalog, const struct event_type *type,
					struct function_finder functions)
{
	AUTO_FREE struct field_use *uses = allocate(type->fields.count + 1, sizeof(*uses));
	struct compiler compiler = { .plan = uses ? plan_create(catalog, type) : NULL,
				     .uses = uses };

	if (!compiler.plan)
		return NULL;
	compiler.parser = (struct parser){ .pool = &compiler.plan->pool,
					   .functions = functions,
					   .rest = type->print_format };
	int result = compile_print_format(&compiler);

	for (size_t i = 0; i < type->fields.count; i++)
		free(uses[i].obstacle);
	return finish(&compiler, result);
}

struct render_plan *render_plan_compile_packed(struct catalog *catalog, const char *format)
{
	struct compiler compiler = { .plan = plan_create(catalog, NULL), .packed = true };
	AUTO_BUFFER text = {};

	add_unescaped(&text, span_of_string(format));
	return finish(&compiler,
		      compiler.plan
			      ? buffer_check(&text) ?: compile_format(&compiler, buffer_span(&text))
			      : error_code());
}

/* As libtraceevent does, this searches round from the last one found, and ends with the format. */
static const struct step *usual_step(const struct render_plan *usual, const struct field *field,
				     size_t *from)
{
	size_t count =
		usual && !field->is_array && *from < usual->steps.count ? usual->steps.count : 0;

	for (size_t i = 0; i < count; i++) {
		size_t at = (*from + i) % count;

		if (usual->steps.items[at].field == field) {
			*from = at + 1;
			return &usual->steps.items[at];
		}
	}
	return NULL;
}

static int compile_fields(struct compiler *compiler, const struct render_plan *usual, bool raw)
{
	if (!compiler->plan)
		return error_code();
	const struct event_type *type = compiler->plan->pool.type;

	for (size_t i = type->common_count, from = 0; i < type->fields.count; i++) {
		const struct field *field = &type->fields.items[i];
		const struct step *like = usual_step(usual, field, &from);
		struct step step =
			like ? *like : (struct step){ .kind = STEP_FIELD, .field = field };

		buffer_printf(&compiler->before, "%s%s=", raw || i > type->common_count ? " " : "",
			      field->name);
		if (like && like->before->size >= 2 &&
		    memcmp(like->before->text + like->before->size - 2, "0x", 2) == 0)
			buffer_add_text(&compiler->before, "0x");
		if (raw && step.kind == STEP_FUNCTION)
			step.kind = STEP_RAW_FUNCTION;
		if (raw && field->kind == FIELD_ARRAY && size_of_c_type(field->type, 8) == 1) {
			step.seen_binary = value_pool_allocate(&compiler->plan->pool, sizeof(bool));
			compiler->plan->remembers = true;
		}
		TRY(add_step(compiler, step));
	}
	return 0;
}

struct render_plan *render_plan_compile_fields(struct catalog *catalog,
					       const struct event_type *type,
					       const struct render_plan *usual, bool raw)
{
	struct compiler compiler = { .plan = plan_create(catalog, type) };

	return finish(&compiler, compile_fields(&compiler, usual, raw));
}
