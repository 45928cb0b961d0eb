# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the recording verbs refuse without looking at the kernel."""
import pytest


@pytest.mark.parametrize("arguments, message", [
    ("record -e sched true", "mount -t tracefs"),
    ("start -e sched", "mount -t tracefs"),
    ("set -e sched", "mount -t tracefs"),
    ("stream -e sched", "mount -t tracefs"),
    ("extract", "mount -t tracefs"),
    ("recover", "mount -t tracefs"),
    ("record true", "nothing to trace"),
    ("record -C mono -b 100 true", "nothing to trace"),
    ("set", "nothing to set"),
    ("record -f x==1 -e sched", "-f: must come after an -e"),
    ("record -e sched -B a -R stacktrace", "-R: must come after an -e"),
    ("record -e sched -b 4M", "-b: '4M' is not a whole number; give a number of KiB"),
    ("record -e sched -m 0", "-m: 0 is not between"),
    ("record -e sched -P 1,x", "-P: 'x' is not a whole number"),
    ("record -e sched -r 100", "-r: 100 is not between 0 and 99"),
    ("record -e sched -c true", "-c needs -F or -P"),
    ("record -e sched -S", "-S needs --profile"),
    ("record -e sched --proc-map", "--proc-map needs a command"),
    ("record -e sched --exit-status", "--exit-status needs a command"),
    ("record -e sched --file-version 8", "not between 6 and 7"),
    ("record -e sched --timeline uptime", "--timeline"),
    ("record -e sched --timeline mono --date", "use --timeline realtime"),
    ("record -B ../x", "cannot name an instance"),
    ("record -v -B a", "only 'ticktrace set' removes"),
    ("record --daemonise", "did you mean daemonize"),
    ("record -G", "-G needs --profile"),
    ("record --by-comm", "--by-comm: not supported"),
    ("record -N host:1", "-N: not supported"),
    ("record -V 3:1", "-V: not supported"),
    ("record -A guest", "-A: not supported"),
    ("record -t", "-t: not supported"),
    ("record --proxy 3", "--proxy: not supported"),
    ("record --name x", "--name: not supported"),
    ("record --tsync-interval 1", "--tsync-interval: not supported"),
    ("start -e sched -o x", "start has no flag -o"),
    ("start -e sched --fork", "--fork needs a command"),
    ("stream -e sched -o x", "stream has no flag -o"),
    ("stream -e sched --sync-interval 0", "put in order by the clock samples"),
    ("stream -p wakeup", "use 'ticktrace record'"),
    ("recover --discard -o x", "takes no -o"),
])
def test_one_line_names_the_cause(ticktrace, tmp_path, arguments, message):
    done = ticktrace(*arguments.split(), status=1)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
