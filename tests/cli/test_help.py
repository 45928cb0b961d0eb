# SPDX-License-Identifier: LGPL-2.1-or-later
"""--help, the manual pages and bash completion."""
import os
import re
import shlex
import subprocess

import pytest

from support.project import ROOT, make

# What bash does when Tab is pressed at the end of a line.
PRESS_TAB = f"""
. /usr/share/bash-completion/bash_completion
. {shlex.quote(str(ROOT))}/cmd/completion.bash
COMP_LINE=$1 COMP_POINT=${{#1}} COMP_WORDS=("${{@:2}}") COMP_CWORD=$(($# - 2))
_ticktrace 2>/dev/null
printf '%s\\n' "${{COMPREPLY[@]}}"
"""


def output(*arguments):
    return subprocess.check_output([make("build/ticktrace"), *arguments], text=True)


def complete(line, folder):
    path = f"{folder}:{make('build/ticktrace').parent}:{os.environ['PATH']}"
    words = re.findall(r"[^ :=]+|[:=]", line) + [""] * line.endswith(" ")
    return set(subprocess.check_output(["bash", "-c", PRESS_TAB, "bash", line, *words], text=True,
                                       cwd=folder, env=os.environ | {"PATH": path}).split())


def page(name):
    done = subprocess.run(["groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rLL=500n",
                           make("build/man/ticktrace.1").with_name(f"{name}.1")],
                          capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return " ".join(done.stdout.split())


@pytest.fixture(scope="module")
def verbs():
    return re.findall(r"^  (\S+)", output("--help"), re.M)


def test_every_verb_has_help_with_an_example_and_a_page_that_agrees(verbs):
    assert {"record", "report", "export"} < set(verbs)
    main_page = page("ticktrace")
    for verb in verbs:
        text, manual = output(verb, "--help"), page(f"ticktrace-{verb}")
        flags, example = text.split("\nFlags:\n")[1].split("\nExample:\n")
        assert f"ticktrace {verb}" in example
        assert " ".join(example.split()) in manual and " ".join(flags.split()) in manual
        assert f"ticktrace-{verb}(1)" in main_page


def test_completion_has_every_verb_and_flag(verbs, tmp_path):
    assert complete("ticktrace ", tmp_path) == {*verbs, "help"}
    for verb in "record", "report", "split":
        text = output(verb, "--help")
        shown = re.findall(r"^(?:  (-\w)(?:, )?|      (?=--))(--[\w-]+)?", text, re.M)
        assert complete(f"ticktrace {verb} -", tmp_path) == {*sum(shown, ())} - {""}


@pytest.mark.parametrize("line, offers", [
    ("record -C m", {"mono", "mono_raw"}), ("record -C x", {"x86-tsc"}), ("record -C r", set()),
    ("report --timeline r", {"realtime"}), ("report --timeline=t", {"tai", "tsc2nsec"}),
    ("export --format ", {"jsonl", "csv", "perfetto"}), ("report -i tr", {"trace.dat"}),
    ("record -e sc", {"sched", "sched_switch", "sched_waking"}),
    ("record -e sched:sched_w", {"sched_waking"}), ("record -e ir", {"irq", "irq$(false)"}),
    ("record -e sched:sched_switch ticktr", {"ticktrace"}), ("record -e irq ls -", set())])
def test_completion_of_values(tmp_path, line, offers):
    (tmp_path / "trace.dat").touch()
    # Stands in for the kernel's list, which tests cannot reach here.
    (tmp_path / "ticktrace").write_text(
        f"#!/bin/sh\n[ \"$1\" = list ] || exec {shlex.quote(str(make('build/ticktrace')))} \"$@\"\n"
        "printf '%s\\n' sched:sched_switch sched:sched_waking 'irq:irq$(false)'\n")
    (tmp_path / "ticktrace").chmod(0o755)
    assert complete(f"ticktrace {line}", tmp_path) == offers
