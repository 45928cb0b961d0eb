# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every CUnit case, each in a process and a folder of its own."""
import pytest

from support.sanitized import Program


@pytest.mark.parametrize("case", Program("unit-tests")("--list").stdout.split())
def test_cunit(case, tmp_path):
    Program("unit-tests", tmp_path)(case, status=0)
