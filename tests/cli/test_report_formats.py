# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print formats, sound and hostile."""
import random

import pytest

from support import c_expressions, tracegen
from support.lines import texts
from support.peers import stock_report
from support.print_formats import BEYOND_REACH, CASES, EVERY_FIELD, random_print_format, trace_of

LAYOUTS = [{}, {"big_endian": True}, {"long_size": 4, "version": 6},
           {"long_size": 4, "big_endian": True}]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_each_construct_gives_its_text(ticktrace, tmp_path, layout):
    trace_of(CASES, **layout).write(tmp_path / "trace.dat")
    assert texts(ticktrace("report").stdout) == list(CASES.values())


def test_libtraceevent_survives_every_construct(ticktrace, tmp_path):
    trace_of([*CASES, *BEYOND_REACH]).write(tmp_path / "trace.dat")
    shown = texts(ticktrace("report", "--libtraceevent").stdout)
    assert len(shown) == len(CASES) + len(BEYOND_REACH)
    assert shown[0] == next(iter(CASES.values()))


@pytest.mark.parametrize("long_size", [8, 4])
def test_random_expressions_give_what_a_c_compiler_does(ticktrace, tmp_path, long_size):
    rng = random.Random(long_size)
    cases = [(c_expressions.expression(rng, rng.randrange(1, 7)),
              c_expressions.random_values(rng, long_size)) for _ in range(1500)]
    c_expressions.trace_of(cases, long_size).write(tmp_path / "trace.dat")
    ours = texts(ticktrace("report").stdout)
    theirs = [str(result) for result in c_expressions.compiled_results(cases, long_size)]
    assert len(ours) == len(theirs) == len(cases) and len(set(theirs)) > 200
    assert [row for row in zip(cases, ours, theirs) if row[1] != row[2]] == []


@pytest.mark.parametrize("flags", [[], ["--libtraceevent"]])
def test_random_formats_are_survived(ticktrace, tmp_path, flags):
    rng = random.Random(1)
    formats = [random_print_format(rng) for _ in range(2000)]
    trace_of(formats).write(tmp_path / "trace.dat")
    shown = ticktrace("report", *flags, text=False).stdout
    assert shown.count(b"[000]") == len(formats) and shown.count(b" <") > 600


def test_a_table_never_shows_a_name_that_it_cannot_be_sure_of(ticktrace, tmp_path):
    table = '{ MODE_ABS, "ABS" }, { MODE_REL, "REL" }'
    formats = [f'"%s", __print_symbolic(REC->zero, {table})',
               f'"%s|", __print_flags(REC->zero, "|", {table})',
               f'"%s", __print_flags(REC->b, "|", {table}, {{ 64, "KNOWN" }})']
    trace_of(formats).write(tmp_path / "trace.dat")
    assert texts(ticktrace("report").stdout) == ["0x0", "|", "KNOWN|0x1"]


@pytest.mark.parametrize("release, letters", [
    ("6.13.0", ".l .L .b .B"), ("7.0.1", ".l .L .b .B"), ("6.12.5-rt-amd64", ".l .L .b .B"),
    ("6.12.5", ".. .N .. .N"), ("5.15.94", "X. XN X. XN")])
def test_a_lazy_reschedule_has_the_kernels_letter(ticktrace, tmp_path, release, letters):
    trace = tracegen.Trace()
    trace.options.append((5, f"Linux host {release} x86_64\0".encode()))
    trace.define("demo", "e", "int i", '""')
    for time, flags in enumerate([0x02, 0x06, 0x22, 0x26]):
        trace.top.add(0, time, "e", flags=flags)
    trace.write(tmp_path / "trace.dat")
    shown = [line.split()[2] for line in ticktrace("report").stdout.splitlines()[1:]]
    assert shown == [f"{pair}..." for pair in letters.split()]


def test_a_format_beyond_reach_shows_every_field(ticktrace, tmp_path):
    trace_of(BEYOND_REACH).write(tmp_path / "trace.dat")
    shown = texts(ticktrace("report").stdout)
    assert [text[:len(EVERY_FIELD)] for text in shown] == [EVERY_FIELD] * len(BEYOND_REACH)
    warnings = ticktrace("report", "--check-events").stderr.splitlines()
    assert len(warnings) == len(BEYOND_REACH)
    assert "demo:e0" in warnings[0] and "kernel_function()" in warnings[0]


@pytest.mark.parametrize("flags", [[], ["--libtraceevent"], ["-R"],
                                   ["-F", 'demo: text != "" || name =~ "x" || i / zero || CPU']])
def test_hostile_records_are_survived(ticktrace, tmp_path, flags):
    trace, rng = trace_of(CASES), random.Random(1)
    for event in list(trace.formats.values()):
        for size in [4, 8, 12, 40, *[event.size + 20] * 20]:
            record = bytes(rng.choice([0, 0xff, rng.randrange(256)]) for _ in range(size - 2))
            trace.top.cpus[1].add(10**9, trace.uint(event.number, 2) + record)
    trace.write(tmp_path / "trace.dat")
    output = ticktrace("report", *flags, text=False).stdout
    assert output.count(b"[001]") >= 20 * len(CASES)


