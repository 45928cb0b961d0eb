# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Trace class, over the native reader."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ._native import Reader
from ._values import Event, Instance

if TYPE_CHECKING:
    import pandas

Path = str | os.PathLike[str]


def _several(value: Any) -> list[Any]:
    """One thing stands for a list of one, so that filter="x" is not read letter by letter."""
    return [value] if isinstance(value, (str, bytes, int, os.PathLike)) else list(value)


class Trace:
    """One or more trace files, merged. Every pass over it starts from the beginning."""

    timeline: str | None
    """The clock that times are on; None if the instances' clocks cannot be related."""
    instances: list[Instance]

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._reader = Reader(**options)
        self._passes: set[Reader] = set()
        self.timeline = self._reader.timeline()
        self.instances = [Instance(*values) for values in self._reader.instances()]

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Event]:
        return self.events()

    def close(self) -> None:
        """Closes the files. Events that were read stay valid."""
        for reader in (self._reader, *self._passes):
            reader.close()

    def events(self, name: str | None = None) -> Iterator[Event]:
        """The events that pass the trace's filters: all, or those of "name" or "system:name"."""
        reader = self._start_pass(name)
        self._passes.add(reader)
        try:
            while values := reader.next():
                yield Event(*values)
        finally:
            self._passes.discard(reader)
            reader.close()

    def to_dataframe(self, event: str) -> pandas.DataFrame:
        """A row for each such event that passes the filters, and a column for each field."""
        from ._frame import data_frame

        reader = self._start_pass(event)
        try:
            return data_frame(reader.columns())
        finally:
            reader.close()

    def symbol(self, address: int) -> str | None:
        """The kernel function that holds the address."""
        return self._reader.symbol(int(address))

    def convert_time(self, time: int, source: str, target: str, cpu: int = 0) -> int:
        """Carries a reading of one clock onto another, by the samples in the trace."""
        return self._reader.convert_time(int(time), source, target, cpu)

    def _start_pass(self, name: str | None) -> Reader:
        self._reader.require_open()
        return Reader(**self._options, only=name)


def open(
    path: Path | Iterable[Path] = "trace.dat",
    timeline: str | None = None,
    *,
    filter: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    instances: str | Iterable[str] = (),
    cpus: int | Iterable[int] = (),
    start_ns: int | None = None,
    end_ns: int | None = None,
) -> Trace:
    """Opens a trace, or several as one.

    The keywords are report's -F, -v -F, -B, --cpu, --from and --to.
    """
    paths = _several(path)
    if not paths:
        raise ValueError("there is no file to open")
    if end_ns is not None and end_ns <= 0:
        raise ValueError("end_ns must be positive")
    for one in paths:
        # So that a missing or forbidden file raises what Python programs catch for it.
        builtins.open(one, "rb").close()
    return Trace(
        {
            "paths": [os.fsencode(os.path.abspath(one)) for one in paths],
            "timeline": timeline,
            "filters": _several(filter),
            "excludes": _several(exclude),
            "instances": _several(instances),
            "cpus": _several(cpus),
            "first": int(start_ns or 0),
            "last": int(end_ns or 0),
        }
    )
