# SPDX-License-Identifier: LGPL-2.1-or-later
"""Random C expressions over an event's fields, and what a C compiler makes of them."""
import re
import subprocess

from support import tracegen

# Each with its size in bits; a long's depends on the kernel.
TYPES = {"u8": 8, "s8": 8, "u16": 16, "short": 16, "unsigned int": 32, "int": 32, "s64": 64,
         "u64": 64, "long": None, "unsigned long": None}
FIELDS = {f"f{number}": kind for number, kind in enumerate(TYPES)}
NUMBERS = ["0", "1", "7", "255", "0x80", "017", "0x7fffffff", "0x80000000", "2147483648", "3U",
           "5L", "0xffffffffUL", "1ULL", "0x100000000", "0xffffffffffffffff", "'a'", r"'\n'",
           "sizeof(u16)", "sizeof(long)", "sizeof(REC->words)"]
OPERATORS = "+ - * & | ^ < > <= >= == != && ||".split()
# Divisors are never 0 or -1, and shifts are short, so that C defines every result.
SHAPES = ["(@)", "@ ? @ : @", "- @", "!@", "~@", "+ @", "(bool)@", "@ / ((@) & 63 | 2)",
          "@ % -((s8)((@) & 63) | 2)", "((@) << ((@) & 15))", "((@) >> ((@) & 15))",
          "REC->words[(@) & 3]", "((s16 *)REC->words)[(@) & 7]", "*(REC->words + ((@) & 1))",
          "({ int x = (@); typeof(REC->f0) y = (@); x < y ? x : y; })", "__builtin_bswap16(@)",
          *(f"({kind})@" for kind in TYPES), *(f"@ {sign} @" for sign in OPERATORS * 2)]

PRELUDE = """
typedef unsigned char u8; typedef signed char s8; typedef unsigned short u16; typedef short s16;
typedef unsigned int u32; typedef long long s64; typedef unsigned long long u64; typedef _Bool bool;
"""


def expression(rng, depth):
    if depth <= 0:
        return rng.choice(NUMBERS) if rng.random() < 0.4 else f"REC->{rng.choice([*FIELDS])}"
    first, *rest = rng.choice(SHAPES).split("@")
    return first + "".join(expression(rng, depth - rng.randint(1, 2)) + part for part in rest)


def random_values(rng, long_size):
    def number(kind):
        bits = TYPES[kind] or 8 * long_size
        value = rng.choice([0, 1, 5, 2**bits - 1, 2**(bits - 1), rng.getrandbits(bits)])
        return value - 2**bits * (value >> bits - 1 and kind[0] != "u")

    return {**{name: number(kind) for name, kind in FIELDS.items()},
            "words": [rng.getrandbits(32) for _ in range(4)]}


def declarations():
    return "".join(f"{kind} {name}; " for name, kind in FIELDS.items()) + "u32 words[4]"


def trace_of(cases, long_size):
    trace = tracegen.Trace(long_size=long_size, page_size=16384)
    for number, (text, values) in enumerate(cases):
        trace.define("demo", f"e{number}", declarations(), f'"%lld", (long long)({text})')
        trace.top.add(0, number, f"e{number}", **values)
    return trace


def compiled_results(cases, long_size):
    """gcc folds each to a constant, so it can answer for another machine too."""
    def literal(value):
        return f"{{{', '.join(map(literal, value))}}}" if isinstance(value, list) else (
            f"{value % 2**64}ULL")

    source = PRELUDE + f"struct record {{ {declarations()}; }};\n" + "".join(
        f"void case{number}(void) {{ struct record record = {literal([*values.values()])}, "
        f"*REC = &record; u64 result = ({text});"
        'asm("#= %c0 %c1 %c2 %c3" :: '
        + ", ".join(f'"n"((u16)(result >> {shift}) + 0)' for shift in (0, 16, 32, 48)) + "); }\n"
        for number, (text, values) in enumerate(cases))
    compiler = "gcc" if long_size == 8 else "arm-linux-gnueabihf-gcc"
    assembly = subprocess.run(
        [compiler, "-O2", "-w", "-fwrapv", "-fno-strict-aliasing", "-fno-toplevel-reorder", "-S",
         "-xc", "-", "-o", "-"], input=source, capture_output=True, text=True, check=True).stdout
    results = [sum(int(part) << 16 * at for at, part in enumerate(parts.split()))
               for parts in re.findall(r"#= (.*)", assembly)]
    return [result - 2**64 * (result >> 63) for result in results]
