# SPDX-License-Identifier: LGPL-2.1-or-later
"""sqlhist: the kernel takes what it writes, and then counts what the statement says."""
import re

import pytest

from support.project import ROOT

LATENCY = ("SELECT end.next_comm AS comm, (end.TIMESTAMP_USECS - start.TIMESTAMP_USECS) AS lat "
           "FROM sched_waking AS start JOIN sched_switch AS end ON start.pid = end.next_pid")

# One synthetic event for each lseek(), with the offset that it gave.
SEEKS = ("'SELECT end.ret AS place FROM sys_enter_lseek AS start JOIN sys_exit_lseek AS end "
         "ON start.common_pid = end.common_pid WHERE start.whence == 1 && end.ret > 1000'")


def test_a_histogram_from_a_copy_without_root(guest):
    printed = guest.run("""
        mkdir -p /tmp/tracing/events; cp -r $T/events/timer /tmp/tracing/events; chmod -R a+rX /tmp
        setpriv --reuid 65534 ticktrace sqlhist -t /tmp/tracing/ 'SELECT CAST(function as
            SYM-OFFSET), hrtimer, CAST(now AS _COUNTER_) FROM hrtimer_expire_entry'""").stdout
    assert printed == ("echo 'hist:keys=function.sym-offset,hrtimer:vals=now' >> "
                       "/sys/kernel/tracing/events/timer/hrtimer_expire_entry/trigger\n")
    assert guest.read("events/timer/hrtimer_expire_entry/hist") == ""
    shown = guest.run(printed + "sleep 0.01; ticktrace show --hist hrtimer_expire_entry").stdout
    assert re.search(r"hrtimer_wakeup\+0x.* now:", shown)


def test_the_manuals_examples(guest, ticktrace):
    histogram, event = re.findall(r"\$ (ticktrace sqlhist -e [^']*'[^']*')",
                                  (ROOT / "docs/control.md").read_text())
    shown = guest.run(f"{histogram}; sleep 0.01; ticktrace show --hist hrtimer_expire_entry").stdout
    assert re.search(r"hrtimer_wakeup +} hitcount: +[1-9]", shown)
    guest.run(f"{event}; ticktrace record -e timer_run sleep 0.1")
    assert re.search(r"timer_run: +run_ns=[1-9]", ticktrace("report").stdout)


def test_a_new_maximum_fires_the_event_and_takes_a_snapshot(guest, ticktrace):
    shown = guest.run(f"""
        ticktrace sqlhist -n waited -e -T -m lat '{LATENCY}' \
            'WHERE end.next_comm == "sleep" && end.next_prio < 50'
        ticktrace start -e sched -e waited -R stacktrace
        chrt 80 sleep 0.1
        ticktrace show -s; ticktrace extract -s""").stdout
    assert re.search(r"waited: comm=sleep lat=\d+\n.*<stack trace>", shown)
    assert "waited:" in ticktrace("report").stdout


@pytest.mark.parametrize("flags, places, snapshot", [
    ("", [2000, 2000, 5000, 3000], False),
    ("-m place", [2000, 5000], False),
    ("-c place", [2000, 5000, 3000], False),
    ("-m place -s", [], True),
    ("-m place -S common_pid,__syscall_nr", [], False),
])
def test_when_and_how_it_acts(guest, flags, places, snapshot):
    trace, histogram = guest.run(f"""
        ticktrace sqlhist -e -n seek {flags} {SEEKS}; echo seek > $T/set_event
        seek-to 2000 2000 5000 3000
        cat $T/trace; echo ====; cat $T/events/syscalls/sys_exit_lseek/hist""").stdout.split("====")
    assert [int(place) for place in re.findall(r"seek: place=(\d+)", trace)] == places
    assert ("Snapshot taken" in histogram) == snapshot
    assert bool(re.search(r"max: +5000 +common_pid: +\d+ +__syscall_nr: +8", histogram)) == (
        "-S" in flags)


def test_triggers_go_to_the_instance(guest):
    guest.run(f"""mkdir $T/instances/a
        ticktrace sqlhist -e -B a 'SELECT pid FROM task_newtask'
        echo '{LATENCY};' | ticktrace sqlhist -e -B a -f -""")
    after = guest.snapshot()
    assert sorted(path for path in after if path.endswith("trigger")) == [
        f"instances/a/events/{event}/trigger"
        for event in ("sched/sched_switch", "sched/sched_waking", "task/task_newtask")]
    assert after["dynamic_events"].startswith("s:synthetic/Anonymous")
    assert after["trace_clock"] == "local"


def test_what_the_kernel_refuses_is_taken_back(guest):
    before = guest.snapshot()
    done = guest.run(f"ticktrace sqlhist -e -m comm '{LATENCY}' 'WHERE end.next_comm == \""
                     + "x" * 300 + "\"'", status=1)
    assert done.stdout == "" and "the kernel refuses" in done.stderr
    assert guest.snapshot() == before


def test_a_column_or_field_that_is_not_there_is_named(guest):
    for flags, said in (("-m late", "'late' is no column"),
                        ("-m lat -S prev_com", "sched_switch has no field 'prev_com'")):
        assert said in guest.run(f"ticktrace sqlhist {flags} '{LATENCY}'", status=1).stderr
