# SPDX-License-Identifier: LGPL-2.1-or-later
"""stop, restart, clear, show, snapshot, stack and reset, by their effect on a real kernel."""
import re

import pytest

from guest.tracefs import changed_paths

INSTANCES = "cd $T; mkdir instances/a instances/b\n"
MARK = "for at in . instances/a instances/b; do echo mark > $at/trace_marker; done\n"

# What a careless session leaves in the current directory's instance.
CLUTTER = """
echo 'prev_pid == 1' > events/sched/sched_switch/filter
echo 'pid == 1' > events/sched/sched_waking/filter
echo 1 > events/sched/sched_switch/enable
echo 'traceoff:3 if pid == 77777' > events/sched/sched_wakeup/trigger
echo 'enable_event:irq:softirq_raise if pid == 77777' >> events/sched/sched_wakeup/trigger
echo 'hist:keys=pid if comm ~ "[a]*"' > events/task/task_newtask/trigger
echo 'hist:keys=pid if pid > 5' >> events/task/task_newtask/trigger
echo vfs_mkdir > set_ftrace_filter; echo vfs_read > set_ftrace_notrace
echo vfs_rmdir:stacktrace >> set_ftrace_filter; echo p9_client_link:traceoff:2 >> set_ftrace_filter
echo function > current_tracer
echo 1 | tee set_event_pid set_ftrace_pid; echo 2 | tee set_*_notrace_pid
echo mono > trace_clock; echo 1 > tracing_cpumask; echo 0 > tracing_on
"""

DYNAMIC = {
    "kprobe": "p:kp vfs_rmdir", "kretprobe": "r:kr vfs_rmdir", "uprobe": "p:up /bin/true:0x2000",
    "uretprobe": "r:ur /bin/true:0x2000", "synth": "s:sy u64 a",
    "eprobe": "e:ep sched.sched_process_exit",
}
DEFINE = "".join(f"echo '{line}' >> $T/dynamic_events\n" for line in DYNAMIC.values())


def each(guest, script, cases, observe):
    """What `observe` prints after each of `cases`, each of which follows `script`."""
    printed = guest.run("".join(f"{script}\nticktrace {case}\necho $({observe})\n"
                                for case in cases)).stdout
    return dict(zip(cases, printed.splitlines()))


def test_stop_and_restart_reach_what_they_name(guest):
    guest.run(INSTANCES)
    switches = "$T/tracing_on $T/instances/*/tracing_on"
    stopped = {"": "0 1 1", "-t": "0 1 1", "-B a": "1 0 1", "-B a -B b": "1 0 0",
               "-B b -t": "0 1 0", "-a": "0 0 0", "-a -B a": "1 0 0", "-a -t": "0 0 0"}
    for verb, before, flip in (("stop", 1, {}), ("restart", 0, str.maketrans("01", "10"))):
        wanted = {f"{verb} {flags}": state.translate(flip) for flags, state in stopped.items()}
        assert each(guest, f"echo {before} | tee {switches} > /dev/null", wanted,
                    f"cat {switches}") == wanted


def test_plain_stop_names_the_instances_that_go_on(guest):
    done = guest.run(INSTANCES + "echo irq > instances/b/set_event; ticktrace stop")
    assert "not b;" in done.stderr
    assert guest.run("ticktrace stop -a; ticktrace stop").stderr == ""


def test_clear_empties_what_it_names_and_keeps_the_settings(guest):
    guest.run(INSTANCES + "echo task_rename > set_event")
    wanted = {"clear": "0 1 1", "clear -B a": "1 0 1", "clear -B a -B b": "1 0 0",
              "clear -B a -t": "0 0 1", "clear -a": "0 0 0"}
    refill = "cd $T; tee trace instances/*/trace < /dev/null\n" + MARK
    assert each(guest, refill, wanted, "grep -hc ': mark$' trace instances/*/trace") == wanted
    assert guest.read("set_event") == "task:task_rename"


def test_a_missing_instance_changes_nothing(guest):
    guest.run(INSTANCES + "mkdir instances/audio; echo irq > instances/a/set_event\n" + MARK)
    before = guest.snapshot()
    for command in ("stop -B a", "restart", "clear -B a", "reset -B a -d", "stat", "show",
                    "snapshot -s"):
        done = guest.run(f"ticktrace {command} -B audoi", status=1)
        assert "no instance 'audoi' (did you mean audio?)" in done.stderr
    assert guest.snapshot() == before
    assert ": mark" in guest.read("instances/a/trace")


