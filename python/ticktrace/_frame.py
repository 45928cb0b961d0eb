# SPDX-License-Identifier: LGPL-2.1-or-later
"""Wraps the columns that the native reader filled. Only this module needs numpy and pandas."""

from typing import Any

try:
    import numpy
    import pandas
except ImportError as missing:
    raise ImportError("to_dataframe() needs numpy and pandas (python3-pandas)") from missing


def _array(dtype: str, data: bytearray, values: list[Any] | None) -> Any:
    numbers = numpy.frombuffer(data, dtype)
    if values is None:
        return numbers
    # The numbers are indexes into the values. fromiter() keeps a list as one object.
    return numpy.fromiter(values, object, len(values)).take(numbers)


def data_frame(columns: list[tuple[str, str, bytearray, list[Any] | None]]) -> pandas.DataFrame:
    arrays: dict[str, Any] = {}
    for name, dtype, data, values in columns:
        while name in arrays:
            name = f"field_{name}"
        arrays[name] = _array(dtype, data, values)
    return pandas.DataFrame(arrays, copy=False)
