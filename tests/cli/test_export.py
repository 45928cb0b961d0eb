# SPDX-License-Identifier: LGPL-2.1-or-later
"""export's text formats, read back by Python's own parsers."""
import csv
import io
import json
import random
import struct

import pytest

from support import tracegen
from support.mixed import CLOCKS, READINGS, START, empty_trace, mixed_trace
from support.typed import TIME, typed_trace


@pytest.fixture
def jsonl(ticktrace):
    def rows(*flags, **checks):
        lines = ticktrace("export", *flags, text=False, **checks).stdout.split(b"\n")
        assert lines.pop() == b""
        return [json.loads(line.decode()) for line in lines]
    return rows


@pytest.fixture
def cells(ticktrace):
    def rows(*flags):
        text = ticktrace("export", "--format", "csv", *flags, text=False).stdout.decode()
        return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    return rows


@pytest.mark.parametrize("layout", [{}, {"big_endian": True, "long_size": 4, "version": 6}],
                         ids=str)
def test_every_kind_of_field_is_typed_and_exact(tmp_path, jsonl, cells, layout):
    trace, expected = typed_trace(**layout)
    trace.write(tmp_path / "trace.dat")
    assert jsonl() == [
        {"ts_ns": time, "raw_ts": time, "instance": "", "cpu": 1, "pid": 1, "comm": "init",
         "system": system, "event": event, "fields": fields} | ({"symbols": names} if names else {})
        for time, (system, event, fields, names) in enumerate(expected, TIME)]
    assert [(int(row["ts_ns"]), row["system"], row["event"], json.loads(row["fields"]),
             json.loads(row["symbols"] or "null")) for row in cells()] == [
        (time, *row) for time, row in enumerate(expected, TIME)]


def test_rows_are_on_one_timeline_and_keep_their_raw_times(tmp_path, jsonl):
    trace, marks = mixed_trace(100)
    trace.write(tmp_path / "trace.dat")
    for flags, clock in ([], "mono"), (["--timeline", "realtime"], "realtime"):
        rows = jsonl(*flags)
        assert [(row["instance"], row["cpu"], row["ts_ns"], row["raw_ts"]) for row in rows] == [
            (name, cpu, READINGS[clock](time), READINGS[CLOCKS[name]](time))
            for name, cpu, time, _ in marks]


def test_reports_flags_pick_the_rows(tmp_path, jsonl):
    trace, marks = mixed_trace(100)
    trace.write(tmp_path / "trace.dat")
    first, last = (f"{marks[at].time / 1e9:.9f}" for at in (10, 60))
    picks = [(["-B", "a"], lambda mark: mark.instance == "a"),
             (["--cpu", "1"], lambda mark: mark.cpu == 1),
             (["--from", first, "--to", last], lambda mark: mark in marks[10:61]),
             (["-F", 'print: buf =~ "xx"'], lambda mark: "xx" in mark.text),
             (["-v", "-F", 'print: buf =~ "xx"'], lambda mark: "xx" not in mark.text)]
    for flags, wanted in picks:
        assert [row["ts_ns"] for row in jsonl(*flags)] == [m.time for m in marks if wanted(m)]


def test_losses_are_rows_that_no_filter_hides(tmp_path, jsonl, cells):
    trace = tracegen.Trace()
    for count in (77, None):
        trace.top.lose(1, count)
        trace.top.marker(1, START, "after")
    trace.write(tmp_path / "trace.dat")
    losses = [{"ts_ns": START, "raw_ts": START, "instance": "", "cpu": 1, "pid": None, "comm": None,
               "system": "ticktrace", "event": "lost_events", "fields": {"count": count}}
              for count in (77, None)]
    assert jsonl()[::2] == jsonl("-F", "sched_switch") == losses
    assert [row["event"] for row in cells()] == ["lost_events", "print"] * 2


def test_dropped_events_which_no_page_marks_come_last(tmp_path, jsonl):
    trace = tracegen.Trace()
    trace.top.marker(1, START, "before the buffer filled")
    trace.top.marker(0, START + 9, "on another CPU")
    trace.top.options.append((tracegen.LOSSES, struct.pack("<IIQQIQQ", 2, 0, 0, 0, 1, 0, 55)))
    trace.write(tmp_path / "trace.dat")
    assert [(row["event"], row["cpu"], row["ts_ns"], row["raw_ts"], row["fields"])
            for row in jsonl()[2:]] == [("dropped_events", 1, START + 9, START, {"count": 55})]
    assert len(jsonl("--from", "1")) == 2 and len(jsonl("--cpu", "0")) == 1


