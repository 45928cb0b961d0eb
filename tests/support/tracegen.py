# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes trace.dat files from the format's manual and docs/file-format.md, without our C writer.

    trace = Trace(version=6, big_endian=True)
    trace.define("demo", "ping", "int count; __data_loc char[] who", '"n=%d", REC->count')
    trace.top.add(0, 1_000_000, "ping", pid=7, count=3, who="me")
    trace.instance("b", "mono").marker(1, 2_000_000, "hello")
    trace.write(path)
"""
import ctypes
import io
import re
import zlib
from collections import defaultdict

from support.pagegen import PageBuilder

(DONE, DATE, CPUSTAT, BUFFER, TRACECLOCK, UNAME, HOOK, OFFSET, CPUCOUNT, VERSION, PROCMAPS, TRACEID,
 TIME_SHIFT, GUEST, TSC2NSEC, STRINGS, HEADER_INFO) = range(17)
BUFFER_TEXT = 22
CLOCK_SERIES, SETUP, LOSSES, ORIGIN, BOOT_ID = 0x7401, 0x7402, 0x7403, 0x7406, 0x7407
LINK, COMPANION = 0x740a, 0x740b
CHUNK_PAGES = 10
COMMON = ("unsigned short common_type; unsigned char common_flags;"
          "unsigned char common_preempt_count; int common_pid")
SIZES = {"char": 1, "bool": 1, "u8": 1, "s8": 1, "short": 2, "u16": 2, "s16": 2, "int": 4,
         "pid_t": 4, "u32": 4, "s32": 4, "dev_t": 4, "u64": 8, "s64": 8, "long long": 8}


def compress(name, data):
    if name == "zlib":
        return zlib.compress(data, 1)
    library = ctypes.CDLL("libzstd.so.1")
    out = ctypes.create_string_buffer(len(data) + len(data) // 64 + 128)
    room, size = ctypes.c_size_t(len(out)), ctypes.c_size_t(len(data))
    size = library.ZSTD_compress(out, room, data, size, 1)
    return out.raw[:size]


def as_bytes(value):
    return value.encode() if isinstance(value, str) else bytes(value)


class Field:
    def __init__(self, declaration, offset, long_size):
        self.declaration = declaration
        kind, self.name, brackets, count = re.fullmatch(
            r"(.*?) ?(\w+)(\[(\d*)\])?", declaration).groups()
        self.dynamic = kind.startswith("__data_loc")
        base = kind.removeprefix("const ").removeprefix("unsigned ")
        self.unit = 4 if self.dynamic else SIZES.get(base, long_size)
        self.is_array = bool(brackets)
        self.size = self.unit * (int(count or 0) if brackets else 1)
        self.signed = not (kind.startswith("u") or kind.endswith("*") or self.dynamic)
        self.offset = -(-offset // self.unit) * self.unit

    def line(self):
        return (f"\tfield:{self.declaration};\toffset:{self.offset};\tsize:{self.size};"
                f"\tsigned:{int(self.signed)};\n")


class Format:
    def __init__(self, trace, name, number, declarations, print_format):
        self.trace, self.number, self.fields, self.size = trace, number, [], 0
        for declaration in filter(str.strip, f"{COMMON};{declarations}".split(";")):
            self.fields.append(Field(declaration.strip(), self.size, trace.long_size))
            self.size = self.fields[-1].offset + self.fields[-1].size
        lines = [field.line() for field in self.fields]
        self.text = (f"name: {name}\nID: {number}\nformat:\n{''.join(lines[:4])}\n"
                     f"{''.join(lines[4:])}\nprint fmt: {print_format}\n")

    def field_bytes(self, field, value):
        if isinstance(value, (str, bytes)):
            return as_bytes(value) + b"\0"
        items = value if field.is_array else [value]
        return b"".join(self.trace.uint(item, field.unit) for item in items)

    def pack(self, values):
        record = bytearray(self.size)
        for field in self.fields:
            if field.name not in values:
                continue
            data = self.field_bytes(field, values.pop(field.name))
            if field.dynamic:
                location = self.trace.uint(len(data) << 16 | len(record), 4)
                record, data = record + data, location
            data = data[:field.size] if field.size else data
            record[field.offset:field.offset + len(data)] = data
        assert not values, f"no such fields: {values}"
        return bytes(record)


class Instance:
    def __init__(self, trace, name, clock, page_size):
        self.trace, self.name, self.clock, self.page_size = trace, name, clock, page_size
        self.cpus = defaultdict(lambda: PageBuilder(page_size, trace.long_size, trace.big_endian))
        self.options = []  # nested (id, bytes): any makes the instance carry our tail
        self.text = None  # a latency tracer's, in place of pages
        self.offset, self.extents = 0, {}

    def add(self, cpu, time, event, /, pid=1, flags=0, preempt=0, **fields):
        """Appends an event. A field that is itself called pid is given as pid_."""
        event = self.trace.formats[event]
        values = {name.removesuffix("_"): value for name, value in fields.items()}
        self.cpus[cpu].add(time, event.pack(dict(
            values, common_type=event.number, common_flags=flags, common_preempt_count=preempt,
            common_pid=pid)))

    def marker(self, cpu, time, text, pid=1):
        self.add(cpu, time, "print", pid=pid, ip=self.trace.marker_ip, buf=as_bytes(text) + b"\n")

    def lose(self, cpu, count=None):
        """The next event follows a loss of so many, or of an unknown number."""
        self.cpus[cpu].lose(count)

    def calibrate(self, clock, samples, reference="mono_raw", cpu=None, error=50, wander_ppb=0,
                  fixed_rate=False, scale=(0, 0)):
        """Stores (reference, value) pairs as a CLOCK_SERIES; with a cpu, as that CPU's."""
        uint = self.trace.uint
        data = f"{clock}\0{reference}\0".encode() + uint(cpu or 0, 4) + uint(1, 1)
        data += uint((cpu is not None) | fixed_rate << 1, 1) + uint(wander_ppb, 4) + uint(0, 4)
        data += uint(scale[0], 4) + uint(scale[1], 4)
        data += uint(len(samples), 8) + uint(len(samples), 4)
        for (before, _), (at, value) in zip([samples[0], *samples], samples):
            data += uint(at, 8) + uint(value, 8) + uint(error, 4) + uint(0, 4)
            data += uint(at - before, 8)
        self.options.append((CLOCK_SERIES, data))

    def with_tail(self, standard):
        if not any(instance.options for instance in self.trace.instances):
            return standard
        uint = self.trace.uint
        body = b"ticktail" + uint(1, 2) + self.trace.encode(self.options)
        data = standard + uint(0x7400, 2) + uint(len(body) + 4, 4) + body
        return data + uint(zlib.crc32(data), 4)


