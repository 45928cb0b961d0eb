# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fills a trace with random records for a real kernel's event formats."""
import random
import re
from dataclasses import dataclass

from support import tracegen

FIELD = re.compile(r"\tfield:([^;]*);\toffset:(\d+);\tsize:(\d+);")
TEXT_START, TEXT_SIZE, STRING_ADDRESS = 0xffffffff81000000, 0x10000, 0xffffffff82000000
# With these, a field may be a length or an index, which libtraceevent does not check.
USES_LENGTHS = re.compile(r"__print_hex|__print_array|%[-0.]*\*|\[REC->")


@dataclass
class KernelFormat:
    system: str
    text: str

    def __post_init__(self):
        self.name, number = re.match(r"name: (.*)\nID: (\d+)", self.text).groups()
        self.number = int(number)
        self.print_format = self.text.partition("\nprint fmt: ")[2]
        self.fields = [(kind, int(at), int(size)) for kind, at, size in FIELD.findall(self.text)]
        constants = re.findall(r"\b(0x[0-9a-fA-F]+|[1-9]\d*)", self.print_format)
        self.constants = [int(text, 0) for text in constants] or [1]


def parse_listing(listing):
    """From the output of `tail -n +1 events/*/*/format`."""
    parts = re.split(r"\n?==> (?:\S*/)?([^/]+)/[^/]+/format <==\n", listing)[1:]
    return [KernelFormat(system, text) for system, text in zip(parts[::2], parts[1::2])]


def random_number(rng, event, size, tame):
    if tame and (USES_LENGTHS.search(event.print_format) or event.name == "kvm_emulate_insn"):
        return rng.randint(1, 4)
    value = rng.choice([
        rng.randrange(20), rng.getrandbits(8 * size), -rng.randrange(1, 40),
        rng.choice(event.constants), rng.choice(event.constants) | rng.choice(event.constants),
        TEXT_START + rng.randrange(TEXT_SIZE), STRING_ADDRESS]) % (1 << 8 * size)
    # libtraceevent knows neither C's signs nor its narrow types.
    if size < 8 or value >> 63 and value not in range(TEXT_START, STRING_ADDRESS + 1):
        value %= 1 << min(8 * size - 1, 31)
    return value or int(tame and bool(re.search(r"[/%] \(*REC", event.print_format)))


def random_contents(rng, kind, size):
    if "char" in kind and "unsigned" not in kind:
        return bytes(rng.choices(b"abc XYZ/-%", k=rng.randrange(min(size, 20)))).ljust(size, b"\0")
    family = rng.choice([b"\2\0", b"\x0a\0", b""])
    tail = bytes(rng.choice([0, 0, 0xff, rng.randrange(256)]) for _ in range(size))
    return (family + tail)[:size - 1] + b"\0"


def random_record(rng, trace, event, tame):
    record = bytearray(max(at + size for _, at, size in event.fields))
    for kind, at, size in event.fields:
        if "_loc " in kind:
            contents = random_contents(rng, kind, 64)
            start = len(record) - (at + size if "__rel_loc" in kind else 0)
            record[at:at + size] = trace.uint(len(contents) << 16 | start, size)
            record += contents
        elif not size:
            record[at:] = random_contents(rng, kind, 32)
        elif "[" in kind or size not in (1, 2, 4, 8):
            record[at:at + size] = random_contents(rng, kind, size)
        else:
            record[at:at + size] = trace.uint(random_number(rng, event, size, tame), size)
    record[:2] = trace.uint(event.number, 2)
    record[4:8] = trace.uint(1, 4)
    return bytes(record)


def random_trace(events, records_each, seed, tame, **layout):
    """A tame trace has no record that makes libtraceevent divide by zero or read outside it."""
    rng = random.Random(seed)
    trace = tracegen.Trace(page_size=16384, **layout)
    trace.systems.clear()
    trace.symbols = {at: f"function_{at & 0xffff:x}"
                     for at in range(TEXT_START, TEXT_START + TEXT_SIZE, 0x140)}
    trace.symbols[TEXT_START + TEXT_SIZE] = "vmemmap_base"
    trace.printk[STRING_ADDRESS] = "a constant string"
    time = 10**9
    for event in events:
        trace.systems[event.system].append(event.text)
        for _ in range(records_each):
            time += 1000
            trace.top.cpus[0].add(time, random_record(rng, trace, event, tame))
    return trace
