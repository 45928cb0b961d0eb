# SPDX-License-Identifier: LGPL-2.1-or-later
"""The renderers in plugins/, the user's plugins, and -w."""
import random
import re
import subprocess

import pytest

from support import tracegen
from support.lines import texts
from support.peers import stock_report

FUNCTIONS = {0xc0010000 + 0x100 * number: name for number, name in enumerate("fghijklm")}
F, G, H = list(FUNCTIONS)[:3]


def new_trace(retval=False, **layout):
    trace = tracegen.Trace(**layout)
    trace.symbols.update({**FUNCTIONS, 0xc0020000: "end"})
    trace.define("ftrace", "function", "unsigned long ip; unsigned long parent_ip",
                 '" %ps <-- %ps", (void *)REC->ip, (void *)REC->parent_ip')
    trace.define("ftrace", "funcgraph_entry", "unsigned long func; int depth",
                 '"--> %ps (%d)", (void *)REC->func, REC->depth')
    trace.define("ftrace", "funcgraph_exit", "unsigned long func;" + "long retval;" * retval
                 + "int depth; u64 calltime; u64 rettime", '"<-- %ps", (void *)REC->func')
    trace.define("ftrace", "kernel_stack", "int size; unsigned long caller[4]", '""')
    trace.define("sched", "sched_wakeup", "char comm[16]; pid_t pid; int prio; int target_cpu",
                 '""')
    return trace


def random_calls(trace, rng):
    stacks = [[], []]
    for time in range(10**9, 10**9 + 6000 * 997, 997):
        cpu = rng.choice([0, 0, 0, 1])
        stack, function = stacks[cpu], rng.choice([*FUNCTIONS, 0x55])
        if rng.random() < 0.1:
            trace.top.add(cpu, time, "function", ip=function,
                          parent_ip=rng.choice([*FUNCTIONS]) + 9)
        elif rng.random() < 0.02:
            trace.top.add(cpu, time, "kernel_stack", caller=[F + 1, 0x55, -1, G])
        elif stack and rng.random() < 0.55:
            trace.top.add(cpu, time, "funcgraph_exit", pid=cpu, func=stack.pop(), depth=len(stack),
                          calltime=7, rettime=7 + 10 ** rng.randrange(11) + rng.randrange(-1, 2))
        else:
            trace.top.add(cpu, time, "funcgraph_entry", pid=cpu, func=function, depth=len(stack))
            stack.append(function)


@pytest.mark.parametrize("flags", ["", "-O parent -O offset", "-O tailprint -O fgraph:depth=1",
                                   "-L", "-O indent", "-n funcgraph_entry",
                                   "-v -F funcgraph_exit"])
def test_function_tracers_give_debians_text(ticktrace, tmp_path, flags):
    trace = new_trace()
    random_calls(trace, random.Random(1))
    path = trace.write(tmp_path / "trace.dat")
    ours = ticktrace("report", "-t", "--compat", "3.1", *flags.split(), env={"HOME": str(tmp_path)})
    assert ours.stdout == stock_report(path, *flags.split())


def test_choosing_a_cpu_changes_none_of_its_lines(ticktrace, tmp_path):
    trace = new_trace()
    random_calls(trace, random.Random(2))
    trace.write(tmp_path / "trace.dat")
    whole, part = (re.findall(r".*\[000\].*", ticktrace("report", *flags).stdout)
                   for flags in ([], ["--cpu", "0"]))
    assert part == whole and len(whole) > 2000


def test_instances_keep_their_own_state(ticktrace, tmp_path):
    trace = new_trace()
    other = trace.instance("b", "local")
    trace.top.add(0, 1, "function", ip=G, parent_ip=F)
    other.add(0, 2, "function", ip=H, parent_ip=G)
    trace.top.add(0, 3, "function", ip=H, parent_ip=G)
    trace.top.add(0, 4, "funcgraph_entry", func=F)
    other.add(0, 5, "funcgraph_exit", func=F, rettime=1)
    trace.top.add(0, 6, "funcgraph_exit", func=F, rettime=2000)
    trace.write(tmp_path / "trace.dat")
    assert [line[73:] for line in ticktrace("report").stdout.splitlines()[1:]] == [
        " g", " h", "    h", "   2.000 us   |  f();", "   0.001 us   |  }"]


def test_an_exit_after_a_loss_is_not_folded(ticktrace, tmp_path):
    trace = new_trace()
    trace.top.add(0, 1, "funcgraph_entry", func=F)
    trace.top.lose(0)
    trace.top.add(0, 2, "funcgraph_exit", func=F)
    trace.write(tmp_path / "trace.dat")
    assert "f() {\nCPU:0 [EVENTS DROPPED]\n" in ticktrace("report").stdout


@pytest.mark.parametrize("flags, results", [
    ([], ["-2", "0xfffffffffffff000", "0x2a"]), (["-O", "retval-dec"], ["-2", "-4096", "42"]),
    (["-O", "retval-hex"], ["0xfffffffffffffffe", "0xfffffffffffff000", "0x2a"]),
    (["-O", "retval-skip"], [])])
def test_return_values(ticktrace, tmp_path, flags, results):
    trace = new_trace(retval=True)
    trace.top.add(0, 1, "funcgraph_entry", func=F)
    for value in (-2, -4096, 42):
        trace.top.add(0, 2, "funcgraph_exit", func=F, retval=value)
    trace.write(tmp_path / "trace.dat")
    assert re.findall(r" \(ret=(.*)\)", ticktrace("report", *flags).stdout) == results


