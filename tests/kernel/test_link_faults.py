# SPDX-License-Identifier: LGPL-2.1-or-later
"""A side that dies, a link that drops or crawls, and a peer that asks for too much."""
import re

import pytest

from guest.network import FAR, FAR_DIRECT, NEAR, NEAR_DIRECT, SSH_SERVER
from support import wire
from support.recording import AWAIT, BEGIN, SOMEONE_ELSES_SETUP, lost_in, reported

AGENT = f"ticktrace agent -N {NEAR} -N {NEAR_DIRECT} -D"
OVER_TCP = f"-A {FAR} --name db"
OVER_SSH = f"-A ssh://root@{FAR} --name db --remote-program /run/bin/ticktrace"
TIMEOUT = 3
FAR_FLAGS = "-C mono -M 3 -e print -e sched_process_fork -B db/io -C x86-tsc -b 500 -e print"
# Only a recording's own process is called ticktrace and has a guard for its parent.
FAR_IS_IDLE = f"{AWAIT}await '! pgrep tt-guard'"


def marks(ticktrace, path):
    return [event.text.split()[-1] for event in reported(ticktrace, path) if event.name == "print"]


def begin(pair, machine, more=""):
    """Returns the kernels' settings before it, once a marker of each machine has arrived."""
    before = [guest.run(SOMEONE_ELSES_SETUP) and guest.snapshot()
              for guest in (pair.near, pair.far)]
    pair.near.run(f"""{BEGIN}
        (begin --link-timeout {TIMEOUT} -M 3 -e print {machine} {FAR_FLAGS} {more} 2>log
         echo $pid > pid; status=0; wait $pid || status=$?; echo $status > status) >&- 2>&- &
        {AWAIT}await test -s pid; echo early > $T/trace_marker""")
    pair.far.run("echo early > $T/instances/io/trace_marker")
    pair.near.run(f"{AWAIT}await 'grep -qr early *.spool/*/'")
    return before


def finish(pair):
    """Stops the controller, and returns its exit status and what it said."""
    pair.near.run(f"""{AWAIT}echo late > $T/trace_marker
                      kill -INT $(< pid); await test -s status""")
    return tuple((pair.near.folder / name).read_text() for name in ("status", "log"))


def snapshots(pair):
    pair.far.run(FAR_IS_IDLE)
    return [pair.near.snapshot(), pair.far.snapshot()]


@pytest.mark.parametrize("server, machine", [(SSH_SERVER, OVER_SSH), (AGENT, OVER_TCP)],
                         ids=["ssh", "tcp"])
def test_the_far_side_is_killed(ticktrace, pair, server, machine):
    pair.far.run(server)
    before = begin(pair, machine)
    pair.far.run("pkill -9 ticktrace")
    pair.near.run(f"{AWAIT}await grep -q db: log")
    status, said = finish(pair)
    assert status == "1\n" and "the recording of db was cut short" in said
    assert snapshots(pair) == before
    assert marks(ticktrace, "trace-db.dat") == ["early"]
    report = ticktrace("report")
    assert re.findall("early|late", report.stdout) == ["early", "early", "late"]
    assert "its later events are missing" in report.stderr


def test_the_controller_is_killed(ticktrace, pair):
    pair.far.run(AGENT)
    before = begin(pair, OVER_TCP)
    pair.near.run(f"{AWAIT}kill -9 $(< pid); await '! pgrep tt-keeper'; ticktrace recover")
    assert snapshots(pair) == before
    assert re.findall("early", ticktrace("report").stdout) == ["early", "early"]


def test_the_link_is_cut_and_another_machine_goes_on(ticktrace, pair):
    pair.far.run(AGENT)
    before = begin(pair, OVER_TCP, f"-A {FAR_DIRECT} --name web -B web/own -e print")
    # Without a word to either side, as when a cable is pulled two hops away.
    pair.far.run(f"""{AWAIT}tc qdisc add dev eth0 root netem loss 100%
                     await '[[ ! -e $T/instances/io ]]'
                     echo late > $T/instances/own/trace_marker""")
    status, said = finish(pair)
    assert status == "1\n" and "the recording of db was cut short" in said
    assert f"db: the link has been silent for {TIMEOUT}" in said
    assert snapshots(pair) == before
    assert marks(ticktrace, "trace-db.dat") == ["early"]
    assert marks(ticktrace, "trace-web.dat") == ["late"]


