# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checkpoints of a running recording, against numbered markers and the times of their writing."""
import json
import re

import pytest

from support.recording import marks_in, reported
from support.truth import errors, shown_marks

# `begin FLAGS CLOCK CLOCK`, `checkpoint PATH` and `finish` drive library/checkpoints.c.
DRIVER = """
begin() {
    rm -f /tmp/in /tmp/out; mkfifo /tmp/in /tmp/out
    checkpoints "$@" < /tmp/in > /tmp/out & pid=$!
    exec 3> /tmp/in 4< /tmp/out; read -r <&4
}
checkpoint() { echo "$1" >&3; read -r answer <&4; echo "$answer"; }
finish() { exec 3>&-; read -r answer <&4; echo "$answer"; wait $pid; }
"""
NO_LEFTOVERS = "[[ -z $(ls -A /run/ticktrace) && -z $(find . /tmp -name '*.spool') ]]"


def during_markers(guest, flags, count, gap_us, pause_s, setup=""):
    """Takes 1.dat to 3.dat while markers are written. Returns their answers, and the final one."""
    done = guest.run(DRIVER + f"""
        {setup}
        begin {flags}
        truth -g {gap_us} {count} a b > truth & writer=$!
        for n in 1 2 3; do sleep {pause_s}; checkpoint $n.dat; done
        wait $writer; finish; {NO_LEFTOVERS}""")
    *answers, final = [line.split() for line in done.stdout.splitlines()]
    assert [answer[0] for answer in answers] == ["ok"] * 3, done.stdout
    return [tuple(map(int, answer[1:])) for answer in answers], tuple(map(int, final[1:]))


def written_before(guest, time):
    lines = (guest.folder / "truth").read_text().splitlines()
    return sum(int(line.split()[2]) < time for line in lines)


def check_times(ticktrace, guest, path):
    """Every marker lies within its instance's bound, which is known and small."""
    marks = shown_marks(ticktrace("report", "-t", "--timeline", "mono", "-i", path).stdout)
    truth = (guest.folder / "truth").read_text().splitlines()
    stated = json.loads(ticktrace("clocks", "--json", "-i", path).stdout)["instances"]
    bounds = [instance["bound_ns"] for instance in stated]
    assert len(bounds) == 2 and None not in bounds
    for number, error in errors(marks, "\n".join(truth[number] for number, _ in marks)).items():
        assert error <= bounds[number % 2], number
    return max(bounds)


def check_checkpoints(ticktrace, guest, answers, final):
    """Each has every earlier one of 4000 markers, and the final trace has each marker once."""
    for number, (began, events, lost) in enumerate(answers, 1):
        marks, earlier = marks_in(ticktrace, f"{number}.dat"), written_before(guest, began)
        assert marks[:earlier] == list(range(earlier)) and marks == sorted(set(marks))
        assert (events, lost) == (len(marks), 0)
        assert check_times(ticktrace, guest, f"{number}.dat") < 100_000
        assert ticktrace("report", "-i", f"{number}.dat").stderr == ""
    assert 0 < written_before(guest, answers[0][0]) < 4000
    assert marks_in(ticktrace) == list(range(4000)) and final == (4000, 0)
    check_times(ticktrace, guest, "trace.dat")


@pytest.mark.parametrize("flags", ["local mono", "x86-tsc boot", "-I local x86-tsc",
                                   "-S 16 -u perf mono", "-r 5 local mono"])
def test_a_checkpoint_has_every_earlier_marker_and_the_end_has_each_once(quick, ticktrace, flags):
    before = quick.snapshot()
    answers, final = during_markers(quick, flags, 4000, 100, 0.05)
    assert quick.snapshot() == before
    check_checkpoints(ticktrace, quick, answers, final)


