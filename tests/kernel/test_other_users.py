# SPDX-License-Identifier: LGPL-2.1-or-later
"""What another user of the machine can do with names, planted files and a privileged program."""
import json
import re

import pytest

from support.terminal import CONTROL

AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
# A task is named after its program. The victim's line follows a long name, and so is certain.
FORGE = r"""
    mkfifo /tmp/named /tmp/end
    task() {
        exec "/tmp/$1" -c 'echo mark > $T/trace_marker; echo > /tmp/named; read -t 5 <> /tmp/end'
    }
    ln -s /bin/bash /tmp/long-enough-name; ln -s /bin/bash /tmp/victim
    task long-enough-name & read < /tmp/named
    task victim & victim=$!; read < /tmp/named
    ln -s /bin/bash /tmp/$'x\n'"$victim evil"
    task $'x\n'"$victim evil" & forger=$!; read < /tmp/named
    echo $victim $forger > pids
"""
# What setcap cap_dac_override+ep stores.
GIVE_CAPABILITY = """python3 -c 'import os, struct, sys
os.setxattr(sys.argv[1], "security.capability", struct.pack("<5I", 0x2000001, 2, 0, 0, 0))'"""


def pids_of(guest):
    return [int(pid) for pid in (guest.folder / "pids").read_text().split()]


@pytest.mark.parametrize("ending", ["wait", ""], ids=["gone", "running"])
def test_a_name_with_a_newline_renames_nobody_in_a_recording(guest, ticktrace, ending):
    guest.put("forge", FORGE + ending)
    guest.run("ticktrace record -C mono -e sched_switch bash forge")
    victim, forger = pids_of(guest)
    rows = map(json.loads, ticktrace("export").stdout.splitlines())
    names = {row["pid"]: row["comm"] for row in rows if row["event"] == "print"}
    assert (names[victim], names[forger]) == ("victim", f"x\n{victim} evil")
    saved = ticktrace("dump", "--cmd-lines").stdout
    assert f"\n{victim} victim\n" in saved and f"\n{victim} evil" not in saved
    assert all("] " in line for line in ticktrace("report").stdout.splitlines()[1:])


@pytest.mark.parametrize("ending", ["wait", ""], ids=["gone", "running"])
def test_nor_in_a_stream(guest, ending):
    guest.put("forge", FORGE + ending)
    lines = guest.run("""ticktrace stream --sync-interval 10000 -C mono -e sched_switch \
                             bash forge > out; cat out""").stdout
    victim, forger = pids_of(guest)
    tasks = [line.split(" [")[0].strip() for line in lines.splitlines() if "write: mark" in line]
    assert tasks[1:] == [f"victim-{victim}", rf"x\x0a{victim} evil-{forger}"]
    assert all("] " in line for line in lines.splitlines())


def test_nor_does_it_forge_an_address_map(guest, ticktrace):
    guest.run(r"""ln -s /bin/bash /tmp/$'x\n=1 evil'
                  ticktrace record -p nop --proc-map /tmp/x*evil -c 'echo $$ > pids'""")
    options = ticktrace("dump", "--options").stdout
    assert options.count("PROCMAPS") == 1 and "libc" in options
    heading, = [line for line in options.splitlines() if "evil" in line]
    assert heading.split()[0] == f"{pids_of(guest)[0]:x}" and heading.endswith(r" x\x0a=1 evil")


def test_the_kernels_text_reaches_a_terminal_escaped(guest):
    guest.put("mark", r"printf 'a\033[2J\302\233b\n' > $T/trace_marker")
    guest.run(r"""
        on_terminal() { script -qec "ticktrace $2" /dev/null > $1.tty; }
        on_terminal stream "stream -q -p nop -e sched_process_exec bash mark"
        bash mark; ticktrace show > show.pipe; on_terminal show show
        ticktrace snapshot -s; on_terminal snapshot snapshot; ticktrace snapshot -f
        mkdir $T/instances/$'a\e[2J\302\233b'
        on_terminal list "list -B"; on_terminal stat "stat -a"
        rmdir $T/instances/a*""")
    assert b"a\x1b[2J\xc2\x9bb" in (guest.folder / "show.pipe").read_bytes()
    for verb in "stream", "show", "snapshot", "list", "stat":
        sent = (guest.folder / f"{verb}.tty").read_bytes().decode()
        assert r"a\x1b[2J\xc2\x9bb" in sent and not CONTROL.search(sent), verb


def test_a_planted_file_does_not_widen_roots_output(guest):
    modes = guest.run(f"""
        cd /tmp; umask 022
        {AS_NOBODY} sh -c 'umask 0; touch a.dat b.dat c.csv d.dat own.dat; chmod 600 own.dat'
        ticktrace record -q -o a.dat -e sched_switch true
        stat -c %u:%a a.dat
        chmod 666 a.dat; ticktrace convert -i a.dat b.dat; ticktrace convert -i a.dat own.dat
        ticktrace export -i a.dat -o c.csv
        ticktrace record -q -o d.dat --timeline mono -e sched_switch true
        stat -c %u:%a b.dat c.csv d.dat own.dat""").stdout.split()
    assert modes == ["0:644"] * 4 + ["0:600"]


def test_a_group_that_may_read_the_input_is_not_swapped_for_ours(guest):
    assert guest.run("""
        umask 022; ticktrace record -q -e sched_switch true
        chgrp 123 trace.dat; chmod 640 trace.dat
        ticktrace convert copy.dat; stat -c %a copy.dat""").stdout == "600\n"


@pytest.mark.parametrize("grant", ["chmod u+s", "chmod g+s", GIVE_CAPABILITY],
                         ids=["setuid", "setgid", "capability"])
def test_a_program_with_borrowed_rights_refuses_every_verb(guest, grant):
    verbs = guest.run("ticktrace describe").stdout.split()
    said = guest.run(f"""
        cp $(command -v ticktrace) /tmp/tt; {grant} /tmp/tt
        {AS_NOBODY} sh -c 'for verb in {" ".join(verbs)}; do /tmp/tt $verb 2>&1; echo $?; done'""")
    lines = said.stdout.splitlines()
    assert lines[1::2] == ["1"] * len(verbs)
    assert all("give tracefs to a group" in line for line in lines[::2])


def test_the_advice_about_a_group_works(guest):
    said = guest.run(f"""
        install -m 4755 $(command -v ticktrace) /tmp/tt
        {AS_NOBODY} sh -c '/tmp/tt stop'""", status=1).stderr
    undo, share = re.findall("'(.*?)'", said)
    state = guest.run(f"""
        {undo} /tmp/tt; {share.replace("GROUP", "65534")}
        {AS_NOBODY} sh -ec '/tmp/tt stop; /tmp/tt show --tracing_on'""").stdout
    guest.discard()
    assert state == "0\n"
