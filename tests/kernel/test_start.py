# SPDX-License-Identifier: LGPL-2.1-or-later
"""start, set, extract and stream."""
import json
import re

from support.recording import SOMEONE_ELSES_SETUP, events_in, lost_in, marks_in, reported
from support.truth import errors, misordered, shown_marks


def test_start_then_extract_merges_mixed_clocks_within_the_bound(quick, ticktrace):
    quick.run("""
        ticktrace start -C x86-tsc -p nop -B a -C local -B b -C mono
        sleep 0.5; truth 900 top a b > truth; sleep 0.5""")
    started = quick.snapshot()
    assert {path.split("/")[1] for path in started if path.startswith("instances/")} == {"a", "b"}
    quick.run("ticktrace extract -a -t")
    assert quick.snapshot() == started
    marks = shown_marks(ticktrace("report", "-t").stdout)
    instances = json.loads(ticktrace("clocks", "--json").stdout)["instances"]
    bounds = [instance["bound_ns"] for instance in instances]
    assert misordered(marks) == 0
    assert max(errors(marks, (quick.folder / "truth").read_text()).values()) <= max(bounds)
    assert max(bounds) > 50_000


def test_extract_takes_only_what_is_asked_for(quick, ticktrace):
    done = quick.run("""
        ticktrace start -C mono -b 8 -p nop -B a -B b; truth 30 top a b > /dev/null
        ticktrace extract -B missing || ticktrace extract -o a.dat -B a
        ticktrace extract -o top.dat
        echo 1 > $T/instances/b/snapshot; truth 1 b > /dev/null
        ticktrace extract -o snapshot.dat -s -B b
        ticktrace extract -o rest.dat -a --file-version 6""")
    assert "no instance 'missing'" in done.stderr
    assert "instance b has 10 events too; -B b or -a" in done.stderr
    for name, first in [("top", 0), ("a", 1), ("snapshot", 2)]:
        assert marks_in(ticktrace, f"{name}.dat") == list(range(first, 30, 3))
    assert marks_in(ticktrace, "rest.dat") == [0]
    done = quick.run("truth 5000 top > /dev/null; ticktrace extract -q")
    assert 0 < lost_in(done.stderr) == 5000 - len(marks_in(ticktrace))


def test_extract_ends_though_it_feeds_the_buffer(quick, ticktrace):
    quick.run("ticktrace start -C mono -b 64 -e raw_syscalls; ticktrace extract", timeout=60)
    assert "sys_enter" in {event.name for event in reported(ticktrace)}
    assert quick.read("tracing_on") == "1"


def test_start_replaces_and_set_adds(guest):
    guest.run(SOMEONE_ELSES_SETUP)
    before = guest.snapshot()
    for verb in ["start", "set"]:
        guest.run(f"ticktrace {verb} -C mono -e task -B new -e irq -f bad==1", status=1)
    assert guest.snapshot() == before

    guest.run("ticktrace set -B theirs -e task_rename -f pid==7 -O nosym-offset -v -e 'softirq*'")
    after = guest.snapshot()
    changed = {path.removeprefix("instances/theirs/") for path in after
               if after[path] != before.get(path)}
    assert changed == {"set_event", "trace_options", "events/task/task_rename/filter"}
    events = after["instances/theirs/set_event"]
    assert "task_rename" in events and "irq_handler_entry" in events and "softirq" not in events

    guest.run("ticktrace set -v -B theirs -B fresh; ticktrace start -C mono -e task_newtask")
    after = guest.snapshot()
    assert {path.split("/")[1] for path in after if path.startswith("instances/")} == {"fresh"}
    assert sorted(after["set_event"].split()) == ["sched:sched_process_exit", "task:task_newtask"]
    assert (after["set_event_pid"], after["tracing_on"]) == ("", "1")
    guest.run("ticktrace start -K -k --no-filter -e task_rename")
    assert "task_newtask" in guest.read("set_event")


def test_start_runs_a_command(guest):
    done = guest.run("""
        ticktrace start -C mono -F -e sched_process_exec sh -c 'echo $$'; cat $T/set_event_pid
        ticktrace set --fork sh -c 'sleep 1; echo late'; echo early; sleep 20
        ticktrace set --exit-status --user nobody sh -c 'id -u; exit 4' || echo $?
        ticktrace start -e task nonesuch || echo $?; cat $T/set_event""")
    pid, filtered, *rest = done.stdout.split()
    assert pid == filtered
    assert rest == ["early", "late", "65534", "4", "127", "sched:sched_process_exec"]


def test_stream_merges_mixed_clocks_live(quick):
    before = quick.snapshot()
    quick.put("work", """
        truth -g 100 1500 top a b > truth; sleep 0.2
        grep -c ' mark ' lines > count; truth 1 a > /dev/null""")
    done = quick.run("""
        ticktrace stream --nanoseconds -C x86-tsc -p nop -B a -C local -B b -C mono sh work > lines
        [[ -z $(ls /run/ticktrace) && ! -e trace.dat ]]""")
    assert quick.snapshot() == before and done.stderr == ""
    *marks, last = shown_marks((quick.folder / "lines").read_text())
    assert int((quick.folder / "count").read_text()) == 1500 and last[0] == 0
    assert misordered(marks) == 0
    assert max(errors(marks, (quick.folder / "truth").read_text()).values()) < 500


def test_stream_follows_names_counts_losses_and_ends_with_its_reader(quick):
    before = quick.snapshot()
    done = quick.run("""
        date +%s; ticktrace stream --timeline realtime -F -e sched_process_exec \\
            sh -c 'sleep 0.2; exec sleep 0.2'""")
    events = events_in(done.stdout)
    assert [event.task for event in events] == ["sh", "sleep"]
    assert 0 < float(events[0].time) - int(done.stdout.split()[0]) < 5

    done = quick.run("ticktrace stream -C mono -b 8 -B a sh -c 'truth 9000 a > /dev/null'")
    assert 0 < lost_in(done.stderr) == 9000 - len(re.findall(" mark ", done.stdout))

    done = quick.run("set -o pipefail; ticktrace stream -C mono -e sched_switch | head -n 2")
    assert len(events_in(done.stdout)) == 2 and quick.snapshot() == before
    assert "entries-in-buffer/entries-written: 0/0" in quick.read("trace")


def test_stream_names_kernel_threads_as_a_trace_does(quick):
    done = quick.run("ticktrace stream -C mono -e workqueue_execute_start sleep 2")
    tasks = {event.task for event in events_in(done.stdout)}
    assert tasks and all(re.fullmatch(r"kworker/u?\d+:\d+H?", task) for task in tasks), tasks
