# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each role over TCP, with trace-cmd in the other. STOCK=newest runs them against 3.4 or later."""
import itertools

import pytest

from guest.network import FAR, FAR_DIRECT, NEAR
from support import peers, pingpong
from support.recording import AWAIT, marks_in
from support.truth import shown_marks

MARKS = 3000
ROUNDS = 300
# trace-cmd's servers cannot take a port again that was used within the minute.
PORTS = itertools.count(9000)


def start(guest, server):
    """Returns the port that it listens on."""
    port = next(PORTS)
    guest.run(f"{AWAIT}{server} -p {port} >log 2>&1 & await 'ss -ltn | grep -q :{port}'")
    return port


def received(guest, finished):
    guest.run(f"{AWAIT}await '{finished}'")
    path, = guest.folder.glob("trace.*.dat")
    return path


@pytest.mark.parametrize("flags", ["-t", "--file-version 6"], ids=["tcp", "udp"])
def test_we_send_to_its_listener(ticktrace, pair, flags):
    port = start(pair.near, f"{peers.stock_command()} listen")
    done = pair.far.run(f"ticktrace record -N {NEAR}:{port} {flags} -e print truth {MARKS} top")
    assert ("cannot be counted" in done.stderr) == (flags != "-t")
    path = received(pair.near, "! ls *:cpu* trace.*.cpu* 2>/dev/null | grep -q .")
    assert [number for number, _ in shown_marks(peers.stock_report(path))] == [*range(MARKS)]


@pytest.mark.parametrize("sender, flags", [("stock", "-t"), ("stock", "--file-version 6"),
                                           ("ours", "-B other -C boot -e print")])
def test_our_listener_receives(ticktrace, pair, sender, flags):
    port = start(pair.near, f"ticktrace listen --allow {FAR}")
    program = peers.stock_command() if sender == "stock" else "ticktrace"
    instances = "top" if sender == "stock" else "top other"
    pair.far.run(f"{program} record -N {NEAR}:{port} -C mono -e sched_process_fork {flags} "
                 f"truth {MARKS} {instances}")
    path = received(pair.near, "grep -q events, log")
    assert marks_in(ticktrace, path) == [*range(MARKS)]
    assert len(shown_marks(peers.stock_report(path))) == MARKS
    assert ("cannot be counted" in ticktrace("report", path).stderr) == ("version" in flags)


def test_we_control_its_agent(ticktrace, pair):
    port = start(pair.far, f"{peers.stock_command()} agent -N {NEAR}")
    pair.far.run(f"pingpong serve {FAR_DIRECT} top >/dev/null 2>&1")
    machine = f"-A {FAR}:{port} --name db -e sched_process_fork"
    pair.near.run(f"ticktrace record -e print {machine} pingpong ping {FAR_DIRECT} {ROUNDS} 0 top")
    _, link = pingpong.judge(ticktrace, ROUNDS)
    assert link["method"] == "round trips"
    pair.far.run(f"{AWAIT}await '(($(pgrep -cf agent.-N) < 3))'")
    said = pair.near.run(f"ticktrace record {machine} -B db/io -e irq true", status=1).stderr
    assert "trace-cmd's" in said and "top level" in said


def test_it_controls_our_agent(ticktrace, pair, tmp_path):
    port = start(pair.far, f"ticktrace agent -N {NEAR}")
    before = pair.far.snapshot()
    pair.far.run(f"pingpong serve {FAR_DIRECT} top >/dev/null 2>&1")
    pair.near.run(f"{peers.stock_command()} record -C mono -e sched_process_fork -A {FAR}:{port} "
                  f"--name far -e sched_process_fork pingpong ping {FAR_DIRECT} {ROUNDS} 0 top")
    pair.far.run(f"{AWAIT}await '! pgrep tt-guard'")
    assert pair.far.snapshot() == before
    stock = peers.stock_report(tmp_path / "trace-far.dat", "-i", str(tmp_path / "trace.dat"))
    # The machines booted seconds apart, and trace-cmd states no bound.
    assert pingpong.quickest_way(stock, ROUNDS) > -100_000_000
    ours = ticktrace("report", "-t", "-i", "trace.dat", "-i", "trace-far.dat").stdout
    assert pingpong.pings_in(ours) == pingpong.pings_in(stock)


def test_setup_guest_makes_the_fifos_that_trace_cmds_does(guest):
    guest.put("virsh", '#!/bin/sh\n[ $1 = vcpucount ] && echo 2 || { echo "$@"; cat; } >>told\n')
    listings = [guest.run(f"""chmod +x virsh; mount -t tmpfs lib /var/lib; mkdir /var/lib/trace-cmd
                              PATH=.:$PATH {program} setup-guest {flags} -p 640 -g disk web >&2
                              cd /var/lib/trace-cmd/virt; stat -c '%n %A %G' web web/*
                              umount -l /var/lib""").stdout
                for program, flags in [(peers.stock_command(), "-c 2"), ("ticktrace", "-a")]]
    assert listings[0] == listings[1] and "web/trace-pipe-cpu1.out prw-r----- disk" in listings[1]
    told = (guest.folder / "told").read_text()
    assert told.count("attach-device --config --domain web") == 2
    assert '<source path="/var/lib/trace-cmd/virt/web/trace-pipe-cpu1"/>' in told
