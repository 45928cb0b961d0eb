# SPDX-License-Identifier: LGPL-2.1-or-later
"""convert, judged by stock trace-cmd and by KernelShark's loader."""
import json
import os
import pty
import random
import subprocess

import pytest

from support import tracegen
from support.mixed import CLOCKS, READINGS, SECOND, START, empty_trace, mixed_trace
from support.peers import kernelshark_rows, stock_events, stock_report
from support.truth import shown_marks

TARGETS = [["--file-version", "6"], ["--compression", "none"], ["--compression", "zlib"], []]


def expected_events(marks, reading):
    return [(mark.instance, mark.cpu, reading(mark.time), f"tracing_mark_write: {mark.text}")
            for mark in marks]


def clocks_of(ticktrace, name):
    return json.loads(ticktrace("clocks", "--json", "-i", name).stdout.replace(name, ""))


@pytest.mark.parametrize("layout", [
    {"version": 6}, {"compression": "zstd"}, {"big_endian": True, "long_size": 4},
    {"page_size": 65536, "compression": "zlib"}], ids=str)
def test_everything_survives_every_version_and_compression(ticktrace, tmp_path, layout):
    trace, _ = mixed_trace(**layout)
    trace.instances[1].lose(0, 42)
    trace.instances[1].marker(0, 2000 * SECOND, "after a loss")
    trace.options.append((999, b"a future option of the file"))
    trace.instances[2].options.append((0x7fff, b"a future option of an instance"))
    trace.write(tmp_path / "0.dat")
    for step, flags in enumerate([*TARGETS, ["--compression", "none"]]):
        ticktrace("convert", "-i", f"{step}.dat", "-o", f"{step + 1}.dat", *flags)
    last = (tmp_path / "5.dat").read_bytes()
    for instance in trace.instances:
        for pages in instance.cpus.values():
            assert pages.data() in last
    assert b"a future option of the file" in last and b"a future option of an instance" in last
    assert clocks_of(ticktrace, "5.dat") == clocks_of(ticktrace, "0.dat")


@pytest.mark.parametrize("flags, start", [
    ([], b"7\0\0\x08\0\x10\0\0zstd"), (["--compression", "zlib"], b"7\0\0\x08\0\x10\0\0zlib"),
    (["--file-version", "6", "--compression", "any"], b"6\0")])
def test_flags_choose_the_format(ticktrace, tmp_path, flags, start):
    mixed_trace(20)[0].write(tmp_path / "trace.dat")
    ticktrace("convert", *flags, "out.dat")
    assert (tmp_path / "out.dat").read_bytes()[10:].startswith(start)


@pytest.mark.parametrize("version", ["6", "7"])
def test_stock_readers_show_the_true_order(ticktrace, tmp_path, version):
    trace, marks = mixed_trace()
    trace.write(tmp_path / "trace.dat")
    truth = [(number, mark.time) for number, mark in enumerate(marks)]
    assert shown_marks(kernelshark_rows(tmp_path / "trace.dat")) != truth
    ticktrace("convert", "--timeline", "mono", "--file-version", version, "mono.dat")
    assert stock_events(tmp_path / "mono.dat") == expected_events(marks, READINGS["mono"])
    assert shown_marks(kernelshark_rows(tmp_path / "mono.dat")) == truth


