# SPDX-License-Identifier: LGPL-2.1-or-later
"""The effect of record's flags on the kernel and on the file."""
import json
import re

import pytest

from support.peers import stock_events, stock_report
from support.recording import lost_in, marks_in, reported, settings_in
from support.truth import errors, shown_marks


def seen_during(guest, flags, files):
    """What some files of tracefs hold while a recording runs."""
    done = guest.run(f"ticktrace record -q {flags} bash -c 'cd $T; grep -H . {files}'")
    return settings_in(done.stdout)


def test_events_filters_and_triggers(quick):
    before = quick.snapshot()
    seen = seen_during(
        quick,
        """-C mono -i -e nonesuch -e 'sched_process_e*' -e ' irq/softirq_raise ' -e signal \\
           -f 'sig == 9' -f 'code != 1' -v -e '*exit' -e sched:sched_waking -R stacktrace:2 \\
           -B a -e 'task:*' -T -O sym-addr -O nooverwrite""",
        "set_event events/signal/*/filter events/sched/sched_waking/{enable,trigger} "
        "instances/a/{set_event,options/{stacktrace,sym-addr,overwrite}} options/stacktrace")
    assert sorted(seen.pop("set_event")) == [
        "irq:softirq_raise", "sched:sched_process_exec", "sched:sched_waking",
        "signal:signal_deliver", "signal:signal_generate"]
    assert sorted(seen.pop("instances/a/set_event")) == ["task:task_newtask", "task:task_rename"]
    assert seen.pop("events/sched/sched_waking/trigger")[0].startswith("stacktrace:count=")
    assert seen == {
        "events/signal/signal_deliver/filter": ["(sig == 9)&&(code != 1)"],
        "events/signal/signal_generate/filter": ["(sig == 9)&&(code != 1)"],
        "events/sched/sched_waking/enable": ["0*"],
        "instances/a/options/stacktrace": ["1"], "options/stacktrace": ["0"],
        "instances/a/options/sym-addr": ["1"], "instances/a/options/overwrite": ["0"]}
    assert quick.snapshot() == before


def test_a_triggers_count_starts_with_the_trace(quick, ticktrace):
    before = quick.snapshot()
    quick.run("""ticktrace record -C mono -e sched_switch -R stacktrace:3 \\
        -B a -e sched_waking -R 'stacktrace:2 if prio > 0' sh -c 'sleep 0.1; sleep 0.1'""")
    stacks = [event.instance for event in reported(ticktrace) if event.name == "kernel_stack"]
    assert sorted(stacks) == ["", "", "", "a", "a"] and quick.snapshot() == before


def test_a_filter_that_fits_part_of_a_system_says_so(quick):
    done = quick.run("ticktrace record -C mono -e task -f 'clone_flags > 0' true")
    assert "fits 1 of the 2 events of 'task'" in done.stderr


