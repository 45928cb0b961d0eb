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

/* What libtraceevent prints instead of an address of the wrong size; or NULL. */
static const char *address_misfit(const struct specifier *conversion, size_t size)
{
	const char *letters = conversion->extension;

	if (toupper(letters[0]) == 'M')
		return size == MAC_SIZE ? NULL : "INVALIDMAC";
	if (letters[0] == 'U')
		return size == UUID_SIZE ? NULL : "INVALIDUUID";
	if (letters[1] == '4')
		return size == IP4_SIZE ? NULL : "INVALIDIPv4";
	return letters[1] != '6' || size == IP6_SIZE ? NULL : "INVALIDIPv6";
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

static void add_socket(struct buffer *out, const char *letters, struct span bytes, bool big_endian)
{
	unsigned family = bytes.size >= 2 ? load_u16(bytes.data, big_endian) : 0;
	bool port = letters[0] == 'I' && strchr(letters, 'p');

	if (family != FAMILY_IP4 && family != FAMILY_IP6)
		return;
	if (bytes.size < (family == FAMILY_IP4 ? SOCKET_IP4_SIZE : SOCKET_IP6_SIZE)) {
		buffer_add_text(out, family == FAMILY_IP4 ? "INVALIDIPv4" : "INVALIDIPv6");
		return;
	}
	if (family == FAMILY_IP4) {
		add_ip4(out, letters, bytes.data + 4, big_endian);
	} else {
		buffer_add_text(out, port ? "[" : "");
		add_ip6(out, letters, bytes.data + 8);
		buffer_add_text(out, port ? "]" : "");
	}
	if (port) {
		buffer_add_char(out, ':');
		buffer_add_decimal(out, load_u16(bytes.data + 2, true));
	}
}

static void add_raw(struct buffer *out, const struct specifier *conversion, struct span bytes)
{
	char style = conversion->extension[1];

	add_hex_bytes(out, span_first(bytes, conversion->width_is_argument ? conversion->width : 1),
		      (char)(style == 'C'   ? ':'
			     : style == 'D' ? '-'
			     : style == 'N' ? 0
					    : ' '));
}

void specifier_add_bytes(struct buffer *out, const struct specifier *conversion, struct span bytes,
			 bool big_endian)
{
	const char *letters = conversion->extension,
		   *misfit = address_misfit(conversion, bytes.size);

	if (misfit)
		buffer_add_text(out, misfit);
	else if (letters[0] == 'h')
		add_raw(out, conversion, bytes);
	else if (letters[0] == 'U')
		add_uuid(out, letters, bytes.data);
	else if (toupper(letters[0]) == 'M')
		add_mac(out, letters, bytes.data);
	else if (letters[1] == '4')
		add_ip4(out, letters, bytes.data, big_endian);
	else if (letters[1] == '6')
		add_ip6(out, letters, bytes.data);
	else if (letters[1] == 'S')
		add_socket(out, letters, bytes, big_endian);
}
