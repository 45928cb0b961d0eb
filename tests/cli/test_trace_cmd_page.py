# SPDX-License-Identifier: LGPL-2.1-or-later
"""docs/trace-cmd.md says what the verbs' tables do, and leaves out nothing of trace-cmd's."""
import re
import subprocess

import pytest

from support.parity import compared_flags
from support.peers import newest_trace_cmd
from support.project import ROOT

EVERYWHERE = {"-h", "--help", "--verbose"}
SECTIONS = (ROOT / "docs/trace-cmd.md").read_text().split("\n## ")[1:]


def statuses(section):
    """{word: status} from the rows of a table."""
    rows = re.findall(r"^\| (`.*?) \| (\w+) \|(.*)\|$", section, re.MULTILINE)
    for words, status, how in rows:
        assert status in ("same", "alike", "different", "absent", "new"), words
        assert how.strip() or status in ("same", "alike", "new"), f"{words} need a how"
    listed = [(word, status) for words, status, _ in rows for word in re.findall("`(.*?)`", words)]
    assert len(dict(listed)) == len(listed), f"a word is listed twice in {section}"
    return dict(listed)


def read_page():
    tables = {}
    for section in SECTIONS:
        like = re.search(r"^As `(\w+)`, but for:", section, re.MULTILINE)
        for verb in section.split("\n")[0].split(", "):
            tables[verb] = {**(tables[like[1]] if like else {}), **statuses(section)}
    return tables.pop("Commands"), tables


COMMANDS, FLAGS = read_page()
SHARED_VERBS = [verb for verb, status in COMMANDS.items() if status in ("same", "different")]


def present(table):
    return {word for word, status in table.items() if status != "absent"}


def stock_usage(*verb):
    return subprocess.run([*newest_trace_cmd(), *verb, "-h"], capture_output=True, text=True).stdout


def test_the_commands_are_ours_and_trace_cmds(ticktrace):
    assert present(COMMANDS) == set(ticktrace("describe").stdout.split())
    stock = set(re.findall(r"^ +([\w-]+) - ", stock_usage(), re.MULTILINE))
    assert "record" in stock
    assert stock <= {verb for verb, status in COMMANDS.items() if status != "new"}
    for verb in COMMANDS.keys() - present(COMMANDS):
        assert f"{verb} is not supported" in ticktrace(verb, status=1).stderr


@pytest.mark.parametrize("verb", SHARED_VERBS)
def test_the_flags_are_ours_and_trace_cmds(ticktrace, verb):
    table = FLAGS.get(verb, {})
    ours = {line.split("\t")[0] for line in ticktrace("describe", verb).stdout.splitlines()}
    assert present(table) == ours - EVERYWHERE - {"--"}
    stock = set(re.findall(r"^\s+(--?[A-Za-z][\w-]*) ", stock_usage(verb), re.MULTILINE))
    assert stock - EVERYWHERE <= {flag for flag, status in table.items() if status != "new"}
    for flag in table.keys() - present(table):
        said = ticktrace(verb, flag, "value", status=1).stderr
        assert f"{flag}: not supported" in said or f"has no flag {flag}" in said


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.split()[0])
def test_same_is_said_only_of_what_is_compared(section):
    same = {word for word, status in statuses(section).items() if status == "same"}
    if section.startswith("Commands"):
        assert all(present(FLAGS[verb]) == compared_flags(verb) for verb in same)
    else:
        assert all(same <= compared_flags(verb) for verb in section.split("\n")[0].split(", "))
