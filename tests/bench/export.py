# SPDX-License-Identifier: LGPL-2.1-or-later
"""
export and to_dataframe() beside trace-cmd's report, in CPU time: export.py TRACE...

The data frame is of the trace's commonest event.
"""
import collections
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas  # noqa: F401 (its import is not part of the figure)
import ticktrace

OURS = Path(__file__).parents[2] / "build/ticktrace"
THEIRS = os.environ.get("TRACE_CMD", "trace-cmd")
FORMATS = ["jsonl", "csv", "perfetto"]
ROUNDS = 3


def program_seconds(*command):
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def frame_seconds(path, event):
    start = time.process_time()
    with ticktrace.open(path) as trace:
        trace.to_dataframe(event)
    return time.process_time() - start


def best(measure, *arguments):
    return min(measure(*arguments) for _ in range(ROUNDS))


def main():
    for path in sys.argv[1:]:
        with ticktrace.open(path) as trace:
            counts = collections.Counter(event.name for event in trace)
        theirs = best(program_seconds, THEIRS, "report", "-i", path)
        print(f"{Path(path).name}: {counts.total():,} events; trace-cmd report {theirs:.2f} s")
        for name in FORMATS:
            ours = best(program_seconds, OURS, "export", "--format", name, "-i", path)
            print(f"  export {name:9}{ours:6.2f} s{theirs / ours:6.1f} times as fast")
        (event, rows), = counts.most_common(1)
        ours = best(frame_seconds, path, event)
        print(f"  to_dataframe    {ours:6.2f} s{theirs / ours:6.1f} times as fast"
              f" ({rows:,} rows of {event})", flush=True)


if __name__ == "__main__":
    main()