def mended(data):
    """Each byte that is not part of valid UTF-8 becomes the code point of its number."""
    text = data.decode(errors="surrogateescape")
    return "".join(chr(ord(c) - 0xdc00) if 0xdc80 <= ord(c) <= 0xdcff else c for c in text)


def test_any_bytes_stay_text(tmp_path, jsonl, cells):
    chance = random.Random(5)
    pieces = [bytes([byte]) for byte in range(1, 256)] + ["é€😀".encode(), b'"', b",", b"\\"] * 30
    texts = [b"".join(chance.choices(pieces, k=chance.randrange(1, 9))) for _ in range(500)]
    names = [b"n" + text.replace(b"\n", b"") + b"n" for text in texts]
    trace = tracegen.Trace()
    for pid, text in enumerate(texts, 2):
        trace.tasks[pid] = names[pid - 2]
        trace.top.marker(0, START + pid, text, pid=pid)
    trace.write(tmp_path / "trace.dat")
    expected = [(mended(name), mended(text) + "\n") for name, text in zip(names, texts)]
    assert [(row["comm"], row["fields"]["buf"]) for row in jsonl()] == expected
    assert [(row["comm"], json.loads(row["fields"])["buf"]) for row in cells()] == expected


def test_a_formula_stays_text_in_csv(tmp_path, cells):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "=a,\"b\""]
    trace = tracegen.Trace()
    for pid, name in enumerate(names, 2):
        trace.tasks[pid] = name
        trace.instance(f" {name}", "local").marker(0, START + pid, name, pid=pid)
    trace.write(tmp_path / "trace.dat")
    assert [(row["comm"], row["instance"]) for row in cells()] == [
        (f"'{name}", f"' {name}") for name in names]


def test_ticks_become_nanoseconds_or_are_not_called_so(ticktrace, tmp_path, jsonl):
    trace, _ = empty_trace()
    for instance in trace.instances:
        instance.clock = "x86-tsc"
    trace.top.marker(0, READINGS["x86-tsc"](START), "calibrated")
    trace.write(tmp_path / "trace.dat")
    assert jsonl()[0]["ts_ns"] == START
    trace = tracegen.Trace(clock="x86-tsc")
    trace.top.marker(0, 3000, "not calibrated")
    trace.write(tmp_path / "trace.dat")
    assert [(row["ts_ns"], row["raw_ts"]) for row in jsonl()] == [(None, 3000)]
    assert jsonl("--ts2secs", "2000000000")[0]["ts_ns"] == 1500
    assert "--ts2secs" in ticktrace("export", "-o", "x.pftrace", status=1).stderr


def test_several_files_are_told_apart(tmp_path, jsonl, cells):
    for name, time in ("late.dat", START + 1), ("early.dat", START):
        trace = tracegen.Trace()
        trace.top.marker(0, time, name)
        trace.write(tmp_path / name)
    for read in jsonl, cells:
        assert [row["file"] for row in read("late.dat", "early.dat")] == ["early.dat", "late.dat"]


def test_output_files(ticktrace, tmp_path):
    mixed_trace(5)[0].write(tmp_path / "trace.dat")
    ticktrace("export", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("ts_ns,raw_ts,instance,")
    ticktrace("export", "-o", "out.csv", "--format", "jsonl")
    assert (tmp_path / "out.csv").read_text() == ticktrace("export").stdout
    assert "is the input" in ticktrace("export", "-o", "trace.dat", status=1).stderr
    assert "No space" in ticktrace("export", "-o", "/dev/full", status=1).stderr
    assert "jsonl, csv and perfetto" in ticktrace("export", "--format", "xml", status=1).stderr


def test_a_cut_file_gives_what_is_intact_and_fails(tmp_path, jsonl):
    path = mixed_trace(300, version=6)[0].write(tmp_path / "trace.dat")
    path.write_bytes(path.read_bytes()[:-4096])
    assert 200 < len(jsonl(status=1)) < 300
