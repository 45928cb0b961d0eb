# SPDX-License-Identifier: LGPL-2.1-or-later
"""restore -i on generated pages: other machines' layouts, and files that a crash has damaged."""
import random

import pytest

from support.tracegen import Trace


def crash(folder, cpus=(0, 1), seed=1, **layout):
    """Leaves a machine's description, its CPUs' files, and the trace that they should make."""
    chance = random.Random(seed)
    trace = Trace(cpus=max(cpus) + 1, clock="mono", **layout)
    trace.write(folder / "box.dat")
    time = 0
    for number in range(chance.randrange(1500, 2000)):
        time += chance.randrange(1, 1 << chance.randrange(1, 30))
        trace.top.marker(chance.choice(cpus), time, f"mark {number}")
    trace.write(folder / "whole.dat")
    for cpu in cpus:
        (folder / f"trace.dat.cpu{cpu}").write_bytes(trace.top.cpus[cpu].data())
    return sorted(f"trace.dat.cpu{cpu}" for cpu in cpus)


@pytest.mark.parametrize("seed, layout", enumerate([
    {}, {"version": 6}, {"compression": "zstd"}, {"big_endian": True, "long_size": 4},
    {"page_size": 65536}, {"cpus": (0, 2, 10)}]))
def test_the_trace_is_what_the_recorder_would_have_written(ticktrace, tmp_path, seed, layout):
    ticktrace("restore", "-i", "box.dat", *crash(tmp_path, seed=seed, **layout))
    assert ticktrace("report", "-t").stdout == ticktrace("report", "-t", "whole.dat").stdout


def test_files_with_other_names_count_in_order(ticktrace, tmp_path):
    for old, new in zip(crash(tmp_path), ("z", "a")):
        (tmp_path / old).rename(tmp_path / new)
    (tmp_path / "idle").touch()
    ticktrace("restore", "-i", "box.dat", "z", "a", "idle")
    assert ticktrace("report").stdout == ticktrace("report", "whole.dat").stdout.replace(
        "cpus=2", "cpus=3")


def test_damaged_pages_are_left_out_and_named(ticktrace, tmp_path):
    name, = crash(tmp_path, cpus=(0,))
    pages = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(pages[:4096] + b"\xee" * 4096 + pages[4096:] + pages[:100])
    done = ticktrace("restore", "-i", "box.dat", name, status=1)
    assert "offset 4096 is damaged" in done.stderr and "all but 2 damaged pages" in done.stderr
    assert ticktrace("report").stdout == ticktrace("report", "whole.dat").stdout


@pytest.mark.parametrize("files, said", [
    (["whole.dat"], "did you mean -i whole.dat"),
    (["text"], "holds no ring-buffer pages"),
    (["absent"], "cannot open absent"),
    (["trace.dat"], "would replace trace.dat"),
    (["trace.dat.cpu0", "./trace.dat.cpu0"], "both of CPU 0"),
])
def test_a_wrong_file_costs_nothing(ticktrace, tmp_path, files, said):
    crash(tmp_path)
    (tmp_path / "text").write_text("not pages\n" * 1000)
    (tmp_path / "trace.dat").write_text("old")
    assert said in ticktrace("restore", "-i", "box.dat", *files, status=1).stderr
    assert (tmp_path / "trace.dat").read_text() == "old"
