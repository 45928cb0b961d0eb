# SPDX-License-Identifier: LGPL-2.1-or-later
"""What comes from the kernel's BTF: the arguments of functions, and the names of constants."""
import re
import shlex

import pytest

from support.peers import newest_trace_cmd, output_of

FUNCTIONS = "-l vfs_read -l vfs_fstat -l ksys_mmap_pgoff -l p9_client_rpc -l schedule"


@pytest.fixture(scope="module")
def folder(guests):
    guest = guests("newest")
    work = "dd if=/etc/passwd of=/dev/null bs=123 status=none"
    guest.run(f"""
        ticktrace record -o function.dat -F -p function -O func-args {FUNCTIONS} {work}
        ticktrace record -o graph.dat -F -p function_graph -O funcgraph-args {FUNCTIONS} {work}
        ticktrace record -o plain.dat -F -p function {FUNCTIONS} {work}
        ticktrace record -o timer.dat -F -e hrtimer_start -e sys_enter_write -B other \\
            -e hrtimer_start bash -c 'read -t 0.01 < <(sleep 1) || printf "a\\nb\\0c"'
        {shlex.join(newest_trace_cmd())} record -o theirs.dat -F -p function -O func-args \\
            {FUNCTIONS} {work}
        ticktrace list -f '^(vfs_read|schedule|_printk)$' --proto > prototypes""")
    return guest.folder


def with_trace_cmds_letters(report):
    """It has fewer for a reschedule. test_kernel_text.py holds ours against the kernel's."""
    return re.sub(r"(?<=\d\] [d.])[lbB]", lambda found: "L" if found[0] == "l" else "N", report)


def our_report(ticktrace, path):
    return with_trace_cmds_letters(ticktrace("report", path).stdout)


def newest_report(path):
    return output_of(*newest_trace_cmd(), "report", "-i", path)


@pytest.mark.parametrize("name", ["function", "graph", "plain", "theirs"])
def test_the_text_is_trace_cmds(ticktrace, folder, name):
    ours = our_report(ticktrace, folder / f"{name}.dat")
    assert ours == newest_report(folder / f"{name}.dat")
    assert bool(re.search(r"vfs_read\(file=0x\w+, buf=0x\w+, count=0x7b, ", ours)) == (
        name != "plain")
    assert ("BTF" in ticktrace("dump", "--sections", folder / f"{name}.dat").stdout) == (
        name != "plain")


@pytest.mark.parametrize("name", ["function", "graph", "theirs"])
def test_arguments_outlast_convert_and_split(ticktrace, tmp_path, folder, name):
    whole = newest_report(folder / f"{name}.dat")
    ticktrace("convert", "--compression", "zlib", "-i", folder / f"{name}.dat", "-o", "c.dat")
    ticktrace("split", "-i", "c.dat", "-o", "s.dat", "0")
    for made in [tmp_path / "c.dat", *tmp_path.glob("s.dat*")]:
        assert newest_report(made) == whole == our_report(ticktrace, made)
        ticktrace("dump", "--validate", made)


@pytest.mark.parametrize("flags", [["--file-version", "6"], ["--compression", "none"]], ids=str)
def test_an_uncompressed_file_keeps_its_btf_and_stays_readable(ticktrace, tmp_path, folder, flags):
    whole = ticktrace("report", folder / "function.dat").stdout
    ticktrace("convert", *flags, "-i", folder / "function.dat", "-o", "plain.dat")
    assert ticktrace("report", "plain.dat").stdout == whole
    assert re.search(r"vfs_read\(\w+, \w+, 7b, ", newest_report(tmp_path / "plain.dat"))
    ticktrace("convert", "--file-version", "7", "--compression", "zstd", "-i", "plain.dat",
              "-o", "z")
    assert newest_report(tmp_path / "z") == with_trace_cmds_letters(whole)


def test_a_constant_has_its_name_in_every_copy(ticktrace, tmp_path, folder):
    ticktrace("convert", "--file-version", "6", "-i", folder / "timer.dat", "-o", "6.dat")
    ticktrace("split", "-B", "other", "-t", "-i", folder / "timer.dat", "-o", "part", "0")
    for path in [folder / "timer.dat", "6.dat", *tmp_path.glob("part*")]:
        modes = re.findall(r" mode=(\S+)", ticktrace("report", "-N", path).stdout)
        assert modes and all(mode.startswith(("ABS", "REL")) for mode in modes)
    assert "BTF" not in ticktrace("dump", "--sections", folder / "timer.dat").stdout


def test_every_written_byte_is_shown_and_exported(ticktrace, folder):
    shown = ticktrace("report", "-F", "sys_enter_write", folder / "timer.dat").stdout
    assert "({0x61,0xa" in shown and "0x62,0x0,0x63" in shown
    assert all("sys_enter_write" in line for line in shown.splitlines()[1:])
    assert "98,0,99" in ticktrace("export", "--format", "jsonl", folder / "timer.dat").stdout


def test_prototypes_are_the_kernels(folder):
    assert set((folder / "prototypes").read_text().splitlines()) >= {
        "vfs_read(struct file *file, char *buf, size_t count, loff_t *pos)", "schedule()",
        "_printk(const char *fmt, ...)"}
