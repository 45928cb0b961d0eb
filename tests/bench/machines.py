# SPDX-License-Identifier: LGPL-2.1-or-later
"""
What each further machine costs a controller, in the guest whose clock counts instructions.

Each agent has a network namespace and a tracefs instance of its own. The agents and the load run
beside the controller, not under it, so that only its own CPU time and memory are counted.
"""
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from guest.kernels import NETWORK_MODULES, load_script  # noqa: E402
from guest.machine import PROFILES  # noqa: E402
from guest.session import Guest, boot  # noqa: E402

AGENTS = 16
IDLE_SECONDS = 20
COPIES = 10_000
EVENT_BYTES = 48  # in the ring buffer, sys_enter takes 68 and sys_exit 28

START_AGENTS = f"""
for n in $(seq {AGENTS}); do
    unshare -n sleep infinity & sleep 1
    ip link add near$n type veth peer name far netns $!
    ip address add 10.0.$n.1/24 dev near$n; ip link set near$n up
    nsenter -t $! -n sh -ec "ip address add 10.0.$n.2/24 dev far; ip link set far up
                             ticktrace agent -N 10.0.$n.1 -D"
done >/dev/null 2>&1
"""
RUN = """
TIMEFORMAT='%U %S'; rm -f /tmp/gate /tmp/*.dat; mkfifo /tmp/gate
{{ time peak ticktrace record -o /tmp/trace.dat -B own -p nop {machines} cat /tmp/gate 2>/tmp/said
}} >/tmp/cost 2>&1 &
{load} 3>/tmp/gate
wait $!; cat /tmp/cost /tmp/said
"""


@dataclass
class Run:
    cpu: float
    kib: int
    events: int


def run(guest: Guest, agents: int, event: str, load: str) -> Run:
    machines = " ".join(f"-A 10.0.{n}.2 --name m{n} -B m{n}/i{n} -b 2048 -e {event}"
                        for n in range(1, agents + 1))
    printed = guest.run(RUN.format(machines=machines, load=load), timeout=1800).stdout
    kib, user, system = printed.split()[:3]
    if "lost" in printed:
        raise RuntimeError(printed)
    events, = re.findall(r"(\d+) events?,", printed)
    return Run(float(user) + float(system), int(kib), int(events))


def measure(guest: Guest) -> dict[str, str]:
    guest.run(load_script(NETWORK_MODULES) + START_AGENTS)
    run(guest, 1, "print", "true")  # the first run waits for the host's files
    alone, short = (run(guest, agents, "print", "true") for agents in (0, AGENTS))
    idle = run(guest, AGENTS, "print", f"sleep {IDLE_SECONDS}")
    busy = run(guest, AGENTS, "raw_syscalls -f 'id < 2'",
               f"dd if=/dev/zero of=/dev/null bs=1 count={COPIES} status=none")
    megabytes = busy.events * EVENT_BYTES / 1e6
    start_ms = (short.cpu - alone.cpu) * 1000 / AGENTS
    idle_ms = (idle.cpu - short.cpu) * 1000 / AGENTS / IDLE_SECONDS
    return {"CPU to start and to write its file": f"{start_ms:.0f} ms",
            "CPU per second, with no events": f"{idle_ms:.1f} ms",
            "CPU per MB of events": f"{(busy.cpu - short.cpu) * 1000 / megabytes:.1f} ms",
            "memory": f"{(busy.kib - alone.kib) / 1024 / AGENTS:.1f} MiB",
            "memory, for all together": f"{busy.kib / 1024:.0f} MiB",
            "memory, with none": f"{alone.kib / 1024:.0f} MiB"}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        guest = Guest(boot(PROFILES["icount"]), Path(folder))
        try:
            figures = measure(guest)
        finally:
            guest.discard()
    print(f"a controller's cost for each of {AGENTS} agents")
    for name, figure in figures.items():
        print(f"{name:36}{figure:>12}")


if __name__ == "__main__":
    main()
