// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/c_type.h"

#include "base/span.h"

#define LONG 0xff

/* Those that are the same in every kernel. Others come from its BTF. */
static const struct known_type {
	const char *names;
	uint8_t size;
	bool is_signed;
} known_types[] = {
	{ " u8 uint8_t u_char bool _Bool void ", 1 },
	{ " s8 int8_t ", 1, true },
	{ " u16 le16 be16 uint16_t umode_t ", 2 },
	{ " s16 int16_t ", 2, true },
	{ " u32 le32 be32 uint32_t uint gfp_t dev_t uid_t gid_t fmode_t blk_opf_t ", 4 },
	{ " s32 int32_t pid_t clockid_t kernel_rwf_t rwf_t ", 4, true },
	{ " u64 le64 be64 uint64_t ", 8 },
	{ " s64 int64_t loff_t ktime_t time64_t ", 8, true },
	{ " size_t uintptr_t ulong pgoff_t ", LONG },
	{ " ssize_t ptrdiff_t off_t ", LONG, true },
};

static bool is_among(struct span word, const char *list)
{
	for (struct span rest = span_of_string(list); rest.size && word.size;) {
		if (span_equals(span_split(&rest, ' '), word))
			return true;
	}
	return false;
}

static const struct known_type *find_known(struct span word)
{
	span_skip(&word, "__");
	for (size_t i = 0; i < ARRAY_SIZE(known_types); i++) {
		if (is_among(word, known_types[i].names))
			return &known_types[i];
	}
	return NULL;
}

static bool is_qualifier(struct span word)
{
	return is_among(word, "const volatile __user __force __rcu __iomem __percpu");
}

bool c_type_knows(struct span word)
{
	return find_known(word) || is_qualifier(word) ||
	       is_among(word, "char short int long signed unsigned struct union enum");
}

/* Plain char is unsigned, as every kernel has had it since 6.2. */
static struct c_type type_of_words(struct span words, unsigned long_size)
{
	bool is_unsigned = false, is_signed = false;
	unsigned size = 4, longs = 0;

	for (struct span word; (word = span_next_word(&words)).size;) {
		const struct known_type *known = find_known(word);

		if (known)
			return (struct c_type){ .size = known->size == LONG ? long_size
									    : known->size,
						.is_signed = known->is_signed,
						.is_bool = is_among(word, "bool _Bool") };
		if (span_is(word, "enum"))
			return c_unsigned(4);
		if (!c_type_knows(word) || is_among(word, "struct union"))
			return (struct c_type){};
		is_unsigned |= span_is(word, "unsigned");
		is_signed |= span_is(word, "signed");
		longs += span_is(word, "long");
		size = span_is(word, "char") ? 1 : span_is(word, "short") ? 2 : size;
	}
	return (struct c_type){ .size = longs > 1 ? 8
					: longs	  ? long_size
						  : size,
				.is_signed = size == 1 ? is_signed : !is_unsigned };
}

struct c_type c_type_named(struct span name, unsigned long_size)
{
	struct c_type type =
		type_of_words(span_split(&(struct span){ name.data, name.size }, '*'), long_size);

	for (size_t i = 0; i < name.size; i++) {
		if (name.data[i] == '*')
			type = c_pointer_to(type, long_size);
	}
	return type;
}

struct c_type c_type_promoted(struct c_type type)
{
	return type.size < 4 ? C_INT : type;
}

struct c_type c_type_common(struct c_type a, struct c_type b)
{
	a = c_type_promoted(a);
	b = c_type_promoted(b);
	if (a.is_pointer || b.is_pointer)
		return a.is_pointer ? a : b;
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}