class Trace:
    def __init__(self, version=7, compression="none", big_endian=False, long_size=8,
                 page_size=4096, cpus=2, clock="local"):
        self.version, self.compression, self.cpu_count = version, compression, cpus
        self.big_endian, self.long_size, self.page_size = big_endian, long_size, page_size
        self.formats, self.systems, self.instances = {}, defaultdict(list), []
        self.options = [(TRACECLOCK, f"[{clock}]\0".encode())]
        self.marker_ip = 0xc0001000
        self.symbols = {self.marker_ip: "tracing_mark_write", 0xc0001100: "after_marker"}
        self.printk, self.tasks = {}, {1: "init"}
        self.later_sections = {}  # bodies by their number, which only version 7 can hold
        self.hole = 0  # unused bytes before each instance's data, to make offsets large
        self.top = self.instance("", clock)
        self.define("ftrace", "print", "unsigned long ip; char buf[]",
                    '"%ps: %s", (void *)REC->ip, REC->buf')
        self.define("sched", "sched_switch",
                    "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state;"
                    "char next_comm[16]; pid_t next_pid; int next_prio",
                    '"prev_pid=%d prev_state=%s next_pid=%d", REC->prev_pid, REC->prev_state ? '
                    '__print_flags(REC->prev_state, "|", { 1, "S" }, { 2, "D" }) : "R", '
                    'REC->next_pid')

    def define(self, system, name, fields, print_format):
        """Adds an event type. Its fields are C declarations, with semicolons between them."""
        self.formats[name] = Format(self, name, len(self.formats) + 5, fields, print_format)
        self.systems[system].append(self.formats[name].text)

    def instance(self, name, clock, page_size=None):
        self.instances.append(Instance(self, name, clock, page_size or self.page_size))
        return self.instances[-1]

    def uint(self, value, size):
        return (value % (1 << 8 * size)).to_bytes(size, "big" if self.big_endian else "little")

    def sized(self, data, width):
        return self.uint(len(as_bytes(data)), width) + as_bytes(data)

    def encode(self, options):
        return b"".join(self.uint(number, 2) + self.sized(data, 4) for number, data in options)

    def time_shift(self, cpus, interpolate=False):
        """The data of a TIME_SHIFT option, from each CPU's (time, offset) pairs."""
        data = self.uint(1, 8) + self.uint(interpolate, 4) + self.uint(len(cpus), 4)
        for pairs in cpus:
            numbers = [time for time, _ in pairs] + [by for _, by in pairs] + [1] * len(pairs)
            data += self.uint(len(pairs), 4) + b"".join(self.uint(each, 8) for each in numbers)
        return data + bytes(8 * sum(map(len, cpus)))

    def link(self, controller_id, name, brackets, vcpus=(), host_cycles=0):
        """Makes it a companion. A bracket is four mono_raw times, and a vCPU (offset, thread)."""
        uint = self.uint
        data = uint(controller_id, 8) + f"{name}\0mono_raw\0".encode() + bytes(1 + 8)
        data += uint(host_cycles, 8) + uint(bool(vcpus), 1) + uint(len(vcpus), 4)
        for offset, thread in vcpus:
            data += uint(offset, 8) + uint(1, 8) + uint(0, 4) + uint(thread, 4)
        for bracket in brackets:
            data += b"".join(uint(time, 8) for time in bracket) + uint(-1, 4)
        self.top.options.append((LINK, data))

    def list_companion(self, trace_id, name, file):
        self.top.options.append((COMPANION, self.uint(trace_id, 8) + f"{name}\0{file}\0".encode()))

    def sections(self):
        def formats(system):
            texts = self.systems[system]
            return self.uint(len(texts), 4) + b"".join(self.sized(text, 8) for text in texts)

        data_offset = 8 + self.long_size
        page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
                "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                f"\tfield: char data;\toffset:{data_offset};\tsize:{self.page_size - data_offset};"
                "\tsigned:0;\n")
        symbols = [f"{at:x} T {name}\n" for at, name in sorted(self.symbols.items())]
        systems = [name for name in self.systems if name != "ftrace"]
        return [
            b"header_page\0" + self.sized(page, 8) + b"header_event\0" + self.sized("# none\n", 8),
            formats("ftrace"),
            self.uint(len(systems), 4) + b"".join(
                f"{name}\0".encode() + formats(name) for name in systems),
            self.sized("".join(symbols), 4),
            self.sized("".join(f'0x{at:x} : "{text}"\n' for at, text in self.printk.items()), 4),
            self.sized(b"".join(b"%d %s\n" % (pid, as_bytes(name))
                                for pid, name in self.tasks.items()), 8)]

    def chunk(self, data):
        packed = compress(self.compression, data)
        return self.uint(len(packed), 4) + self.uint(len(data), 4) + packed

    def stored(self, data, page_size):
        if self.compression == "none":
            return data
        step = CHUNK_PAGES * page_size
        chunks = [self.chunk(data[at:at + step]) for at in range(0, len(data), step)]
        return self.uint(len(chunks), 4) + b"".join(chunks)

    def write_pages(self, out, instance):
        out.seek(self.hole, io.SEEK_CUR)
        for cpu, builder in sorted(instance.cpus.items()):
            out.write(bytes(-out.tell() % instance.page_size))
            start = out.tell()
            size = out.write(self.stored(builder.data(), instance.page_size))
            instance.extents[cpu] = start, size

    def v6_table(self, instance):
        extents = [instance.extents.get(cpu, (0, 0)) for cpu in range(self.cpu_count)]
        table = b"".join(self.uint(at, 8) + self.uint(size, 8) for at, size in extents)
        tail = b"" if instance.name else instance.with_tail(b"")
        return b"flyrecord\0" + table + self.sized(f"[{instance.clock}]", 8) + tail

    def v6_options(self):
        options = [(BUFFER, each.with_tail(self.uint(each.offset, 8) + f"{each.name}\0".encode()))
                   for each in self.instances[1:]]
        return b"options  \0" + self.encode(self.options + options) + bytes(2)

    def write_v6(self, out):
        out.write(b"".join(self.sections()) + self.uint(self.cpu_count, 4))
        options_offset = out.tell()
        out.write(self.v6_options())
        if self.top.text is not None:
            out.write(b"latency  \0" + as_bytes(self.top.text))
            return
        for instance in self.instances:
            instance.offset = out.tell()
            out.write(self.v6_table(instance))
            self.write_pages(out, instance)
        for instance in self.instances:
            out.seek(instance.offset)
            out.write(self.v6_table(instance))
        out.seek(options_offset)
        out.write(self.v6_options())

    def section_header(self, number, size, compressed):
        return self.uint(number, 2) + self.uint(compressed, 2) + bytes(4) + self.uint(size, 8)

    def write_v7_instance(self, out, instance):
        """Returns its option."""
        number = BUFFER if instance.text is None else BUFFER_TEXT
        instance.offset = out.tell()
        out.write(bytes(16))
        option = self.uint(instance.offset, 8) + f"{instance.name}\0{instance.clock}\0".encode()
        if instance.text is None:
            self.write_pages(out, instance)
            option += self.uint(instance.page_size, 4) + self.uint(len(instance.extents), 4)
            for cpu, (at, size) in instance.extents.items():
                option += self.uint(cpu, 4) + self.uint(at, 8) + self.uint(size, 8)
        else:
            out.write(self.stored(as_bytes(instance.text), instance.page_size))
        end = out.tell()
        out.seek(instance.offset)
        compressed = self.compression != "none"
        out.write(self.section_header(number, end - instance.offset - 16, compressed))
        out.seek(end)
        return number, instance.with_tail(option)

    def write_v7(self, out):
        """As trace-cmd lays it out: the options come after the data."""
        compressed = self.compression != "none"
        out.write(f"{self.compression}\0{'1' if compressed else ''}\0".encode())
        link, options = out.tell(), []
        out.write(bytes(8))
        for number, body in [*enumerate(self.sections(), HEADER_INFO),
                             *self.later_sections.items()]:
            options.append((number, self.uint(out.tell(), 8)))
            body = self.chunk(body) if compressed else body
            out.write(self.section_header(number, len(body), compressed) + body)
        options += [(CPUCOUNT, self.uint(self.cpu_count, 4)), *self.options]
        options += [self.write_v7_instance(out, instance) for instance in self.instances]
        options_offset, body = out.tell(), self.encode([*options, (DONE, bytes(8))])
        out.write(self.section_header(DONE, len(body), False) + body)
        out.write(self.section_header(STRINGS, 8, False) + b"section\0")
        out.seek(link)
        out.write(self.uint(options_offset, 8))

    def write(self, path):
        with open(path, "wb") as out:
            out.write(b"\x17\x08\x44tracing%d\0" % self.version)
            out.write(bytes([self.big_endian, self.long_size]) + self.uint(self.page_size, 4))
            (self.write_v6 if self.version == 6 else self.write_v7)(out)
        return path
