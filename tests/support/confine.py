# SPDX-License-Identifier: LGPL-2.1-or-later
"""
Puts this machine's tracing out of the reach of the test process and all that it starts.

libtracefs mounts tracefs when it is missing, so as root hiding it is not enough: the right to
mount has to go as well.
"""
import ctypes
import os
import struct
from pathlib import Path

CLONE_NEWNS = 0x20000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
MNT_DETACH = 2
PR_CAPBSET_DROP = 24
CAP_SYS_ADMIN = 21
CAPABILITY_VERSION_3 = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)


def call(function, *arguments):
    if getattr(libc, function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def tracing_mounts():
    rows = (line.split() for line in Path("/proc/self/mounts").read_bytes().splitlines())
    return [row[1] for row in rows if row[2] in (b"tracefs", b"debugfs")]


def hide_tracing():
    call("mount", None, b"/", None, MS_REC | MS_PRIVATE, None)
    for mount in reversed(tracing_mounts()):
        call("umount2", mount, MNT_DETACH)
    # ftrace_enabled and stack_tracer_enabled live here.
    call("mount", b"/proc/sys", b"/proc/sys", None, MS_BIND, None)
    call("mount", None, b"/proc/sys", None, MS_BIND | MS_REMOUNT | MS_RDONLY, None)


def give_up_mounting():
    call("prctl", PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0)
    header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION_3, 0))
    sets = (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    for effective_permitted_inheritable in range(3):
        sets[effective_permitted_inheritable] &= ~(1 << CAP_SYS_ADMIN)
    call("capset", header, sets)


def confine():
    # A process that may not unshare may not mount either.
    if libc.unshare(CLONE_NEWNS) == 0:
        hide_tracing()
        give_up_mounting()
    for mount in tracing_mounts():
        if os.access(mount + b"/tracing_on", os.W_OK):
            raise RuntimeError(f"the tests could change {mount.decode()} and cannot hide it: "
                               "run them as root, or as a user who may not write there")
