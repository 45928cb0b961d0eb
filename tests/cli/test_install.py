# SPDX-License-Identifier: LGPL-2.1-or-later
"""make install and its kin, and a program built against what they leave."""
import re
import subprocess

import pytest

from support.installed import compile_example, install, run_make
from support.mixed import READINGS, START, empty_trace


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_uninstall_takes_back_all_that_install_put(tmp_path):
    where = [f"DESTDIR={tmp_path}/a root", "PREFIX=/opt/tt"]
    for _ in range(2):
        assert run_make("install-compat", *where).returncode == 0
    prefix = tmp_path / "a root/opt/tt"
    assert files_in(prefix) >= {
        "bin/ticktrace", "lib/libticktrace.so", "lib/libticktrace.so.0", "lib/libticktrace.a",
        "include/ticktrace/ticktrace.h", "share/man/man1/ticktrace.1",
        "share/man/man1/ticktrace-record.1", "share/bash-completion/completions/ticktrace"}
    assert "libdir=/opt/tt/lib\n" in (prefix / "lib/pkgconfig/libticktrace.pc").read_text()
    assert b"(ticktrace " in subprocess.check_output([prefix / "bin/trace-cmd", "--version"])
    assert (prefix / "share/bash-completion/completions/trace-cmd").is_symlink()
    assert run_make("uninstall", *where).returncode == 0
    assert not files_in(tmp_path)


def test_a_real_trace_cmd_is_never_touched(tmp_path):
    real = tmp_path / "usr/bin/trace-cmd"
    real.parent.mkdir(parents=True)
    real.write_text("the real one")
    done = run_make("install-compat", f"DESTDIR={tmp_path}", "PREFIX=/usr")
    assert done.returncode != 0 and "alone" in done.stderr
    run_make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/usr")
    assert files_in(tmp_path) == {"usr/bin/trace-cmd"} and real.read_text() == "the real one"


@pytest.mark.parametrize("library, flags",
                         [("libticktrace.so", ["-D"]), ("libticktrace.a", ["-g"])])
def test_the_libraries_export_just_what_the_header_declares(prefix, library, flags):
    header = (prefix / "include/ticktrace/ticktrace.h").read_text()
    declared = re.findall(r"^TT_API .*?(tt_\w+)\(", header, re.M)
    listing = subprocess.check_output(["nm", "--defined-only", *flags, prefix / "lib" / library],
                                      text=True)
    version = "@@TICKTRACE_[0-9.]+" if "-D" in flags else ""
    assert sorted(re.findall(rf" [B-Z] (\w+){version}$", listing, re.M)) == sorted(declared)
    assert len(re.findall(r" [B-Z] ", listing)) == len(declared)


@pytest.mark.parametrize("static", [False, True])
def test_the_reading_example(prefix, tmp_path, static):
    trace, instances = empty_trace()
    instances["a"].add(1, READINGS["local"](START), "sched_switch", next_comm="sh", next_pid=9)
    instances["b"].marker(0, START + 1, "not a switch")
    trace.top.add(0, READINGS["x86-tsc"](START + 2), "sched_switch", pid=0,
                  next_comm="init", next_pid=1)
    trace.write(tmp_path / "trace.dat")
    program = compile_example("switches", prefix, static)
    lines = subprocess.check_output([program], cwd=tmp_path, text=True).splitlines()
    assert lines[2:] == ["instance 'b': mono, within 0 ns", f"{START} cpu 1: init -> sh (9)",
                         f"{START + 2} cpu 0: <idle> -> init (1)"]
    failed = subprocess.run([program, tmp_path / "absent.dat"], capture_output=True, text=True)
    assert failed.returncode == 1 and "absent.dat" in failed.stderr
