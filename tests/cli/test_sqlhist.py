# SPDX-License-Identifier: LGPL-2.1-or-later
"""sqlhist on a copy of tracefs. A JOIN needs a kernel: see tests/kernel/test_sqlhist.py."""
import functools
import subprocess

import pytest

from support.tracegen import Trace

STATEMENT = "SELECT next_pid, CAST(next_prio AS _COUNTER_) FROM sched_switch"
TRIGGER = "/sys/kernel/tracing/events/sched/sched_switch/trigger"
COMMAND = f"echo 'hist:keys=next_pid:vals=next_prio' >> {TRIGGER}\n"


@pytest.fixture
def sqlhist(ticktrace, tmp_path):
    event = tmp_path / "copy/events/sched/sched_switch"
    event.mkdir(parents=True)
    (event / "format").write_text(Trace().formats["sched_switch"].text)
    # tracefs_sql() leaks its copy of a statement that it rejects.
    (tmp_path / "leaks").write_text("leak:libtracefs.so\n")
    quiet = {"LSAN_OPTIONS": "suppressions=leaks:print_suppressions=0"}
    return functools.partial(ticktrace, "sqlhist", "-t", "copy", env=quiet)


def test_a_statement_means_the_same_however_it_comes(sqlhist, tmp_path):
    saved = "\ufeff" + STATEMENT.replace(" FROM", "\r\n\tfrom") + ";\r\n"
    (tmp_path / "saved.sql").write_bytes(saved.encode())
    assert sqlhist(STATEMENT).stdout == COMMAND
    assert sqlhist(*STATEMENT.split()).stdout == COMMAND
    assert sqlhist("-f", "saved.sql").stdout == COMMAND
    assert sqlhist("-f", "-", input=STATEMENT).stdout == COMMAND


def test_text_stays_text_in_the_commands(sqlhist):
    printed = sqlhist("-B", "a b", STATEMENT + " WHERE next_comm == \"it's $(id)\"").stdout
    words = subprocess.run(printed.replace("echo", "printf '%s\\n'").replace(">>", ""), shell=True,
                           capture_output=True, text=True).stdout.splitlines()
    assert words == ["hist:keys=next_pid:vals=next_prio if next_comm == \"it's $(id)\"",
                     TRIGGER.replace("events", "instances/a b/events")]


@pytest.mark.parametrize("words, said", [
    (["SELEC next_pid"], "'SELEC': syntax error"),
    (["SELECT pid FROM sched_swatch"], "sched_swatch"),
    (["SELECT CAST(next_pid AS hex), prev_pdi FROM sched_switch"], "did you mean prev_pid"),
    (["-n", "name", STATEMENT], "takes a JOIN"),
    ([STATEMENT + " " + "x" * 20000], "longer than 16384 bytes"),
])
def test_a_bad_statement_is_explained_in_one_line(sqlhist, words, said):
    done = sqlhist(*words, status=1)
    assert done.stdout == "" and said in done.stderr and done.stderr.count("\n") == 1


def test_utf_16_is_named(sqlhist, tmp_path):
    (tmp_path / "wide.sql").write_text(STATEMENT, encoding="utf-16")
    assert "save it as UTF-8" in sqlhist("-f", "wide.sql", status=1).stderr
