# SPDX-License-Identifier: LGPL-2.1-or-later
"""Packages of any Debian release and architecture, unpacked into the cache and never installed."""
import os
import re
import subprocess
import tempfile
import zlib
from pathlib import Path

from support.project import CACHE, locked

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def mirror():
    """The one that this machine's apt uses."""
    found = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not found:
        raise RuntimeError("apt knows no Debian mirror: run 'apt-get update'")
    return found[0]


class Archive:
    """One release for one architecture, as apt sees it. With no suite, it is this machine's."""

    def __init__(self, suite=None, architecture="amd64"):
        self.suite, self.architecture = suite, architecture
        self.options = ["-qq", "-o", "APT::Sandbox::User=root"]

    def read_lists(self, state):
        (state / "lists/partial").mkdir(parents=True)
        suites = {self.suite, self.suite.removesuffix("-backports")}
        (state / "sources").write_text(
            "".join(f"deb [signed-by={KEYRING}] {mirror()} {suite} main\n" for suite in suites))
        for name, value in {"Dir::Etc::SourceList": state / "sources",
                            "Dir::Etc::SourceParts": "-", "Dir::State::Lists": state / "lists",
                            "Dir::State::status": os.devnull, "Dir::Cache": state,
                            "APT::Architecture": self.architecture,
                            "APT::Architectures": self.architecture,
                            "Acquire::Languages": "none"}.items():
            self.options += ["-o", f"{name}={value}"]
        output_of("apt-get", *self.options, "update")
        self.options += ["-t", self.suite]

    def download(self, packages, wanted, folder):
        """Fetches those of the packages and of what they need whose names match `wanted`."""
        if self.suite:
            self.read_lists(folder / "apt")
        listing = output_of("apt-cache", *self.options, "depends", "--recurse", "--important",
                            *packages)
        names = [name for name in re.findall(r"^[a-z]\S+", listing, re.M) if re.match(wanted, name)]
        if not names:
            raise RuntimeError(f"apt knows no {' '.join(packages)}: the guests need Debian 12 with "
                               "its security updates, and 'apt-get update'")
        output_of("apt-get", *self.options, "download", *names, cwd=folder)
        return sorted(folder.glob("*.deb"))


def cached(name, recipe, fill):
    """The folder that fill(folder, scratch) makes on first use. A new `recipe` makes a new one."""
    folder = CACHE / f"{name}-{zlib.crc32(repr(recipe).encode()):08x}"
    with locked(CACHE / f"{name}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                Path(scratch, "kept").mkdir()
                fill(Path(scratch, "kept"), Path(scratch))
                Path(scratch, "kept").rename(folder)
    return folder


def keep_links_inside(root):
    """A compiler would follow an absolute link out to this machine's own files."""
    for link in root.rglob("*"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = os.path.relpath(f"{root}{link.readlink()}", link.parent)
            link.unlink()
            link.symlink_to(target)


def unpacked(name, suite, architecture, packages, wanted="."):
    """A root folder with the packages and all that they need."""
    def fill(root, scratch):
        for package in Archive(suite, architecture).download(packages, wanted, scratch):
            output_of("dpkg-deb", "--extract", package, root)
        keep_links_inside(root)
        for folder in ["dev", "proc", "sys", "run", "tmp", "var/tmp"]:
            (root / folder).mkdir(parents=True, exist_ok=True)

    return cached(name, (suite, architecture, packages, wanted), fill)
