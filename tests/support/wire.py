# SPDX-License-Identifier: LGPL-2.1-or-later
"""Messages as docs/protocol.md has them, written without our C code."""
import struct

(CLOSE, TINIT, RINIT, SEND_DATA, FIN_DATA, NOT_SUPP, TRACE_REQ, TRACE_RESP, CLOSE_RESP,
 TIME_SYNC) = range(10)
(HELLO, PLAN, REACHED, PROCEED, PING, PONG, DESCRIPTION, PAGES, SAMPLES, FLUSHED, LOG, VCPUS, END,
 ALIVE) = range(0x7400, 0x740e)


def message(number, fixed=b"", data=b""):
    return struct.pack(">III", 12 + len(fixed) + len(data), number, len(fixed)) + fixed + data


def ours(number, *numbers, data=b""):
    return message(number, struct.pack(f">{len(numbers)}Q", *numbers), data)


def strings(*texts):
    return b"".join(f"{text}\0".encode() for text in texts)


def greeting(cpus, page_size, *options):
    return message(TINIT, struct.pack(">III", cpus, page_size, len(options)), strings(*options))


def trace_request(*arguments, protocols=()):
    parameters = [struct.pack(">I", len(arguments)) + strings(*arguments), strings(*protocols, "")]
    return message(TRACE_REQ, struct.pack(">IIQ", 0, 0, 1), b"".join(
        struct.pack(">II", number, len(data)) + data for number, data in enumerate(parameters)))


def receive(stream):
    """(id, fixed part, data), or None once the other side has closed."""
    try:
        header = stream.read(12)
    except ConnectionResetError:
        return None
    if len(header) < 12:
        return None
    size, number, fixed_size = struct.unpack(">III", header)
    return number, stream.read(fixed_size), stream.read(size - 12 - fixed_size)
