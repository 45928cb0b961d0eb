# SPDX-License-Identifier: LGPL-2.1-or-later
"""Two ticktraces on two machines whose wall clocks are an hour apart: is the timeline true?"""
import json

import pytest

from guest.kernels import NETWORK_MODULES, load_script
from guest.network import FAR, FAR_DIRECT, NEAR, SSH_SERVER
from support import peers, pingpong
from support.recording import SHOW_SYMBOLS, reported

ROUNDS = 2000
FEW_ROUNDS = 300
AGENT = f"ticktrace agent -N {NEAR} -D"
OVER_TCP = f"-A {FAR} --name db"
OVER_SSH = f"-A ssh://root@{FAR} --name db --remote-program /run/bin/ticktrace"
# The flags of each machine, and the instances that its markers go to.
CLOCKS = {
    "default": ("-e print", "top", "-e print", "top"),
    "mixed": ("-C x86-tsc -e print -B a -C mono -e print", "top a",
              "-C mono -e print -B db/io -C x86-tsc -e print -B db/b -C tai -e print", "top io b"),
}
FLIP_NTP = """
mkdir $T/instances/ntp
truth -r 500 -f 20 -g 10000 100000 ntp >/dev/null 2>&1 &
"""
STEADY_NTP = "pkill truth; truth -r 1 1 ntp"


def play(pair, machine, clocks="default", rounds=FEW_ROUNDS):
    """The messages take the direct wire, whatever is done to the recorder's."""
    near_flags, near_instances, far_flags, far_instances = CLOCKS[clocks]
    pair.far.run(f"pingpong serve {FAR_DIRECT} {far_instances} >/dev/null 2>&1")
    return pair.near.run(f"ticktrace record {near_flags} {machine} {far_flags} "
                         f"pingpong ping {FAR_DIRECT} {rounds} 100 {near_instances}")


@pytest.mark.parametrize("server, machine", [(SSH_SERVER, OVER_SSH), (AGENT, OVER_TCP)],
                         ids=["ssh", "tcp"])
def test_no_message_arrives_before_it_was_sent(ticktrace, pair, server, machine):
    pair.far.run(FLIP_NTP + server)
    dates = [int(guest.run("date +%s").stdout) for guest in (pair.near, pair.far)]
    assert 3500 < dates[1] - dates[0] < 3700
    for clocks in CLOCKS:
        play(pair, machine, clocks, ROUNDS)
        quickest, link = pingpong.judge(ticktrace, ROUNDS)
        assert quickest > 0
        assert (link["name"], link["file"], link["method"]) == ("db", "trace-db.dat", "round trips")
        assert link["round_trip_ns"] / 2 <= link["link_bound_ns"] <= link["bound_ns"]
    pair.far.run(STEADY_NTP)


def test_the_bound_holds_on_a_link_that_is_slow_one_way_or_jitters(ticktrace, pair):
    pair.far.run(AGENT)
    pair.near.run("tc qdisc add dev eth0 root netem delay 5ms")
    play(pair, OVER_TCP, "default", ROUNDS)
    quickest, link = pingpong.judge(ticktrace, ROUNDS)
    # Nothing can tell which way is the slow one, so the error is real.
    assert quickest < 0 and link["round_trip_ns"] > 5_000_000

    for guest in pair.near, pair.far:
        guest.run("tc qdisc replace dev eth0 root netem delay 4ms 4ms")
    play(pair, OVER_TCP, "mixed", ROUNDS)
    pingpong.judge(ticktrace, ROUNDS)


def test_the_bound_between_two_network_namespaces_is_a_few_microseconds(ticktrace, quick):
    quick.run(load_script(NETWORK_MODULES) + f"""
        unshare -n sh -ec 'ip link set lo up; unshare -n sleep 1000 & sleep 1; far=$!
            ip link add near type veth peer name far netns $far
            ip address add {NEAR}/24 dev near; ip link set near up
            nsenter -t $far -n sh -ec "ip address add {FAR}/24 dev far; ip link set far up
                                       {AGENT}; pingpong serve {FAR} far"
            ticktrace record -e print {OVER_TCP} -B db/far -C x86-tsc -e print \\
                pingpong ping {FAR} {ROUNDS} 1000 top' > log 2>&1 || {{ cat log; false; }}""")
    _, link = pingpong.judge(ticktrace, ROUNDS)
    assert link["link_bound_ns"] <= 25_000
    # Both read the same mono_raw, so here the truth is known.
    assert abs(link["offset_ns"]) <= link["link_bound_ns"]


