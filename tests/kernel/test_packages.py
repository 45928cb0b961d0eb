# SPDX-License-Identifier: LGPL-2.1-or-later
"""The main job on a real kernel, from the package and the installed library, for stock readers."""
import json
import subprocess

import pytest

from support.installed import compile_example, install, run_make
from support.peers import kernelshark_rows, stock_report
from support.project import BUILD, make
from support.truth import errors, misordered, shown_marks

MIXED = "-C x86-tsc -e sched_switch -B a -C local -e sched_switch -B b -C mono -e sched_switch"
WORST_ERROR_NS = 500


@pytest.fixture(scope="module")
def recorded(guests, tmp_path_factory):
    """The folder in which the guest left its files."""
    folder = tmp_path_factory.mktemp("packages")
    prefix = install(folder)
    done = run_make("deb")
    assert done.returncode == 0, done.stderr
    package = max(BUILD.glob("ticktrace_*.deb"), key=lambda path: path.stat().st_mtime)
    assert b"libtraceevent1" in subprocess.check_output(["dpkg-deb", "-f", package, "Depends"])
    subprocess.run(["dpkg-deb", "--extract", package, folder / "deb"], check=True)
    example = compile_example("record", prefix)
    guest = guests("icount")
    before = guest.snapshot()
    guest.run(f"""
        host=/run/host{folder}
        $host/deb/usr/bin/ticktrace record -o mixed.dat {MIXED} truth 3000 top a b >two-steps.txt
        $host/deb/usr/bin/ticktrace convert -i mixed.dat --timeline mono -o two-steps.dat
        $host/prefix/bin/ticktrace record -o one-step.dat --timeline mono --file-version 6 \\
            {MIXED} truth 600 top a b >one-step.txt
        LD_LIBRARY_PATH=$host/prefix/lib $host/{example.name} example.dat >example.txt""")
    assert guest.snapshot() == before
    return guest.folder


@pytest.mark.parametrize("name", ["two-steps", "one-step"])
@pytest.mark.parametrize("reader", [stock_report, kernelshark_rows])
def test_stock_readers_show_true_times(recorded, name, reader):
    marks = shown_marks(reader(recorded / f"{name}.dat"))
    assert misordered(marks) == 0
    assert max(errors(marks, (recorded / f"{name}.txt").read_text()).values()) <= WORST_ERROR_NS


def test_conversion_keeps_every_event_and_its_time(recorded, ticktrace):
    before, after = (ticktrace("report", "-t", "-i", recorded / name).stdout
                     for name in ("mixed.dat", "two-steps.dat"))
    assert after == before and "sched_switch" in after


def test_the_recording_example(recorded, ticktrace):
    assert (recorded / "example.txt").read_text() == "0 events were lost\n"
    clocks = json.loads(ticktrace("clocks", "--json", "-i", recorded / "example.dat").stdout)
    assert {("tasks", "local"), ("timers", "mono")} <= {
        (each["name"], each["clock"]) for each in clocks["instances"]}
    rows = map(json.loads, ticktrace("export", "-i", recorded / "example.dat").stdout.splitlines())
    assert {(row["instance"], row["event"]) for row in rows if row["comm"] == "record"} == {
        ("tasks", "sched_switch"), ("timers", "hrtimer_start")}


def test_the_librarys_recorder_takes_a_tracer_and_a_size_and_puts_all_back(guest, ticktrace):
    before = guest.snapshot()
    guest.put("record.py", f"""if True:
        import ctypes, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 4000))
        tt = ctypes.CDLL("/run/host{make('build/libticktrace.so')}")
        tt.tt_recorder_new.restype = ctypes.c_void_p
        recorder, lost = ctypes.c_void_p(tt.tt_recorder_new(b"trace.dat")), ctypes.c_uint64()
        assert tt.tt_recorder_set_tracer(recorder, b"a", b"function") == 0
        assert tt.tt_recorder_set_buffer_kb(recorder, b"a", 2000) == 0
        assert tt.tt_recorder_start(recorder) == 0
        print(open("/sys/kernel/tracing/instances/a/buffer_size_kb").read())
        assert tt.tt_recorder_stop(recorder, ctypes.byref(lost)) == 0 and lost.value == 0
        assert resource.getrlimit(resource.RLIMIT_NOFILE) == (20, 4000)""")
    assert int(guest.run("/usr/bin/python3 -IS record.py").stdout) // 100 == 20
    assert guest.snapshot() == before
    assert "vfs_read" in ticktrace("report", "-B", "a").stdout
