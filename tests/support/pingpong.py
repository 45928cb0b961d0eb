# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds a report against the order in which tests/kernel/programs/pingpong.c wrote its markers."""
import json
import re

PING = re.compile(r"(\d+)\.(\d{9}):.* ping (\d+) (\d)\s*$", re.MULTILINE)


def pings_in(report):
    """{(round, step): time in ns}, of a listing with nine decimals."""
    found = PING.findall(report)
    times = {(int(number), int(step)): int(whole + part) for whole, part, number, step in found}
    assert len(times) == len(found), "a marker is there twice"
    return times


def quickest_way(report, rounds):
    """The least time that a message seems to have taken. It is negative if one came early."""
    times = pings_in(report)
    assert sorted(times) == [(number, step) for number in range(rounds) for step in range(4)]
    return min(times[number, sent + 1] - times[number, sent]
               for number in range(rounds) for sent in (0, 2))


def link_of(ticktrace, *files):
    """What `clocks` says of the one other machine."""
    machine, = json.loads(ticktrace("clocks", "--json", *files).stdout)["machines"]
    return machine


def judge(ticktrace, rounds, *files):
    """No message may come earlier than the bounds allow. Returns the quickest way, and the link."""
    report = ticktrace("report", "-t", *files)
    quickest, link = quickest_way(report.stdout, rounds), link_of(ticktrace, *files)
    print(f" quickest way {quickest} ns, {link}")
    assert quickest >= -link["bound_ns"]
    return quickest, link
