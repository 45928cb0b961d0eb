# SPDX-License-Identifier: LGPL-2.1-or-later
"""cpus on synthetic traces."""
from support.machine_trace import SECOND, Machine, ask, rows_by

KINDS = "task_ns", "hardirq_ns", "softirq_ns", "idle_ns", "other_ns", "unknown_ns"


def spans(answer, cpu):
    return [(span["start_ns"] - SECOND, span["length_ns"], span["kind"], span["name"])
            for span in answer["spans"] if span["cpu"] == cpu]


def busy_machine():
    trace = Machine({5: "app", 6: "other"})
    trace.syscall(0, 0, 5, pid=5)
    trace.at(10, "softirq_entry", pid=5, vec=1)
    trace.at(20, "irq_handler_entry", pid=5, irq=9, name="acpi")
    trace.at(23, "irq_handler_exit", pid=5, irq=9)
    trace.at(30, "softirq_exit", pid=5, vec=1)
    trace.switch(100, 5, "S", 0)
    trace.at(102, "cpu_idle", pid=0, state=1)
    trace.at(500, "local_timer_entry", pid=0, vector=236)
    trace.at(510, "local_timer_exit", pid=0, vector=236)
    trace.at(511, "cpu_idle", pid=0, state=-1)
    trace.at(4, "irq_handler_exit", cpu=1, pid=6, irq=3)
    trace.switch(1000, 6, "S", 0, cpu=1)
    return trace


def test_spans_follow_one_another(ticktrace):
    answer = ask(ticktrace, busy_machine(), "cpus", "--log")
    assert spans(answer, 0) == [
        (0, 10, "task", "app-5"), (10, 10, "softirq", "softirq TIMER"),
        (20, 3, "hardirq", "irq 9 acpi"), (23, 7, "softirq", "softirq TIMER"),
        (30, 70, "task", "app-5"), (100, 2, "idle", ""), (102, 398, "halted", ""),
        (500, 10, "hardirq", "local_timer"), (510, 490, "idle", "")]
    assert spans(answer, 1) == [(0, 4, "hardirq", "unnamed"), (4, 996, "task", "other-6")]
    row = answer["rows"][0]
    assert [row[key] for key in (*KINDS, "halted_ns", "total_ns")] == [
        80, 13, 17, 890, 0, 0, 398, 1000]
    log = ticktrace("cpus", "--log").stdout.splitlines()
    assert log[5].split() == "1.000000020 3 0 hardirq irq 9 acpi".split()
    assert ticktrace("cpus").stdout.splitlines()[3].split()[:3] == ["0", "80", "ns"]


def test_each_architectures_interrupts_count(ticktrace):
    for system, name in [("powerpc", "timer_interrupt"), ("ipi", "ipi")]:
        trace = Machine({5: "app"}, machine="other")
        trace.syscall(0, 0, 50, pid=5)
        for time, side in [(60, "entry"), (67, "exit")]:
            trace.define(system, f"{name}_{side}", "const char * reason", '"event"')
            trace.at(time, f"{name}_{side}", pid=5)
        trace.switch(100, 5, "S", 0)
        answer = ask(ticktrace, trace, "cpus")
        assert answer["rows"][0]["hardirq_ns"] == 7
        assert not any("no timer" in note for note in answer["notes"])


def test_a_pid_sets_other_tasks_apart(ticktrace):
    answer = ask(ticktrace, busy_machine(), "cpus", "--log", "-P", "5")
    assert [(row["task_ns"], row["other_ns"]) for row in answer["rows"]] == [(80, 0), (0, 996)]
    assert sum(span["length_ns"] for span in answer["spans"]) == 100


def test_a_preempted_softirq_goes_with_its_task(ticktrace):
    trace = Machine({5: "ksoftirqd", 6: "urgent"})
    trace.at(0, "softirq_entry", pid=5, vec=3)
    trace.switch(10, 5, "R+", 6)
    trace.switch(40, 6, "S", 5)
    trace.at(45, "softirq_exit", pid=5, vec=3)
    assert [span[1:3] for span in spans(ask(ticktrace, trace, "cpus", "--log"), 0)] == [
        (10, "softirq"), (30, "task"), (5, "softirq")]


def test_gaps_are_unknown_and_the_rest_adds_up(ticktrace):
    trace = Machine({5: "app", 6: "other"})
    trace.switch(0, 0, "R", 5)
    trace.syscall(5, 0, 5, pid=5)
    trace.top.lose(0)
    trace.syscall(300, 0, 5, pid=6)
    trace.switch(100, 0, "R", 5, cpu=1)
    trace.switch(400, 6, "S", 0, cpu=1)
    answer = ask(ticktrace, trace, "cpus")
    rows = rows_by("cpu", answer)
    assert [rows[cpu]["unknown_ns"] for cpu in rows] == [290, 300]
    assert all(sum(row[key] for key in KINDS) == 400 for row in rows.values())
    assert answer["lost_events"] is None and "shown as unknown" in answer["notes"][0]
    assert "-e irq" in answer["notes"][1]


def test_a_trace_without_switches_is_refused(ticktrace, tmp_path):
    trace = Machine()
    trace.syscall(0, 0, 5)
    trace.write(tmp_path / "trace.dat")
    assert "record -e sched_switch" in ticktrace("cpus", status=1).stderr


def test_a_halt_may_have_begun_before_the_trace(ticktrace):
    trace = Machine(cpus=3)
    trace.at(50, "local_timer_entry", pid=0, vector=236)
    trace.at(55, "local_timer_exit", pid=0, vector=236)
    trace.at(56, "cpu_idle", pid=0, state=-1)
    trace.at(70, "cpu_idle", cpu=1, pid=0, state=-1)
    trace.switch(0, 1, "S", 0, cpu=2)
    answer = ask(ticktrace, trace, "cpus", "--log")
    assert [row["halted_ns"] for row in answer["rows"]] == [50, 70, 0]
    assert spans(answer, 0)[0] == (0, 50, "halted", "")


def test_a_recorder_that_hides_its_switches_leaves_no_gaps(ticktrace):
    trace = Machine({5: "app", 7: "ticktrace/clock"})
    trace.switch(0, 5, "S", 7)
    trace.switch(100, 0, "R", 5)
    trace.switch(110, 5, "S", 0)
    trace.switch(200, 7, "S", 5)
    answer = ask(ticktrace, trace, "cpus")
    assert [answer["rows"][0][key] for key in KINDS] == [10, 0, 0, 190, 0, 0]
    assert "--no-filter" in answer["notes"][0]
    assert list(rows_by("comm", ask(ticktrace, trace, "wall"))) == ["app"]
