# SPDX-License-Identifier: LGPL-2.1-or-later
"""Debian's kernels, of which only the image and a few modules are kept."""
import lzma
import struct
import subprocess
import tarfile
from pathlib import Path

from guest.debian import Archive, cached

# The metapackage, and where it is if this machine's own release does not have it.
KERNELS = {
    "5.10": ("linux-image-amd64", "bullseye"),
    "6.1": ("linux-image-amd64",),
    "6.12": ("linux-image-6.12-amd64",),
    "6.12-rt": ("linux-image-6.12-rt-amd64",),
    "newest": ("linux-image-amd64", "trixie-backports"),
    "arm64": ("linux-image-arm64", "trixie", "arm64"),
    "armhf": ("linux-image-armmp", "trixie", "armhf"),
}

# What reaching the host takes, in loading order, and a disk. A kernel may have some built in.
MODULES = ["virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci",
           "virtio_mmio", "virtio_console", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p",
           "loop"]
# A test loads these itself.
SPARE_MODULES = ["dummy", "crc16", "crc32c_generic", "mbcache", "jbd2", "ext4"]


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
    if name.startswith("vmlinuz") and member.isfile():
        image = archive.extractfile(member).read()
        (folder / "vmlinuz").write_bytes(image)
        if image[0x202:0x206] == b"HdrS":
            (folder / "vmlinux").write_bytes(uncompressed(image))
    elif module in MODULES + SPARE_MODULES and extension in ("ko", "ko.xz"):
        content = archive.extractfile(member).read()
        place = f"{MODULES.index(module):02}-" if module in MODULES else "spare/"
        (folder / f"{place}{module}.ko").write_bytes(
            lzma.decompress(content) if extension == "ko.xz" else content)


def unpack(package, folder):
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as dpkg:
        with tarfile.open(fileobj=dpkg.stdout, mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                keep_if_needed(archive, member, folder)
    if dpkg.returncode:
        raise RuntimeError(f"cannot unpack {package.name}")


def kernel_folder(name):
    """The folder with the kernel's images and modules. The first call fetches it."""
    metapackage, *where = KERNELS[name]

    def fill(folder, scratch):
        (folder / "spare").mkdir()
        parts = r"linux-(image|binary|modules)-\d+\.\d+\.\d(?!.*-unsigned)"
        for package in Archive(*where).download([metapackage], parts, scratch):
            unpack(package, folder)

    return cached(f"kernel-{name}", (KERNELS[name], MODULES, SPARE_MODULES), fill)
