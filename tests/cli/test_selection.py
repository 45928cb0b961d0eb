# SPDX-License-Identifier: LGPL-2.1-or-later
"""A filter, a window or a choice of CPUs selects what it says, or the reason is given."""
import json

import pytest

from support.machine_trace import SECOND, Machine, ask
from support.tracegen import LOSSES, TRACECLOCK, Trace


def exported(ticktrace, *flags):
    return [json.loads(line) for line in ticktrace("export", *flags).stdout.splitlines()]


@pytest.fixture
def tasks(tmp_path):
    trace = Machine({189: "worker", 5: "189", 6: "worker"})
    trace.define("demo", "small", "u8 level; char letter; int delta; char who[16]", '"small"')
    trace.switch(0, 189, "S", 5)
    trace.switch(10, 5, "R", 6)
    trace.switch(20, 6, "R", 189, cpu=1)
    trace.at(30, "small", level=189, letter=ord("7"), delta=-3)
    trace.at(40, "small", level=ord("1"), letter=7, delta=3)
    trace.at(50, "ask", id=7, who="7")
    trace.write(tmp_path / "trace.dat")


@pytest.mark.parametrize("rule, times", [
    ('sched_switch: prev_pid == "189"', [0]), ('sched_switch: prev_pid != "189"', [10, 20]),
    ('sched_switch: prev_pid == "0xbd"', [0]), ('sched_switch: prev_state == "1"', [0]),
    ("sched_switch: prev_comm == 189", [10]), ("sched_switch: 189 != prev_comm", [0, 20]),
    ("sched_switch: prev_comm == 0", []), ("sched_switch: prev_comm == next_comm", [20]),
    ("sched_switch: COMM == 189", [10]), ("sched_switch: COMM == 0", []),
    ('sched_switch: CPU == "1"', [20]), ('small: level == "189"', [30]),
    ('small: letter == "7"', [30]), ('small: delta == "-3"', [30]), ("ask: who == 7", [50])])
def test_quotes_around_a_number_do_not_matter(ticktrace, tasks, rule, times):
    assert [row["ts_ns"] - SECOND for row in exported(ticktrace, "-F", rule)] == times
    done = ticktrace("report", "-F", rule)
    assert len(done.stdout.splitlines()) == 1 + len(times) and not done.stderr


@pytest.mark.parametrize("condition, cause", [
    ('prev_pid == "worker"', "prev_pid is a number"), ('prev_pid ~ "18*"', "prev_pid is a number"),
    ('prev_pid !~ "189"', "prev_pid is a number"), ("prev_comm < 5", "prev_comm is text"),
    ("!prev_comm", "prev_comm is text"), ("prev_comm", "prev_comm is text"),
    ("prev_pid != prev_comm", "prev_comm is text"), ("CPU == 0 || COMM & 1", "COMM is text")])
def test_a_test_that_mixes_text_and_numbers_is_refused(ticktrace, tasks, condition, cause):
    for command in (["report", "-F", f"sched_switch: {condition}"],
                    ["export", "-v", "-F", f"sched: {condition}"],
                    ["latency", "--start", "sched_switch", "--end", "small",
                     "--start-if", condition]):
        done = ticktrace(*command, status=1)
        assert cause in done.stderr and not done.stdout


def test_a_word_that_names_no_function_is_warned_of(ticktrace, tasks):
    assert "no function 'S'" in ticktrace("report", "-F", 'sched_switch: prev_state == "S"').stderr


def test_a_field_need_suit_only_some_of_the_events(ticktrace, tmp_path):
    trace = Trace()
    trace.define("demo", "disk", "int dev", '"disk"')
    trace.define("demo", "net", "char dev[16]", '"net"')
    trace.top.add(0, 1, "disk", dev=3)
    trace.top.add(0, 2, "net", dev="eth0")
    trace.write(tmp_path / "trace.dat")
    for condition, event in ('dev == "eth0"', "net"), ("dev < 5", "disk"):
        assert [row["event"] for row in exported(ticktrace, "-F", f"demo: {condition}")] == [event]


def with_losses(dropped=0):
    """Each CPU switches every millisecond for 100. CPU 1 loses 40 events, from 50 to 70 ms."""
    trace = Machine({7: "zero", 8: "one"})
    for ms in range(100):
        for cpu in range(1 if 50 <= ms < 70 else 2):
            if (ms, cpu) == (70, 1):
                trace.top.lose(1, 40)
            trace.switch(ms * 10**6, 0, "R", 7 + cpu, cpu)
            trace.syscall(ms * 10**6 + 10, 0, 10, pid=7 + cpu, cpu=cpu)
            trace.switch(ms * 10**6 + 1000, 7 + cpu, "S", 0, cpu)
    totals = trace.uint(1, 4) + trace.uint(1, 4) + trace.uint(40, 8) + trace.uint(dropped, 8)
    trace.top.options.append((LOSSES, totals))
    return trace


