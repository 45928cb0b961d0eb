# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the fuzzers' first inputs: seeds.py FOLDER."""
import sys
from pathlib import Path

from support import print_formats, tracegen, wire

SECOND = 10**9


def sample_trace(**layout):
    trace = tracegen.Trace(page_size=256, **layout)
    other, uint = trace.instance("b", "x86-tsc"), trace.uint
    for index in range(30):
        trace.top.marker(index % 2, SECOND + index * 10**8, f"m{index}")
    other.lose(1, 3)
    other.add(1, 3 * SECOND, "sched_switch", prev_comm="a", next_comm="b", next_pid=2)
    trace.top.calibrate("mono", [(0, 5), (SECOND, SECOND), (9 * SECOND, 9 * SECOND + 70)])
    trace.top.calibrate("tai", [(0, 9 * SECOND), (SECOND, SECOND), (2 * SECOND, 7 * SECOND)],
                        reference="mono", fixed_rate=True)
    for cpu in range(2):
        trace.top.calibrate("local", [(0, cpu * 999), (9 * SECOND, 9 * SECOND)], cpu=cpu)
    other.calibrate("x86-tsc", [(0, 0), (9 * SECOND, 18 * SECOND)], cpu=0, scale=(1 << 30, 31))
    other.options += [
        (tracegen.LOSSES, uint(1, 4) + uint(1, 4) + uint(3, 8) + uint(0, 8)),
        (tracegen.ORIGIN, uint(5, 8) + b"local\0"),
        (tracegen.TSC2NSEC, uint(1 << 30, 4) + uint(31, 4) + bytes(8)),
        (tracegen.TIME_SHIFT, trace.time_shift([[(1, 5), (SECOND, 9)]], interpolate=True))]
    trace.link(7, "far", [(at, at + 900, at + 950, at + 200) for at in (5, SECOND, 9 * SECOND)],
               vcpus=[(99, 40), (-5, 41)])
    trace.list_companion(8, "other", "trace-other.dat")
    return trace


def sample_messages():
    return [wire.greeting(2, 4096, "tcp", "ticktrace"),
            wire.message(wire.RINIT, (2).to_bytes(4), wire.strings(1500, 1501)),
            wire.trace_request("-e", "sched", protocols=["kvm", "ptp"]),
            wire.message(wire.TRACE_RESP, (1).to_bytes(8) + (4096).to_bytes(4) + bytes(8)
                         + b"ptp".ljust(16, b"\0") + (1502).to_bytes(4), wire.strings(1500)),
            wire.message(wire.TIME_SYNC, b"ptp".ljust(16, b"\0") + (2).to_bytes(4), bytes(4)),
            wire.ours(wire.PLAN, SECOND, 0, data=wire.strings("-B", "io", "-e", "irq")),
            wire.ours(wire.VCPUS, data=bytes(9) + (1).to_bytes(4) + bytes(24))]


def main(folder):
    for target in ("file", "format", "message", "options", "page"):
        (folder / target).mkdir(parents=True, exist_ok=True)
    for number, message in enumerate(sample_messages()):
        (folder / "message" / f"seed{number}").write_bytes(message + wire.ours(wire.ALIVE))
    layouts = [{}, {"version": 6}, {"compression": "zlib"}, {"compression": "zstd"},
               {"version": 6, "big_endian": True, "long_size": 4}]
    for number, layout in enumerate(layouts):
        trace = sample_trace(**layout)
        trace.write(folder / "file" / f"seed{number}")
        kind = (trace.long_size == 4) | trace.big_endian << 1
        (folder / "page" / f"seed{number}").write_bytes(bytes([kind]) + trace.top.cpus[0].pages[0])
    trace = sample_trace()
    options = [option for instance in trace.instances for option in instance.options]
    (folder / "options" / "seed").write_bytes(trace.encode(options))
    trace = tracegen.Trace(compression="zstd")
    trace.top.text = "# tracer: wakeup\n"
    trace.write(folder / "file" / "text")
    trace = print_formats.trace_of([*print_formats.CASES, *print_formats.BEYOND_REACH[:-2]])
    for name, event in trace.formats.items():
        record = event.pack({key: value for key, value in print_formats.VALUES.items()
                             if key in {field.name for field in event.fields}})
        (folder / "format" / name).write_bytes(event.text.encode() + b"\0" + record)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
