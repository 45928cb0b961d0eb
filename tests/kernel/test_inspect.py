# SPDX-License-Identifier: LGPL-2.1-or-later
"""stat and list, against the kernel's files and stock trace-cmd."""
import pytest

SET_UP = """
cd $T; mkdir instances/a instances/b
echo 'p:probe vfs_rmdir' > kprobe_events; echo 'p:up /bin/true:0x2000' > uprobe_events
echo 'syn u64 a' > synthetic_events; echo 'e:ep sched.sched_process_exit' >> dynamic_events
echo kprobes nmi task sched_process_exec sched_process_fork > set_event
echo 'pid == 1' > events/sched/sched_waking/filter
echo 'traceoff:3 if pid == 77777' > events/sched/sched_wakeup/trigger
echo vfs_mkdir > set_ftrace_filter; echo vfs_read > set_ftrace_notrace
echo vfs_write > set_graph_function; echo vfs_open > set_graph_notrace
echo 1 > set_event_pid; echo 2 > set_event_notrace_pid
echo 3 > set_ftrace_pid; echo 4 > set_ftrace_notrace_pid
echo function > current_tracer; echo mono > trace_clock; echo 64 > buffer_size_kb
echo 1 > tracing_cpumask; echo 0 > tracing_on
echo 100 > instances/b/per_cpu/cpu0/buffer_size_kb
"""

TOP = """
Tracer: function

Events:
 Individual systems:
   kprobes
   nmi
   task
 Individual events:
    sched
        sched_process_exec
        sched_process_fork

Filters:
  sched:sched_waking "pid == 1"

Triggers:
  sched:sched_wakeup "traceoff:count=3 if pid == 77777"

Function Filter:
   vfs_mkdir

Function No Trace:
   vfs_read

Function Graph Filter:
   vfs_write

Function Graph No Trace:
   vfs_open

Buffer size in kilobytes (per cpu):
   67

Buffer total size in kilobytes:
   134

Clock: mono

CPU mask: 1

Kprobe events:
   p:kprobes/probe vfs_rmdir

Uprobe events:
   p:uprobes/up /bin/true:0x0000000000002000

Synthetic events:
   syn\tu64 a

Other dynamic events:
   e:eprobes/ep sched.sched_process_exit

Filtered event PIDs:
1

Filtered notrace event PIDs:
2

Filtered function tracer PIDs:
3

Filtered function tracer notrace PIDs:
4

Tracing is disabled


Instances:
 a
 b
"""


def lines(guest, command):
    return guest.run(command).stdout.splitlines()


def test_stat_shows_every_kind_of_setting(guest):
    guest.run(SET_UP)
    assert guest.run("ticktrace stat").stdout == TOP
    both = guest.run("ticktrace stat -t -B b").stdout
    assert both.startswith(TOP + "---------------\nInstance: b\n")
    assert "CPU 0 buffer size (kb): 103\nCPU 1 buffer size (kb): 1410\n" in both
    assert [line for line in lines(guest, "ticktrace stat -a") if "Instance" in line] == [
        "Instance: a", "Instance: b"]


def test_stat_of_an_instance_is_what_trace_cmd_prints(guest):
    guest.run("""cd $T; mkdir instances/a; cd instances/a; echo 0 > tracing_on
        echo 1 > events/enable; echo boot > trace_clock; echo 1 > options/sym-addr
        echo nonsense > events/sched/sched_waking/filter || true""")
    ours = lines(guest, "ticktrace stat -B a -o")
    assert {" All enabled", "   sym-addr", "   nosym-offset", "Error log:"} <= set(ours)
    assert sorted(ours) == sorted(lines(guest, "trace-cmd stat -B a -o"))


def test_list_is_what_trace_cmd_lists(guest):
    guest.run("mkdir $T/instances/{a,b}")
    for flags in ("-e", "-e '^sys.*'", "-e SCHED_sw", "-e sched:wak", "-e 'sched_waking$' -F",
                  "-e sched_waking -F --full", "-e sched_waking -l", "-R -e sched_waking",
                  "-t", "-p", "-o", "-B", "-C"):
        ours = lines(guest, f"ticktrace list {flags}")
        assert ours and sorted(ours) == sorted(lines(guest, f"trace-cmd list {flags}")), flags


def test_list_without_flags_is_its_parts(guest):
    parts = guest.run("""
        echo 'event systems:'; ticktrace list -s; printf '\\nevents:\\n'; cat $T/available_events
        printf '\\ntracers:\\n'; cat $T/available_tracers
        printf '\\noptions:\\n'; ticktrace list -o; ticktrace list -c""").stdout
    assert guest.run("ticktrace list").stdout == parts
    assert {"sched", "irq", "9p"} <= set(parts.splitlines())
    assert lines(guest, "ticktrace list -B") == ["No buffer instances defined"]


@pytest.mark.guest("6.1")
def test_list_matches_functions(guest):
    functions = [line.split()[0] for line in lines(guest, "ticktrace list -f")]
    assert len(functions) == int(guest.run("wc -l < $T/available_filter_functions").stdout)
    assert lines(guest, "ticktrace list -f '^sched.*'") == [
        name for name in functions if name.startswith("sched")]
    assert lines(guest, "ticktrace list -f '*_client_rpc'") == ["p9_client_rpc"]


def test_list_suggests_a_name_when_nothing_matches(guest):
    done = guest.run("ticktrace list -e sched_swtich")
    assert done.stdout == "" and "did you mean sched_switch" in done.stderr
    assert "no regular expression" in guest.run("ticktrace list -e 'a\\('", status=1).stderr


def test_list_takes_patterns_as_people_write_them(guest):
    for pattern in (r"^vfs[[:digit:]]\|^sched_switch$", "^sched_(switch|swatch)$", "s*_switch",
                    "sched/*_switch"):
        assert "sched:sched_switch" in lines(guest, f"ticktrace list -e '{pattern}'"), pattern


def test_a_user_without_rights_is_told_so(guest):
    for verb in ("stop", "show", "stat", "list", "reset", "stack"):
        done = guest.run(f"setpriv --reuid 65534 ticktrace {verb}", status=1)
        assert done.stdout == "" and "run this as root" in done.stderr