# With counted time, every instruction of the polling would have to be emulated.
@pytest.mark.guest("6.12")
def test_real_time_threads_that_poll_let_a_checkpoint_in(quick, ticktrace):
    """They take every CPU, so all else needs their priority to run more than once a second."""
    before = quick.snapshot()
    answers, final = during_markers(quick, "-L -r 5 local mono", 4000, 1000, 0.3,
                                    setup="chrt -f -p 5 $$")
    assert quick.snapshot() == before
    check_checkpoints(ticktrace, quick, answers, final)


@pytest.mark.guest("icount", "6.1")
def test_draining_goes_on_after_a_page_was_read_half_full(quick, ticktrace):
    """The buffers hold far fewer markers than follow the checkpoint."""
    done = quick.run(DRIVER + """
        begin -b 128 mono boot
        checkpoint empty.dat; truth 7 a b > /dev/null; checkpoint few.dat; checkpoint same.dat
        truth -g 50 30000 a b > /dev/null; finish""")
    assert [line.split()[-2:] for line in done.stdout.splitlines()] == [
        ["0", "0"], ["7", "0"], ["7", "0"], ["30007", "0"]]
    assert marks_in(ticktrace, "empty.dat") == []
    assert marks_in(ticktrace, "few.dat") == marks_in(ticktrace, "same.dat") == list(range(7))
    assert sorted(marks_in(ticktrace)) == sorted([*range(7), *range(30000)])


def test_a_checkpoint_has_names_symbols_and_maps(guest, ticktrace):
    done = guest.run(DRIVER + """
        sleep 100 & echo $!; begin -M $! mono local
        cp /run/bin/truth /tmp/short-lived; /tmp/short-lived 1 a > /dev/null
        checkpoint 1.dat; finish""")
    event, = reported(ticktrace, "1.dat")
    assert (event.task, event.text) == ("short-lived", "tracing_mark_write: mark 0")
    options = ticktrace("dump", "--options", "-i", "1.dat").stdout
    assert re.search(rf"^{int(done.stdout.split()[0]):x} \w+ sleep$", options, re.MULTILINE)


def test_a_checkpoint_counts_what_was_lost_until_then(quick, ticktrace):
    done = quick.run(DRIVER + """
        begin -b 8 mono boot
        flood() { kill -STOP $pid; truth 5000 a b > /dev/null; kill -CONT $pid; }
        flood; checkpoint 1.dat; flood; finish""")
    (events, lost), (all_events, all_lost) = [
        map(int, line.split()[-2:]) for line in done.stdout.splitlines()]
    assert lost > 1000 and events + lost == 5000 and all_events + all_lost == 10000
    marks = marks_in(ticktrace, "1.dat")
    assert len(marks) == events and marks == sorted(marks) and marks[-1] == 4999
    assert marks_in(ticktrace)[:events] == marks and len(marks_in(ticktrace)) == all_events


def test_with_a_size_limit_a_checkpoint_has_the_newest_and_counts_the_rest(quick, ticktrace):
    answers, final = during_markers(quick, "-m 16 -b 32 mono boot", 20000, 20, 0.2)
    for number, (began, events, lost) in enumerate(answers, 1):
        marks, earlier = marks_in(ticktrace, f"{number}.dat"), written_before(quick, began)
        assert marks == sorted(set(marks)) and len(marks) == events < 4 * 16384 / 28
        assert set(range(earlier - 100, earlier)) <= set(marks)
        assert lost > 0 and earlier <= events + lost <= marks[-1] + 1
    assert sum(final) == 20000 and marks_in(ticktrace)[-100:] == list(range(19900, 20000))


@pytest.mark.guest("icount", "6.1")
def test_what_a_snapshot_swapped_out_is_in_the_checkpoint_and_at_the_end(quick, ticktrace):
    before = quick.snapshot()
    done = quick.run(DRIVER + """
        begin -e sched_process_exit -R snapshot mono boot
        for n in 1 2 3; do
            for run in 1 2 3; do truth 700 a > /dev/null; done
            checkpoint $n.dat
        done
        truth 700 a > /dev/null; finish""")
    assert quick.snapshot() == before
    for number in 1, 2, 3:
        assert marks_in(ticktrace, f"{number}.dat") == list(range(700)) * 3 * number
    assert re.search("instance a: snapshots .* unknown", ticktrace("report", "-i", "1.dat").stderr)
    assert marks_in(ticktrace) == list(range(700)) * 10 and done.stdout.split()[-1] == "0"
    assert ticktrace("report").stderr == ""


