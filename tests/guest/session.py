# SPDX-License-Identifier: LGPL-2.1-or-later
"""Guests that stay up from test to test, and are put back as they booted in between."""
import os
import shlex
import shutil
import subprocess
import warnings
from pathlib import Path

from guest.machine import PROFILES, GuestDied, Machine
from guest.tracefs import changed_paths, parse_snapshot, undo_script
from support.project import ROOT
from support.sanitized import expect_status

GUEST_FOLDER = "/run/test"

# The programs are copied and run once, so that no test waits for the host while it measures time.
SET_UP = """
mkdir /run/bin /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tracefs tracefs $T
mount -t tmpfs tmp /tmp
mount -t tmpfs tmp /var/tmp
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
cp {programs} /run/bin
ticktrace --version; sleep 0; cat /dev/null
"""

CLEAN_UP = f"""
set +e
shopt -s nullglob dotglob
cd /
while read -r _ at _; do
    case $at in {GUEST_FOLDER}/*|/tmp/*|/var/tmp/*|/run/ticktrace*) umount -l "$at";; esac
done < /proc/mounts
[[ -e $T/tracing_on ]] || mount -t tracefs tracefs $T
for cpu in /sys/devices/system/cpu/cpu*/online; do echo 1 > $cpu; done
for instance in $T/instances/*; do rmdir "$instance"; done
rm -rf {GUEST_FOLDER}/* /tmp/* /var/tmp/* /run/ticktrace*
tracefs-state
"""

# What no snapshot shows. A PID filter whose tasks have all ended reads like none, yet stops all.
CLEAR_THE_UNSEEN = """
echo 0 > snapshot; echo 0 > tracing_max_latency
for file in trace error_log set_*_pid; do : > $file; done
"""


class Guest:
    """
    What a test sees. Commands run in a folder in the guest's memory, which is kept in step with
    the host's `folder` around each command: recording straight onto the host would be slow.
    """

    def __init__(self, machine, folder):
        self.machine = machine
        self.profile = machine.profile
        self.folder = folder
        self.stamps = {}
        # Only x86 has a clock that counts the CPU's cycles. perf is the nearest elsewhere.
        self.cycle_clock = "perf" if self.profile.system.triplet else "x86-tsc"

    def run(self, script, status=0, timeout=120):
        """Runs `bash -e`, as root. The exit status must be `status`; None takes any."""
        __tracebackhide__ = True
        code, *streams = self.machine.request("run", script, timeout=timeout)
        self.fetch_changed_files()
        texts = (stream.decode(errors="surrogateescape") for stream in streams)
        return expect_status(subprocess.CompletedProcess(script, code, *texts), status)

    def read(self, path):
        """The text of a file, stripped. A relative path is in tracefs."""
        return self.run(f"cd $T; printf %s \"$(< {shlex.quote(path)})\"").stdout.strip()

    def put(self, name, content):
        """Makes a file in the test's folder, from text, bytes or a Path on the host."""
        if isinstance(content, Path):
            content = content.read_bytes()
        failed, *_ = self.machine.request("put", f"{GUEST_FOLDER}/{name}", os.fsencode(content))
        assert not failed, f"cannot write {name} in the guest"

    def snapshot(self):
        """{path: text} for every setting of every instance; filters and triggers only if set."""
        return parse_snapshot(self.run("tracefs-state").stdout)

    def reboot(self):
        """The files that it had made stay on the host."""
        self.machine.reboot()
        self.stamps = {}
        set_up(self.machine)

    def discard(self):
        """Ends a guest that the clean-up could not mend. The next test boots another."""
        self.machine.stop()

    def fetch_changed_files(self):
        listing = os.fsdecode(self.machine.request("list")[1]).split("\0")[:-1]
        stamps = {name: stamp for stamp, name in (entry.split(" ", 1) for entry in listing)}
        for name in self.stamps.keys() - stamps.keys():
            (self.folder / name).unlink(missing_ok=True)
        for name in stamps:
            if stamps[name] != self.stamps.get(name):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(
                    self.machine.request("get", f"{GUEST_FOLDER}/{name}")[1])
        self.stamps = stamps


def run_quietly(machine, script):
    code, output, errors = machine.request("run", script)
    if code:
        machine.stop()
        raise GuestDied(f"the harness's script failed: {errors.decode(errors='replace')}")
    return output.decode(errors="replace")


def set_up(machine):
    programs = shlex.join(f"/run/host{path}" for path in machine.profile.system.programs())
    run_quietly(machine, SET_UP.format(programs=programs))
    if machine.profile.kernel == "armhf":
        # Its pages hold more, so the top buffer would grow to another size than tidy() expects.
        run_quietly(machine, "echo 1408 > $T/buffer_size_kb")
    return machine


def boot(profile):
    if not shutil.which("qemu-system-x86_64"):
        raise RuntimeError(f"QEMU is missing: run 'make -C {ROOT} setup'")
    return set_up(Machine(profile))


def restore(machine, at_boot):
    """Undoes what a test left behind, or else ends the machine."""
    machine.request("kill")
    found = parse_snapshot(run_quietly(machine, CLEAN_UP))
    paths = changed_paths(at_boot, found)
    check = f"tracefs-state tracing_on {shlex.join(paths)}"
    now = parse_snapshot(run_quietly(
        machine, f"set +e; cd $T\n{undo_script(at_boot, found)}\n{CLEAR_THE_UNSEEN}\n{check}"))
    stuck = {path: now[path] for path in paths if now.get(path) != at_boot.get(path)
             and not now.get(path, "none").startswith(("none", "# Available triggers"))}
    if stuck:
        machine.stop()
        raise GuestDied(f"it kept {stuck}")


class Guests:
    """At most one machine for each profile, booted on first use."""

    def __init__(self, new_folder):
        self.new_folder = new_folder
        self.machines = {}
        self.at_boot = {}
        self.used = set()

    def ready(self, profile):
        machine = self.machines.get(profile)
        if machine and machine.alive and profile in self.used:
            try:
                restore(machine, self.at_boot[profile])
            except GuestDied as error:
                warnings.warn(f"the last test cost a boot of the {profile} guest: {error}")
        if not machine or not machine.alive:
            machine = self.machines[profile] = boot(PROFILES[profile])
            self.at_boot[profile] = parse_snapshot(run_quietly(machine, "tracefs-state"))
        self.used.add(profile)
        return machine

    def __call__(self, profile="icount", folder=None):
        """A clean guest. It is the caller's until the next call for the same profile."""
        return Guest(self.ready(profile), folder or self.new_folder())

    def pause(self):
        for machine in self.machines.values():
            machine.pause()

    def stop(self):
        for machine in self.machines.values():
            machine.stop()
