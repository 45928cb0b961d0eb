# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a shell script as root in a throwaway guest, and keeps the files that it makes."""
import argparse
import sys
from pathlib import Path

from guest.machine import PROFILES, GuestDied
from guest.session import Guest, boot

parser = argparse.ArgumentParser(prog="tests/in-guest", description=__doc__)
parser.add_argument("-p", "--profile", choices=PROFILES, default="icount")
parser.add_argument("-i", "--input", type=Path, action="append", default=[],
                    help="a file to copy into the guest's working folder")
parser.add_argument("-o", "--output", type=Path, default=Path(),
                    help="where its files go (default: here)")
parser.add_argument("-t", "--timeout", type=float, default=600, help="in seconds")
parser.add_argument("script")
arguments = parser.parse_args()

try:
    guest = Guest(boot(PROFILES[arguments.profile]), arguments.output)
    try:
        for path in arguments.input:
            guest.put(path.name, path)
        done = guest.run(arguments.script, status=None, timeout=arguments.timeout)
    finally:
        guest.discard()
except (GuestDied, RuntimeError, OSError) as error:
    sys.exit(f"in-guest: {error}")
for stream, text in ((sys.stdout, done.stdout), (sys.stderr, done.stderr)):
    stream.buffer.write(text.encode(errors="surrogateescape"))
    stream.flush()
sys.exit(done.returncode)
