# SPDX-License-Identifier: LGPL-2.1-or-later
"""No output replaces an input, or lets in anyone whom its input keeps out."""
import os
import stat

import pytest

from support.machine_trace import Machine

WRITERS = ["convert -i IN -o OUT", "convert --timeline local -i IN -o OUT", "split -i IN -o OUT",
           "export -i IN -o OUT", "export --format perfetto -i other.dat -i IN -o OUT",
           "wall -i IN --folded=OUT", "latency -i other.dat -i IN --html OUT",
           "clocks IN --html OUT", "restore -i IN -o OUT pages"]


@pytest.fixture
def trace(tmp_path):
    machine = Machine({7: "worker"})
    for time in range(0, 400, 100):
        machine.switch(time, 1, "R", 7)
        machine.syscall(time + 10, 0, 10, pid=7)
        machine.switch(time + 50, 7, "S", 1)
    (tmp_path / "pages").write_bytes(machine.top.cpus[0].data())
    machine.write(tmp_path / "other.dat")
    machine.write(tmp_path / "trace.dat")
    for name in "pages", "other.dat", "trace.dat":
        (tmp_path / name).chmod(0o644)
    return tmp_path / "trace.dat"


def words(command, source="trace.dat", output="out"):
    return command.replace("IN", source).replace("OUT", output).split()


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_that_is_an_input_is_refused_under_any_name(ticktrace, tmp_path, trace, command):
    before = trace.read_bytes()
    (tmp_path / "soft").symlink_to("trace.dat")
    (tmp_path / "here").symlink_to(".")
    os.link(trace, tmp_path / "hard")
    for source, output in [("trace.dat", "trace.dat"), ("trace.dat", str(trace)),
                           ("trace.dat", "here/./trace.dat"), ("soft", "trace.dat"),
                           ("trace.dat", "soft"), ("trace.dat", "hard")]:
        done = ticktrace(*words(command, source, output), status=1)
        assert "is the input file" in done.stderr and not done.stdout
        assert trace.read_bytes() == before and (tmp_path / "soft").is_symlink()


@pytest.mark.parametrize("command", [
    "convert trace.dat", "export -o trace.dat", "wall --folded=trace.dat", "split -o trace.dat",
    "latency --html trace.dat", "clocks --html trace.dat", "restore -i trace.dat pages"])
def test_so_is_one_that_only_a_default_makes_an_input(ticktrace, trace, command):
    before = trace.read_bytes()
    assert "is the input file" in ticktrace(*command.split(), status=1).stderr
    assert trace.read_bytes() == before


def test_no_numbered_part_replaces_the_input(ticktrace, tmp_path, trace):
    part = trace.rename(tmp_path / "part.0002")
    before = part.read_bytes()
    done = ticktrace("split", "-r", "-e", 2, "-i", part, "-o", "part", status=1)
    assert "is the input file" in done.stderr and part.read_bytes() == before


@pytest.mark.parametrize("command", [
    "wall -o new --folded=./new true", "latency -o new --html new true",
    "clocks --live -o new --html new"])
def test_nor_does_an_answer_replace_the_trace_that_is_recorded_for_it(ticktrace, command):
    assert "is the input file" in ticktrace(*command.split(), status=1).stderr


@pytest.mark.parametrize("verb", ["report", "export", "dump", "clocks", "wall", "hist", "split"])
def test_standard_output_may_not_lead_into_an_input(ticktrace, trace, verb):
    before = trace.read_bytes()
    with open(trace, "r+b") as output:
        assert "is the input file" in ticktrace(verb, stdout=output, status=1).stderr
    assert trace.read_bytes() == before


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_is_no_wider_than_its_input(ticktrace, tmp_path, trace, command):
    output = tmp_path / "out"
    for source, umask, old, expected in [
            (0o600, 0o022, None, 0o600), (0o640, 0o022, None, 0o640), (0o666, 0o022, None, 0o644),
            (0o444, 0o022, None, 0o644), (0o644, 0o077, None, 0o600), (0o600, 0o022, 0o644, 0o600),
            (0o644, 0o022, 0o600, 0o600)]:
        trace.chmod(source)
        output.unlink(missing_ok=True)
        if old:
            output.touch()
            output.chmod(old)
        ticktrace(*words(command), umask=umask)
        assert mode_of(output) == expected, oct(source)


def test_every_part_and_a_restored_trace_are_as_private(ticktrace, tmp_path, trace):
    (tmp_path / "pages").chmod(0o600)
    ticktrace("restore", "-i", trace, "-o", "out", "pages", umask=0o022)
    ticktrace("split", "-r", "-e", 8, "-i", "out", umask=0o022)
    assert [mode_of(path) for path in tmp_path.glob("out*")] == [0o600] * 3


def test_a_planted_hard_link_lends_no_permissions(ticktrace, tmp_path, trace):
    trace.chmod(0o666)
    (tmp_path / "pages").chmod(0o666)
    os.link(tmp_path / "pages", tmp_path / "out")
    ticktrace("export", "-o", "out", umask=0o022)
    assert mode_of(tmp_path / "out") == 0o644
