# SPDX-License-Identifier: LGPL-2.1-or-later
"""attach, on a host's and a guest's trace whose true order is known."""
import re

import pytest

from support import tracegen
from support.peers import stock_report
from support.truth import shown_marks

START = 10**12
MARKS = [(number, START + 1000 * number) for number in range(12)]
# What each vCPU's TSC reads when its host's reads t.
PLAIN = [lambda t: t - 5 * 10**11, lambda t: t + 777]
SCALED = [lambda t: t * 3 // 2 - 6000] * 2


def write_pair(folder, readings, guest_clock="x86-tsc"):
    host, guest = tracegen.Trace(clock="x86-tsc"), tracegen.Trace(clock=guest_clock)
    host.options.append((tracegen.TSC2NSEC, host.uint(1 << 30, 4) + host.uint(30, 4) + bytes(8)))
    host.define("kvm", "kvm_entry", "unsigned int vcpu_id", '"vcpu %u", REC->vcpu_id')
    host.top.add(0, START - 2, "kvm_entry", pid=41, vcpu_id=0)
    host.top.add(0, START - 1, "kvm_entry", pid=40, vcpu_id=1)
    for number, time in MARKS:
        if cpu := number % 3:
            guest.top.marker(cpu - 1, readings[cpu - 1](time), f"mark {number}")
        else:
            host.top.marker(0, time, f"mark {number}")
    return host.write(folder / "host.dat"), guest.write(folder / "guest.dat")


@pytest.mark.parametrize("readings, flags", [
    (PLAIN, ["-s", 5 * 10**11, "-s", -777]),
    (SCALED, ["-c", 2, "-s", f"6000,{3 << 31},32"])], ids=["offsets", "scaled"])
def test_both_readers_then_show_the_true_order(ticktrace, tmp_path, readings, flags):
    host, guest = write_pair(tmp_path, readings)
    ticktrace("attach", *flags, host, guest, "40,41")
    listings = [ticktrace("report", "-t", host, guest).stdout]
    # trace-cmd multiplies in 64 bits, which a scale overflows.
    listings += [stock_report(guest, "-i", str(host))] * (readings is PLAIN)
    for listing in listings:
        assert shown_marks(listing) == [(number, pytest.approx(time, abs=2))
                                        for number, time in MARKS]
    options = ticktrace("dump", "--options", host).stdout
    assert re.findall(r"^(\d) (\d+) \[guest cpu", options, re.MULTILINE) == [("0", "41"),
                                                                             ("1", "40")]


@pytest.mark.parametrize("words, cause", [
    ("-s 1 host.dat guest.dat 40", "guest.dat is on the clock mono"),
    ("-s 1 host.dat host.dat 40", "are one trace"),
    ("-s 1 host.dat absent.dat 40", "absent.dat"),
    ("-s 1,2 host.dat guest.dat 40", "is not OFFSET[,RATIO,BITS[,TIME]]"),
    ("-s 1 host.dat guest.dat qemu", "qemu")])
def test_a_refusal_changes_neither_file(ticktrace, tmp_path, words, cause):
    paths = write_pair(tmp_path, PLAIN, guest_clock="mono")
    before = [path.read_bytes() for path in paths]
    assert cause in ticktrace("attach", *words.split(), status=1).stderr
    assert [path.read_bytes() for path in paths] == before
