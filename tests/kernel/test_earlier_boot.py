# SPDX-License-Identifier: LGPL-2.1-or-later
"""A persistent instance, extracted after a reboot that has moved the kernel."""
import json
import re
import shlex

import pytest

from support.peers import newest_trace_cmd, output_of, stock_report

LAST_WORDS = """
cd $T/instances/boot
echo p9_client_rpc vfs_read > set_ftrace_filter; echo function > current_tracer
echo rcu_utilization > set_event; : > trace; echo 1 > tracing_on
cat /etc/hostname /etc/passwd > /dev/null; sleep 0.05; echo last words > trace_marker
echo 0 > tracing_on; cat trace
"""
TEXT_ADDRESS = "grep ' _text$' /proc/kallsyms"


def calls_in(listing):
    return re.findall(r"\b(vfs_read|p9_client_rpc)\b", listing)


def phrases_in(listing):
    return re.findall(r"rcu_utilization: +(.*)", listing)


def crash(guest):
    """Returns the kernel's own text of what the instance held."""
    address = guest.run(TEXT_ADDRESS).stdout
    guest.run("ticktrace extract -B boot -o same-boot.dat")
    truth = guest.run(LAST_WORDS).stdout
    guest.reboot()
    if guest.run(TEXT_ADDRESS).stdout == address:
        return crash(guest)  # one time in 500
    assert set(calls_in(truth)) == {"vfs_read", "p9_client_rpc"} and phrases_in(truth)
    return truth


@pytest.mark.guest("newest-persistent")
def test_an_earlier_boot_is_saved_as_that_boots(guest, ticktrace):
    truth = crash(guest)
    refusals = guest.run("""
        ticktrace extract -a -o all.dat
        ticktrace extract -B boot -t && exit 9
        ticktrace extract -B boot --date && exit 9
        ticktrace stop -a; ticktrace stat -a > /dev/null""").stderr
    assert "-B boot extracts it" in refusals and "another boot" in refusals and "--date" in refusals
    guest.run(f"""
        ticktrace extract -B backup -o backup.dat
        {shlex.join(newest_trace_cmd())} extract -B boot -o theirs.dat""")
    guest.discard()
    ticktrace("convert", "-i", "theirs.dat", "-o", "converted.dat")
    for name in ["backup.dat", "theirs.dat", "converted.dat"]:
        shown = ticktrace("report", name).stdout
        assert "last words" in shown
        assert calls_in(shown) == calls_in(truth) and phrases_in(shown) == phrases_in(truth), name
    path = guest.folder / "backup.dat"
    for theirs in [stock_report(path), output_of(*newest_trace_cmd(), "report", path)]:
        assert calls_in(theirs) == calls_in(truth)
    [clock] = json.loads(ticktrace("clocks", "--json", "backup.dat").stdout)["instances"]
    assert clock["samples"] == 0
    both = json.loads(ticktrace("clocks", "--json", "-i", "backup.dat", "-i", "all.dat").stdout)
    assert len({each["machine"] for each in both["instances"]}) == 2


@pytest.mark.guest("6.12-persistent")
def test_the_first_kernels_to_have_one_say_only_how_far_they_moved(guest, ticktrace):
    truth = crash(guest)
    guest.run("ticktrace extract -B boot")
    guest.discard()
    shown = ticktrace("report").stdout
    assert calls_in(shown) == [name for name in calls_in(truth) if name == "vfs_read"]
    assert phrases_in(shown) == phrases_in(truth) and "last words" in shown
