# SPDX-License-Identifier: LGPL-2.1-or-later
"""Read ftrace trace.dat files on one true timeline.

with ticktrace.open("trace.dat", timeline="mono") as trace:
    for event in trace.events("sched_switch"):
        print(event.ts_ns, event.cpu, event["next_comm"])
"""

from ._native import VERSION as __version__
from ._native import DamageError, Error, TraceWarning
from ._trace import Trace, open
from ._values import Event, Instance

__all__ = [
    "DamageError",
    "Error",
    "Event",
    "Instance",
    "Trace",
    "TraceWarning",
    "__version__",
    "open",
]
