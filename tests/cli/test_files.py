# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every shape of trace.dat is read, and damage is named."""
import os
import re
import resource
import subprocess

import pytest

from support import tracegen
from support.tracegen import Trace
from support.truth import shown_marks

LAYOUTS = [
    {"version": 6}, {"compression": "none"}, {"compression": "zlib"}, {"compression": "zstd"},
    {"version": 6, "big_endian": True, "long_size": 4}, {"big_endian": True, "compression": "zstd"},
    {"long_size": 4, "compression": "zlib"}, {"version": 6, "page_size": 65536},
    {"page_size": 65536, "compression": "zstd"}]


def filled(count=3000, **layout):
    trace = Trace(**layout)
    other = trace.instance("a", "local")
    for number in range(count):
        instance = other if number % 3 == 0 else trace.top
        instance.marker(number % trace.cpu_count, expected_time(number), f"mark {number}")
    return trace


def expected_time(number):
    # The gaps grow until they need time extends.
    return 1000 + number**3 * 17


def expected(count=3000):
    return [(number, expected_time(number)) for number in range(count)]


def report(ticktrace, **keywords):
    done = ticktrace("report", "-t", errors="replace", **keywords)
    return shown_marks(done.stdout), done.stderr


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_gives_the_same_events(ticktrace, tmp_path, layout):
    trace = filled(**layout)
    trace.options.append((40, b"an option of a later trace-cmd"))
    trace.write(tmp_path / "trace.dat")
    assert report(ticktrace) == (expected(), "")
    assert "is a valid" in ticktrace("dump", "-v").stdout


@pytest.mark.parametrize("verb", ["convert", "split"])
def test_an_offset_of_an_unknown_section_is_not_copied(ticktrace, tmp_path, verb):
    trace = filled()
    trace.later_sections[40] = b"a section of a later trace-cmd"
    trace.options.append((41, b"8 bytes."))
    trace.write(tmp_path / "trace.dat")
    assert "section 40" in ticktrace(verb, "-o", "copy", *["0"] * (verb == "split")).stderr
    [copy] = tmp_path.glob("copy*")
    listed = ticktrace("dump", "--options", copy).stdout
    assert "41" in re.findall(r"Option \D*(\d+)", listed) and "40," not in listed


def test_a_stale_offset_that_an_earlier_release_copied_is_no_damage(ticktrace, tmp_path):
    trace = filled()
    trace.top.options.append((tracegen.SETUP, b"events=print\n\0"))
    trace.options.append((23, trace.uint(1234, 8)))
    trace.write(tmp_path / "trace.dat")
    assert report(ticktrace) == (expected(), "")


def test_an_instance_may_have_its_own_page_size(ticktrace, tmp_path):
    trace = Trace(compression="zstd")
    large = trace.instance("a", "local", page_size=16384)
    for number, time in expected():
        (large if number % 2 else trace.top).marker(0, time, f"mark {number}")
    trace.write(tmp_path / "trace.dat")
    assert report(ticktrace) == (expected(), "")


