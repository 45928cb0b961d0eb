# SPDX-License-Identifier: LGPL-2.1-or-later
"""The guest harness keeps its promises: the other kernel tests rest on them."""
import pytest

from guest.machine import GuestDied

MESS = """
cd $T
mkdir instances/left
sleep 1000 < instances/left/trace_pipe &
echo 'p:probe do_sys_openat2' > kprobe_events
echo 1 > events/kprobes/probe/enable
echo 'prev_pid == 1' > events/sched/sched_switch/filter
echo 'traceoff:3 if pid == 77777' > events/sched/sched_wakeup/trigger
echo 'hist:keys=pid' > events/sched/sched_waking/trigger
echo schedule > set_ftrace_filter
echo 'vfs_rmdir:stacktrace' >> set_ftrace_filter
echo function > current_tracer
echo mono > trace_clock; echo 64 > buffer_size_kb; echo 1 > tracing_cpumask
echo 1 > options/sym-offset; echo 1 > set_event_pid; echo 0 > tracing_on
echo 0 > /sys/devices/system/cpu/cpu1/online
"""


@pytest.mark.parametrize("profile", ["icount", "6.1"])
def test_the_next_test_gets_the_same_machine_as_it_booted(guests, profile):
    first = guests(profile)
    before = first.snapshot()
    first.run("echo left > file\n" + MESS)
    assert first.snapshot()["events/sched/sched_switch/filter"] == "prev_pid == 1"
    second = guests(profile)
    assert second.machine is first.machine
    assert second.snapshot() == before
    assert second.run("ls; nproc; pgrep sleep || true").stdout == "2\n"


def test_files_and_streams_reach_the_host(guest, tmp_path):
    guest.put("given", "text")
    done = guest.run("mkdir d; mv given 'd/a b'; echo out; echo err >&2; exit 3", status=3)
    assert (done.stdout, done.stderr) == ("out\n", "err\n")
    assert (tmp_path / "d/a b").read_text() == "text"
    guest.run("rm d/*")
    assert not (tmp_path / "d/a b").exists()


def test_a_guest_that_hangs_is_replaced(guests):
    with pytest.raises(GuestDied, match="no answer"):
        guests("6.1").run("sleep 1000", timeout=0.2)
    assert guests("6.1").run("uname -r").stdout.startswith("6.1.")
