// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/kernel_names.h"

#include "base/span.h"

#define NAME_LIMIT 255

struct definition {
	int64_t value;
	bool is_set, is_ambiguous;
};

/* In the text, and in a key, a name's kind is the letter before it. */
static const char kind_letters[] = "csuS";

struct key {
	uint8_t bytes[NAME_LIMIT + 2];
};

static struct span key_of(struct key *key, enum name_kind kind, struct span name)
{
	name = span_first(name, NAME_LIMIT);
	key->bytes[0] = kind_letters[kind];
	key->bytes[1] = ' ';
	if (name.size)
		memcpy(key->bytes + 2, name.data, name.size);
	return (struct span){ key->bytes, name.size + 2 };
}

bool kernel_names_is_variable(struct span name)
{
	return span_is(name, "jiffies") || span_is(name, "vmemmap_base") ||
	       span_is(name, "memstart_addr") || span_is(name, "mem_map") || span_is(name, "p");
}

/* The structure page is wanted only for addresses that cannot be known anyway. */
static bool needs_definition(struct span word)
{
	struct span rest = word;

	return !isdigit(word.data[0]) && !span_is(word, "REC") && !c_type_knows(word) &&
	       !kernel_names_is_variable(word) && !span_is(word, "page") &&
	       !span_is(word, "_stext") && !span_skip(&rest, "__UNIQUE_ID");
}

int kernel_names_want(struct kernel_names *names, struct span format)
{
	const uint8_t *start =
		format.size ? memmem(format.data, format.size, "\nprint fmt:", 11) : NULL;
	struct span rest =
		span_from(format, start ? (size_t)(start - format.data) + 11 : format.size);

	for (bool is_field = false; rest.size;) {
		if (rest.data[0] == '"' || rest.data[0] == '\'') {
			span_take_quoted(&rest);
		} else if (!is_word_char(rest.data[0])) {
			is_field |= span_skip(&rest, "->") || span_skip(&rest, ".");
			rest = span_from(rest, rest.size && !is_word_char(rest.data[0]));
		} else {
			struct span word = span_take_word(&rest), call = word;
			bool is_call = rest.size && rest.data[0] == '(';

			if (!is_field && !is_call && needs_definition(word) &&
			    !intern(&names->wanted, word))
				return -ENOMEM;
			names->wants_hz |= is_call && span_skip(&call, "jiffies_to_");
			is_field = is_call && (span_skip(&call, "__get_") ||
					       span_is(call, "__print_dynamic_array"));
		}
	}
	return 0;
}

int kernel_names_define(struct kernel_names *names, enum name_kind kind, struct span name,
			int64_t value)
{
	struct key key;
	struct definition *definition =
		intern_value(&names->known, key_of(&key, kind, name), sizeof(*definition));

	if (!definition)
		return -ENOMEM;
	definition->is_ambiguous |= definition->is_set && definition->value != value;
	definition->is_set = true;
	definition->value = value;
	return 0;
}

bool kernel_names_find(const struct kernel_names *names, enum name_kind kind, struct span name,
		       int64_t *value)
{
	struct key key;
	const struct interned *entry = intern_find(&names->known, key_of(&key, kind, name));
	const struct definition *definition = entry ? entry->value : NULL;

	*value = definition ? definition->value : 0;
	return definition && !definition->is_ambiguous;
}

void kernel_names_encode(const struct kernel_names *names, struct buffer *text)
{
	array_for_each(entry, &names->known.all) {
		const struct definition *definition = (*entry)->value;

		if (!definition->is_ambiguous)
			buffer_printf(text, "%s %" PRIx64 "\n", interned_text(*entry),
				      definition->value);
	}
}

int kernel_names_decode(struct kernel_names *names, struct span text)
{
	while (text.size) {
		struct span line = span_split(&text, '\n');
		struct span kind = span_split(&line, ' '), name = span_split(&line, ' ');
		const char *letter =
			kind.size == 1 && kind.data[0] ? strchr(kind_letters, kind.data[0]) : NULL;
		uint64_t value;

		if (letter && span_skip_number(&line, 16, &value))
			TRY(kernel_names_define(names, letter - kind_letters, name,
						(int64_t)value));
	}
	return 0;
}

void kernel_names_free(struct kernel_names *names)
{
	intern_free(&names->wanted, NULL);
	intern_free(&names->known, NULL);
}
