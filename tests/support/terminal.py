# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the program with a terminal for its output."""
import os
import re
import subprocess
import tty

# C0 but for tabs and line ends, DEL, and C1 both in UTF-8 and as stray bytes.
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\udc80-\udc9f]|\r(?!\n)")


def on_terminal(ticktrace, *arguments, env=None):
    """The exit status, and all that the terminal was sent on stdout and stderr."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    with subprocess.Popen([ticktrace.path, *arguments], cwd=ticktrace.folder, stdout=theirs,
                          stdin=subprocess.DEVNULL, stderr=theirs,
                          env={**ticktrace.environment, **(env or {})}) as process:
        os.close(theirs)
        sent = b""
        try:
            while chunk := os.read(ours, 65536):
                sent += chunk
        except OSError:  # the other side has closed
            pass
        os.close(ours)
    return process.returncode, sent.decode(errors="surrogateescape")
