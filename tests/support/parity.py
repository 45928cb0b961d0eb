# SPDX-License-Identifier: LGPL-2.1-or-later
"""
The commands that are run with both trace-cmd and ticktrace. docs/trace-cmd.md may say "same" only
of a flag that one of them has.
"""
import re
import shlex

TRACING = "echo sched_switch > set_event; echo note > trace_marker; echo 0 > tracing_on"
INSTANCES = f"""mkdir instances/a instances/b
for at in . instances/a instances/b; do (cd $at; {TRACING}; echo 1 > tracing_on); done"""
STOPPED = f"{INSTANCES}; for at in . instances/*; do echo 0 > $at/tracing_on; done"
SETTINGS = f"""{STOPPED}; echo vfs_read > set_ftrace_filter; echo vfs_write > set_ftrace_notrace
echo 1 > set_ftrace_pid; echo vfs_open > set_graph_function; echo schedule > set_graph_notrace
echo hist:keys=pid > events/sched/sched_process_fork/trigger; echo 1 > instances/a/snapshot"""

EVENTS = "-i -e nonesuch -e sched_process_exec -T -F -c -B a -e sched_process_fork"
GRAPH = "-p function_graph --module loop --max-graph-depth 3 --cmdlines-size 20000 --subbuf-size 8"

# (what is run in tracefs first, the command). `probe` saves the kernel's state as it is then.
ON_THE_KERNEL = [
    ("", f"record -o out.dat --no-filter --stderr --poll --temp /tmp {EVENTS} probe"),
    ("", f"record -o out.dat --no-filter -k -r 3 -a --file-version 6 {GRAPH} probe"),
    ("", "record -o out.dat --no-filter --compression zlib -D -p nop -e sched_process_exit probe"),
    ("", f"start {EVENTS} probe"),
    ("", f"start {GRAPH}"),
    (INSTANCES, "set -i -e nonesuch -e sched_process_exec -T -p nop -B a -e sched_process_fork"),
    (STOPPED, "extract -o out.dat -k"),
    (STOPPED, "extract -o out.dat -k -a"),
    (STOPPED, "extract -o out.dat -k -t -B a"),
    *((INSTANCES, f"stop {flags}") for flags in ["-a", "-a -B a", "-t -B a"]),
    *((STOPPED, f"restart {flags}") for flags in ["-a", "-t -B a"]),
    *((STOPPED, f"clear {flags}") for flags in ["-a", "-B a"]),
    *((STOPPED, f"reset {flags}") for flags in ["-a", "-a -d", "-t -B a -b 100"]),
    *((SETTINGS, f"snapshot {flags}") for flags in ["-s", "-B a -r", "-B a -f", "-B a -c 1"]),
    *(("", f"stack {flags}") for flags in ["--start", "--stop", "--reset"]),
    ("", "sqlhist -e SELECT pid FROM sched_process_fork"),
]

# These change nothing, so they share one set-up.
LOOKING = [
    *(f"show {flags}" for flags in [
        "-c 1", "-B a", "-s -B a", "--hist sched_process_fork", "--trigger sched_process_fork",
        "--tracing_on", "--current_tracer", "--buffer_size", "--buffer_total_size",
        "--buffer_subbuf_size", "--buffer_percent", "--ftrace_filter", "--ftrace_notrace",
        "--ftrace_pid", "--graph_function", "--graph_notrace", "--cpumask", "--max_latency"]),
    *(f"list {flags}" for flags in ["-s", "-t", "-p", "-o", "-B", "-c"]),
    "stat -t", "stat -o", "check-events -N",
]

ON_FILES = [
    *(f"report -i in.dat {flags}" for flags in [
        "-e", "-f", "-P", "-E", "-t", "-l", "-r sched_switch", "-n sched_switch", "-N", "-L", "-w",
        "-v -F sched_switch", "-I", "-S", "-T -F sched_switch:prev_pid==1",
        "--filter-test -F sched_switch:prev_pid==1", "-q", "-V", "--pid 1", "--comm sleep",
        "--kallsyms kallsyms", "--check-events", "--uname", "--version", "--boundary",
        "--ts2secs 2000000000", "--ts-check", "--nodate", "--profile --by-comm", "--profile -G",
        "--profile -H sched_waking,pid/sched_wakeup,pid"]),
    "hist -i in.dat", "hist -i in.dat -P", "mem -i in.dat",
    *(f"split -i in.dat -o out {flags}" for flags in [
        "-s 1", "-m 20", "-u 20000", "-e 50", "-p 1", "-r -m 30", "-c -e 20", "--top 0",
        "--top -b other -B a 0", "-B a -t 0"]),
    "convert -i in.dat -o out --file-version 6", "convert -i in.dat -o out --compression zlib",
    *(f"dump -i in.dat {flags}" for flags in [
        "--all", "--summary", "--head-page", "--head-event", "--ftrace-events", "--systems",
        "--events", "--kallsyms", "--printk", "--cmd-lines", "--flyrecord", "--sections"]),
]


def compared_flags(verb):
    commands = [shlex.split(command) for command in
                [*(command for _, command in ON_THE_KERNEL), *LOOKING, *ON_FILES]]
    return {word for words in commands if words[0] == verb
            for word in words if re.match("--?[a-zA-Z]", word)}