def test_stock_readers_show_the_machines_in_step(ticktrace, pair, tmp_path):
    pair.far.run(AGENT)
    play(pair, OVER_TCP)
    ours = pingpong.pings_in(ticktrace("report", "-t", "--timeline", "local").stdout)
    bound = pingpong.link_of(ticktrace)["bound_ns"]
    stock = pingpong.pings_in(peers.stock_report(tmp_path / "trace-db.dat", "-i",
                                                 str(tmp_path / "trace.dat")))
    assert stock.keys() == ours.keys()
    assert max(abs(stock[ping] - ours[ping]) for ping in ours) <= bound
    assert peers.kernelshark_rows(tmp_path / "trace-db.dat").count("ping") == 2 * FEW_ROUNDS

    play(pair, OVER_TCP + " --timeline mono", "mixed")
    assert pingpong.judge(ticktrace, FEW_ROUNDS)[0] > 0
    assert pingpong.quickest_way(peers.stock_report(
        tmp_path / "trace-db.dat", "-i", str(tmp_path / "trace.dat")), FEW_ROUNDS) > 0


def test_names_and_symbols_arrive_as_they_do_locally(ticktrace, pair):
    pair.far.run(f"{SHOW_SYMBOLS}; {AGENT}; pingpong serve {FAR_DIRECT} top >/dev/null 2>&1")
    pair.near.run(f"ticktrace record {OVER_TCP} -e module -B own -e print "
                  f"pingpong ping {FAR_DIRECT} 1 0 own")
    assert [(event.task, event.text) for event in reported(ticktrace, "trace-db.dat")] == [
        ("pingpong", f"tracing_mark_write: ping 0 {step}") for step in (1, 2)]


def test_the_questions_record_both_machines(pair):
    pair.far.run(f"{AGENT}; pingpong serve {FAR_DIRECT} top >/dev/null 2>&1")

    def ask(verb, words):
        return json.loads(pair.near.run(f"ticktrace {verb} --json {OVER_TCP} {words}").stdout)

    row, = ask("latency", "--start sys_enter_sendto --end db/sys_exit_recvfrom --match len=ret "
                          f"pingpong ping {FAR_DIRECT} 50 2000 top")["rows"]
    assert row["count"] == 50 and row["min_ns"] > 0 and row["bound_ns"] > 0
    assert sorted((cpu["machine"], cpu["cpu"]) for cpu in ask("cpus", "true")["rows"]) == [
        ("db", 0), ("db", 1), ("near", 0), ("near", 1)]
    pair.far.run("while sleep 0.05; do :; done >/dev/null 2>&1 &")
    assert {("near", "sleep"), ("db", "sleep")} <= {
        (task["machine"], task["comm"]) for task in ask("wall", "sleep 0.3")["rows"]}


def test_an_agent_that_was_started_without_stderr_serves(ticktrace, pair):
    pair.far.run(f"{AGENT} 2>&-")
    pair.near.run(f"ticktrace record {OVER_TCP} -e irq true")
    assert pingpong.link_of(ticktrace)["name"] == "db"


def test_stream_prints_both_machines_in_order(pair):
    pair.far.run(f"{AGENT}; pingpong serve {FAR_DIRECT} top io >/dev/null 2>&1")
    done = pair.near.run(f"ticktrace stream -e print {OVER_TCP} -C mono -e print -B db/io "
                         f"-C x86-tsc -e print pingpong ping {FAR_DIRECT} 40 30000 top")
    pings = [tuple(map(int, line.split()[-2:])) for line in done.stdout.splitlines()
             if " ping " in line]
    assert sorted(pings) == [(number, step) for number in range(40) for step in range(4)]
    # Within a round, the steps are closer together than a loaded host lets the bound be.
    assert pings == sorted(pings, key=lambda ping: ping[0])
