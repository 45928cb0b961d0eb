// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel's %p extensions for network addresses, UUIDs and raw bytes. */
#include "base/digits.h"
#include "base/span.h"
#include "render/specifier.h"

enum {
	MAC_SIZE = 6,
	IP4_SIZE = 4,
	IP6_SIZE = 16,
	UUID_SIZE = 16,
	/* Linux's numbers and layouts, whatever system reads the file. */
	FAMILY_IP4 = 2,
	FAMILY_IP6 = 10,
	SOCKET_IP4_SIZE = 16,
	SOCKET_IP6_SIZE = 28,
	FLOW_INFO_MASK = 0x0fffffff,
	RAW_SIZE_LIMIT = 64, /* the kernel's, for %ph */
};

void add_hex_bytes(struct buffer *out, struct span bytes, char separator)
{
	uint8_t *at = buffer_reserve(out, 3 * bytes.size);

	if (!at)
		return;
	for (size_t i = 0; i < bytes.size; i++) {
		if (i && separator)
			*at++ = separator;
		*at++ = "0123456789abcdef"[bytes.data[i] >> 4];
		*at++ = "0123456789abcdef"[bytes.data[i] & 15];
	}
	out->size = at - out->data;
}

/* How many bytes the conversion needs at least, or 0 if it is none that is known here. */
static size_t bytes_needed(const char *letters)
{
	if (toupper(letters[0]) == 'M')
		return MAC_SIZE;
	if (letters[0] == 'U')
		return UUID_SIZE;
	if (toupper(letters[0]) != 'I')
		return 0;
	return letters[1] == '4'   ? IP4_SIZE
	       : letters[1] == '6' ? IP6_SIZE
	       : letters[1] == 'S' ? 2
				   : 0;
}

bool specifier_takes_bytes(const struct specifier *conversion)
{
	return bytes_needed(conversion->extension) || strchr("hba", conversion->extension[0]);
}

static void add_mac(struct buffer *out, const char *letters, const uint8_t *bytes)
{
	uint8_t ordered[MAC_SIZE];

	for (size_t i = 0; i < MAC_SIZE; i++)
		ordered[i] = bytes[letters[1] == 'R' ? MAC_SIZE - 1 - i : i];
	add_hex_bytes(out, (struct span){ ordered, MAC_SIZE },
		      (char)(letters[0] == 'm'	 ? 0
			     : letters[1] == 'F' ? '-'
						 : ':'));
}

static void add_uuid(struct buffer *out, const char *letters, const uint8_t *bytes)
{
	static const uint8_t swapped[] = { 3, 2, 1, 0, 5, 4, 7, 6 };

	for (size_t i = 0; i < UUID_SIZE; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			buffer_add_char(out, '-');
		buffer_printf(out, isupper(letters[1]) ? "%02X" : "%02x",
			      bytes[toupper(letters[1]) == 'L' && i < 8 ? swapped[i] : i]);
	}
}

static void add_ip4(struct buffer *out, const char *letters, const uint8_t *bytes, bool big_endian)
{
	bool reversed = strchr(letters, 'l') || (strchr(letters, 'h') && !big_endian);

	for (size_t i = 0; i < IP4_SIZE; i++) {
		uint8_t part = bytes[reversed ? IP4_SIZE - 1 - i : i];

		if (i)
			buffer_add_char(out, '.');
		if (letters[0] == 'i')
			buffer_printf(out, "%03u", part);
		else
			buffer_add_decimal(out, part);
	}
}

