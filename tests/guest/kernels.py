# SPDX-License-Identifier: LGPL-2.1-or-later
"""Debian's kernels, unpacked into the cache rather than installed."""
import lzma
import re
import struct
import subprocess
import tarfile
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.project import CACHE, locked

METAPACKAGES = {
    "6.1": "linux-image-amd64",
    "6.12": "linux-image-6.12-amd64",
    "6.12-rt": "linux-image-6.12-rt-amd64",
}

# What reaching the host takes, in loading order, and a disk. A kernel may have some built in.
MODULES = ["virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci",
           "virtio_console", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p", "loop"]


def download(metapackage, folder):
    depends = subprocess.run(["apt-cache", "depends", metapackage], capture_output=True, text=True)
    package = re.search(r"linux-image-\d+\.\d+\.\d\S+", depends.stdout)
    if not package:
        raise RuntimeError(f"apt knows no {metapackage}: the guests need Debian 12 with its "
                           "security updates, and 'apt-get update'")
    subprocess.run(["apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", package[0]],
                   cwd=folder, check=True)
    return next(folder.glob("*.deb"))


def uncompressed(image):
    """The ELF kernel inside a bzImage. QEMU boots it directly, seconds sooner."""
    setup_size = (image[0x1f1] + 1) * 512
    offset, size = struct.unpack_from("<II", image, 0x248)
    payload = image[setup_size + offset:][:size - 4]  # the last four bytes are the plain size
    program = "xz" if payload.startswith(b"\xfd7zXZ") else "zstd"
    return subprocess.run([program, "-dc"], input=payload, capture_output=True, check=True).stdout


def keep_if_needed(archive, member, folder):
    name = Path(member.name).name
    module, _, extension = name.partition(".")
    if name.startswith("vmlinuz-") and member.isfile():
        image = archive.extractfile(member).read()
        (folder / "vmlinuz").write_bytes(image)
        (folder / "vmlinux").write_bytes(uncompressed(image))
    elif module in MODULES and extension in ("ko", "ko.xz"):
        content = archive.extractfile(member).read()
        (folder / f"{MODULES.index(module):02}-{module}.ko").write_bytes(
            lzma.decompress(content) if extension == "ko.xz" else content)


def unpack(package, folder):
    folder.mkdir()
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as dpkg:
        with tarfile.open(fileobj=dpkg.stdout, mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                keep_if_needed(archive, member, folder)
    if dpkg.returncode:
        raise RuntimeError(f"cannot unpack {package.name}")


def kernel_folder(name):
    """The folder with the kernel's images and modules. The first call fetches it."""
    # A change to what is kept must not find the old files.
    folder = CACHE / f"kernel-{name}-{zlib.crc32(' '.join(['vmlinuz', *MODULES]).encode()):08x}"
    with locked(CACHE / f"kernel-{name}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                unpack(download(METAPACKAGES[name], Path(scratch)), Path(scratch, "kept"))
                Path(scratch, "kept").rename(folder)
    return folder


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        list(pool.map(kernel_folder, METAPACKAGES))
