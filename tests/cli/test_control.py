# SPDX-License-Identifier: LGPL-2.1-or-later
"""The control verbs where there is no tracefs: their refusals, and what needs no kernel."""
import re

import pytest

from support.tracegen import Trace


@pytest.mark.parametrize("command", [
    "stop", "restart", "show", "snapshot -s", "clear", "reset", "stat", "list", "list -f",
    "stack --start", "restore -c", "sqlhist SELECT pid FROM sched_waking"])
def test_without_tracefs_the_way_out_is_named(ticktrace, tmp_path, command):
    done = ticktrace(*command.split(), status=1)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert "mount -t tracefs" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command, said", [
    ("listen", "listen needs a port"),
    ("listen -p 65536", "a TCP port is at most 65535"),
    ("listen -p 1 -d absent", "absent"),
    ("listen -p 1 -V --bind 127.0.0.1", "--bind is for TCP"),
    ("listen -p 1 -V --allow 127.0.0.1", "--allow is for TCP"),
    ("agent -N 127.0.0.1 -P 3", "use one"),
    ("agent --stdio -p 1", "--stdio opens no port"),
    ("agent --link-timeout 0", "not from 1 to 3600 seconds"),
    ("attach a b", "attach needs an offset"),
    ("setup-guest -c 1 ../x", "cannot name a machine"),
    ("setup-guest -c 1 ..", "cannot name a guest"),
    ("stop -B ../..", "cannot name an instance"),
    ("stop now", "does not expect 'now'"),
    ("show -B a -B b", "not both a and b"),
    ("show -p -s", "-p never ends"),
    ("show --hist sched_waking -c 0", "leave out -c"),
    ("snapshot -f -c 0", "leave out -c"),
    ("reset -d", "the top level cannot be deleted"),
    ("reset -b 0", "-b: 0 is not between"),
    ("reset -k probe", "'probe' is not one of kprobe"),
    ("list -F", "need -e PATTERN"),
    ("list -e a -e b", "give it once"),
    ("restore", "ticktrace recover"),
    ("restore -c -i a", "give one of them"),
    ("restore -i a -k b c", "leave out -t and -k"),
    ("restore -c -t absent", "cannot open absent"),
    ("sqlhist", "give a statement"),
    ("sqlhist -m a -c a S", "either -m or -c"),
    ("sqlhist -s S", "need -m or -c"),
    ("sqlhist -n a;b S", "cannot name an event"),
    ("sqlhist -f a S", "either with -f or"),
])
def test_a_mistake_is_named(ticktrace, command, said):
    assert said in ticktrace(*command.split(), status=1).stderr


def test_report_takes_every_option_that_is_listed(ticktrace, tmp_path):
    listed = ticktrace("options").stdout
    assert ticktrace("list", "-O").stdout == listed
    options = re.findall(r"plugin:\t(.*)\n  option:\t(.*)\n    desc:\t.+\n     set:\t(.)", listed)
    assert {("ftrace", "indent", "1"), ("fgraph", "depth", "0")} <= set(options)
    Trace().write(tmp_path / "trace.dat")
    assert ticktrace("report", *(f"-O{plugin}:{name}" for plugin, name, _ in options)).stderr == ""


def test_plugins_and_algorithms_are_listed(ticktrace):
    plugins = ticktrace("list", "-P").stdout
    assert "  function_graph (built in)\n" in plugins and "/plugin_scsi.so\n" in plugins
    assert re.fullmatch(r"Supported compression algorithms:\n\tzstd, [\d.]+\n\tzlib, [\d.]+\n",
                        ticktrace("list", "-c").stdout)
