# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a trace hands out. These are plain values, which outlive the trace."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Instance:
    """One tracefs instance. The top level is named ""."""

    name: str
    clock: str
    bound_ns: int | None
    """How far its times may be from the truth, if that is known."""
    machine: str = field(default="", compare=False)
    """The name of its machine, which no other machine of the trace has."""
    file: str = field(default="", compare=False)


@dataclass(slots=True)
class Event:
    """One record, or a loss, which is named "lost_events". event["field"] reads a field."""

    system: str
    name: str
    ts_ns: int | None
    """Its time on the timeline; None if the clock counts ticks of an unknown length."""
    raw_ts: int
    instance: str
    cpu: int
    pid: int
    comm: str
    fields: dict[str, Any]
    machine: str = field(default="", compare=False)
    """The pid and the CPU mean something only within this machine."""
    file: str = field(default="", compare=False)

    def __getitem__(self, field: str) -> Any:
        return self.fields[field]

    def __contains__(self, field: str) -> bool:
        return field in self.fields

    def get(self, field: str, default: Any = None) -> Any:
        return self.fields.get(field, default)
