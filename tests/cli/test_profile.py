# SPDX-License-Identifier: LGPL-2.1-or-later
"""report --profile, hist and mem on synthetic traces. tests/kernel compares them with trace-cmd."""
import re

import pytest

from support.machine_trace import Machine, profile_lines


def totals(text):
    return {key: tuple(map(int, re.findall(r"(?:\(|Total: )(\d+)", figures)))
            for key, figures in profile_lines(text).items()}


@pytest.fixture
def two_workers(tmp_path):
    trace = Machine({5: "worker", 6: "worker"})
    for start, pid in (0, 5), (1000, 6):
        trace.switch(start, pid, "D", 0)
        trace.stack(start + 1, pid, "schedule", f"caller{pid}")
        trace.wake(start + 100, pid, event="sched_wakeup")
        trace.switch(start + 110, 0, "R", pid)
        trace.syscall(start + 200, 3, 7, pid=pid)
        trace.at(start + 300, "softirq_entry", pid=pid, vec=1)
        trace.at(start + 320, "softirq_exit", pid=pid, vec=1)
        trace.at(start + 400, "ask", pid=pid, id=26, size=9)
        trace.at(start + 450, "reply", pid=9, ticket=26)
    trace.write(tmp_path / "trace.dat")


def test_a_profile_times_pairs_and_counts_the_rest(ticktrace, two_workers):
    text = ticktrace("report", "--profile").stdout
    assert {label: value for (task, label), value in totals(text).items()
            if task == "task: worker-5"} == {
        "sched_switch:D": (1, 100), "sched_wakeup:0x5": (1, 10), "sys_enter:3": (1, 7),
        "softirq_entry:TIMER": (1, 20), "ask:0x1a": (1,)}
    assert re.search(r"\+ schedule .*\n +100% \(1\) time:100 .*\n +caller5 ", text)


@pytest.mark.parametrize("flags, line, expected", [
    ("--by-comm", ("group: worker", "sched_wakeup:0x0"), (2, 20)),
    ("-G", ("Global CPU[0] Events", "softirq_entry:TIMER"), (2, 40)),
    ("-H demo:ask,id/reply,ticket,G", ("Global Events", "ask:0x1a"), (2, 100)),
    ("-H ask,id,size/reply,ticket", ("task: <...>-9", "ask:0x1a"), (2, 100))])
def test_flags_regroup_a_profile(ticktrace, two_workers, flags, line, expected):
    assert totals(ticktrace("report", "--profile", *flags.split()).stdout)[line] == expected


@pytest.mark.parametrize("hook, message", [
    ("ask,id", "not of the form"), ("ask/reply", "not of the form"),
    ("ask,id/reply,ticket,x", "p, s and g"), ("ask,id/reply,id", "reply has no field 'id'"),
    ("ask,id/replay,ticket", "did you mean reply")])
def test_a_bad_hook_is_refused(ticktrace, two_workers, hook, message):
    assert message in ticktrace("report", "--profile", "-H", hook, status=1).stderr


def test_hist_draws_each_function_with_its_callers(ticktrace, tmp_path):
    trace = Machine({5: "app"})
    for time, (depth, name) in enumerate([(0, "main"), (1, "a"), (2, "lock"), (2, "lock"), (1, "b"),
                                          (2, "lock")]):
        trace.enter(time, name, pid=5, depth=depth)
    for time, pid in (10, 5), (20, 6):
        trace.at(time, "ask", pid=pid)
        trace.stack(time + 1, pid, "asker", "main")
    trace.write(tmp_path / "trace.dat")
    assert ticktrace("hist").stdout.startswith(f"""\
  %37.50  (5) app {"lock":>30} #3
         |
         --- lock
            |
            |--%66.67-- a  # 2
            |          main
            |
            |--%33.33-- b  # 1
                       main

""")
    assert f"""\
  %25.00 <all pids> {"ask":>30} #2
         |
         --- *ask*
          asker
          main
""" in ticktrace("hist", "-P", "trace.dat").stdout


def test_mem_follows_each_object_to_its_free(ticktrace, tmp_path):
    trace = Machine()
    for time, name, pointer, asked, given in [(0, "a", 16, 100, 128), (1, "a", 32, 60, 64),
                                              (2, "b", 48, 10, 32)]:
        trace.at(time, "kmalloc", call_site=trace.address(name), ptr=pointer, bytes_req=asked,
                 bytes_alloc=given)
    trace.write(tmp_path / "trace.dat")
    assert "no frees" in ticktrace("mem").stderr
    for pointer in 16, 16, 999:
        trace.at(5, "kfree", cpu=1, ptr=pointer)
    trace.write(tmp_path / "trace.dat")
    assert [line.split() for line in ticktrace("mem").stdout.splitlines()[2:]] == [
        "b 22 32 10 32 10 32 10 22".split(), "a 4 64 60 192 160 192 160 32".split()]
