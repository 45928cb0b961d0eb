# SPDX-License-Identifier: LGPL-2.1-or-later
"""view, with a script in the place of KernelShark's window."""
import os
import subprocess

import pytest

from support import tracegen
from support.mixed import START, mixed_trace
from support.peers import kernelshark_rows
from support.truth import shown_marks


@pytest.fixture
def viewer(tmp_path):
    """Makes the script, and returns the environment in which view finds it."""
    def install(ending=""):
        (tmp_path / "scratch").mkdir()
        script = tmp_path / "kernelshark"
        script.write_text(f'#!/bin/sh\ncp -p -- "$2" seen.dat\necho "$1 $2"\n{ending}\n')
        script.chmod(0o755)
        return {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path / "scratch")}
    return install


def one_clock(path, **layout):
    trace = tracegen.Trace(**layout)
    trace.top.marker(0, START, "mark 0")
    trace.write(path)


def test_mixed_clocks_are_shown_from_a_private_copy(ticktrace, tmp_path, viewer):
    trace, marks = mixed_trace(60)
    trace.write(tmp_path / "trace.dat")
    ticktrace("view", env=viewer("exit 3"), status=3)
    assert shown_marks(kernelshark_rows(tmp_path / "seen.dat")) == [
        (number, mark.time) for number, mark in enumerate(marks)]
    assert (tmp_path / "seen.dat").stat().st_mode & 0o777 == 0o600
    assert not list((tmp_path / "scratch").iterdir())


def test_one_clock_needs_no_copy(ticktrace, tmp_path, viewer):
    one_clock(tmp_path / "a b;.dat")
    assert ticktrace("view", "a b;.dat", env=viewer()).stdout == "-i a b;.dat\n"


@pytest.mark.parametrize("name, compression", [("trace.dat.1", "none"), ("trace.dat", "zlib")])
def test_what_kernelshark_would_refuse_is_copied(ticktrace, tmp_path, viewer, name, compression):
    one_clock(tmp_path / name, compression=compression)
    assert ticktrace("view", "-i", name, env=viewer()).stdout.endswith(".dat\n")
    assert shown_marks(kernelshark_rows(tmp_path / "seen.dat")) == [(0, START)]


def test_clocks_that_cannot_be_related_are_shown_with_a_warning(ticktrace, tmp_path, viewer):
    trace = tracegen.Trace()
    trace.top.marker(0, START, "local")
    trace.instance("a", "perf").marker(0, START, "perf")
    trace.write(tmp_path / "trace.dat")
    done = ticktrace("view", env=viewer())
    assert done.stdout == "-i trace.dat\n" and "cannot be trusted" in done.stderr


def test_a_signal_removes_the_copy(ticktrace, tmp_path, viewer):
    mixed_trace(20)[0].write(tmp_path / "trace.dat")
    with subprocess.Popen([ticktrace.path, "view"], cwd=tmp_path, stdout=subprocess.PIPE,
                          env=ticktrace.environment | viewer("exec sleep 60")) as view:
        view.stdout.readline()
        assert list((tmp_path / "scratch").iterdir())
        view.terminate()
    assert not list((tmp_path / "scratch").iterdir())


def test_a_missing_kernelshark_is_named(ticktrace, tmp_path):
    one_clock(tmp_path / "trace.dat")
    stderr = ticktrace("view", env={"PATH": str(tmp_path)}, status=1).stderr
    assert "install the kernelshark package" in stderr
