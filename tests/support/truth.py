# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds a report against what tests/kernel/programs/truth.c saw."""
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
