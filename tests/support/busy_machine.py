# SPDX-License-Identifier: LGPL-2.1-or-later
"""Seeded traces with something for every analysis. All have the same pids, CPUs and times."""
import random

from support.machine_trace import Machine
from support.tracegen import BOOT_ID, TRACEID

PIDS = range(2, 8)
LENGTH = 1_000_000


class BusyMachine(Machine):
    def __init__(self, host, seed, boot_id=None, trace_id=None, steps=300, **layout):
        super().__init__({pid: f"{host}{pid}" for pid in PIDS}, host=host, **layout)
        if boot_id:
            self.top.options.append((BOOT_ID, f"{boot_id}\0".encode()))
        if trace_id:
            self.options.append((TRACEID, self.uint(trace_id, 8)))
        self.host, self.draw, self.running = host, random.Random(seed), [2, 3]
        for cpu, pid in enumerate(self.running):
            self.switch(0, 0, "R", pid, cpu)
        for time in sorted(self.draw.sample(range(100, LENGTH, 100), steps)):
            act = self.draw.choice([self.reschedule, self.call, self.interrupt, self.allocate,
                                    self.request])
            cpu = self.draw.randrange(2)
            act(time, cpu, self.running[cpu])
        for cpu, pid in enumerate(self.running):
            self.switch(LENGTH, pid, "S", 0, cpu)

    def function(self):
        """Each machine has other functions at the same addresses."""
        return f"{self.host}_work{self.draw.randrange(3)}"

    def reschedule(self, time, cpu, pid):
        self.running[cpu] = self.draw.choice([each for each in PIDS if each not in self.running])
        self.wake(time, self.running[cpu], by=pid, cpu=cpu)
        time += self.draw.randrange(1, 90)
        self.switch(time, pid, self.draw.choice("SD"), self.running[cpu], cpu)
        self.stack(time + 1, pid, "__schedule", "schedule", self.function(), cpu=cpu)

    def call(self, time, cpu, pid):
        took, function = self.draw.randrange(1, 90), self.function()
        self.at(time, "sys_enter", cpu, pid=pid, id=0)
        self.enter(time + 1, function, pid, cpu=cpu)
        self.leave(time + 1 + took, function, took, pid, cpu=cpu)
        self.at(time + 2 + took, "sys_exit", cpu, pid=pid, id=0)

    def interrupt(self, time, cpu, pid):
        self.at(time, "irq_handler_entry", cpu, pid=pid, irq=9, name="disk")
        self.at(time + self.draw.randrange(1, 90), "irq_handler_exit", cpu, pid=pid, irq=9)

    def allocate(self, time, cpu, pid):
        site, pointer = self.address(self.function()), self.draw.randrange(1, 9) << 12
        self.at(time, "kfree", cpu, pid=pid, call_site=site, ptr=pointer)
        self.at(time + 1, "kmalloc", cpu, pid=pid, call_site=site, ptr=pointer,
                bytes_req=self.draw.randrange(1, 64), bytes_alloc=64)

    def request(self, time, cpu, pid):
        length = self.draw.randrange(1, 90)
        for delay, event in (0, "block_rq_issue"), (length, "block_rq_complete"):
            self.at(time + delay, event, cpu, pid=pid, dev=8 << 20, sector=64, nr_sector=8)
