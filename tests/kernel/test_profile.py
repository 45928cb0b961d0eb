# SPDX-License-Identifier: LGPL-2.1-or-later
"""profile, hist and mem on a real kernel's traces, beside Debian's trace-cmd."""
import re
from types import SimpleNamespace

import pytest

from support.machine_trace import profile_lines
from support.peers import output_of

HOOK = "hrtimer_expire_entry,hrtimer/hrtimer_expire_exit,hrtimer,sp"
JOB = "workload writes 50 pipe 20 vfork 10 share 5"


@pytest.fixture(scope="module")
def traces(guests):
    guest = guests("icount")
    guest.run(f"""workload
        ticktrace record -o profile.dat --profile -H {HOOK} -F -c {JOB}
        ticktrace record -o function.dat -p function -F taskset 1 workload writes 20
        ticktrace record -o kmem.dat -e kmem -F -c {JOB}
        ticktrace record -o irqs.dat --profile -S -G -e softirq_* workload sleep 30
        ticktrace profile -F workload writes 77 sleep 30 >live.txt
        ticktrace profile -S -G --by-comm -e softirq_* -H {HOOK} -o hook.txt workload sleep 30""")
    return SimpleNamespace(**{path.stem: path for path in guest.folder.iterdir()})


@pytest.mark.parametrize("flags", ["", "-G", "--by-comm", "-H sys_enter,id/sys_exit,id,g"])
def test_a_profile_has_trace_cmds_figures(traces, ticktrace, flags):
    command = "report", "--profile", *flags.split(), "-i", str(traces.profile)
    # Of equal extremes, which this guest has many of, either may give its time.
    ours, theirs = (profile_lines(re.sub(r"\(ts:.*?\)", "", text)) for text in
                    (ticktrace(*command).stdout, output_of("trace-cmd", *command)))
    assert ours == theirs
    assert {"sched_switch", "sched_wakeup", "func", "sys_enter", "hrtimer_expire_entry",
            "softirq_raise"} <= {label.split(":")[0] for _, label in ours}


def test_a_file_remembers_that_interrupts_are_global(traces, ticktrace):
    lines = profile_lines(ticktrace("report", "--profile", "-i", traces.irqs).stdout)
    assert {heading.split("[")[0] for heading, _ in lines} == {"Global CPU"}
    assert "softirq_entry:SCHED" in {label for _, label in lines}


def test_the_profile_verb_needs_no_file(traces):
    text = traces.live.read_text()
    lines = {label: figures for (task, label), figures in profile_lines(text).items()
             if task.startswith("task: workload-")}
    assert lines["sys_enter:1"].startswith("(77) ")
    assert int(lines["sched_switch:S"].split()[2]) == pytest.approx(30e6, rel=0.02)
    assert "do_nanosleep" in text and "func: " in text
    named = profile_lines(traces.hook.read_text())
    assert {label.split(":")[0] for _, label in named} <= {
        "hrtimer_expire_entry", "softirq_raise", "softirq_entry"}
    assert any(heading.startswith("group:") for heading, _ in named)


def test_hist_has_trace_cmds_figures(traces, ticktrace):
    for path in traces.function, traces.kmem:
        command = "hist", "-P", "-i", str(path)
        ours, theirs = (sorted(re.findall(r"^  %.*", text, re.MULTILINE)) for text in
                        (ticktrace(*command).stdout, output_of("trace-cmd", *command)))
        assert ours == theirs and len(ours) > 5


def test_mem_has_trace_cmds_figures(traces, ticktrace):
    command = "mem", "-i", str(traces.kmem)
    ours = ticktrace(*command).stdout.splitlines()
    assert sorted(ours) == sorted(output_of("trace-cmd", *command).splitlines())
    assert len(ours) > 10
