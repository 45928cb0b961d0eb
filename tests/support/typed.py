# SPDX-License-Identifier: LGPL-2.1-or-later
"""A generated trace with a field of every kind, and the rows that it must give."""
from support import tracegen

TIME = 1_700_000_000_123_456_789  # more digits than a double holds
READ, WRITE = 0xc0002000, 0xc0003000
VALUES = {"tiny": -128, "small": 65535, "most": 2**64 - 1, "least": -2**63, "name": "fixed",
          "pair": [-1, 7], "path": "/a \"path\"\n", "callback": READ + 4}


def define_tracers(trace):
    trace.symbols |= {READ: "vfs_read", WRITE: "vfs_write", WRITE + 0x100: "after_write"}
    trace.define("ftrace", "funcgraph_entry", "unsigned long func; int depth",
                 '"--> %lx (%d)", REC->func, REC->depth')
    trace.define("ftrace", "funcgraph_exit",
                 "unsigned long func; int depth; unsigned int overrun; u64 calltime; u64 rettime",
                 '"<-- %lx", REC->func')
    trace.define("ftrace", "kernel_stack", "int size; unsigned long caller[2]",
                 '"%ps", (void *)REC->caller[0]')
    trace.define("ftrace", "bprint", "unsigned long ip; const char * fmt; u32 buf[]",
                 '"%ps: %s", (void *)REC->ip, REC->fmt')


def typed_trace(**layout):
    """Its rows are (system, event, fields, symbols), a nanosecond apart from TIME on."""
    trace = tracegen.Trace(clock="tai", **layout)
    define_tracers(trace)
    trace.define("demo", "kinds",
                 "s8 tiny; u16 small; u64 most; s64 least; char name[8]; int pair[2];"
                 "__data_loc char[] path; void * callback",
                 '"%d%% (%*d), %pS", REC->tiny, (REC->small, 1), REC->small, REC->callback')
    trace.printk[0xc0009000] = "n: %d"
    top, uint = trace.top, trace.uint
    top.add(1, TIME, "kinds", **VALUES)
    top.add(1, TIME + 1, "funcgraph_entry", func=READ, depth=0)
    top.add(1, TIME + 2, "funcgraph_exit", func=READ, calltime=5, rettime=6)
    stack = trace.formats["kernel_stack"]
    top.cpus[1].add(TIME + 3, stack.pack({"common_type": stack.number, "common_pid": 1, "size": 3,
                                          "caller": [READ, 1]}) + uint(WRITE, trace.long_size))
    top.add(1, TIME + 4, "bprint", ip=WRITE, fmt=0xc0009000, buf=[42])
    top.cpus[1].add(TIME + 5, uint(999, 2) + bytes(2) + uint(1, 4) + bytes([1, 2, 3, 4]))
    return trace, [
        ("demo", "kinds", VALUES, {"callback": "vfs_read"}),
        ("ftrace", "funcgraph_entry", {"func": READ, "depth": 0}, {"func": "vfs_read"}),
        ("ftrace", "funcgraph_exit",
         {"func": READ, "depth": 0, "overrun": 0, "calltime": 5, "rettime": 6},
         {"func": "vfs_read"}),
        ("ftrace", "kernel_stack", {"size": 3, "caller": [READ, 1, WRITE]},
         {"caller": ["vfs_read", None, "vfs_write"]}),
        ("ftrace", "bprint", {"ip": WRITE, "fmt": 0xc0009000, "buf": [42], "message": "n: 42"},
         {"ip": "vfs_write"}),
        ("ticktrace", "unknown_event", {"id": 999, "data": [1, 2, 3, 4]}, None)]