@pytest.mark.parametrize("clock, reading", [
    *((name, READINGS[name]) for name in ("local", "boot", "tai", "realtime")),
    ("mono_raw", READINGS["mono"]), ("tsc2nsec", lambda t: READINGS["x86-tsc"](t) // 2)])
def test_every_timeline_is_reached_and_left_again(ticktrace, tmp_path, clock, reading):
    trace, marks = mixed_trace(60)
    trace.write(tmp_path / "trace.dat")
    ticktrace("convert", "--timeline", clock, "there.dat")
    assert stock_events(tmp_path / "there.dat") == expected_events(marks, reading)
    ticktrace("convert", "-i", "there.dat", "--timeline", "mono", "back.dat")
    assert stock_events(tmp_path / "back.dat") == expected_events(marks, READINGS["mono"])


def test_the_result_keeps_its_origin_and_bound(ticktrace, tmp_path):
    mixed_trace(60)[0].write(tmp_path / "trace.dat")
    ticktrace("convert", "--timeline", "mono", "once.dat")
    ticktrace("convert", "-i", "once.dat", "--timeline", "mono", "twice.dat")
    bounds = [each["bound_ns"] for each in clocks_of(ticktrace, "trace.dat")["instances"]]
    assert bounds[0] > 0
    for name in ("once.dat", "twice.dat"):
        instances = clocks_of(ticktrace, name)["instances"]
        assert [each["clock"] for each in instances] == ["mono"] * 3
        assert [each["bound_ns"] for each in instances] == bounds
        assert [each["converted_from"] for each in instances] == list(CLOCKS.values())


def test_offsets_are_applied_once(ticktrace, tmp_path):
    trace, marks = mixed_trace(20)
    trace.options += [(tracegen.OFFSET, b"5000\0"), (tracegen.DATE, b"0x123456789\0")]
    trace.write(tmp_path / "trace.dat")
    ticktrace("convert", "--timeline", "mono", "mono.dat")
    assert stock_events(tmp_path / "mono.dat") == expected_events(marks, lambda t: t + 5000)


@pytest.mark.parametrize("seed", range(8))
def test_generated_pages_round_trip_through_the_rewriter(ticktrace, tmp_path, seed):
    """Ticks of 10 ms make small deltas that overflow as nanoseconds, so full pages must split."""
    chance = random.Random(seed)
    trace = tracegen.Trace(clock="uptime", cpus=1, big_endian=bool(seed & 1),
                           long_size=4 if seed & 2 else 8,
                           compression="zstd" if seed & 4 else "none")
    tick = SECOND // 100
    trace.top.calibrate("uptime", [(0, 0), (tick << 36, 1 << 36)])
    trace.top.calibrate("mono", [(0, 0), (tick << 36, tick << 36)], fixed_rate=True)
    ticks, expected = 1, []
    for number in range(1500):
        # The longest gap carries the time over bit 59, which no delta can do.
        ticks += 1 << 35 if number == 700 else chance.choice([0, 0, 1, 13, 14, 500, 1 << 22])
        ticks += (1 << 59) // tick - ticks if number == 900 else 0
        if chance.random() < 0.01:
            count = chance.choice([None, 1, 123456])
            trace.top.lose(0, count)
            expected.append(("lost", 0, count))
        text = f"{number}{'.' * chance.choice([0] * 20 + [90, 95, 1000, 4000])}"
        trace.top.marker(0, ticks, text)
        expected.append(("", 0, ticks * tick, f"tracing_mark_write: {text}"))
    trace.write(tmp_path / "trace.dat")
    ticktrace("convert", "--timeline", "mono", "mono.dat")
    assert stock_events(tmp_path / "mono.dat") == expected


def test_version_6_keeps_cpus_that_follow_an_empty_one(ticktrace, tmp_path):
    trace = tracegen.Trace(cpus=4, compression="zstd")
    for cpu in (0, 3):
        trace.top.marker(cpu, START + cpu, f"on {cpu}")
    trace.write(tmp_path / "trace.dat")
    ticktrace("convert", "--file-version", "6", "old.dat")
    assert [event[1] for event in stock_events(tmp_path / "old.dat")] == [0, 3]


def test_latency_text_is_copied_but_not_retimed(ticktrace, tmp_path):
    trace = tracegen.Trace(compression="zstd", clock="mono")
    trace.top.text = "# tracer: wakeup\n" + "a line of the kernel's\n" * 9000
    trace.write(tmp_path / "trace.dat")
    assert "the clock mono" in ticktrace("convert", "--file-version", "6", "old.dat").stderr
    assert trace.top.text in stock_report(tmp_path / "old.dat")
    trace.top.options.append((tracegen.SETUP, b"tracer=wakeup\n\0"))
    trace.write(tmp_path / "trace.dat")
    assert "cannot hold" in ticktrace("convert", "--file-version", "6", "new.dat", status=1).stderr
    assert "latency" in ticktrace("convert", "--timeline", "mono", "new.dat", status=1).stderr
    assert not (tmp_path / "new.dat").exists()


@pytest.mark.parametrize("arguments, message", [
    ([], "needs one output"), (["-o", "out.dat", "other.dat"], "needs one output"),
    (["trace.dat"], "is the input"), (["link.dat"], "is the input"),
    (["--file-version", "5", "out.dat"], "--file-version"),
    (["--compression", "lzma", "out.dat"], "lzma"),
    (["--file-version", "6", "--compression", "zstd", "out.dat"], "cannot be compressed"),
    (["--file-version", "6", "out.dat"], "instance wide has pages of 16384"),
    (["--timeline", "counter", "out.dat"], "counter"),
    (["--timeline", "mono", "out.dat"], "nothing relates instance wide"),
    (["absent/out.dat"], "absent/out.dat")])
def test_a_refusal_changes_no_file(ticktrace, tmp_path, arguments, message):
    trace, _ = mixed_trace(20)
    trace.instance("wide", "perf", 16384).marker(0, START, "unrelated")
    trace.write(tmp_path / "trace.dat")
    os.link(tmp_path / "trace.dat", tmp_path / "link.dat")
    (tmp_path / "out.dat").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in ticktrace("convert", *arguments, status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("flags", [[], ["--timeline", "mono"]])
def test_damage_is_named_and_the_rest_is_kept(ticktrace, tmp_path, flags):
    trace, instances = empty_trace()
    for number in range(300):
        instances["b"].marker(0, START + number, f"mark {number}")
    pages = instances["b"].cpus[0].pages
    pages[0] = pages[0][:8] + (1 << 20).to_bytes(8, "little") + pages[0][16:]
    trace.write(tmp_path / "trace.dat")
    stderr = ticktrace("convert", "--compression", "none", *flags, "out.dat", status=1).stderr
    assert "CPU 0" in stderr and "out.dat has only what was intact" in stderr
    assert b"mark 299" in (tmp_path / "out.dat").read_bytes()


def test_a_mislabelled_stock_file_is_not_made_to_look_sound(ticktrace, tmp_path):
    trace = tracegen.Trace(clock="mono")
    trace.top.marker(0, START, "one")
    trace.instance("a", "mono").marker(0, 5, "two")
    trace.options += [(tracegen.CPUSTAT, b"now ts: 100.5\n\0"),
                      (tracegen.CPUSTAT, b"now ts: 7\n\0")]
    trace.write(tmp_path / "trace.dat")
    ticktrace("convert", "copy.dat")
    stderr = ticktrace("convert", "-i", "copy.dat", "--timeline", "mono", "x.dat", status=1).stderr
    assert "which clocks its instances were really on" in stderr


def test_progress_is_shown_only_on_a_terminal(ticktrace, tmp_path):
    mixed_trace(20)[0].write(tmp_path / "trace.dat")
    assert ticktrace("convert", "out.dat").stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([ticktrace.path, "convert", "out.dat"], cwd=tmp_path, stderr=terminal,
                   env=ticktrace.environment, check=True)
    assert b"buffer 1 of 6" in os.read(screen, 4096)
