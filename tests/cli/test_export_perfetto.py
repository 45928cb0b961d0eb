# SPDX-License-Identifier: LGPL-2.1-or-later
"""export --format perfetto, decoded by the numbers of Perfetto's schema."""
from collections import defaultdict

import pytest

from support import tracegen
from support.busy_machine import BusyMachine
from support.mixed import START, mixed_trace
from support.typed import READ, TIME, VALUES, typed_trace

FTRACE_EVENTS, PROCESS_TREE, TIMESTAMP, TRACK_EVENT, INTERNED, SYSTEM_INFO, TRACK = (
    1, 2, 8, 11, 12, 45, 60)
PRINT, SCHED_SWITCH, GENERIC, FUNCGRAPH_ENTRY, FUNCGRAPH_EXIT = 3, 4, 327, 437, 438
SEQUENCE, MACHINE = 10, 98


def varint(stream, first=None):
    value, shift = 0, 0
    while True:
        byte = next(stream) if first is None or shift else first
        value, shift = value | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            return value


def decode(data):
    """{field number: [integer or bytes, ...]}"""
    message, stream = defaultdict(list), iter(data)
    for first in stream:
        number, wire_type = divmod(varint(stream, first), 8)
        assert wire_type in (0, 2)
        value = varint(stream)
        message[number].append(bytes([next(stream) for _ in range(value)]) if wire_type else value)
    return message


def flat(data):
    return {number: value for number, (value,) in decode(data).items()}


class Exported:
    def __init__(self, data):
        self.packets = [flat(packet) for packet in decode(data)[1]]
        self.bundles = [decode(bundle) for bundle in self.bodies(FTRACE_EVENTS)]
        self.events = sorted((flat(event) | {"cpu": bundle[1][0]} for bundle in self.bundles
                              for event in bundle[2]), key=lambda event: event[1])

    def bodies(self, number):
        return [packet[number] for packet in self.packets if number in packet]

    def instants(self):
        """(track's name, time, name)"""
        tracks = {track[1]: track[2].decode() for track in map(flat, self.bodies(TRACK))}
        events = [(flat(packet[TRACK_EVENT]), packet[TIMESTAMP]) for packet in self.packets
                  if TRACK_EVENT in packet]
        return [(tracks[event[11]], time, event[23].decode()) for event, time in events]


@pytest.fixture
def export(ticktrace, tmp_path):
    def run(trace):
        trace.write(tmp_path / "trace.dat")
        ticktrace("export", "--format", "perfetto", "-o", "out")
        return Exported((tmp_path / "out").read_bytes())
    return run


def test_markers_of_every_clock_are_events_and_instants(export):
    trace, marks = mixed_trace()
    exported = export(trace)
    assert [(event["cpu"], event[1], flat(event[PRINT])[2].decode())
            for event in exported.events] == [
        (mark.cpu, mark.time, mark.text + "\n") for mark in marks]
    assert exported.instants() == [
        (f"Markers ({mark.instance or 'top'})", mark.time, mark.text) for mark in marks]


def test_a_switch_that_two_instances_saw_is_drawn_once(export):
    trace = tracegen.Trace()
    trace.options.append((tracegen.UNAME, b"Linux host 6.12.1 x86_64\0"))
    for delay, instance in enumerate([trace.top, trace.instance("again", "local")]):
        instance.add(1, START + delay, "sched_switch", pid=7, prev_comm=b"caf\xe9", prev_pid=7,
                     prev_prio=-1, prev_state=1, next_comm="init", next_pid=1, next_prio=120)
    exported = export(trace)
    first, second = exported.events
    assert flat(first[SCHED_SWITCH]) == {1: "café".encode(), 2: 7, 3: 2**64 - 1, 4: 1, 5: b"init",
                                         6: 1, 7: 120}
    assert decode(second[GENERIC])[1] == [b"sched_switch"]
    assert flat(flat(exported.bodies(SYSTEM_INFO)[0])[1]) == {
        1: b"Linux", 3: b"6.12.1", 4: b"x86_64"}


def test_threads_are_named_and_grouped(export):
    trace = tracegen.Trace()
    trace.define("task", "task_newtask",
                 "pid_t pid; char comm[16]; unsigned long clone_flags", '""')
    trace.tasks |= {10: "server", 11: "worker", 12: "child", 21: "painter"}
    trace.top.add(0, START, "task_newtask", pid=10, pid_=11, clone_flags=0x10100)
    trace.top.add(0, START, "task_newtask", pid=10, pid_=12, clone_flags=0)
    trace.top.marker(0, START, "B|20|draw", pid=21)
    exported = export(trace)
    tree = decode(exported.bodies(PROCESS_TREE)[0])
    assert {thread[1]: (thread[2], thread[3]) for thread in map(flat, tree[2])} == {
        10: (b"server", 10), 11: (b"worker", 10), 12: (b"child", 12), 21: (b"painter", 20)}
    assert exported.instants() == []


def test_functions_are_slices_and_other_events_keep_their_fields(export):
    exported = export(typed_trace()[0])
    kinds, entry, leave, stack, _, _ = exported.events
    names = {each[1]: each[2]
             for each in (flat(flat(body)[26]) for body in exported.bodies(INTERNED))}
    assert names[flat(entry[FUNCGRAPH_ENTRY])[2]] == b"vfs_read"
    assert names[flat(leave[FUNCGRAPH_EXIT])[3]] == b"vfs_read"
    assert READ not in names
    assert {field.pop(1).decode(): field for field in map(flat, decode(kinds[GENERIC])[2])} == {
        "tiny": {4: 2**64 - 128}, "small": {5: 65535}, "most": {5: 2**64 - 1}, "least": {4: 2**63},
        "name": {3: b"fixed"}, "pair": {3: b"[-1,7]"}, "path": {3: VALUES["path"].encode()},
        "callback": {3: b"vfs_read"}}
    assert flat(decode(stack[GENERIC])[2][1])[3] == b"vfs_read 0x1 vfs_write"
    assert exported.instants() == [("Markers (top)", TIME + 4, "n: 42")]


def test_a_loss_is_flagged_and_shown(export):
    trace = tracegen.Trace()
    trace.top.add(1, START, "sched_switch")
    trace.top.lose(1, 9)
    trace.top.add(1, START + 5, "sched_switch")
    exported = export(trace)
    assert [bundle[3] for bundle in exported.bundles] == [[], [1]]
    assert exported.instants() == [("Markers (top)", START + 5, "CPU 1 lost 9 events")]


def test_each_machine_is_a_sequence_of_the_packets_that_it_has_alone(ticktrace, tmp_path):
    def packets(*hosts):
        ticktrace("export", "-o", "out.pftrace", *(f"-i{host}.dat" for host in hosts))
        return Exported((tmp_path / "out.pftrace").read_bytes()).packets

    for host in "ann", "bob":
        BusyMachine(host, host).write(tmp_path / f"{host}.dat")
    both = packets("ann", "bob")
    assert [packet for packet in both if MACHINE not in packet] == packets("ann")
    assert [packet for packet in both if MACHINE in packet] == [
        packet | {SEQUENCE: 2, MACHINE: 1} for packet in packets("bob")]
