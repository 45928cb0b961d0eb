# SPDX-License-Identifier: LGPL-2.1-or-later
"""
report's speed and memory beside trace-cmd's, with output to /dev/null: report.py [TRACE...]

Without arguments it records its own traces in a guest, once, and keeps them in build/bench.
TRACE_CMD names another trace-cmd.
"""
import os
import struct
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from guest.machine import PROFILES  # noqa: E402
from guest.session import Guest, boot  # noqa: E402
from support.project import BUILD, make  # noqa: E402

FOLDER = BUILD / "bench"
OURS = str(BUILD / "ticktrace")
THEIRS = os.environ.get("TRACE_CMD", "trace-cmd")
ROUNDS = 5
PAGE_SIZE = 4096

LOAD = ("sh -c 'for i in 1 2; do workload writes {0} pipe 1 writes {0} vfork 1 & done;"
        " ls -R /etc; wait'")
RECORDINGS = {
    "small": "-e sched -e timer sleep 0.05",
    "events": "-e sched -e raw_syscalls -e kmem -e irq -e timer " + LOAD.format(120_000),
    "function": "-p function " + LOAD.format(30_000),
    "graph": "-p function_graph " + LOAD.format(12_000),
}


def record_missing() -> None:
    missing = [name for name in RECORDINGS if not (FOLDER / f"{name}.dat").exists()]
    if not missing:
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    guest = Guest(boot(PROFILES["icount"]), FOLDER)
    try:
        for name in missing:
            print(f"recording {name}.dat", flush=True)
            guest.run(f"ticktrace record -b 16384 -o {name}.dat {RECORDINGS[name]} > /dev/null",
                      timeout=1800)
    finally:
        guest.discard()


def repeat(source: Path, target: Path, times: int) -> None:
    """Makes a trace so many times as long, of each CPU's pages over and over, an hour apart."""
    plain = target.with_suffix(".v6")
    subprocess.run([OURS, "convert", "--file-version", "6", "-i", source, "-o", plain], check=True,
                   stdout=subprocess.DEVNULL)
    data = plain.read_bytes()
    options = data.index(b"options  \0")
    table = data.index(b"flyrecord\0", options) + 10
    cpus = struct.unpack_from("<I", data, options - 4)[0]
    extents = [struct.unpack_from("<QQ", data, table + 16 * cpu) for cpu in range(cpus)]
    start = min(at for at, size in extents if size)
    with open(plain, "wb") as out:
        out.write(data[:options] + b"flyrecord\0")
        for cpu, (_, size) in enumerate(extents):
            before = sum(other for _, other in extents[:cpu])
            out.write(struct.pack("<QQ", start + times * before, times * size))
        out.seek(start)
        for at, size in extents:
            for later in range(0, times * 3600 * 10**9, 3600 * 10**9):
                for page in range(at, at + size, PAGE_SIZE):
                    out.write(struct.pack("<Q", struct.unpack_from("<Q", data, page)[0] + later))
                    out.write(data[page + 8:page + PAGE_SIZE])
    subprocess.run([OURS, "convert", "--file-version", "7", "--compression", "zstd", "-i", plain,
                    "-o", target], check=True, stdout=subprocess.DEVNULL)
    plain.unlink()


def seconds(program: str, trace: Path, cpus: set[int]) -> float:
    start = time.perf_counter()
    subprocess.run([program, "report", "-i", trace], check=True, stdout=subprocess.DEVNULL,
                   preexec_fn=lambda: os.sched_setaffinity(0, cpus))
    return time.perf_counter() - start


def peak_mib(program: str, trace: Path) -> float:
    script = 'exec "$0" report -i "$1" > /dev/null'
    peak = subprocess.check_output([make("build/guest/peak"), "sh", "-c", script, program, trace])
    return int(peak) / 1024


def event_count(trace: Path) -> int:
    """Without plugins nothing is folded, so every event has one line with a time."""
    script = '"$0" report -N -i "$1" | grep -c -a -E "[0-9]: [a-z0-9_]+: "'
    return int(subprocess.check_output(["sh", "-c", script, OURS, trace]))


def measure(trace: Path, rounds: int) -> str:
    """The programs take turns, so that other work falls on both. The best time of each counts."""
    allowed = sorted(os.sched_getaffinity(0))
    one, two = set(allowed[:1]), set(allowed[:2])
    turns = [(seconds(THEIRS, trace, two), seconds(OURS, trace, two), seconds(OURS, trace, one))
             for _ in range(rounds)]
    theirs, ours, alone = map(min, zip(*turns))
    events = event_count(trace)
    return (f"{trace.stem:13}{events:>11,}{theirs:9.3f} s{ours:9.3f} s{theirs / ours:8.1f}"
            f"{theirs / alone:10.1f}{events / ours / 1e6:10.1f} M"
            f"{peak_mib(OURS, trace):7.0f} MiB")


def main() -> None:
    traces = [Path(argument) for argument in sys.argv[1:]]
    larger = FOLDER / "function-x10.dat"
    if not traces:
        record_missing()
        if not larger.exists():
            repeat(FOLDER / "function.dat", larger, 10)
        traces = [*(FOLDER / f"{name}.dat" for name in RECORDINGS), larger]
    print("trace             events  trace-cmd  ticktrace   ratio  on 1 CPU  events / s     memory")
    for trace in traces:
        print(measure(trace, 1 if trace == larger else ROUNDS), flush=True)


if __name__ == "__main__":
    main()
