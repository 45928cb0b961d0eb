# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes report's output apart."""
import re


def texts(output):
    """What follows each event's name."""
    return re.findall(r"(?m)^.*?\] \S* +[\d.]+: \w+: +(.*)$", output)


def names(output):
    return re.findall(r"(?m)^.*?\] \S* +[\d.]+: (\w+): ", output)