def test_sizes_masks_and_clocks(quick, ticktrace):
    before = quick.snapshot()
    done = quick.run("""
        ticktrace record -b 100 -M 2 --cmdlines-size 20000 -B a -C boot --subbuf-size 16 -B b \\
            -C mono -b 400 -M 0x1 -B c -M -1 bash -c 'truth 2000 c > /dev/null
            taskset 2 bash -c "for i in {1..900}; do echo big page \\$i; done" \\
                > $T/instances/a/trace_marker
            cd $T; grep -o "\\[.*\\]" instances/?/trace_clock
            grep . saved_cmdlines_size {.,instances/?}/{buffer{,_subbuf}_size_kb,tracing_cpumask}'
        """)
    seen = {path: lines[0] for path, lines in settings_in(done.stdout).items()}

    def of_instances(file):
        return [seen[f"instances/{name}/{file}"] for name in "abc"]

    assert of_instances("trace_clock") == ["[boot]", "[mono]", "[boot]"]
    assert of_instances("tracing_cpumask") == ["2", "1", "3"]
    assert of_instances("buffer_subbuf_size_kb") == ["16", "4", "4"]
    assert [int(size) // 100 for size in of_instances("buffer_size_kb")] == [1, 4, 1]
    assert seen["./tracing_cpumask"] == "3" and int(seen["saved_cmdlines_size"]) >= 20000
    assert quick.snapshot() == before
    assert marks_in(ticktrace) == list(range(2000))
    assert ticktrace("report").stdout.count("big page") == 900


def test_tasks(quick, ticktrace):
    quick.put("family", "/bin/true; echo $$; exec /bin/true")
    done = quick.run("""
        record() { ticktrace record -q -C mono -e sched_process_exec "$@"; }
        record -o F.dat -F sh family
        record -o Fc.dat -c -F sh family
        mkfifo go; (read -r < go; /bin/true; exec /bin/echo > go) & echo $!
        record -o P.dat -P $! -B a -e sched_process_exec -P $!,1 -c sh -c 'echo > go; cat go'""")
    alone, parent, waiter = map(int, done.stdout.split())
    assert [event.pid for event in reported(ticktrace, "F.dat")] == [alone, alone]
    assert [event.pid == parent for event in reported(ticktrace, "Fc.dat")] == [True, False, True]
    assert sorted((event.instance, event.pid == waiter) for event in reported(ticktrace, "P.dat")) \
        == [("", True), ("a", False), ("a", True)]


def test_a_pid_filter_whose_tasks_have_gone_does_not_hide_everything(quick, ticktrace):
    quick.run("""
        echo 1 > $T/options/event-fork; sh -c 'echo $$ > $T/set_event_pid'; sleep 0.1
        ticktrace record -C mono -e sched_process_exec /bin/true""")
    assert [event.name for event in reported(ticktrace)] == ["sched_process_exec"]


def test_the_recorder_stays_out_of_the_trace_unless_asked(quick, ticktrace):
    quick.run("""
        ticktrace record -e raw_syscalls sleep 0.3
        ticktrace record -o sched.dat -e sched -e sched_switch -f 'prev_prio > 0' sleep 1
        ticktrace record -o all.dat --no-filter -e raw_syscalls sleep 0.3""")
    assert {event.task for event in reported(ticktrace)} == {"sleep"}
    lines = ticktrace("report", "-i", "sched.dat").stdout.splitlines()
    assert any("sleep:" in line and "==> swapper" in line for line in lines)
    # Of 20 rounds of clock samples, only a switch from or to a real task may show.
    assert sum("ticktrace/" in line for line in lines) < 10
    assert "ticktrace/clock" in {event.task for event in reported(ticktrace, "all.dat")}


def test_user_drops_groups_too(quick):
    done = quick.run("""
        setpriv --groups 4,6 ticktrace record -C mono -p nop --user nobody \\
            sh -c 'id -u; id -G; echo $HOME; ls /proc/$$/fd; grep SigBlk /proc/$$/status'""")
    assert done.stdout.split() == ["65534", "65534", "/nonexistent", "0", "1", "2",
                                   "SigBlk:", "0" * 16]


def test_keep_leaves_the_setup_and_capital_k_adds_to_it(quick, ticktrace):
    quick.run("ticktrace record -k -e sched_process_exec -B a -e task true")
    kept = quick.snapshot()
    assert (kept["set_event"], kept["tracing_on"]) == ("sched:sched_process_exec", "0")
    assert (kept["set_event_notrace_pid"], kept["buffer_percent"]) == ("", "50")
    assert {path.split("/")[1] for path in kept if path.startswith("instances/")} == {"a"}
    quick.run("""
        echo 1 > $T/tracing_on; echo earlier > $T/trace_marker; echo 0 > $T/tracing_on
        ticktrace record -K -e sched_process_exit /bin/true""")
    assert [event.name for event in reported(ticktrace)] == [
        "print", "sched_process_exec", "sched_process_exit"]
    assert quick.snapshot() == kept


def test_all_formats_cover_events_that_others_switch_on_and_off(quick, ticktrace):
    quick.put("toggle", "echo task > $T/set_event; /bin/true; echo > $T/set_event")
    quick.run("""
        ticktrace record -C mono -p nop -o few.dat sh toggle
        ticktrace record -C mono -p nop -a sh toggle""")
    assert "task_newtask" in {event.name for event in reported(ticktrace)}
    assert "task_newtask" not in ticktrace("report", "-i", "few.dat", status=None).stdout


def test_a_size_limit_keeps_the_newest(quick, ticktrace):
    done = quick.run("ticktrace record -C mono -p nop -b 64 -m 40 truth -g 1 20000 top > /dev/null")
    marks = marks_in(ticktrace)
    assert marks[-1] == 19999 and marks[0] > 15000 and len(marks) > 1000
    assert len(marks) + lost_in(done.stderr) == 20000 and "-m cut off" in done.stderr


def test_ways_to_drain(quick):
    quick.put("threads", """
        truth 2000 top > /dev/null; sleep 0.02; cat *.spool/data-* | wc -c
        recorder=$(pgrep -x ticktrace); ps -L -o comm=,cls=,rtprio= $recorder | grep /0
        task=$(grep -lx ticktrace/0 /proc/$recorder/task/*/comm)
        cut -d ' ' -f 1 ${task%comm}schedstat""")

    def watch(flags):
        """The first thread's policy, whether it has drained anything, and its CPU time in ms."""
        words = quick.run(f"ticktrace record -q -C mono -p nop {flags} sh threads").stdout.split()
        return " ".join(words[2:4]), int(words[0]) > 0, int(words[4]) / 1e6

    waiting, sleeping, eager, busy = map(watch, ["", "-s 1000 -r 7", "-s 0", "--poll"])
    assert (waiting[:2], sleeping[:2]) == (("TS -", False), ("FF 7", True))
    assert eager[1] and busy[1] and busy[2] > 10 * waiting[2]


# The kernel's reader spins while a writer overwrites its page, and with counted time QEMU 7.2 may
# then never run the writer again.
@pytest.mark.guest("6.12")
def test_a_thread_moves_to_a_cpu_only_once_that_loses_events(quick):
    quick.put("flood", """
        taskset 2 chrt -f 5 dd if=/dev/zero of=$T/trace_marker bs=900 count=$1 status=none
        sleep 0.1; recorder=$(pgrep -x ticktrace)
        for task in $(grep -lx 'ticktrace/[01]' /proc/$recorder/task/*/comm); do
            grep Cpus_allowed: ${task%comm}status; cut -d ' ' -f 19 ${task%comm}stat
        done""")

    def threads(cpus, flags, count):
        """The CPU mask and the nice value of each."""
        words = quick.run(f"taskset {cpus} ticktrace record -q -C mono -p nop {flags} "
                          f"bash flood {count}").stdout.split()
        return list(zip(words[1::3], words[2::3]))

    assert threads(3, "-b 64", 40) == [("3", "0"), ("3", "0")]
    assert threads(3, "-b 8", 3000) == [("3", "0"), ("2", "-20")]
    assert threads(1, "-b 8", 3000) == [("1", "0"), ("1", "-20")]
    for pace in (1000, 0):
        assert threads(3, f"-b 8 -s {pace}", 3000) == [("3", "0"), ("3", "0")]


def test_sync_interval(quick, ticktrace):
    def samples(flag):
        quick.run(f"ticktrace record -C mono -p nop {flag} workload sleep 500")
        return int(re.search(r"clock_gettime x(\d+)", ticktrace("clocks").stdout)[1])

    assert samples("--sync-interval 0") <= 4
    assert 10 <= samples("") <= 20
    assert 48 <= samples("--sync-interval 10") <= 80


def test_neither_a_busy_machine_nor_a_stuck_disk_widens_the_bound(quick, ticktrace):
    quick.put("work", """
        for task in /proc/$(pgrep -x ticktrace)/task/*; do
            [[ $(< $task/comm) != */chore ]] || echo ${task##*/} > /tmp/freezer/stuck/tasks
        done
        echo FROZEN > /tmp/freezer/stuck/freezer.state
        for hog in 1 2 3 4 5 6; do timeout 0.15 nice -n -20 sh -c 'while :; do :; done' & done
        wait; sleep 0.5; echo THAWED > /tmp/freezer/stuck/freezer.state""")
    quick.run("""
        mkdir /tmp/freezer; mount -t cgroup -o freezer none /tmp/freezer; mkdir /tmp/freezer/stuck
        ticktrace record -C local -e sched_process_exec -B a -C mono bash -e work""")
    instances = json.loads(ticktrace("clocks", "--json").stdout)["instances"]
    assert max(instance["bound_ns"] for instance in instances) < 3000


def test_file_formats_and_times_agree_with_stock(guest, ticktrace):
    done = guest.run("""
        record() { ticktrace record -q -e sched_process_exec "$@" truth 20 top a; }
        record -o full.dat -B a --file-version 6 --ts-offset 5000000000 -C mono > full
        mount --bind /dev/null /proc/kallsyms; trap 'umount /proc/kallsyms' EXIT
        record -o none.dat --compression none -C tsc2nsec -B a > /dev/null
        record -o zstd.dat --compression any --tsc2nsec -C x86-tsc -B a > /dev/null
        record -o zlib.dat --compression zlib -C x86-tsc -B a -C tsc2nsec > /dev/null
        record -o one.dat --timeline mono -C x86-tsc -B a -C local > one
        date +%s.%N; record -o date.dat --date -B a > /dev/null; date +%s.%N""")
    for name in ["none", "zstd", "zlib"]:
        assert name.encode() in (guest.folder / f"{name}.dat").read_bytes()[:32]
    assert (guest.folder / "full.dat").read_bytes()[10:12] == b"6\0"
    for name in ["full", "none", "zstd", "one", "date"]:
        ours = [int(event.time.replace(".", "")) for event in reported(ticktrace, f"{name}.dat")]
        assert len(ours) == 21
        assert [row[2] for row in stock_events(guest.folder / f"{name}.dat")] == ours, name
    assert "tracing_mark_write: mark 19" in stock_report(guest.folder / "full.dat")
    assert "." in reported(ticktrace, "zstd.dat")[0].time
    start, end = map(float, done.stdout.split())
    assert start < float(reported(ticktrace, "date.dat")[0].time) < end
    for name, offset in [("full", 5 * 10**9), ("one", 0)]:
        marks = shown_marks(stock_report(guest.folder / f"{name}.dat"))
        marks = [(number, time - offset) for number, time in marks]
        assert max(errors(marks, (guest.folder / name).read_text()).values()) < 500


def test_a_trigger_that_changes_the_clock_is_noticed(quick, ticktrace):
    before = quick.snapshot()
    quick.run("ticktrace record -e sched_waking -R 'hist:keys=pid:ts=common_timestamp' true")
    assert re.search(r"^top +global ", ticktrace("clocks").stdout, re.MULTILINE)
    assert quick.snapshot() == before


def test_proc_map_has_the_libraries_of_commands_that_have_gone(quick, ticktrace):
    done = quick.run("""
        sleep 900 & echo $!
        ticktrace record -C mono -p nop --proc-map -P $! -c sh -c 'echo $$; /bin/true; :'""")
    sleeper, shell = map(int, done.stdout.split())
    options = ticktrace("dump", "--options").stdout
    assert re.search(rf"^{sleeper:x} \w+ sleep$", options, re.MULTILINE)
    assert re.search(rf"^{shell:x} \w+ sh$", options, re.MULTILINE)
    assert re.search(r"^\w+ \w+ /usr/bin/true$", options, re.MULTILINE)
    assert "/libc.so" in options
    assert "sched" not in stock_report(quick.folder / "trace.dat")


def test_daemonize_returns_once_tracing_is_on(quick, ticktrace):
    before = quick.snapshot()
    done = quick.run("""
        said=$(ticktrace record --daemonize -C mono -B a 2>&1); truth 5 a > /dev/null
        pid=$(< /var/run/trace-cmd-record.pid); [[ $said == *"pid $pid "* ]]
        kill -INT $pid; while [[ -e /var/run/trace-cmd-record.pid ]]; do sleep 0.1; done
        ticktrace record --daemonize -e nonesuch || echo $?""")
    assert done.stdout == "1\n" and marks_in(ticktrace) == list(range(5))
    assert quick.snapshot() == before


def test_what_is_said_where(quick):
    done = quick.run("""
        interrupt() {
            ticktrace record -C mono -p nop "$@" &
            until [[ $(< $T/trace_clock) == *"[mono]"* && $(< $T/tracing_on) == 1 ]]; do
                sleep 0.05
            done
            kill -INT $!; wait $!
        }
        interrupt 2> /dev/null; interrupt --stderr; interrupt -q""")
    assert done.stdout == "Hit Ctrl^C to stop recording\n"
    assert re.fullmatch(r"Hit Ctrl.*\n0 events, .* in trace.dat\n", done.stderr)


def test_verbose_chooses_how_much_is_said(quick):
    def said(level):
        return quick.run(f"ticktrace record {level} -C mono -p nop -i -e nonesuch false").stderr

    parts = "exited with status 1", "no event matches", "writing '1' to"
    for level, count in [("--verbose=error", 0), ("", 1), ("--verbose", 2), ("--verbose=debug", 3)]:
        text = said(level)
        assert [part in text for part in parts] == [at < count for at in range(3)], level


def test_a_terminal_gets_a_status_line_and_progress(quick):
    shown = quick.run("""TERM=xterm script -qec "ticktrace record -C mono -p nop -b 8 -s 300000 \\
        sh -c 'truth -g 100 9000 top > /dev/null; sleep 0.5'" /dev/null""").stdout
    assert re.search(r"recording 0:01  [\d.]+ KiB  [\d.]+ K?i?B/s  [1-9]\d+ lost", shown)
    assert re.search(r"writing .* \d+%", shown)


def test_a_dry_run_changes_nothing_and_its_script_does_the_same_as_start(quick):
    flags = "-C mono -b 90 -e sched_switch -f \"prev_comm ~ '*a b'\" -B 'x y' -e irq -M 1"
    before = quick.snapshot()
    done = quick.run(f"""
        ticktrace record --dry-run {flags} touch ran
        ticktrace start --dry-run {flags} > /tmp/script; [[ -z $(ls) && ! -e /run/ticktrace ]]""")
    assert "echo mono > /sys/kernel/tracing/trace_clock\n" in done.stdout
    assert quick.snapshot() == before
    quick.run("sh -e /tmp/script")
    by_script = quick.snapshot()
    quick.run(f"rmdir $T/instances/*; echo > $T/set_event; ticktrace start {flags}")
    assert quick.snapshot() == by_script != before


def test_mistakes_are_named_before_the_kernel_is_touched(guest):
    before = guest.snapshot()
    for flags, message in [
        ("-e sched_swich", "did you mean sched_switch"),
        ("-e shed", "did you mean sched"),
        ("-e sched:sched_wakup", "did you mean sched:sched_wakeup"),
        ("-p nop -C moon", "unknown clock 'moon' (did you mean mono"),
        ("-p funtion", "did you mean function"),
        ("-p function -l vfs_raed", "did you mean vfs_read"),
        ("-p nop -O nostacktrac", "did you mean nostacktrace"),
        ("-p nop -M 4", "none of CPUs 0 to 1"),
        ("-p nop -M 0-1", "not a CPU mask"),
        ("-p nop -b 99999999", "more than this machine's memory"),
        ("-p nop -P 99999", "no process 99999"),
        ("-p function --func-stack", "needs -l"),
        ("-p function -O func_stack_trace", "needs -l"),
        ("-p nop --user nonesuch", "no user 'nonesuch'"),
        ("-p nop -o /nonesuch/x", "cannot create /nonesuch/x"),
        ("-p nop -o /tmp", "is a directory"),
        ("-p nop --temp /nonesuch", "cannot use /nonesuch"),
        ("-p nop --file-version 6 --compression zstd", "cannot be compressed"),
        ("-p nop --tsc2nsec -C mono", "needs an instance on the clock x86-tsc"),
        ("-p nop --date --ts-offset 1", "use one"),
        ("-C counter --date", "--date needs a clock that counts nanoseconds"),
        ("-B b --subbuf-size 8 --file-version 6", "use version 7"),
    ]:
        done = guest.run(f"ticktrace record -B a {flags} true", status=1)
        assert message in done.stderr and done.stderr.count("\n") == 1
    done = guest.run("setpriv --reuid 65534 ticktrace record -e sched true", status=1)
    assert "run this as root" in done.stderr
    guest.run("[[ ! -e /run/ticktrace ]]")
    assert guest.snapshot() == before


def test_names_outlast_the_kernels_table(quick, ticktrace):
    quick.run("""ticktrace record -C mono -e sched_process_exit sh -c '
        cp /bin/true /tmp/early; /tmp/early; echo 20000 > /proc/sys/kernel/ns_last_pid
        /bin/true; sleep 0.2; cat $T/saved_cmdlines_size > $T/saved_cmdlines_size'""")
    assert [event.task for event in reported(ticktrace)][:3] == ["cp", "early", "true"]


def test_symbols_are_saved_only_if_an_event_can_use_them(guest, ticktrace):
    guest.run("""
        ticktrace record -C mono -o plain.dat -e sched_switch -e task_rename true
        ticktrace record -C mono -e sched_switch -R stacktrace:1 sleep 0.01""")
    assert (guest.folder / "plain.dat").stat().st_size < 100_000
    assert "sched_switch" in stock_report(guest.folder / "plain.dat")
    assert "=> __schedule" in ticktrace("report").stdout


def test_hidden_symbols_give_a_warning_and_the_sysctl_stays(guest):
    done = guest.run("""
        echo 2 > /proc/sys/kernel/kptr_restrict
        ticktrace record -C mono -e kmalloc -F cat /proc/sys/kernel/kptr_restrict""")
    assert done.stdout == "2\n" and "set kernel.kptr_restrict to 1" in done.stderr


def test_memory_does_not_grow_with_the_trace(quick):
    def peak_kb(count):
        return int(quick.run(f"""
            peak ticktrace record -C mono -p nop -b 30000 -o /tmp/big.dat --compression none \\
                dd if=/dev/zero of=$T/trace_marker bs=1900 count={count} status=none
            [[ $(stat -c %s /tmp/big.dat) -gt {count * 1900} ]]""").stdout)

    assert peak_kb(15000) < peak_kb(500) + 1000
