# SPDX-License-Identifier: LGPL-2.1-or-later
"""split. Parts are put on mono and read by stock trace-cmd."""
import json
import resource

import pytest

from support import tracegen
from support.mixed import SECOND, START, mixed_trace
from support.peers import stock_events

MS = SECOND // 1000


@pytest.fixture
def marks(tmp_path):
    trace, marks = mixed_trace(400, compression="zstd")
    trace.write(tmp_path / "trace.dat")
    return [(*mark[:3], f"tracing_mark_write: {mark.text}") for mark in marks]


@pytest.fixture
def read(ticktrace, tmp_path):
    def events_on_mono(name):
        ticktrace("convert", "-i", name, "--timeline", "mono", "read.dat")
        return stock_events(tmp_path / "read.dat")
    return events_on_mono


@pytest.fixture
def parts(ticktrace, read):
    def split(*flags):
        told = [line.split() for line in ticktrace("split", "-r", *flags).stdout.splitlines()]
        assert [name for name, _, _ in told] == [f"trace.dat.{n + 1:04}:" for n in range(len(told))]
        events = [read(name[:-1]) for name, _, _ in told]
        assert [int(count) for _, count, _ in told] == list(map(len, events))
        return events
    return split


def seconds(time):
    return f"{time // SECOND}.{time % SECOND:09}"


def by_buffer(events):
    buffers = {}
    for event in events:
        buffers.setdefault(event[:2], []).append(event)
    return buffers


def test_parts_by_events_add_up_to_the_whole(marks, parts):
    assert parts("-e", "150") == [marks[:150], marks[150:300], marks[300:]]


@pytest.mark.parametrize("flags", [["-m", "60"], ["-u", "60000"]])
def test_parts_by_time_add_up_to_the_whole(marks, parts, flags):
    found = parts(*flags)
    assert sum(found, []) == marks and len(found) > 2
    for part, following in zip(found, found[1:]):
        assert part[-1][2] <= part[0][2] + 60 * MS < following[0][2]


def test_a_duration_counts_from_the_start_time(marks, parts):
    early = [mark for mark in marks if mark[2] <= START + 100 * MS]
    assert parts("-m", "1100", seconds(START - SECOND)) == [early, marks[len(early):]]
    assert parts("-s", "1", "50") == [marks]


def test_each_cpu_may_be_counted_alone(marks, parts):
    found = parts("-c", "-e", "40")
    assert by_buffer(found[0]) == {key: each[:40] for key, each in by_buffer(marks).items()}
    assert by_buffer(sum(found, [])) == by_buffer(marks)


def test_pages_are_counted_for_each_cpu(marks, parts):
    found = parts("-p", "1")
    assert by_buffer(sum(found, [])) == by_buffer(marks)
    for events in by_buffer(found[0]).values():
        assert 2000 < sum(len(event[3]) for event in events) < 4096


def test_a_window_includes_both_its_ends(ticktrace, marks, read):
    ticktrace("split", seconds(marks[100][2]), seconds(marks[200][2]))
    assert read("trace.dat.1") == marks[100:201]
    ticktrace("split", "-o", "head", "0.0", seconds(marks[9][2]))
    assert read("head") == marks[:10]
    ticktrace("split", "-o", "five", "-e", "5", seconds(marks[50][2]))
    assert read("five") == marks[50:55]
    ticktrace("split", "-o", "all", "-s", "1")
    assert read("all") == marks


@pytest.mark.parametrize("flags, names", [
    (["--top"], {"": ""}), (["-B", "b", "-B", "a"], {"a": "a", "b": "b"}),
    (["-B", "a", "-t", "-B", "b"], {"a": "", "b": "b"}),
    (["--top", "-b", "old", "-B", "b", "-t"], {"": "old", "b": ""})])
def test_kept_instances_keep_their_clocks(ticktrace, marks, read, flags, names):
    ticktrace("split", "-o", "part", *flags)
    assert read("part") == [(names[mark[0]], *mark[1:]) for mark in marks if mark[0] in names]


def test_one_cpu(ticktrace, marks, read):
    ticktrace("split", "-o", "part", "-C", "1")
    assert read("part") == [mark for mark in marks if mark[1] == 1]


def test_a_part_with_one_event_has_the_clocks_of_the_whole(ticktrace, marks):
    ticktrace("split", "-e", "1")
    whole, part = (json.loads(ticktrace("clocks", "--json", "-i", name).stdout.replace(name, ""))
                   for name in ("trace.dat", "trace.dat.1"))
    assert part == whole


def test_losses_options_and_version_are_kept(ticktrace, tmp_path):
    trace = tracegen.Trace(version=6)
    trace.top.options.append((0x7fff, b"a future option"))
    for number in range(40):
        if number % 7 == 3:
            trace.top.lose(0, number if number % 2 else None)
        trace.top.marker(0, START + number, f"mark {number}")
    trace.write(tmp_path / "trace.dat")
    ticktrace("split", "-r", "-e", "10", "-o", "part")
    names = sorted(tmp_path.glob("part.*"))
    assert sum(map(stock_events, names), []) == stock_events(tmp_path / "trace.dat")
    assert all(b"tracing6" in data and b"a future option" in data
               for data in (name.read_bytes() for name in names))


def test_ticks_are_given_as_report_prints_them(ticktrace, tmp_path):
    trace = tracegen.Trace(clock="counter")
    for count in range(1, 10):
        trace.top.marker(0, count, "tick")
    trace.write(tmp_path / "trace.dat")
    ticktrace("split", "3", "5")
    assert [event[2] for event in stock_events(tmp_path / "trace.dat.1")] == [3, 4, 5]
    assert "ticks" in ticktrace("split", "-m", "1", status=1).stderr


def test_512_cpus_need_few_descriptors(ticktrace, tmp_path):
    trace = tracegen.Trace(cpus=512, compression="zstd")
    for cpu in range(512):
        trace.top.marker(cpu, START + cpu, "here")
    trace.write(tmp_path / "trace.dat")
    ticktrace("split", "-e", "500",
              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert [event[1] for event in stock_events(tmp_path / "trace.dat.1")] == list(range(500))


@pytest.mark.parametrize("arguments, message", [
    (["-e", "1", "-m", "1"], "only one of"), (["-e", "0"], "-e"),
    (["-o", "trace.dat"], "the input"),
    (["-t"], "must follow -B"), (["-B", "a", "-b", "x"], "must follow --top"),
    (["-B", "c"], "no instance 'c'"), (["-B", "a", "-B", "a"], "twice"),
    (["--top", "-B", "a", "-t"], "two instances would be the top level"),
    (["--top", "-b", "a", "-B", "a"], "two instances would be named a"),
    (["soon"], "start time"), (["2", "1"], "before the start"), (["1", "2", "3"], "not '3'"),
    (["5000"], "no events"), (["-s", "1", "50"], "no events"), (["-C", "9"], "no events")])
def test_a_refusal_writes_nothing(ticktrace, tmp_path, marks, arguments, message):
    before = (tmp_path / "trace.dat").read_bytes()
    assert message in ticktrace("split", *arguments, status=1).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_damage_is_named_once_and_the_rest_is_split(ticktrace, tmp_path):
    path = mixed_trace(300, version=6)[0].write(tmp_path / "trace.dat")
    path.write_bytes(path.read_bytes()[:-4096])
    done = ticktrace("split", "-e", "200", "1", status=1)
    assert done.stderr.count("truncated") == 1 and done.stdout == "trace.dat.1: 200 events\n"
