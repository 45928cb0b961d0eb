# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the programs of the ASan/UBSan build, or of the one that `make check` names."""
import os
import subprocess
from pathlib import Path

from support.project import BUILD, make

FINDING_STATUS = 99
ENVIRONMENT = {
    "TICKTRACE_TRACEFS": "/nonexistent",
    "ASAN_OPTIONS": f"exitcode={FINDING_STATUS}:allocator_may_return_null=1",
    "UBSAN_OPTIONS": f"exitcode={FINDING_STATUS}:print_stacktrace=1",
}


def expect_status(done, status):
    """Fails the test, showing what the command said, unless it ended as wanted."""
    __tracebackhide__ = True
    if status is not None and done.returncode != status:
        raise AssertionError(f"exit status {done.returncode}, not {status}: {done.args}\n"
                             f"--- stdout\n{(done.stdout or '')[-3000:]}\n"
                             f"--- stderr\n{(done.stderr or '')[-6000:]}")
    return done


def build_folder():
    if checked := os.environ.get("CHECKED_BUILD"):
        return Path(checked)
    make("sanitized")
    return BUILD / "sanitized"


class Program:
    """
    Call it with arguments to get a subprocess.CompletedProcess. The exit status must be `status`
    (None takes any), and a sanitizer's finding fails the test whatever that is. `env` adds to the
    environment; other keywords go to subprocess.run().
    """

    def __init__(self, name, folder=None):
        self.path = build_folder() / name
        self.folder = folder
        self.environment = {**os.environ, **ENVIRONMENT}

    def __call__(self, *arguments, status=0, env=None, text=True, **options):
        __tracebackhide__ = True
        defaults = {"cwd": self.folder, "timeout": 120,
                    "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        if text:
            defaults.update(encoding="utf-8", errors="surrogateescape")
        words = [word if isinstance(word, bytes) else str(word) for word in arguments]
        done = subprocess.run([self.path, *words], env={**self.environment, **(env or {})},
                              **{**defaults, **options})
        if done.returncode == FINDING_STATUS:
            raise AssertionError(f"a sanitizer stopped {done.args}:\n{done.stderr}")
        return expect_status(done, status)
