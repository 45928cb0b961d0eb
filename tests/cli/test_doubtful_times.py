# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a file's samples cannot settle is placed with care, and never given a false bound."""
import json

import pytest

from support import tracegen
from support.tracegen import Trace
from support.truth import shown_marks

SECOND = 10**9
MS = 10**6
EPOCH = 1_800_000_000 * SECOND


def bounds(ticktrace, *files):
    return [each["bound_ns"] for each in
            json.loads(ticktrace("clocks", "--json", *files).stdout)["instances"]]


def stepped_trace(folder, clock, readings):
    """The clock steps by 40 s between its samples at 1.00 and 1.05 s of mono."""
    trace = Trace(clock=clock, page_size=128)
    trace.instance("a", "mono").marker(1, 0, "mono")
    trace.top.calibrate("mono", [(0, 0), (9 * SECOND, 9 * SECOND)])
    trace.top.calibrate(clock, [(at, EPOCH + at + (40 * SECOND if at > SECOND else 0))
                                for at in (0, SECOND, 1050 * MS, 9 * SECOND)],
                        reference="mono", fixed_rate=True)
    for number, reading in enumerate(readings):
        trace.top.marker(0, EPOCH + reading, f"{'x' * 60} mark {number}")
    trace.write(folder / "trace.dat")


@pytest.mark.parametrize("clock", ["tai", "boot"])
@pytest.mark.parametrize("first_step", [1, 10, 30, 39])
def test_a_reading_inside_a_step_stays_between_its_samples(ticktrace, tmp_path, clock, first_step):
    stepped_trace(tmp_path, clock, [900 * MS, first_step * SECOND + 1020 * MS,
                                    41060 * MS, 43 * SECOND])
    times = dict(shown_marks(ticktrace("report", "-t").stdout))
    assert SECOND <= times.pop(1) <= 1050 * MS
    assert times == {0: 900 * MS, 2: 1060 * MS, 3: 3 * SECOND}
    assert bounds(ticktrace)[0] >= 50 * MS


@pytest.mark.parametrize("first_step", [45, 1000])
def test_a_reading_from_a_step_that_overshot_moves_no_other(ticktrace, tmp_path, first_step):
    stepped_trace(tmp_path, "tai", [900 * MS, first_step * SECOND + 1020 * MS,
                                    41060 * MS, 43 * SECOND])
    times = dict(shown_marks(ticktrace("report", "-t").stdout))
    assert abs(times.pop(1) - 1020 * MS) <= bounds(ticktrace)[0]
    assert times == {0: 900 * MS, 2: 1060 * MS, 3: 3 * SECOND}
    window = ticktrace("report", "-t", "--from", "1.05", "--to", "4").stdout
    assert shown_marks(window) == [(2, 1060 * MS), (3, 3 * SECOND)]


def stock_trace(path, trace_id, guest=False):
    trace = Trace(clock="x86-tsc")
    trace.top.marker(0, SECOND, "mark 0")
    trace.options.append((11, trace.uint(trace_id, 8)))  # TRACEID
    if guest:
        trace.options.append((tracegen.TIME_SHIFT, trace.time_shift([[(SECOND, 44)]] * 2, True)))
    return trace.write(path)


def test_a_host_and_its_guest_have_no_known_bound(ticktrace, tmp_path):
    host, guest = stock_trace(tmp_path / "host", 1), stock_trace(tmp_path / "guest", 2, True)
    assert bounds(ticktrace, host, guest) == [None, None]
    assert bounds(ticktrace, guest) == [None] and bounds(ticktrace, host) == [0]
    assert "is a guest's, placed with no known bound" in ticktrace("report", host, guest).stderr


def test_one_clock_is_shared_only_by_files_that_are_known_to_be_of_one_boot(ticktrace, tmp_path):
    one, part, other = (stock_trace(tmp_path / name, trace_id)
                        for name, trace_id in [("one", 1), ("part", 1), ("other", 2)])
    assert bounds(ticktrace, one, part) == [0, 0] and ticktrace("report", one, part).stderr == ""
    assert bounds(ticktrace, one, other) == [None, None]
    assert "cannot be trusted" in ticktrace("report", one, other).stderr
