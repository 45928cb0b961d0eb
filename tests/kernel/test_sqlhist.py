# SPDX-License-Identifier: LGPL-2.1-or-later
"""sqlhist: the kernel takes what it writes, and then counts what the statement says."""
import re

import pytest

LATENCY = ("SELECT end.next_comm AS comm, (end.TIMESTAMP_USECS - start.TIMESTAMP_USECS) AS lat "
           "FROM sched_waking AS start JOIN sched_switch AS end ON start.pid = end.next_pid")

# One synthetic event for each lseek(), with the offset that it gave.
SEEKS = ("'SELECT end.ret AS place FROM sys_enter_lseek AS start JOIN sys_exit_lseek AS end "
         "ON start.common_pid = end.common_pid WHERE start.whence == 1 && end.ret > 1000'")


def test_the_manuals_histogram_from_a_copy_without_root(guest):
    printed = guest.run("""
        mkdir -p /tmp/tracing/events; cp -r $T/events/kmem /tmp/tracing/events; chmod -R a+rX /tmp
        setpriv --reuid 65534 ticktrace sqlhist -t /tmp/tracing/ 'SELECT CAST(call_site as
            SYM-OFFSET), bytes_req, CAST(bytes_alloc AS _COUNTER_) FROM kmalloc'""").stdout
    assert printed == ("echo 'hist:keys=call_site.sym-offset,bytes_req:vals=bytes_alloc' >> "
                       "/sys/kernel/tracing/events/kmem/kmalloc/trigger\n")
    assert guest.read("events/kmem/kmalloc/hist") == ""
    assert re.search(r"load_elf_phdrs\+0x.* bytes_alloc:",
                     guest.run(printed + "ticktrace show --hist kmalloc").stdout)


def test_the_manuals_wakeup_latency(guest, ticktrace):
    shown = guest.run(f"""
        ticktrace sqlhist -n wakeup_lat -e -T -m lat '{LATENCY}' \
            'WHERE end.next_prio < 100 && end.next_comm == "sleep"'
        ticktrace start -e sched -e wakeup_lat -R stacktrace
        chrt 80 sleep 0.1
        ticktrace show -s; ticktrace extract -s""").stdout
    assert re.search(r"wakeup_lat: comm=sleep lat=\d+\n.*<stack trace>", shown)
    assert "wakeup_lat:" in ticktrace("report").stdout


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