@pytest.mark.parametrize("flags, dropped, lost, uncertain", [
    ("", 2, 42, False), ("--cpu 1", 2, 42, False), ("--cpu 0", 2, 0, False),
    ("--from 1.08", 0, 0, False), ("--to 1.04", 0, 0, False), ("--from 1.04", 0, 40, False),
    ("--to 1.06", 0, 0, True), ("--from 1.08", 2, 0, True), ("--cpu 0 --to 1.06", 2, 0, False)])
def test_only_the_selections_losses_are_reported(ticktrace, flags, dropped, lost, uncertain):
    for verb in "wall", "latency", "cpus":
        answer = ask(ticktrace, with_losses(dropped), verb, *flags.split())
        assert answer["lost_events"] == lost
        assert any("were lost" in note for note in answer["notes"]) == bool(lost)
        assert any("this window" in note for note in answer["notes"]) == uncertain
    for command in ["hist"], ["mem"], ["report", "--profile"]:
        said = ticktrace(*command, *flags.split(), status=None).stderr
        assert not lost or f"{lost} events were lost" in said
        assert ("were lost" in said, "this window" in said) == (bool(lost), uncertain)
    rows = exported(ticktrace, *flags.split())
    assert sum(row["fields"]["count"] for row in rows if row["system"] == "ticktrace") == lost
    assert ("this window" in ticktrace("export", *flags.split()).stderr) == uncertain


def test_a_window_on_a_trace_in_cycles_is_in_the_unit_of_the_answer(ticktrace, tmp_path):
    trace = Machine({7: "worker"}, clock="x86-tsc")
    trace.top.calibrate("x86-tsc", [(0, 0), (10 * SECOND, 20 * SECOND)], fixed_rate=True)
    trace.top.calibrate("mono", [(0, 0), (10 * SECOND, 10 * SECOND)])
    for second in range(1, 10):
        trace.switch((2 * second - 1) * SECOND, *((1, "R", 7) if second % 2 else (7, "S", 1)))
    trace.write(tmp_path / "trace.dat")
    rows = exported(ticktrace, "--from", "2.5", "--to", "5.5")
    assert [row["ts_ns"] for row in rows] == [3 * SECOND, 4 * SECOND, 5 * SECOND]
    in_ticks = exported(ticktrace, "--from", 6 * SECOND, "--to", 10 * SECOND)
    assert [row["raw_ts"] for row in in_ticks] == [row["raw_ts"] for row in rows]
    for verb, start, end in ("wall", "2.5", "5.5"), ("cpus", "2.5", "5.5"), ("wall", "3", "5"):
        answer = json.loads(ticktrace(verb, "--json", "--from", start, "--to", end).stdout)
        assert (answer["start_ns"], answer["length_ns"]) == (3 * SECOND, 2 * SECOND)


def received(label, clocks, **layout):
    """As trace-cmd listen writes it: the label is the receiver's, and the option the sender's."""
    trace = Trace(clock=label, **layout)
    trace.options = [(TRACECLOCK, clocks.encode() + b"\n\0")]
    trace.top.marker(0, 498_084_470_123, "hello")
    return trace


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize("label, clocks, clock, time", [
    ("local", "local global mono [x86-tsc]", "x86-tsc", "498084470123:"),
    ("x86-tsc", "local global [mono] x86-tsc", "mono", " 498.084470:")])
def test_a_received_trace_is_on_its_senders_clock(ticktrace, tmp_path, version, label, clocks,
                                                  clock, time):
    received(label, clocks, version=version).write(tmp_path / "trace.dat")
    ticktrace("convert", "copy.dat")
    for name in "trace.dat", "copy.dat":
        assert time in ticktrace("report", name).stdout
        assert f"[{clock}]" in ticktrace("dump", "--clock", name).stdout


def test_the_labels_of_several_instances_and_of_tsc2nsec_stand(ticktrace, tmp_path):
    trace = received("local", "local [mono]")
    trace.instance("b", "boot").marker(0, 5, "b")
    trace.write(tmp_path / "two.dat")
    assert "[mono]" not in ticktrace("dump", "--clock", "two.dat").stdout
    received("tsc2nsec", "local [x86-tsc]").write(tmp_path / "scaled.dat")
    assert "[tsc2nsec]" in ticktrace("dump", "--clock", "scaled.dat").stdout