def test_someone_elses_snapshot_stays_where_it_is(quick, ticktrace):
    quick.run(DRIVER + """
        mkdir $T/instances/a; echo precious > $T/instances/a/trace_marker
        echo 1 > $T/instances/a/snapshot
        begin local mono; truth 5 a b > /dev/null; checkpoint 1.dat; finish""")
    assert len(reported(ticktrace, "1.dat")) == 5 and "precious" in quick.read(
        "instances/a/snapshot")


def test_a_checkpoint_says_what_another_program_did(quick, ticktrace):
    quick.run(DRIVER + """
        begin -e sched_process_fork mono boot; truth 5 a b > /dev/null
        echo 0 > $T/instances/a/events/sched/sched_process_fork/enable
        checkpoint 1.dat; finish""")
    for path in "1.dat", "trace.dat":
        assert ticktrace("report", "-i", path).stderr.count("fork was switched off") == 1


def test_a_checkpoint_that_fails_costs_nothing_else(quick, ticktrace):
    """The first disk has no room at all. The second has room for only the final file."""
    done = quick.run(DRIVER + """
        mkdir /tmp/full /tmp/tight
        mount -t tmpfs -o size=64k full /tmp/full; mount -t tmpfs -o size=18m tight /tmp/tight
        echo old > /tmp/full/1.dat
        ticktrace record -q -C mono -B other -o /tmp/theirs.dat sleep 100 & other=$!
        until [[ -e $T/instances/other ]]; do sleep 0.01; done
        begin -u -o /tmp/tight/trace.dat local mono
        truth -g 5 70000 a b > /dev/null
        for path in /tmp/full/1.dat /tmp/tight/1.dat absent/1.dat /tmp /tmp/theirs.dat 1.dat; do
            checkpoint $path
        done
        sleep 0.3; truth 10 a b > /dev/null; finish; kill $other; wait $other
        cat /tmp/full/*; ls /tmp/tight; cp /tmp/tight/trace.dat .;""" + NO_LEFTOVERS)
    expected = ["failed: no checkpoint in /tmp/full/1.dat: .*No space left",
                "failed: .*left in /tmp/tight is needed to finish /tmp/tight/trace.dat",
                "failed: .*No such file", "failed: .*that is a directory", "failed: .*is busy",
                r"ok \d+ 70000 0$", "finished 70010 0$", "old$", "trace.dat$"]
    for pattern, line in zip(expected, done.stdout.splitlines(), strict=True):
        assert re.match(pattern, line)
    assert marks_in(ticktrace, "1.dat") == list(range(70000))
    assert marks_in(ticktrace) == [*range(70000), *range(10)]


def test_recover_after_a_checkpoint_has_each_marker_once(quick, ticktrace):
    before = quick.snapshot()
    quick.run(DRIVER + """
        begin local mono; truth 301 a b > /dev/null; checkpoint 1.dat; truth 302 a b > /dev/null
        kill -KILL $pid; wait $pid || ticktrace recover;""" + NO_LEFTOVERS)
    assert quick.snapshot() == before
    assert marks_in(ticktrace) == [*range(301), *range(302)]


@pytest.mark.guest("6.12-rt")
def test_a_latency_tracer_has_no_checkpoint(quick):
    done = quick.run(DRIVER + "begin -p wakeup mono mono; checkpoint 1.dat; finish")
    assert "the tracer of instance a has only a final result" in done.stdout
    assert [path.name for path in quick.folder.glob("*.dat")] == ["trace.dat"]
