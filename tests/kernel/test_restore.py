# SPDX-License-Identifier: LGPL-2.1-or-later
"""restore makes a trace of a real kernel's raw pages, with stock trace-cmd on either side."""
import re
import subprocess

import pytest

from support.peers import stock_report

MARKERS = [(number % 2, number) for number in range(300)]


@pytest.fixture(scope="module")
def folder(guests):
    guest = guests("icount")
    guest.run("""
        echo mono > $T/trace_clock
        for cpu in 0 1; do
            taskset -c $cpu bash -c 'for ((n = $0; n < 300; n += 2)); do
                echo mark $n > $T/trace_marker; done' $cpu
            dd if=$T/per_cpu/cpu$cpu/trace_pipe_raw of=trace.dat.cpu$cpu bs=4k iflag=nonblock || :
        done
        ticktrace restore trace.dat.cpu*
        ticktrace restore -c
        trace-cmd restore -c -o stock-partial.dat
        mkdir -p copy/events; cp -r $T/events/{header_*,ftrace} copy/events
        grep tracing_mark_write /proc/kallsyms | sed s/tracing_mark_write/renamed/ > symbols
        echo 'ffffffffffffff00 T end' >> symbols""")
    return guest.folder


def markers(report):
    found = re.findall(r"\[00(\d)\].* mark (\d+)", report)
    return sorted(((int(cpu), int(number)) for cpu, number in found), key=lambda pair: pair[1])


def test_on_the_machine_itself(folder, ticktrace):
    report = ticktrace("report", folder / "trace.dat").stdout
    assert markers(report) == markers(stock_report(folder / "trace.dat")) == MARKERS
    assert "tracing_mark_write" in report
    assert '"clock": "mono"' in ticktrace("clocks", "--json", "-i", folder / "trace.dat").stdout


@pytest.mark.parametrize("partial", ["trace-partial.dat", "stock-partial.dat", "trace.dat"])
def test_on_another_machine(folder, ticktrace, partial):
    ticktrace("restore", "-i", folder / partial, *folder.glob("trace.dat.cpu*"))
    assert markers(ticktrace("report").stdout) == MARKERS


def test_stock_restore_takes_our_description(folder, tmp_path):
    subprocess.run(["trace-cmd", "restore", "-i", "trace-partial.dat", "-o", tmp_path / "out.dat",
                    "trace.dat.cpu0", "trace.dat.cpu1"], cwd=folder, check=True)
    assert markers(stock_report(tmp_path / "out.dat")) == MARKERS


def test_from_copies_of_tracefs_and_kallsyms(folder, ticktrace):
    ticktrace("restore", "-c", "-t", folder / "copy", "-k", folder / "symbols", "-o", "box.dat")
    ticktrace("restore", "-i", "box.dat", "-o", "whole.dat", *folder.glob("trace.dat.cpu*"))
    report = ticktrace("report", "whole.dat").stdout
    assert markers(report) == MARKERS and "renamed: mark 0" in report
