# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that released versions wrote must always open. Add to tests/fixtures, and change nothing.

tail1-*.dat have version 1 of the extension. Each holds "truth 12 top a b", recorded in a guest on
x86-tsc, local and mono, with /proc/kallsyms cut down to a few lines.
"""
import json
from pathlib import Path

import pytest

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("tail*.dat"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_a_released_file_opens_whole(ticktrace, path):
    done = ticktrace("report", "-t", path)
    assert (done.stdout, done.stderr) == (path.with_suffix(".txt").read_text(), "")
    ticktrace("dump", "-v", path)
    instances = json.loads(ticktrace("clocks", "--json", path).stdout)["instances"]
    assert [each["clock"] for each in instances] == ["x86-tsc", "local", "mono"]
    assert all(each["bound_ns"] < 100_000 for each in instances)
