# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds libticktrace from the checkout around this folder, and links it into the extension."""

import os
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKOUT = Path(__file__).resolve().parent.parent
ARCHIVE = "build/libticktrace.a"
WORK = CHECKOUT / "build/python"
MAKE = ["make", "--silent", "--no-print-directory", "-C", str(CHECKOUT)]


def make_variable(name: str) -> str:
    return subprocess.check_output([*MAKE, f"print-{name}"], text=True).strip()


class BuildWithLibrary(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        subprocess.run([*MAKE, f"-j{os.cpu_count() or 1}", "O=build", ARCHIVE], check=True)
        super().run()


native = Extension(
    "ticktrace._native",
    sources=sorted(str(path) for path in Path("native").glob("*.c")),
    depends=["native/native.h", str(CHECKOUT / ARCHIVE)],
    include_dirs=[str(CHECKOUT / "lib/include")],
    extra_compile_args=["-fvisibility=hidden"],
    extra_objects=[str(CHECKOUT / ARCHIVE)],
    # Hiding the archive's names keeps them apart from those of an installed libticktrace.
    extra_link_args=["-Wl,--exclude-libs,ALL", *make_variable("LIBS").split()],
)

WORK.mkdir(parents=True, exist_ok=True)
setup(
    version=make_variable("VERSION"),
    ext_modules=[native],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"build": {"build_base": str(WORK)}, "egg_info": {"egg_base": str(WORK)}},
)