def test_512_cpus_need_few_descriptors(ticktrace, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    filled(cpus=512, compression="zstd").write(tmp_path / "trace.dat")
    assert report(ticktrace, preexec_fn=limit) == (expected(), "")


@pytest.mark.parametrize("layout", [{"version": 6}, {"compression": "zstd"}], ids=str)
def test_offsets_past_4_gib(ticktrace, tmp_path, layout):
    trace = filled(**layout)
    trace.hole = 3 << 30
    path = trace.write(tmp_path / "trace.dat")
    assert path.stat().st_size > 6 << 30
    assert report(ticktrace) == (expected(), "")
    path.unlink()


def test_one_cpu_with_more_than_4_gib_of_pages(ticktrace, tmp_path):
    trace = Trace(version=6, cpus=1, page_size=65536)
    trace.top.marker(0, 5, "mark 0")
    trace.top.cpus[0].end_page()
    trace.top.marker(0, 6, "mark 1")
    path, gap = trace.write(tmp_path / "trace.dat"), 4 << 30
    start, size = trace.top.extents[0]
    # Zeroes are empty pages, and take no room on disk.
    patch(path, start + 65536, bytes(65536))
    patch(path, start + 65536 + gap, trace.top.cpus[0].pages[1])
    patch(path, trace.top.offset + 18, trace.uint(size + gap, 8))
    assert report(ticktrace) == ([(0, 5), (1, 6)], "")
    path.unlink()


def test_sizes_stated_4_bytes_short_are_tolerated(ticktrace, tmp_path):
    trace = filled(compression="zstd")
    path = trace.write(tmp_path / "trace.dat")
    data = path.read_bytes()
    for at, size in trace.top.extents.values():
        entry = trace.uint(at, 8)
        data = data.replace(entry + trace.uint(size, 8), entry + trace.uint(size - 4, 8))
    section = data.index(trace.uint(tracegen.HEADER_INFO, 2) + trace.uint(1, 2)) + 8
    path.write_bytes(data)
    patch(path, section, trace.uint(int.from_bytes(data[section:section + 8], "little") - 4, 8))
    assert report(ticktrace) == (expected(), "")


def test_a_truncated_file_prints_what_is_left(ticktrace, tmp_path):
    trace = filled(version=6)
    path = trace.write(tmp_path / "trace.dat")
    size = path.stat().st_size - 5000
    os.truncate(path, size)
    marks, messages = report(ticktrace, status=1)
    assert 2700 < len(marks) < 3000 and set(marks) < set(expected())
    assert f"CPU 1 of instance a: the file is truncated: it ends at offset {size}" in messages


def test_a_stock_v7_file_cut_before_its_table_of_cpus_is_salvaged(ticktrace, tmp_path):
    trace = Trace(version=6, cpus=3)
    for number, time in expected(9000):
        trace.top.marker(1 + number % 2, time, f"mark {number}")
    trace.options += [(tracegen.CPUSTAT, f"CPU: {cpu}\nentries: {cpu}\nread events: 0\n\0".encode())
                      for cpu in range(3)]
    path = tmp_path / "trace.dat"
    subprocess.run(["trace-cmd", "convert", "-i", trace.write(tmp_path / "v6.dat"), "-o", path,
                    "--file-version", "7", "--compression", "zstd"], check=True)
    whole = set(ticktrace("report").stdout.splitlines())
    os.truncate(path, path.stat().st_size - 9000)
    left = set(ticktrace("report", status=1).stdout.splitlines())
    assert left < whole and len(left) > 6000


def test_a_cut_stock_v7_file_without_statistics_is_named_as_damaged(ticktrace, tmp_path):
    trace = Trace(version=6)
    for number, time in expected(9000):
        trace.top.marker(0, time, f"mark {number}")
    path = tmp_path / "trace.dat"
    subprocess.run(["trace-cmd", "convert", "-i", trace.write(tmp_path / "v6.dat"), "-o", path,
                    "--file-version", "7", "--compression", "zstd"], check=True)
    os.truncate(path, path.stat().st_size - 9000)
    done = ticktrace("report", status=1)
    assert "mark" not in done.stdout and "offset" in done.stderr


def test_a_recording_that_never_got_its_data_is_not_taken_for_an_empty_one(ticktrace, tmp_path):
    trace = Trace(version=6)
    path = trace.write(tmp_path / "trace.dat")
    assert report(ticktrace) == ([], "")
    patch(path, trace.top.offset + 10, trace.uint(8192, 8))
    assert "ends before its events" in report(ticktrace, status=1)[1]


def test_a_bad_page_costs_only_its_own_events(ticktrace, tmp_path):
    trace = filled()
    path = trace.write(tmp_path / "trace.dat")
    page = trace.top.extents[0][0] + 4096
    patch(path, page + 8, trace.uint(1 << 20, 8))
    marks, messages = report(ticktrace, status=1)
    assert 2800 < len(marks) < 3000 and marks[-1] == expected()[-1]
    assert f"damaged at offset {page}: CPU 0 of instance top: a page claims 1048576" in messages
    assert f"offset {page}" in ticktrace("dump", "-v", status=1).stderr


def test_a_bad_chunk_costs_only_its_own_events(ticktrace, tmp_path):
    trace = filled(compression="zlib", page_size=256)
    path = trace.write(tmp_path / "trace.dat")
    chunk = trace.top.extents[1][0] + 4
    patch(path, chunk + 40, b"junk")
    marks, messages = report(ticktrace, status=1)
    assert 2900 < len(marks) < 3000 and set(marks) < set(expected())
    assert f"damaged at offset {chunk}: CPU 1 of instance top: a chunk of 2560 bytes" in messages


@pytest.mark.parametrize("where, value, message", [
    (lambda trace: 14, 1 << 31, "page size of 2147483648"),
    (lambda trace: trace.top.extents[0][0] + 8, (1 << 32) - 1, "larger than the limit"),
    (lambda trace: 33 + 20, (1 << 32) - 1, "past the limit")])
def test_sizes_past_a_limit_are_refused(ticktrace, tmp_path, where, value, message):
    trace = filled(10, compression="zstd")
    patch(trace.write(tmp_path / "trace.dat"), where(trace), trace.uint(value, 4))
    assert message in report(ticktrace, status=1)[1]


@pytest.mark.parametrize("verb", ["report", "clocks", "dump"])
@pytest.mark.parametrize("content, message", [
    (b"", "is not a trace.dat file (it is empty)"), (b"# tracer: nop\n", "is not a trace.dat file"),
    (b"\x17\x08\x44tracing8\0\0\x08\0\x10\0\0", "we read versions 6 and 7"),
    (b"\x17\x08\x44tracing7\0\0\x08\0\x10\0\0lz4\0" + bytes(9), "compressed with 'lz4'")])
def test_a_file_that_is_no_trace_gets_one_line(ticktrace, tmp_path, verb, content, message):
    (tmp_path / "trace.dat").write_bytes(content)
    [line] = ticktrace(verb, status=1).stderr.splitlines()
    assert message in line


def test_dump_decodes_nested_options(ticktrace, tmp_path):
    trace = filled(3)
    trace.instances[1].calibrate("local", [(10, 20), (30, 41)], cpu=1)
    trace.instances[1].options += [(tracegen.SETUP, b"event=sched\n\0"), (0x7fff, b"abc")]
    trace.write(tmp_path / "trace.dat")
    text = ticktrace("dump", "--options").stdout
    for part in ['"local" "mono_raw"', "1 [CPU]", "\t30 41 50 0 20 [", "event=sched",
                 "[Nested option 32767, unknown, 3 bytes]"]:
        assert part in text.partition('"a" [name]')[2]


@pytest.mark.parametrize("flag, shown", [
    ("--summary", '[buffer "a", "local" clock, 4096 page size'), ("--head-page", "local_t commit"),
    ("--head-event", "# none"), ("--ftrace-events", "name: print"), ("--events", "prev_comm[16]"),
    ("--systems", "sched 1 [system, events]"), ("--kallsyms", "T tracing_mark_write"),
    ("--printk", '"hello"'), ("--cmd-lines", "1 init"), ("--options", "[Option UNAME"),
    ("--flyrecord", "[id, data offset and size]"), ("--clock", "[Tracing clock of a]"),
    ("--sections", '"kallsyms"')])
def test_each_flag_of_dump_shows_its_part(ticktrace, tmp_path, flag, shown):
    trace = filled(3)
    trace.printk[0x10] = "hello"
    trace.options.append((tracegen.UNAME, b"Linux\0"))
    trace.write(tmp_path / "trace.dat")
    assert shown in ticktrace("dump", flag).stdout
    assert shown in ticktrace("dump", "--all", "trace.dat").stdout
    assert shown not in ticktrace("dump", "--printk" if flag == "--clock" else "--clock").stdout