@pytest.mark.parametrize("killed", ["sender", "listener"])
def test_a_sender_or_its_listener_is_killed(ticktrace, pair, killed):
    pair.near.run("mkdir out; ticktrace listen -p 8800 -d out -o board -l log -D")
    before = pair.far.snapshot()
    pair.far.run(f"""{BEGIN}{AWAIT}
        (begin -N {NEAR}:8800 -e print 2>log; echo early > $T/trace_marker
         wait $pid || echo $? > status) >&- 2>&- &""")
    pair.near.run(f"{AWAIT}await 'grep -qr early out'")
    (pair.far if killed == "sender" else pair.near).run("pkill -9 ticktrace")
    pair.far.run(f"{AWAIT}await test -s status; await '! pgrep tt-keeper'; ticktrace recover")
    pair.near.run(f"{AWAIT}await ls out/board.*.dat")
    path, = pair.near.folder.glob(f"out/board.{FAR}:*.dat")
    assert marks(ticktrace, path) == ["early"]
    assert pair.far.snapshot() == before
    if killed == "listener":
        assert (pair.far.folder / "status").read_text() == "1\n"
        assert "the listener: " in (pair.far.folder / "log").read_text()


def test_a_slow_link_becomes_counted_loss(ticktrace, pair):
    count = 60_000
    pair.far.run(AGENT + "; sysctl -qw net.ipv4.tcp_wmem='4096 16384 65536'")
    begin(pair, OVER_TCP, "-B db/small -b 8 -e print")
    pair.far.run(f"""tc qdisc add dev eth0 root netem rate 1mbit
                     truth {count} small >/dev/null; tc qdisc del dev eth0 root""")
    status, said = finish(pair)
    kept = ticktrace("report", "trace-db.dat").stdout.count(": mark ")
    assert status == "0\n" and 0 < kept < count
    assert kept + lost_in(said) == count


def test_a_plan_that_one_machine_refuses_changes_neither(pair, tmp_path):
    pair.far.run(f"{AGENT}; {SSH_SERVER}; echo kept > $T/trace_marker")
    pair.near.run("echo kept > $T/trace_marker")
    before = snapshots(pair)
    for machine, cause in [(f"{OVER_TCP} -e no_such_event", "db: .*no_such_event"),
                           (f"-A {FAR}:9 -e irq", f"{FAR}: .*refused"),
                           (f"-A ssh://{FAR} --remote-program '/no;reboot' -e irq",
                            "it has no program /no;reboot")]:
        said = pair.near.run(f"ticktrace record -e sched {machine} touch ran", status=1).stderr
        assert re.search(cause, said), said
    assert snapshots(pair) == before
    assert all("kept" in guest.read("trace") for guest in (pair.near, pair.far))
    assert [path.name for path in tmp_path.iterdir()] == ["far"]


def test_an_agent_traces_for_its_peer_and_does_nothing_more(pair):
    pair.far.run(f"ticktrace agent -N {NEAR} --bind {FAR} --link-timeout 1 >log 2>&1 & "
                 f"{AWAIT}await grep -q authentication log")
    before = pair.far.snapshot()
    requests = {
        "runs no command": wire.trace_request("-e", "irq", "touch", "ran"),
        "no flag -o": wire.trace_request("-e", "irq", "-o", "ran"),
        "no flag --pidfile": wire.trace_request("-e", "irq", "--pidfile", "ran"),
        "leaves no setting behind": wire.trace_request("-e", "irq", "-k"),
        "only over ssh": wire.trace_request("-e", "irq", "--cgroup", "/"),
        "cannot name an instance": wire.trace_request("-B", "../../ran", "-e", "irq"),
        "no message of": (1 << 31).to_bytes(4) + bytes(8),
        "has not answered": b"",
    }
    for number, request in enumerate(requests.values()):
        pair.near.put(f"request{number}", request)
    assert pair.near.run(f"""for request in request*; do
        exec 3<>/dev/tcp/{FAR}/823; cat $request >&3; cat <&3; done""").stdout == ""
    assert "refused" in pair.near.run(f"ticktrace record -A {FAR_DIRECT} -e irq true",
                                      status=1).stderr
    assert "turned us away" in pair.far.run(f"ticktrace record -A {FAR} -e irq true",
                                            status=1).stderr
    pair.far.run(FAR_IS_IDLE)
    log = (pair.far.folder / "log").read_text()
    assert [cause for cause in [*requests, "its address is not allowed"] if cause not in log] == []
    assert pair.far.snapshot() == before
    assert [path.name for path in pair.far.folder.iterdir()] == ["log"]
