# SPDX-License-Identifier: LGPL-2.1-or-later
"""Choosing a timeline, converting onto it and merging, on files with known answers."""
import json
import subprocess

import pytest

from support import tracegen
from support.tracegen import Trace
from support.truth import shown_marks

SECOND = 10**9
EPOCH = 1_800_000_000 * SECOND
SPAN = [0, 100 * SECOND]


def line(offset, rate=1):
    return [(at, offset + at * rate) for at in SPAN]


def calibrate(trace, boot_id="one", wall=EPOCH, leap=37):
    """mono is mono_raw + 5 s, local is mono_raw + 1 s, and the TSC runs at 2 GHz."""
    trace.top.calibrate("mono", line(5 * SECOND))
    trace.top.calibrate("local", line(SECOND), cpu=0)
    trace.top.calibrate("x86-tsc", line(0, 2), cpu=0, scale=(1 << 30, 31))
    for clock, offset in [("boot", 60 * SECOND), ("tai", wall + leap * SECOND), ("realtime", wall)]:
        trace.top.calibrate(clock, line(offset), reference="mono", fixed_rate=True)
    trace.top.options.append((tracegen.BOOT_ID, boot_id.encode()))
    return trace


def mixed(**layout):
    """Marks 0, 1 and 2 happen at 10, 11 and 12 s of mono_raw."""
    trace = calibrate(Trace(clock="x86-tsc", **layout))
    trace.top.marker(0, 24 * SECOND, "mark 2")
    trace.instance("a", "local").marker(0, 12 * SECOND, "mark 1")
    trace.instance("b", "mono").marker(1, 15 * SECOND, "mark 0")
    return trace


def times(ticktrace, *flags):
    return shown_marks(ticktrace("report", "-t", *flags).stdout)


def in_turn(first, count=3):
    return [(number, first + number * SECOND) for number in range(count)]


@pytest.mark.parametrize("layout", [{}, {"version": 6, "big_endian": True, "long_size": 4}])
def test_mixed_clocks_merge_on_mono(ticktrace, tmp_path, layout):
    mixed(**layout).write(tmp_path / "trace.dat")
    assert times(ticktrace) == in_turn(15 * SECOND)
    assert ticktrace("report").stderr == ""


@pytest.mark.parametrize("clock, first", [
    ("mono_raw", 10), ("local", 11), ("tsc2nsec", 10), ("boot", 75),
    ("realtime", 1_800_000_015), ("tai", 1_800_000_052)])
def test_any_timeline_can_be_asked_for(ticktrace, tmp_path, clock, first):
    mixed().write(tmp_path / "trace.dat")
    assert times(ticktrace, "--timeline", clock) == in_turn(first * SECOND)
    stated = json.loads(ticktrace("clocks", "--json", "--timeline", clock).stdout)
    assert stated["timeline"] == clock


def test_picking_an_instance_does_not_change_its_times(ticktrace, tmp_path):
    mixed().write(tmp_path / "trace.dat")
    assert times(ticktrace, "-B", "a") == [(1, 16 * SECOND)]
    assert "did you mean top?" in ticktrace("report", "-B", "tip", status=1).stderr


def test_clocks_states_offset_drift_skew_and_bound(ticktrace, tmp_path):
    trace = Trace(clock="mono")
    trace.top.marker(0, SECOND, "mark 0")
    trace.top.calibrate("mono", [(0, 7), (10 * SECOND, 10 * SECOND + 7 + 2_000_000)])
    other = trace.instance("a", "local")
    other.marker(1, SECOND, "mark 1")
    other.calibrate("local", line(SECOND) + [(200 * SECOND, 201 * SECOND)], cpu=0)
    other.calibrate("local", line(SECOND + 4000), cpu=1)
    trace.write(tmp_path / "trace.dat")
    top, other = json.loads(ticktrace("clocks", "--json").stdout)["instances"]
    assert (top["name"], top["offset_ns"], top["drift_ppm"], top["bound_ns"]) == ("", 7, 200, 0)
    assert (other["clock"], other["offset_ns"], other["skew_ns"]) == ("local", SECOND, 4000)
    assert 100 <= other["bound_ns"] <= 110
    assert "+200.00 ppm" in ticktrace("clocks").stdout


def test_an_instance_that_cannot_be_related_is_never_merged_silently(ticktrace, tmp_path):
    trace = mixed()
    trace.instance("c", "ppc-tb").marker(0, 5, "mark 3")
    trace.write(tmp_path / "trace.dat")
    [warning] = ticktrace("report").stderr.splitlines()
    assert "c (ppc-tb) is not calibrated" in warning
    assert json.loads(ticktrace("clocks", "--json").stdout)["instances"][3]["bound_ns"] is None
    refusal = ticktrace("report", "--timeline", "mono", status=1).stderr
    assert "nothing relates instance c (on ppc-tb) to mono" in refusal
    assert "not a timeline" in ticktrace("report", "--timeline", "counter", status=1).stderr


