# SPDX-License-Identifier: LGPL-2.1-or-later
"""Outside a guest, no test can reach the kernel's tracing."""
import os
import subprocess

from support.confine import CAP_SYS_ADMIN


def test_no_program_may_mount():
    status = subprocess.run(["cat", "/proc/self/status"], capture_output=True, text=True).stdout
    permitted = int(status.split("CapPrm:")[1].split()[0], 16)
    assert not permitted >> CAP_SYS_ADMIN & 1


def test_no_tracing_control_is_writable():
    for path in ("/sys/kernel/tracing/tracing_on", "/sys/kernel/debug/tracing/tracing_on",
                 "/proc/sys/kernel/ftrace_enabled"):
        assert not os.access(path, os.W_OK)
