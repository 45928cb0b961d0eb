// SPDX-License-Identifier: LGPL-2.1-or-later
/* Unaligned integers in either byte order. */
#pragma once

#include "base/base.h"

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#define DEFINE_ACCESSORS(bits)                                                                     \
	static inline uint##bits##_t load_u##bits(const void *at, bool big_endian)                 \
	{                                                                                          \
		uint##bits##_t value;                                                              \
		memcpy(&value, at, sizeof(value));                                                 \
		return big_endian == HOST_BIG_ENDIAN ? value : __builtin_bswap##bits(value);       \
	}                                                                                          \
	static inline void store_u##bits(void *at, uint##bits##_t value, bool big_endian)          \
	{                                                                                          \
		value = big_endian == HOST_BIG_ENDIAN ? value : __builtin_bswap##bits(value);      \
		memcpy(at, &value, sizeof(value));                                                 \
	}

DEFINE_ACCESSORS(16)
DEFINE_ACCESSORS(32)
DEFINE_ACCESSORS(64)

/* @size is 1, 2, 4 or 8; any other reads as 0. */
static inline uint64_t load_uint(const void *at, size_t size, bool big_endian)
{
	switch (size) {
	case 1:
		return *(const uint8_t *)at;
	case 2:
		return load_u16(at, big_endian);
	case 4:
		return load_u32(at, big_endian);
	case 8:
		return load_u64(at, big_endian);
	default:
		return 0;
	}
}

static inline void store_uint(void *at, uint64_t value, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)at)[big_endian ? size - 1 - i : i] = (uint8_t)(value >> (8 * i));
}
