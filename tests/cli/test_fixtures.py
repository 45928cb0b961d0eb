# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that released versions wrote must always open. Add to tests/fixtures, and change nothing.

tail1-*.dat have version 1 of the extension. Each holds "truth 12 top a b", recorded in a guest on
x86-tsc, local and mono, with /proc/kallsyms cut down to a few lines. In tail1-evidence, NTP's rate
flips between the samples, and another program clears a buffer.

machines1-*.dat add LINK and COMPANION. Each controller's file and its companion hold four rounds of
pingpong, one pair between two machines and the other between a KVM host and its guest.
"""
import json
import shutil
from pathlib import Path

import pytest

from support import pingpong

FOLDER = Path(__file__).parents[1] / "fixtures"
FIXTURES = sorted(FOLDER.glob("tail*.dat"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_a_released_file_opens_whole(ticktrace, path):
    done = ticktrace("report", "-t", path)
    warnings = path.with_suffix(".warnings")
    assert done.stdout == path.with_suffix(".txt").read_text()
    assert done.stderr == (warnings.read_text() if warnings.exists() else "")
    ticktrace("dump", "-v", path)
    instances = json.loads(ticktrace("clocks", "--json", path).stdout)["instances"]
    assert [each["clock"] for each in instances] == ["x86-tsc", "local", "mono"]
    limit = 3000 if "evidence" in path.name else 100_000
    assert all(each["bound_ns"] < limit for each in instances)


@pytest.mark.parametrize("name, method, limit", [("machines1-tcp", "round trips", 250_000),
                                                 ("machines1-kvm", "kvm", 30_000)])
def test_released_files_of_two_machines_open_together(ticktrace, tmp_path, name, method, limit):
    for path in FOLDER.glob(f"{name}*.dat"):
        shutil.copy(path, tmp_path)
        ticktrace("dump", "-v", path)
    done = ticktrace("report", "-t", f"{name}.dat")
    assert (done.stdout, done.stderr) == ((FOLDER / f"{name}.txt").read_text(), "")
    quickest, link = pingpong.judge(ticktrace, 4, f"{name}.dat")
    assert quickest > 0 and link["method"] == method and link["bound_ns"] < limit
