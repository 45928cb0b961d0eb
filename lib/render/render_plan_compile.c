// SPDX-License-Identifier: LGPL-2.1-or-later
#include <event-parse.h>

#include "base/span.h"
#include "render/render_plan.h"

struct compiler {
	struct render_plan *plan;
	const struct tep_print_arg *next; /* argument */
	bool packed;
	struct buffer before; /* the text for the next step */
};

static struct render_plan *plan_create(struct catalog *catalog, const struct event_type *type,
				       struct tep_event *event)
{
	struct render_plan *plan = allocate(1, sizeof(*plan));

	if (plan)
		plan->pool =
			(struct value_pool){ .catalog = catalog, .type = type, .event = event };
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
	if (!value || value->kind != VALUE_LOAD || !is_integer_size(value->size) ||
	    value->number + value->size < 8)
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
	if (conversion->letter == 'p')
		return !extension		   ? STEP_POINTER
		       : strchr("FfSs", extension) ? STEP_FUNCTION
						   : STEP_BYTES;
	if (!specifier_is_plain(conversion) || !strchr("udx", conversion->letter))
		return STEP_NUMBER;
	return conversion->letter == 'u'   ? STEP_UNSIGNED
	       : conversion->letter == 'd' ? STEP_SIGNED
					   : STEP_HEX;
}

static int take_argument(struct compiler *compiler, const struct tep_print_arg **arg)
{
	*arg = compiler->next;
	if (!*arg)
		return fail(EINVAL, "it has more conversions than arguments");
	compiler->next = (*arg)->next;
	return 0;
}

static int compile_width(struct compiler *compiler, const struct value **width)
{
	const struct tep_print_arg *arg;

	if (compiler->packed) {
		*width = value_create(&compiler->plan->pool,
				      (struct value){ .kind = VALUE_PACKED, .size = 4 });
	} else {
		TRY(take_argument(compiler, &arg));
		*width = value_compile_count(&compiler->plan->pool, arg);
	}
	return *width ? 0 : error_code();
}

/*
 * Where libtraceevent cannot find the bytes it says so in their place, and scripts may expect that.
 */
static void compile_bytes(struct compiler *compiler, struct step *step,
			  const struct tep_print_arg *arg)
{
	const char *letters = step->conversion.extension;
	bool is_raw = letters[0] == 'h', is_socket = letters[1] == 'S';

	arg = is_raw ? arg : argument_without_casts(arg);
	if (arg->type == TEP_PRINT_DYNAMIC_ARRAY ? is_raw || is_socket
						 : arg->type == TEP_PRINT_FIELD && !is_raw) {
		step->field = argument_field(compiler->plan->pool.type, arg);
		return;
	}
	compiler->plan->pool.is_too_odd |=
		arg->type == TEP_PRINT_FUNC || step->width || step->precision;
	buffer_printf(&compiler->before,
		      is_socket ? "ARG NOT FIELD NOR DYNAMIC ARRAY BUT TYPE %d"
				: "ARG TYPE NOT FIELD BUT %d",
		      arg->type);
	step->kind = STEP_NOTHING;
}

static int compile_argument(struct compiler *compiler, struct step *step)
{
	struct value_pool *pool = &compiler->plan->pool;
	const struct tep_print_arg *arg;

	TRY(take_argument(compiler, &arg));
	if (argument_without_casts(arg)->type == TEP_PRINT_FIELD)
		step->field = argument_field(pool->type, argument_without_casts(arg));
	if (step->kind == STEP_BYTES) {
		compile_bytes(compiler, step, arg);
		return 0;
	}
	step->value =
		(step->kind == STEP_TEXT ? value_compile_text : value_compile_number)(pool, arg);
	return step->value ? 0 : error_code();
}

/* @rest follows the conversion. For most %p extensions the kernel packs the finished text. */
static int compile_packed(struct compiler *compiler, struct step *step, struct span *rest)
{
	const struct specifier *conversion = &step->conversion;
	struct value value = { .kind = VALUE_PACKED, .size = specifier_size(conversion) };
	int unknown = step->kind == STEP_POINTER && rest->size ? rest->data[0] : 0;

	if (step->kind == STEP_BYTES || (isalnum(unknown) && !strchr("xKe", unknown))) {
		while (rest->size && isalnum(rest->data[0]))
			*rest = span_from(*rest, 1);
		step->kind = STEP_TEXT;
		step->conversion = (struct specifier){ .letter = 's', .precision = NO_PRECISION };
	}
	if (conversion->letter == 'p' || conversion->longs == 1)
		value.size = compiler->plan->pool.catalog->long_size;
	if (conversion->letter == 'c')
		value.size = 1;
	step->value = value_create(&compiler->plan->pool, value);
	return step->value ? 0 : error_code();
}

static int compile_format(struct compiler *compiler, struct span format)
{
	if (!compiler->plan)
		return error_code();
	for (;;) {
		struct step step = {};
		int found = specifier_next(&format, &compiler->before, &step.conversion);

		if (found <= 0)
			return found < 0 || !compiler->before.size ? found
								   : add_step(compiler, step);
		step.kind = kind_of(&step.conversion);
		step.unused_bits = 64 - 8 * specifier_size(&step.conversion);
		if (step.conversion.width_is_argument)
			TRY(compile_width(compiler, &step.width));
		if (step.conversion.precision_is_argument)
			TRY(compile_width(compiler, &step.precision));
		TRY(compiler->packed ? compile_packed(compiler, &step, &format)
				     : compile_argument(compiler, &step));
		TRY(add_step(compiler, step));
	}
}

struct render_plan *render_plan_compile(struct catalog *catalog, const struct event_type *type,
					struct tep_event *event, struct span format)
{
	struct compiler compiler = { .plan = plan_create(catalog, type, event),
				     .next = event->print_fmt.args };

	return finish(&compiler, compile_format(&compiler, format));
}

struct render_plan *render_plan_compile_packed(struct catalog *catalog, const char *format)
{
	struct compiler compiler = { .plan = plan_create(catalog, NULL, NULL), .packed = true };

	return finish(&compiler, compile_format(&compiler, span_of_string(format)));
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
	struct compiler compiler = { .plan = plan_create(catalog, type, NULL) };

	return finish(&compiler, compile_fields(&compiler, usual, raw));
}
