# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds a report against what tests/kernel/programs/truth.c saw."""
import json
import re

MARK = re.compile(r"(\d+)\.(\d{9}):.* mark (\d+)\s*$", re.MULTILINE)


def shown_marks(report):
    """(number, time in ns) of each marker in a listing with nine decimals, in its order."""
    return [(int(number), int(whole + part)) for whole, part, number in MARK.findall(report)]


def errors(marks, truth):
    """By number, how far each marker is shown outside the interval in which it happened."""
    intervals = {number: (before, after) for number, before, after in
                 (map(int, line.split()) for line in truth.splitlines())}
    assert sorted(number for number, _ in marks) == sorted(intervals)
    return {number: max(intervals[number][0] - time, time - intervals[number][1], 0)
            for number, time in marks}


def misordered(marks):
    return sum(later < earlier for (earlier, _), (later, _) in zip(marks, marks[1:]))


def clocks_of(ticktrace):
    found = json.loads(ticktrace("clocks", "--json").stdout)
    return {instance["clock"]: instance for instance in found["instances"]}


def judge(ticktrace, guest, clocks, shift=0):
    """Checks every marker against its instance's stated bound, which may be unknown if it warns."""
    report = ticktrace("report", "-t", "--timeline", "mono")
    marks = shown_marks(report.stdout)
    found = errors([(number, time + shift) for number, time in marks],
                   (guest.folder / "truth").read_text())
    stated = clocks_of(ticktrace)
    assert sorted(stated) == sorted(clocks)
    for number, error in found.items():
        clock = clocks[number % len(clocks)]
        if stated[clock]["bound_ns"] is None:
            assert f"({clock}) has no known bound" in report.stderr
        else:
            assert error <= stated[clock]["bound_ns"], number
    wrong, worst = misordered(marks), max(found.values())
    bounds = [each["bound_ns"] for each in stated.values()]
    print(f" {wrong} misordered, worst error {worst} ns, bounds {bounds} ns")
    return wrong, worst, stated
