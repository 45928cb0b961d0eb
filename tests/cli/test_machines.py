# SPDX-License-Identifier: LGPL-2.1-or-later
"""Machines with the same pids, CPUs and addresses. Each must get the answer that it gets alone."""
import csv
import html
import io
import json
import re

import pytest

from support.busy_machine import BusyMachine
from support.machine_trace import SECOND, Machine

BOTH = "-i", "ann.dat", "-i", "bob.dat"
HOSTS = "ann", "bob"


@pytest.fixture(params=range(3))
def machines(request, tmp_path):
    """Machines are told apart by boot id, by trace id or by file, in turn."""
    for number, host in enumerate(HOSTS, 1):
        identity = [{"boot_id": host, "trace_id": 9}, {"trace_id": number}, {}][request.param]
        BusyMachine(host, f"{host}{request.param}", **identity).write(tmp_path / f"{host}.dat")


def answer(ticktrace, *words):
    return json.loads(ticktrace(*words, "--json").stdout)


def of_machine(host, rows):
    return [row for row in rows if row["machine"] == host]


@pytest.mark.parametrize("question, tables", [
    ("wall", "rows waits"), ("wall -P 3", "rows waits"), ("cpus --log", "rows spans"),
    ("cpus -P 3", "rows"), ("latency", "rows"), ("latency -P 3", "rows"),
    ("latency --start block_rq_issue --end block_rq_complete --match sector", "rows"),
    ("latency --start sched_waking --end sched_switch --match pid=next_pid --by pid", "rows")])
def test_json_rows_are_those_of_each_machine_alone(ticktrace, machines, question, tables):
    both = answer(ticktrace, *question.split(), *BOTH)
    alone = {host: answer(ticktrace, *question.split(), "-i", f"{host}.dat") for host in HOSTS}
    for table in tables.split():
        assert len(both[table]) == sum(len(each[table]) for each in alone.values())
        for host in HOSTS:
            assert of_machine(host, both[table]) == alone[host][table] != []


@pytest.mark.parametrize("question", ["hist", "mem", "report --profile",
                                      "report --profile --by-comm"])
def test_text_answers_have_a_section_for_each_machine(ticktrace, machines, question):
    sections = re.split(r"(?m)^machine: (.*)\n", ticktrace(*question.split(), *BOTH).stdout)
    assert tuple(sections[1::2]) == HOSTS
    for host, section in zip(HOSTS, sections[2::2]):
        alone = ticktrace(*question.split(), "-i", f"{host}.dat").stdout
        assert section.strip() == alone.removeprefix("cpus=2").strip() != ""


def test_folded_stacks_start_with_the_machine(ticktrace, machines):
    assert sorted(ticktrace("wall", "--folded", *BOTH).stdout.splitlines()) == sorted(
        f"{host};{line}" for host in HOSTS
        for line in ticktrace("wall", "--folded", "-i", f"{host}.dat").stdout.splitlines())


@pytest.mark.parametrize("verb", ["wall", "cpus", "latency", "clocks"])
def test_a_table_names_machines_only_if_there_are_several(ticktrace, machines, verb):
    both = ticktrace(verb, *BOTH).stdout
    assert {"machine", *HOSTS} <= set(re.findall(r"(?m)^(\w+)  ", both))
    assert "machine" not in ticktrace(verb, "-i", "ann.dat").stdout


def test_exported_events_are_those_of_each_machine_alone(ticktrace, machines):
    def events(*inputs):
        return [json.loads(line) for line in ticktrace("export", *inputs).stdout.splitlines()]

    both = events(*BOTH)
    for host in HOSTS:
        assert of_machine(host, both) == [event | {"machine": host, "file": f"{host}.dat"}
                                          for event in events("-i", f"{host}.dat")]
    cells = csv.DictReader(io.StringIO(ticktrace("export", "--format", "csv", *BOTH).stdout))
    assert [(row["machine"], row["comm"]) for row in cells] == [
        (event["machine"], event["comm"]) for event in both]


@pytest.mark.parametrize("identities, names", [
    ([{"boot_id": "x", "trace_id": 1}, {"boot_id": "x", "trace_id": 2}], ["ann", "ann"]),
    ([{"trace_id": 1}, {"trace_id": 1}], ["ann", "ann"]),
    ([{"boot_id": "x", "trace_id": 1}, {"trace_id": 1}], ["ann", "ann"]),
    ([{"boot_id": "x"}, {"boot_id": "y"}], ["ann@0.dat", "ann@1.dat"]),
    ([{}, {}], ["ann@0.dat", "ann@1.dat"])])
