# SPDX-License-Identifier: LGPL-2.1-or-later
"""-F, -v, -I, -S and -T."""
import random
import re

import pytest

from support import tracegen
from support.lines import names, texts
from support.peers import stock_report

ROWS = [dict(n=0, ret=-2, name="sh", path="/bin/sh", fn=0xc0001004, grade=ord("A"), pid=1),
        dict(n=1, ret=0, name="my app", path="/opt/x", fn=5, grade=ord("B"), pid=7, flags=0x08),
        dict(n=2, ret=9, name="12345678", path="", fn=0xc0001100, grade=0, pid=7, flags=0x10)]


def demo_trace(rows):
    trace = tracegen.Trace()
    trace.tasks[7] = "Web Content"
    trace.define("demo", "call", "u32 n; int ret; char name[8]; __data_loc char[] path; void *fn;"
                 "char grade", '"%u", REC->n')
    for row in rows:
        trace.top.add(row["n"] % 2, 1000 + row["n"], "call", **row)
    return trace


@pytest.fixture
def trace(tmp_path):
    trace = demo_trace(ROWS)
    trace.top.marker(0, 2000, "m")
    trace.write(tmp_path / "trace.dat")
    return trace


def shown(ticktrace, *flags):
    return "".join(text[-1] for text in texts(ticktrace("report", *flags).stdout))


@pytest.mark.parametrize("text, expected", {
    "call": "012", " DEMO / c.* ": "012", "print,call: n == 1": "1", "ftrace": "m", "call:": "012",
    "demo:call": "012", "demo:call: n == 1": "1", "demo:n": "12",
    "call: ret < 0": "0", "call: ret == -2 || ret >= 0x9": "02", "call: ret > n": "2",
    "call: n & 1": "1", "call: n & 3 == 2": "2", "call: (n + 1) * 2 == 4": "1", "call: 4 / n": "12",
    "call: name == 'my app'": "1", 'call: name == "12345678"': "2", 'call: path != ""': "01",
    'call: path =~ "^/BIN"': "0", 'call: path !~ "x"': "02", 'call: path ~ "/*/?"': "1",
    "call: grade == 'B'": "1", 'call: fn == "tracing_mark_write" || fn == "0x5"': "01",
    '.*: COMM == "Web Content"': "12", ".*: CPU == 1": "1", ".*: common_pid != 7": "0m",
    ".*: n == 0 || ip": "0m", ".*: !(n == 0)": "12m", "call: !n == 1 && !(ret == 9)": "0",
    "call: n == 0 || n == 1 && ret == 0": "1",
}.items())
def test_a_filter_picks(ticktrace, trace, text, expected):
    assert shown(ticktrace, "-F", text) == expected


def test_filters_combine(ticktrace, trace):
    assert shown(ticktrace, "-F", "call: n == 0", "-F", "print") == "0m"
    assert shown(ticktrace, "-v", "-F", "call: n == 0") == "12m"
    assert shown(ticktrace, "-F", "call", "-v", "-F", "call: n == 0", "-F", "demo: ret == 9") == "1"
    assert (shown(ticktrace, "-I"), shown(ticktrace, "-S")) == ("02m", "01m")


def test_a_filter_after_a_file_is_for_that_file(ticktrace, trace):
    assert shown(ticktrace, "-i", "trace.dat", "-F", "print") == "m"
    assert shown(ticktrace, "-i", "trace.dat", "-F", "print", "-i", "trace.dat") == "012mm"
    assert shown(ticktrace, "-F", "print", "-i", "trace.dat", "-i", "trace.dat") == "m"


def test_a_stack_stays_with_its_event(ticktrace, tmp_path, trace):
    trace.define("ftrace", "kernel_stack", "int size; unsigned long caller[1]", '""')
    for cpu in (0, 1):
        trace.top.add(cpu, 3000, "kernel_stack", caller=[trace.marker_ip])
    trace.write(tmp_path / "trace.dat")
    assert names(ticktrace("report", "-F", "print").stdout) == ["print", "kernel_stack"]
    assert names(ticktrace("report", "-F", "print", "-v", "-F", "kernel_stack").stdout) == ["print"]


def test_a_tested_filter_shows_what_is_left_of_it(ticktrace, trace):
    output = ticktrace("report", "-T", "-F", 'call,print,sched: n==1 && name!="a" || ip>2').stdout
    assert output.startswith(""" 'call: (n == 1) && (name != "a")'\n 'sched_switch: FALSE'\n"""
                             " 'print: ip > 2'\ncpus=2\n")


@pytest.mark.parametrize("text, reason", {
    "cal": "did you mean call", "": "name is missing", "call: n ==": "at the end",
    "call: n = 1": "such as ==", "call: (n": "')'", 'call: name == "a': "closing quote",
    "call: n == 99999999999999999999": "64 bits", 'call: name =~ "["': "regular expression",
    "call: name =~ 5": "quotes", 'call: 1 == "a"': "only a field", "call: " + "(" * 500: "nested",
}.items(), ids=lambda text: text[:24])
def test_a_bad_filter_is_refused(ticktrace, trace, text, reason):
    done = ticktrace("report", "-F", text, status=1)
    assert done.stdout == "" and reason in done.stderr


def test_a_field_that_no_event_has_is_pointed_out(ticktrace, trace):
    assert "field 'sh'" in ticktrace("report", "-F", "call: name == sh").stderr


def random_condition(rng, depth):
    if depth == 0:
        sign = rng.choice("== != < <= > >= &".split())
        return f"{rng.choice(['n', 'ret'])} {sign} {rng.randrange(40)}"
    left, right = (random_condition(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice([f"({left}) && ({right})", f"({left}) || ({right})", f"!({left})"])


def test_random_filters_agree_with_trace_cmd(ticktrace, tmp_path):
    rng = random.Random(3)
    rows = [dict(n=n, ret=rng.randrange(40)) for n in range(40)]
    path = demo_trace(rows).write(tmp_path / "t.dat")
    for _ in range(25):
        text = "call: " + random_condition(rng, 3)
        ours = ticktrace("report", "-F", text, path).stdout
        assert texts(ours) == re.findall(r"call: +(\d+)", stock_report(path, "-F", text)), text


def test_a_task_is_picked_with_the_switches_to_it(ticktrace, tmp_path, trace):
    trace.top.add(0, 3000, "sched_switch", next_pid=7, next_prio=5)
    trace.top.add(0, 3001, "sched_switch", next_pid=8)
    trace.write(tmp_path / "trace.dat")
    assert shown(ticktrace, "--pid", "7,99") == shown(ticktrace, "--comm", "Web Content") == "12]"
    assert shown(ticktrace, "--pid", "7", "-F", "print", "-v", "-F", "call: n == 1") == "2m]"
    assert "no task 'web'" in ticktrace("report", "--comm", "web", status=1).stderr
