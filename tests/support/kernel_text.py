# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds a report against the kernel's own `trace` file, event by event."""
import collections
import re
from dataclasses import dataclass

LINE = re.compile(r"^ *.{1,16}?-(\d+) +\[(\d+)\] (\S+) +(\d+\.\d{6}): ", re.M)
NUMBER = re.compile(r"(?<![\w.])(?:0x[0-9a-f]+|-?\d+)\b")


@dataclass
class Line:
    pid: int
    flags: str
    name: str
    text: str


def split_name(text):
    """The kernel has a layout of its own for system calls."""
    if call := re.match(r"sys_(\w+)(\(| -> )", text):
        return f"sys_{'enter' if call[2] == '(' else 'exit'}_{call[1]}", text[call.end():]
    name, _, rest = text.partition(":")
    return name, rest.strip()


def lines_by_cpu(listing):
    parts, found = LINE.split(re.sub(r"(?m)^(##### CPU|CPU:\d).*\n", "", listing)), {}
    for pid, cpu, flags, text in zip(parts[1::5], parts[2::5], parts[3::5], parts[5::5]):
        found.setdefault(cpu, []).append(Line(int(pid), flags, *split_name(text.rstrip())))
    return found


def paired(kernel_listing, report):
    """(the kernel's line, ours) for every event."""
    theirs, ours = lines_by_cpu(kernel_listing), lines_by_cpu(report)
    assert {cpu: len(lines) for cpu, lines in theirs.items()} == {
        cpu: len(lines) for cpu, lines in ours.items()}
    return [pair for cpu in theirs for pair in zip(theirs[cpu], ours[cpu])]


def cpu_mask(cpu_list):
    ranges = [[int(end) for end in each.split("-")] for each in cpu_list.split(",")]
    return sum(1 << cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1))


def in_one_layout(text):
    """The kernel adds a function's size and module, and writes pointers without 0x."""
    text = re.sub(r"(\+0x[0-9a-f]+)/0x[0-9a-f]+", r"\1", text)
    text = re.sub(r"(?<=\w) \[(ext4|jbd2|9p|9pnet|9pnet_virtio|netfs|fscache|loop|dummy|virtio\w*|"
                  r"mbcache|crc\w+)\]", "", text)
    text = re.sub(r"\bcpumask=([0-9a-f]{8}(?:,[0-9a-f]{8})*)\b",
                  lambda mask: f"cpumask={int(mask[1].replace(',', ''), 16):x}", text)
    return re.sub(r"\b(?:0x0*|0+)(?=[0-9a-f]+\b)", "", text.replace("(nil)", "0"))


def numbers_in(text):
    return [int(number, 16 if "x" in number else 10) % 2**64 for number in NUMBER.findall(text)]


def same_system_call(kernel, ours):
    """The kernel writes some numbers in decimal, and older ones write the others without 0x."""
    if kernel.name.startswith("sys_exit"):
        return numbers_in(kernel.text) == numbers_in(ours.text)
    arguments = re.findall(r"(\w+): (?:0x)?([0-9a-f]+)\b", kernel.text)
    shown = dict(re.findall(r"(\w+): (?:0x)?([0-9a-f]+)\b", ours.text))
    written = re.search(r"\(((?:[0-9a-f]{2}:)*[0-9a-f]{2})[,)]", kernel.text)
    listed = re.search(r"\(\{(.*)\}\)", ours.text)
    if written and numbers_in(listed[1])[:written[1].count(":") + 1] != [
            int(byte, 16) for byte in written[1].split(":")]:
        return False
    return all(int(shown.get(name, "-1"), 16) in (int(value, 16), value.isdigit() and int(value))
               for name, value in arguments)


def same_text(kernel, ours):
    if kernel.name.startswith("sys_") and kernel.name.count("_") > 1:
        return same_system_call(kernel, ours)
    text = re.sub(r"\bcpumask=([\d,-]+)", lambda cpus: f"cpumask={cpu_mask(cpus[1]):x}", ours.text)
    pattern = re.escape(in_one_layout(text)).replace(r"=\?", r"=\S+")
    return bool(re.fullmatch(pattern, in_one_layout(kernel.text)))


def same_flags(kernel, ours):
    """Where the kernel tells two states apart and trace-cmd does not, we have trace-cmd's."""
    interrupts, reschedule, context = kernel[:3]
    return (ours[0] == {"D": "d", "b": "."}.get(interrupts, interrupts)
            and ours[1] == {"n": "N", "p": "."}.get(reschedule, reschedule)
            and (context in "zZ" or ours[2] == context) and ours[3] == kernel[3])


def differences(pairs):
    """{event: (the kernel's, ours)}, with the first for each."""
    found = {}
    for kernel, ours in pairs:
        if not (kernel.pid == ours.pid and same_flags(kernel.flags, ours.flags)
                and same_text(kernel, ours)):
            found.setdefault(ours.name, (kernel, ours))
    return found


def unknown_values(pairs):
    """The labels of the values that we leave out, with their events."""
    found = collections.defaultdict(set)
    for _, ours in pairs:
        for label in re.findall(r"(\w+)=\?(?!\S)", ours.text):
            found[label].add(ours.name)
    return found