def test_of_aliases_the_symbol_is_trace_cmds(ticktrace, tmp_path):
    trace, rng = new_trace(), random.Random(4)
    addresses = sorted(rng.choices(range(0x1000, 0x1400, 16), k=150))
    addresses += rng.choices(range(0x1400), k=50)
    listing = "".join(f"{at:016x} {rng.choice('tTdA')} s{n}" + "\t[mod]" * (n >= 150) + "\n"
                      for n, at in enumerate(addresses))
    sections = trace.sections()
    trace.sections = lambda: [*sections[:3], trace.sized(listing, 4), *sections[4:]]
    for at in range(0xff0, 0x1410, 4):
        trace.top.add(0, at, "print", ip=at)
    path = trace.write(tmp_path / "trace.dat")
    for flags in ([], ["-f"]):
        ours = ticktrace("report", "-t", "--compat", "3.1", *flags).stdout
        assert ours == stock_report(path, *flags)


@pytest.mark.parametrize("table, letters", [
    ('{ 0x01, "S" }, { 0x02, "D" }, { 0x04, "T" }, { 0x08, "I" }', ["S|D", "I", "R"]),
    ('{ 1, "S"} , { 2, "D" }, { 4, "T" }, { 8, "t" }, { 16, "K" }', ["S|D", "t", "K"])])
def test_task_states_come_from_the_file(ticktrace, tmp_path, table, letters):
    trace = tracegen.Trace()
    trace.systems["sched"][0] = re.sub(r"{.*}", table, trace.systems["sched"][0])
    for state in (3, 8, 16):
        trace.top.add(0, state, "sched_switch", prev_state=state)
    trace.write(tmp_path / "trace.dat")
    assert re.findall(r"(\S+) ==>", ticktrace("report").stdout) == letters


def test_wakeup_latencies_are_debians(ticktrace, tmp_path):
    trace, rng = new_trace(), random.Random(5)
    for time in range(10**9, 10**9 + 400 * 12345, 12345):
        pid = rng.randrange(2, 9)
        if rng.random() < 0.5:
            trace.top.add(pid % 2, time, "sched_wakeup", pid=pid + 1, pid_=pid, comm=f"t{pid}")
        else:
            trace.top.add(pid % 2, time, "sched_switch", prev_pid=pid + 1, prev_comm="p",
                          next_pid=pid, next_comm=f"t{pid}", next_prio=96 + pid,
                          prev_state=rng.randrange(3))
    path = trace.write(tmp_path / "trace.dat")
    ours = ticktrace("report", "-t", "-w", "--compat", "3.1").stdout
    assert "RT task timings" in ours and ours == stock_report(path, "-w")


def test_kvm_events_name_the_guests_function(ticktrace, tmp_path):
    host, guest = tracegen.Trace(), new_trace()
    guest.options.append((tracegen.TRACEID, guest.uint(77, 8)))
    host.options.append((tracegen.GUEST, b"vm\0" + host.uint(77, 8) + host.uint(1, 4) + bytes(4)
                         + host.uint(50, 4)))
    host.define("kvm", "kvm_entry", "u32 vcpu_id; unsigned long rip", '""')
    host.define("kvm", "kvm_emulate_insn", "u64 rip; u32 csbase; u8 len; u8 insn[15]; u8 flags;"
                "u8 failed", '"len %d", REC->len')
    host.top.add(0, 1, "kvm_entry", pid=50, rip=G + 9)
    host.top.add(0, 2, "kvm_entry", pid=51, rip=G + 9)
    host.top.add(0, 3, "kvm_emulate_insn", pid=50, rip=G, len=1, insn=b"\x90")
    host.top.add(0, 4, "kvm_emulate_insn", pid=50, rip=G, len=255)
    done = ticktrace("report", host.write(tmp_path / "h.dat"), guest.write(tmp_path / "g.dat"))
    assert texts(done.stdout) == ["vcpu 0 rip 0xc0010109 g+0x9", "vcpu 0 rip 0xc0010109",
                                  "0:c0010100 g: 90", "len 255"]


USER_PLUGIN = r"""
#include <traceevent/event-parse.h>
struct tep_plugin_option TEP_PLUGIN_OPTIONS[] = { { .name = "loud", .plugin_alias = "mine" }, {} };
static int handle(struct trace_seq *s, struct tep_record *r, struct tep_event *e, void *c)
{
    trace_seq_printf(s, "%s%s ", tep_data_comm_from_pid(e->tep, 1),
                     TEP_PLUGIN_OPTIONS[0].set ? "!" : "");
    return 1;
}
static unsigned long long twice(struct trace_seq *s, unsigned long long *args)
{
    return 2 * args[0];
}
int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
    tep_register_event_handler(tep, -1, "sched", "sched_switch", handle, NULL);
    return tep_register_print_function(tep, twice, TEP_FUNC_ARG_INT, "twice", TEP_FUNC_ARG_INT,
                                       TEP_FUNC_ARG_VOID);
}
"""


@pytest.mark.parametrize("folder", [".trace-cmd/plugins", ".local/lib/traceevent/plugins"])
def test_the_users_plugins_load_and_win(ticktrace, tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-ltraceevent", "-o",
                    tmp_path / folder / "mine.so"], input=USER_PLUGIN, text=True, check=True)
    trace = tracegen.Trace()
    trace.define("demo", "e", "int n", '"%d", twice(REC->n + 1)')
    trace.top.add(0, 1, "sched_switch", prev_pid=3, next_pid=4)
    trace.top.add(0, 2, "e", n=20)
    trace.write(tmp_path / "trace.dat")
    plain = "prev_pid=3 prev_state=R next_pid=4"
    cases = {"": [f"init {plain}", "42"], "-L -O mine:loud": [f"init! {plain}", "42"],
             "-N": [plain, "n=20"]}
    for flags, expected in cases.items():
        done = ticktrace("report", *flags.split(), env={"HOME": str(tmp_path)})
        assert texts(done.stdout) == expected