def test_a_machine_is_one_boot(ticktrace, tmp_path, identities, names):
    for number, identity in enumerate(identities):
        BusyMachine("ann", number, **identity).write(tmp_path / f"{number}.dat")
    inputs = "-i", "0.dat", "-i", "1.dat"
    assert [row["machine"] for row in answer(ticktrace, "clocks", *inputs)["instances"]] == names
    assert len(answer(ticktrace, "cpus", *inputs)["rows"]) == 2 * len(set(names))


def test_no_two_machines_have_one_name(ticktrace, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        BusyMachine("ann", folder).write(tmp_path / folder / "trace.dat")
    rows = answer(ticktrace, "clocks", "-i", "a/trace.dat", "-i", "b/trace.dat")["instances"]
    assert [row["machine"] for row in rows] == ["ann@trace.dat#1", "ann@trace.dat#2"]


def test_a_machines_name_stays_text(ticktrace, tmp_path):
    hostile = '=\x1b[2J;"</script><b>'
    BusyMachine("ann", 1).write(tmp_path / "ann.dat")
    trace = BusyMachine("bob", 2)
    trace.options = [(number, data.replace(b"bob", hostile.encode()))
                     for number, data in trace.options]
    trace.write(tmp_path / "bob.dat")
    for question in ("wall", "wall --folded", "cpus", "cpus --log", "hist", "mem",
                     "report --profile", "latency --html l.html", "clocks --html c.html"):
        done = ticktrace(*question.split(), *BOTH)
        assert "</script>" in done.stdout and "\x1b" not in done.stdout + done.stderr, question
    for page in "l.html", "c.html":
        text = (tmp_path / page).read_text()
        assert "</script><b>" in html.unescape(text) and "</script>" not in text
    folded = ticktrace("wall", "--folded", *BOTH).stdout.splitlines()
    assert all(line.split(";")[1][:3] in HOSTS for line in folded)
    assert of_machine(hostile, answer(ticktrace, "cpus", *BOTH)["rows"])
    assert ",\"'=" in ticktrace("export", "--format", "csv", *BOTH).stdout


def test_a_machine_without_the_events_is_left_out_with_a_note(ticktrace, tmp_path):
    BusyMachine("ann", 1).write(tmp_path / "ann.dat")
    silent = Machine(host="bob")
    silent.top.marker(0, SECOND, "hello")
    silent.write(tmp_path / "bob.dat")
    both = answer(ticktrace, "wall", *BOTH)
    assert both["rows"] == answer(ticktrace, "wall", "-i", "ann.dat")["rows"]
    assert [note[:5] for note in both["notes"]] == ["bob: "]


def test_a_loss_on_one_machine_leaves_the_other_whole(ticktrace, tmp_path):
    for host in HOSTS:
        trace = Machine(host=host)
        trace.at(0, "sys_enter", id=0)
        if host == "bob":
            trace.top.lose(0, 3)
        trace.at(50 if host == "bob" else 100, "sys_exit", id=0)
        trace.write(tmp_path / f"{host}.dat")
    both = answer(ticktrace, "latency", "--syscalls", *BOTH)
    assert [(row["machine"], row["total_ns"]) for row in both["rows"]] == [("ann", 100)]
    assert both["lost_events"] == 3


def test_a_request_is_paired_with_its_reply_on_another_machine(ticktrace, tmp_path):
    client, server = Machine(host="ann"), Machine(host="bob")
    for number in range(1, 4):
        client.at(1000 * number, "ask", id=number)
        server.at(1010 * number, "reply", ticket=number)
    client.write(tmp_path / "ann.dat")
    server.write(tmp_path / "bob.dat")
    question = "latency", *BOTH, "--start", "ask", "--end", "reply"
    row, = answer(ticktrace, *question, "--match", "id=ticket")["rows"]
    assert (row["machine"], row["count"], row["total_ns"]) == ("ann", 3, 60)
    # Both events are in a task 1, but not in the same one.
    assert json.loads(ticktrace(*question, "--json", status=1).stdout)["rows"] == []