def test_one_event_cannot_make_endless_text(ticktrace, tmp_path):
    trace = tracegen.Trace(page_size=1 << 20)
    trace.define("demo", "e", "char buf[]", '"' + "%s" * 1000 + '"' + ", REC->buf" * 1000)
    trace.top.add(0, 1, "e", buf="x" * 10**6)
    trace.write(tmp_path / "trace.dat")
    assert 16 << 20 < len(ticktrace("report", text=False).stdout) < 18 << 20


def test_a_location_outside_the_record_is_empty(ticktrace, tmp_path):
    trace = tracegen.Trace()
    trace.define("demo", "e", "__data_loc char[] text", '"<%s>", __get_str(text)')
    common = trace.formats["e"].pack({"common_type": trace.formats["e"].number})[:8]
    for location in (0xffff_ffff, 0xffff_000c, 4 << 16 | 200):
        trace.top.cpus[0].add(1, common + trace.uint(location, 4) + b"abcd")
    trace.write(tmp_path / "trace.dat")
    assert texts(ticktrace("report").stdout) == ["<>", "<abcd>", "<>"]


@pytest.mark.parametrize("wrong, reason", [
    ("offset:8;", "offset:99999999999;"), ("offset:8;", "offset:-8;"), ("ID: ", "ID: x")])
def test_a_malformed_format_is_damage(ticktrace, tmp_path, wrong, reason):
    trace = trace_of(['"%d", REC->i'])
    trace.top.marker(0, 5000, "intact")
    trace.systems["demo"][0] = trace.systems["demo"][0].replace(wrong, reason)
    trace.write(tmp_path / "trace.dat")
    done = ticktrace("report", status=1)
    assert "intact" in done.stdout and "demo" in done.stderr and "offset" in done.stderr
    ticktrace("report", "--check-events", status=1)


def test_an_event_without_a_format_keeps_its_line(ticktrace, tmp_path):
    trace = tracegen.Trace()
    trace.top.cpus[0].add(1000, trace.uint(999, 4) + trace.uint(1, 4))
    trace.write(tmp_path / "trace.dat")
    assert ticktrace("report").stdout.splitlines()[1].endswith(
        "init-1     [000] .....     0.000001: unknown:              [UNKNOWN EVENT] id=999 size=8")


def test_raw_fields_are_trace_cmds(ticktrace, tmp_path):
    trace = tracegen.Trace()
    trace.define("demo", "e", "int i; u32 u; long l; short h; unsigned long ul; void *p;"
                 "char name[8]; u8 ip4[4]; u32 words[2]; __data_loc char[] text",
                 '"0x%x %5d", REC->u, REC->i')
    for time, address in enumerate([b"abcd", bytes([10, 0, 2, 15]), b"abcd"]):
        trace.top.add(0, time, "e", i=-5, u=77, l=-9, h=3, ul=12, p=0x10, name="n", ip4=address[:3],
                      words=[1, 2], text="t")
    path = trace.write(tmp_path / "trace.dat")
    assert ticktrace("report", "-t", "-R", "--compat", "3.1").stdout == stock_report(path, "-R")


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_trace_printk_unpacks_as_the_kernel_packs(ticktrace, tmp_path, layout):
    trace = tracegen.Trace(**layout)
    trace.define("ftrace", "bprint", "unsigned long ip; const char *fmt; char buf[]",
                 '"%ps: %s", (void *)REC->ip, REC->fmt')
    uint, long = trace.uint, trace.long_size
    cases = {
        r"%d %s %llx\n": (uint(-1, 4) + b"hello\0\0\0" + uint(1 << 40, 8), "-1 hello 10000000000"),
        "%c%c %hd %-3d|%*d": (b"ok" + uint(-2, 2) + uint(7, 4) + uint(3, 4) + uint(9, 4),
                              "ok -2 7  |  9"),
        "%ps %lu %pI4 %d": (uint(trace.marker_ip, long) + uint(5, long) + b"1.2.3.4\0" + uint(6, 4),
                            "tracing_mark_write 5 1.2.3.4 6"),
        "%s %llu %s": (b"", " 0 "),
    }
    for address, (text, (packed, _)) in enumerate(cases.items(), 0x1000):
        trace.printk[address] = text
        trace.top.add(0, address, "bprint", ip=trace.marker_ip, fmt=address, buf=packed)
    trace.top.add(0, 0x2000, "bprint", ip=5, fmt=0x77)
    trace.write(tmp_path / "trace.dat")
    assert texts(ticktrace("report", "-N").stdout) == [
        *(f"tracing_mark_write: {text}" for _, text in cases.values()),
        "0x5: (NO FORMAT FOUND at 77)"]