/* RFC 5952: the first of the longest runs of zero groups, if it is two or more, becomes "::". */
static void add_short_ip6(struct buffer *out, const uint8_t *bytes)
{
	uint32_t third_word = load_u32(bytes + 8, true);
	bool is_mapped = !load_u64(bytes, true) && third_word == 0xffff;
	bool ends_in_ip4 = is_mapped || (third_word & ~0x02000000U) == 0x5efe; /* ISATAP */
	size_t groups = ends_in_ip4 ? 6 : 8, gap = groups, gap_length = 1;

	for (size_t i = 0, run = 0; i < groups; i++) {
		run = load_u16(bytes + 2 * i, true) ? 0 : run + 1;
		if (run > gap_length) {
			gap = i + 1 - run;
			gap_length = run;
		}
	}
	for (size_t i = 0; i < groups; i += i == gap ? gap_length : 1) {
		if (i == gap) {
			buffer_add_text(out, i ? ":" : "::");
			continue;
		}
		buffer_add_hex(out, load_u16(bytes + 2 * i, true));
		if (i < 7)
			buffer_add_char(out, ':');
	}
	if (ends_in_ip4)
		add_ip4(out, "I", bytes + 12, true);
}

static void add_ip6(struct buffer *out, const char *letters, const uint8_t *bytes)
{
	if (letters[0] == 'I' && strchr(letters, 'c')) {
		add_short_ip6(out, bytes);
		return;
	}
	for (size_t i = 0; i < IP6_SIZE; i += 2) {
		if (i && letters[0] == 'I')
			buffer_add_char(out, ':');
		add_hex_bytes(out, (struct span){ bytes + i, 2 }, 0);
	}
}

static void add_socket_ip6(struct buffer *out, const char *letters, const uint8_t *bytes)
{
	bool enclosed = strpbrk(letters, "pfs");

	buffer_add_text(out, enclosed ? "[" : "");
	add_ip6(out, letters, bytes + 8);
	buffer_add_text(out, enclosed ? "]" : "");
}

static bool add_socket(struct buffer *out, const char *letters, struct span bytes, bool big_endian)
{
	unsigned family = load_u16(bytes.data, big_endian);

	if (family != FAMILY_IP4 && family != FAMILY_IP6) {
		buffer_add_text(out, "(einval)");
		return true;
	}
	if (bytes.size < (family == FAMILY_IP4 ? SOCKET_IP4_SIZE : SOCKET_IP6_SIZE))
		return false;
	if (family == FAMILY_IP4)
		add_ip4(out, letters, bytes.data + 4, big_endian);
	else
		add_socket_ip6(out, letters, bytes.data);
	if (strchr(letters, 'p'))
		buffer_printf(out, ":%u", load_u16(bytes.data + 2, true));
	if (family == FAMILY_IP6 && strchr(letters, 'f'))
		buffer_printf(out, "/%u", load_u32(bytes.data + 4, true) & FLOW_INFO_MASK);
	if (family == FAMILY_IP6 && strchr(letters, 's'))
		buffer_printf(out, "%%%u", load_u32(bytes.data + 24, big_endian));
	return true;
}

static void add_raw(struct buffer *out, const struct specifier *conversion, struct span bytes)
{
	char style = conversion->extension[1];
	int count = conversion->width_is_argument ? conversion->width : MAX(conversion->width, 1);

	add_hex_bytes(out, span_first(bytes, MIN(count, RAW_SIZE_LIMIT)),
		      (char)(style == 'C'   ? ':'
			     : style == 'D' ? '-'
			     : style == 'N' ? 0
					    : ' '));
}

bool specifier_add_bytes(struct buffer *out, const struct specifier *conversion, struct span bytes,
			 bool big_endian)
{
	const char *letters = conversion->extension;

	if (letters[0] == 'h')
		add_raw(out, conversion, bytes);
	else if (!bytes_needed(letters) || bytes.size < bytes_needed(letters))
		return false;
	else if (letters[0] == 'U')
		add_uuid(out, letters, bytes.data);
	else if (toupper(letters[0]) == 'M')
		add_mac(out, letters, bytes.data);
	else if (letters[1] == '4')
		add_ip4(out, letters, bytes.data, big_endian);
	else if (letters[1] == '6')
		add_ip6(out, letters, bytes.data);
	else
		return add_socket(out, letters, bytes, big_endian);
	return true;
}
