# SPDX-License-Identifier: LGPL-2.1-or-later
"""
Two guests, near and far. Each has eth0 (192.0.2.1 and .2), which a test may spoil, and eth1
(198.51.100.1 and .2) for the ground truth. Neither leads anywhere else.
"""
import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

from guest.kernels import NETWORK_MODULES, load_script
from guest.machine import wires
from guest.session import Guest

NEAR, FAR = "192.0.2.1", "192.0.2.2"
NEAR_DIRECT, FAR_DIRECT = "198.51.100.1", "198.51.100.2"

CONFIGURE = """
hostname {name}
ip link set lo up
for wire in eth0:192.0.2 eth1:198.51.100; do
    ip address replace ${{wire#*:}}.{station}/24 dev ${{wire%:*}}
    tc qdisc del dev ${{wire%:*}} root 2>/dev/null || true
    ip link set ${{wire%:*}} up
done
ip neighbour flush all
"""

# ssh goes by the home folder in /etc/passwd, which is the host's. trace-cmd looks its peers up.
SET_UP_NAMES = """
if [[ ! -e /run/home ]]; then
    mkdir -p /run/home/.ssh; cp /run/host{keys}/* /run/home/.ssh
    echo root:x:0:0::/run/home:/bin/sh > /run/home/passwd
    mount --bind /run/home/passwd /etc/passwd
    printf '127.0.0.1 localhost\\n192.0.2.1 near\\n192.0.2.2 far\\n' > /run/home/hosts
    mount --bind /run/home/hosts /etc/hosts
fi
"""
SSH_SERVER = "dropbear -s -r /run/home/.ssh/host"


@functools.cache
def ssh_keys():
    folder = Path(wires().name) / "ssh"
    folder.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "id_ed25519"],
                   check=True)
    (folder / "id_ed25519.pub").rename(folder / "authorized_keys")
    said = subprocess.run(["dropbearkey", "-t", "ed25519", "-f", folder / "host"], check=True,
                          capture_output=True, text=True).stdout
    key = next(line for line in said.splitlines() if line.startswith("ssh-"))
    (folder / "known_hosts").write_text(f"* {key}\n")
    (folder / "config").write_text("KexAlgorithms curve25519-sha256\n")
    return folder


@dataclass
class Pair:
    near: Guest
    far: Guest


def joined_guests(guests, near_folder, far_folder):
    """Both are clean, and near's ssh can log in to far once that runs SSH_SERVER."""
    script = load_script(NETWORK_MODULES) + SET_UP_NAMES.format(keys=ssh_keys())

    def ready(name, folder):
        guest = guests(name, folder)
        guest.run(script + CONFIGURE.format(name=name, station=guest.profile.station))
        return guest

    return Pair(ready("near", near_folder), ready("far", far_folder))
