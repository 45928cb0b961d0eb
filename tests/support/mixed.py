# SPDX-License-Identifier: LGPL-2.1-or-later
"""A generated trace on three clocks, and the truth about it."""
import random
from typing import NamedTuple

from support import tracegen

SECOND = 10**9
START = 100 * SECOND
CLOCKS = {"": "x86-tsc", "a": "local", "b": "mono"}
# What each clock reads when mono_raw, and so mono, reads t. The TSC runs at 2 GHz.
READINGS = {
    "x86-tsc": lambda t: 2 * t + 10**12,
    "local": lambda t: t + 7 * SECOND,
    "mono": lambda t: t,
    "boot": lambda t: t + 60 * SECOND,
    "tai": lambda t: t + 1_700_000_037 * SECOND,
    "realtime": lambda t: t + 1_700_000_000 * SECOND,
}


class Mark(NamedTuple):
    instance: str
    cpu: int
    time: int  # on mono
    text: str


def empty_trace(**layout):
    """Returns the trace, and its instances by name."""
    trace = tracegen.Trace(clock=CLOCKS[""], **layout)
    instances = {name: trace.instance(name, clock) if name else trace.top
                 for name, clock in CLOCKS.items()}
    trace.top.options += [(tracegen.SETUP, b"events=print\n\0"), (tracegen.BOOT_ID, b"one\0")]
    for clock, reading in READINGS.items():
        holder = next((instances[name] for name in CLOCKS if CLOCKS[name] == clock), trace.top)
        holder.calibrate(clock, [(at, reading(at)) for at in (START - SECOND, 10_000 * SECOND)],
                         fixed_rate=True, scale=(1 << 30, 31) if clock == "x86-tsc" else (0, 0))
    return trace, instances


def mixed_trace(count=600, seed=1, **layout):
    """Returns the trace, and its markers in their true order."""
    trace, instances = empty_trace(**layout)
    chance, time, marks = random.Random(seed), START, []
    for number in range(count):
        time += chance.choice([1000, 30_000, 30_000, 2_000_000])
        mark = Mark(chance.choice(list(CLOCKS)), chance.randrange(trace.cpu_count), time,
                    f"{'x' * chance.choice([1, 20, 200])} mark {number}")
        instances[mark.instance].marker(mark.cpu, READINGS[CLOCKS[mark.instance]](time), mark.text)
        marks.append(mark)
    return trace, marks


def trace_in_cycles():
    """The top level alone, on its calibrated TSC, with a marker every second from START on."""
    trace = tracegen.Trace(clock="x86-tsc")
    for clock in "x86-tsc", "mono":
        trace.top.calibrate(clock, [(at, READINGS[clock](at)) for at in (0, 2 * START)],
                            fixed_rate=True)
    for second in range(10):
        trace.top.marker(0, READINGS["x86-tsc"](START + second * SECOND), "tick")
    return trace