@pytest.mark.parametrize("now, warned", [("39.200000", False), ("107204505196", True),
                                         ("38.900000", True)])
def test_a_stock_file_whose_statistics_betray_its_labels(ticktrace, tmp_path, now, warned):
    trace = Trace()
    trace.top.marker(0, SECOND, "mark 0")
    trace.instance("a", "local").marker(0, SECOND, "mark 1")
    trace.options += [(tracegen.CPUSTAT, text.encode() + b"\0") for text in [
        "CPU: 0\nnow ts:    39.100000\n", "\nBuffer: a\n\n", f"CPU: 0\nnow ts: {now}\n"]]
    trace.write(tmp_path / "trace.dat")
    assert ("labels every instance local" in ticktrace("report").stderr) == warned


def two_files(folder, **second):
    one, two = calibrate(Trace(clock="local")), calibrate(Trace(clock="mono"), **second)
    one.top.marker(0, 12 * SECOND, "mark 1")
    two.top.marker(0, 15 * SECOND, "mark 0")
    return ["-i", one.write(folder / "one.dat"), "-i", two.write(folder / "two.dat")]


def test_files_of_one_boot_merge_on_mono(ticktrace, tmp_path):
    assert times(ticktrace, *two_files(tmp_path)) == in_turn(15 * SECOND, 2)


@pytest.mark.parametrize("leap, clock, offset", [(37, "tai", 37), (0, "realtime", 0)])
def test_files_of_two_machines_merge_on_the_wall_clock(ticktrace, tmp_path, leap, clock, offset):
    files = two_files(tmp_path, boot_id="two", wall=EPOCH + 2 * SECOND, leap=leap)
    start = EPOCH + (offset + 16) * SECOND
    assert times(ticktrace, *files) == [(1, start), (0, start + SECOND)]
    assert f"different boots and are merged on {clock}" in ticktrace("report", *files).stderr
    assert "share no mono" in ticktrace("report", "--timeline", "mono", *files, status=1).stderr


@pytest.mark.parametrize("interpolate", [False, True])
def test_the_standard_time_options_act_as_in_stock_trace_cmd(ticktrace, tmp_path, interpolate):
    trace = Trace()
    for number in range(40):
        trace.top.marker(number % 2, (number + 1) * 123_456_789, f"mark {number}")
    shifts = [[(SECOND, 500), (2 * SECOND, 7001), (4 * SECOND, 9000)], [(SECOND, 44)]]
    trace.options += [(tracegen.DATE, b"0x5f5e100\0"), (tracegen.OFFSET, b"-77\0"),
                      (tracegen.TIME_SHIFT, trace.time_shift(shifts, interpolate)),
                      (tracegen.TSC2NSEC, trace.uint(827183298, 4) + trace.uint(31, 4) + bytes(8))]
    path = trace.write(tmp_path / "trace.dat")
    for flags in [], ["--nodate"]:
        command = ["trace-cmd", "report", "-t", "-i", path, *flags]
        theirs = subprocess.check_output(command, text=True)
        assert times(ticktrace, "-i", path, *flags) == shown_marks(theirs) != []


def test_an_instance_overrides_the_files_options(ticktrace, tmp_path):
    trace = Trace()
    trace.options.append((tracegen.OFFSET, b"100\0"))
    trace.top.marker(0, SECOND, "mark 1")
    trace.instance("a", "local").marker(0, SECOND, "mark 0")
    trace.instances[1].options += [(tracegen.OFFSET, b"5\0"), (0x7fff, b"later")]
    trace.write(tmp_path / "trace.dat")
    assert times(ticktrace) == [(0, SECOND + 5), (1, SECOND + 100)]
    assert times(ticktrace, "-i", "trace.dat", "--ts-offset", "-5")[0] == (0, SECOND)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_window_found_by_seeking_is_that_part_of_the_whole(ticktrace, tmp_path, compression):
    trace = calibrate(Trace(compression=compression, page_size=256))
    other = trace.instance("a", "mono")
    for number in range(12000):
        instance, offset = (other, 5 * SECOND) if number % 3 else (trace.top, SECOND)
        instance.marker(number % 2, offset + number // 5 * 10**6, f"mark {number}")
    trace.write(tmp_path / "trace.dat")
    whole = times(ticktrace)
    for first, last in (0, 5000), (5001, 5001), (5900, 6333), (7390, 9000), (8000, 9000):
        window = times(ticktrace, "--from", f"{first / 1000:.3f}", "--to", f"{last / 1000:.3f}")
        assert window == [mark for mark in whole if first * 10**6 <= mark[1] <= last * 10**6]