def test_show_prints_each_buffer(guest):
    guest.run(INSTANCES + """
        taskset 1 echo old > trace_marker; echo 1 > snapshot
        taskset 1 echo zero > trace_marker; taskset 2 echo one > trace_marker
        echo inside > instances/a/trace_marker""")

    def marks(flags):
        return re.findall(r"tracing_mark_write: (\w+)", guest.run(f"ticktrace show {flags}").stdout)

    assert marks("") == ["zero", "one"]
    assert marks("-c 1") == ["one"]
    assert marks("-s") == marks("-s -c 0") == ["old"]
    assert marks("-B a") == ["inside"]
    assert guest.run("ticktrace show -f -c 1 -s").stdout.startswith(
        "/sys/kernel/tracing/per_cpu/cpu1/snapshot\n# tracer: nop")
    assert "there is no CPU 2; they are 0 to 1" in guest.run("ticktrace show -c 2", status=1).stderr
    assert marks("""-p > pipe & await() { until grep -qs "$1$" pipe; do sleep 0.1; done; }
        await one; echo late > $T/trace_marker; await late; kill $!; cat pipe
        """) == ["zero", "one", "late"]
    assert marks("") == []


def test_show_prints_each_setting_as_trace_cmd_does(guest):
    settings = {
        "tracing_on": "0", "current_tracer": "function", "buffer_size": "67",
        "buffer_total_size": "134", "buffer_subbuf_size": "4", "buffer_percent": "20",
        "ftrace_filter": "vfs_mkdir", "ftrace_notrace": "vfs_read", "ftrace_pid": "1",
        "graph_function": "vfs_write", "graph_notrace": "vfs_open", "cpumask": "1",
        "max_latency": "77",
    }
    guest.run(INSTANCES + """
        echo vfs_mkdir > set_ftrace_filter; echo vfs_read > set_ftrace_notrace
        echo vfs_write > set_graph_function; echo vfs_open > set_graph_notrace
        echo 1 > set_ftrace_pid; echo function > current_tracer; echo 0 > tracing_on
        echo 64 > buffer_size_kb; echo 20 > buffer_percent; echo 1 > tracing_cpumask
        echo 77 > tracing_max_latency
        echo hist:keys=comm > instances/a/events/task/task_newtask/trigger""")
    flags = " ".join(f"--{name}" for name in settings)
    assert guest.run(f"ticktrace show {flags}").stdout.split() == list(settings.values())
    assert guest.run("ticktrace show --tracing_on -B a -f").stdout.split() == [
        "/sys/kernel/tracing/instances/a/tracing_on", "1"]
    assert guest.run("ticktrace show -B a --trigger task:task_newtask").stdout.startswith(
        "hist:keys=comm:")
    assert re.search(r"comm: bash +} hitcount",
                     guest.run("/bin/true; ticktrace show -B a --hist task_newtask").stdout)
    assert "did you mean task_newtask" in guest.run("ticktrace show --hist task_newtsk", 1).stderr
    assert "name one event" in guest.run("ticktrace show --trigger sched", 1).stderr


def test_snapshot_takes_shows_empties_and_frees(guest):
    def shown(script, flags=""):
        text = guest.run(f"cd $T; {script}; ticktrace snapshot {flags}").stdout
        return re.findall(r"tracing_mark_write: (\w+)|Snapshot is (\w+)", text)

    mark = "taskset 1 echo zero > trace_marker; taskset 2 echo one > trace_marker"
    assert shown(f"{mark}; ticktrace snapshot -s; echo late > trace_marker") == [
        ("zero", ""), ("one", "")]
    assert shown(":", "-c 1") == [("one", "")]
    assert shown("ticktrace snapshot -r -c 1") == [("zero", "")]
    assert shown("ticktrace snapshot -r") == [("", "allocated")]
    assert shown("ticktrace snapshot -f") == [("", "freed")]
    assert shown("mkdir instances/a; echo inside > instances/a/trace_marker;"
                 "ticktrace snapshot -s -B a", "-B a") == [("inside", "")]
    assert shown(":") == [("", "freed")]
    assert "leave out -c" in guest.run("ticktrace snapshot -s -c 0", status=1).stderr


def test_the_manuals_snapshot_example(guest):
    first, second = guest.run("""
        ticktrace start -p function -l vfs_symlink -l vfs_link
        ln -s a b; ticktrace snapshot -s; ticktrace snapshot; echo ====
        ln b c; ticktrace snapshot -s; ticktrace snapshot""").stdout.split("====")
    assert "vfs_symlink" in first and "vfs_link" not in first
    assert "vfs_link" in second and "vfs_symlink" not in second


def test_stack_finds_a_stack(guest):
    running = guest.run("""
        echo vfs_mkdir > $T/stack_trace_filter
        ticktrace stack --reset --start; mkdir d; ticktrace stack""").stdout
    assert running.startswith("(stack tracer running)\n") and "vfs_mkdir" in running
    assert guest.run("ticktrace stat").stdout.endswith("Stack tracing is enabled\n\n")
    stopped = guest.run("ticktrace stack --stop; ticktrace stack").stdout
    assert stopped == running.replace("running", "not running")
    assert guest.read("stack_max_size") != "0"
    assert guest.run("ticktrace stack --reset; cat $T/stack_max_size").stdout == "0\n"


