# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the scripts of trace-cmd's clients do without a kernel."""
import re
import subprocess

import pytest

from support.mixed import mixed_trace, trace_in_cycles
from support.project import ROOT


@pytest.fixture
def trace_cmd(ticktrace, tmp_path):
    (tmp_path / "trace-cmd").symlink_to(ticktrace.path)
    ticktrace.path = tmp_path / "trace-cmd"
    return ticktrace


@pytest.mark.parametrize("arguments", [[], ["--version"], ["--help"]], ids=str)
def test_under_trace_cmds_name_it_introduces_itself_as_that_does(trace_cmd, arguments):
    shown = trace_cmd(*arguments, status=None).stdout
    assert re.search(r"^trace-cmd version 3\.4\.\d+ \(ticktrace ", shown, re.M)
    assert {"record", "report"} <= set(re.findall(r"^ +([\w-]+) - \w", shown, re.M))


def test_completion_covers_that_name_only_if_it_is_ours(ticktrace, tmp_path):
    def completes(path):
        script = f". {ROOT}/cmd/completion.bash; complete -p trace-cmd"
        return subprocess.run(["bash", "-c", script],
                              env={"PATH": path}, capture_output=True).returncode == 0

    (tmp_path / "trace-cmd").symlink_to(ticktrace.path)
    assert completes(f"{tmp_path}:/usr/bin") and not completes("/usr/bin")


def test_the_environment_chooses_the_layout(ticktrace, tmp_path):
    mixed_trace(20)[0].write(tmp_path / "trace.dat")
    old = ticktrace("report", "--compat", "3.1").stdout
    assert old != ticktrace("report").stdout
    assert ticktrace("report", env={"TICKTRACE_COMPAT": "3.1"}).stdout == old
    assert ticktrace("report", "--compat", "3.4", env={"TICKTRACE_COMPAT": "3.1"}).stdout != old
    assert "TICKTRACE_COMPAT" in ticktrace("report", env={"TICKTRACE_COMPAT": "2"}, status=1).stderr


def test_values_as_people_type_them(ticktrace, tmp_path):
    mixed_trace()[0].write(tmp_path / "trace.dat")
    assert (ticktrace("report", "--timeline", "MONO").stdout
            == ticktrace("report", "--timeline", "mono").stdout)
    ticktrace("split", "-s", "0.1", "-o", "seconds")
    ticktrace("split", "-m", "100", "-o", "milliseconds")
    [first, second] = [ticktrace("report", path).stdout for path in tmp_path.glob("*seconds*")]
    assert first == second != ticktrace("report").stdout


def test_symbols_that_were_copied_without_root_get_a_warning(ticktrace, tmp_path):
    trace_in_cycles().write(tmp_path / "trace.dat")
    (tmp_path / "symbols").write_text("0000000000000000 T _text\n0000000000000000 T schedule\n")
    done = ticktrace("report", "--kallsyms", "symbols")
    assert "every address in symbols is 0" in done.stderr and "schedule" not in done.stdout