@pytest.mark.guest("icount", "6.1")
def test_reset_undoes_a_careless_session(guest):
    guest.run(INSTANCES)
    idle = guest.snapshot()
    guest.run(DEFINE + "cd $T" + CLUTTER + """
        echo 1 | tee events/?probes/enable instances/b/events/kprobes/kp/enable
        echo 'e:on_sy synthetic.sy' >> dynamic_events; echo 'p:kp vfs_mkdir' >> dynamic_events
        echo 'hist:keys=pid:t=common_timestamp' > events/sched/sched_waking/trigger
        echo 'hist:keys=next_pid:d=common_timestamp-$t:onmatch(sched.sched_waking).sy($d)' \
            > events/sched/sched_switch/trigger
        echo vfs_write > set_graph_function; echo vfs_open > set_graph_notrace
        echo 3 > max_graph_depth; echo 1 > options/func_stack_trace
        echo nonsense > events/irq/softirq_exit/filter || true""")
    assert guest.run("ticktrace reset").stderr == ""
    assert changed_paths(idle, guest.snapshot()) == []
    assert guest.run("cd $T; cat error_log options/func_stack_trace; grep -v '^#' trace || true"
                     ).stdout == "0\n"


def test_reset_of_an_instance_leaves_the_rest(guest):
    guest.run(INSTANCES + DEFINE + CLUTTER)
    before = guest.snapshot()
    guest.run("cd $T/instances/a" + CLUTTER)
    guest.run("ticktrace reset -B a")
    assert changed_paths(before, guest.snapshot()) == []


def test_reset_keeps_the_kinds_that_it_is_told_to(guest):
    wanted = {f"reset -k {kind}": line[2:4] for kind, line in DYNAMIC.items()}
    wanted["reset -k kprobe -k kretprobe"] = "kp kr"
    wanted["reset -k all"] = "kp kr up ur sy ep"
    assert each(guest, ": > $T/dynamic_events\n" + DEFINE, wanted,
                r"sed -E 's,^[^/]*/(..).*,\1,' $T/dynamic_events") == wanted


def test_the_manuals_reset_examples(guest):
    set_up = """cd $T; mkdir -p instances/instance-{one,two}
        for at in . instances/*; do echo 7 > $at/buffer_size_kb; echo 0 > $at/tracing_on; done"""
    wanted = {  # whether it was reset, and its size: for the top level, then for each instance
        "reset -B instance-one -b 4096 -B instance-two -d": "0 7 1 4099",
        "reset -a -d": "1 7",
        "reset -t -a -d": "1 7",
        "reset -b 1024": "1 1027 0 7 0 7",
        "reset -a -b 64": "1 7 1 67 1 67",
        "reset -b 64 -B instance-two": "0 67 0 7 1 7",
    }
    observe = "shopt -s nullglob; for at in . instances/*; do cat $at/{tracing_on,*r_size_kb}; done"
    assert each(guest, set_up, wanted, observe) == wanted
    assert "cannot be deleted" in guest.run("ticktrace reset -a -t -d", status=1).stderr
    assert guest.run("ls $T/instances").stdout.split() == ["instance-one", "instance-two"]


def test_reset_carries_on_past_an_instance_that_is_held_open(guest):
    done = guest.run(INSTANCES + "echo irq > set_event; ticktrace reset -t -a -d 3> "
                     "instances/a/trace_marker", status=1)
    assert "cannot remove instance a: a program has one of its files open" in done.stderr
    assert guest.run("ls $T/instances; cat $T/set_event").stdout == "a\n"


def test_nothing_takes_events_from_under_a_recording(guest, ticktrace):
    pid = guest.run("""
        mkfifo /tmp/{ready,go}
        ticktrace record -B a -C local -e task_rename -B b -C mono -e task_rename sh -c '
            echo kept > $T/instances/a/trace_marker; echo > /tmp/ready; read x < /tmp/go' &
        read < /tmp/ready; echo $!""").stdout.strip()
    for command in ("clear -a", "reset -t -a -d", "snapshot -s -B a", "show -p -B a",
                    "sqlhist -e -B a 'SELECT e.TIMESTAMP AS at FROM task_newtask AS s "
                    "JOIN task_rename AS e ON s.pid = e.pid'"):
        assert pid in guest.run(f"ticktrace {command}", status=1).stderr
    assert f"Recorder: pid {pid}\n" in guest.run("ticktrace stat -B a").stdout
    done = guest.run(f"""
        ticktrace stop -a; sleep 1; ticktrace restart -a; echo > /tmp/go
        while kill -0 {pid} 2> /dev/null; do sleep 0.1; done""")
    assert done.stderr == ""
    assert "kept" in ticktrace("report").stdout
