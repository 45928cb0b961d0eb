# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that C files include only from the folders that docs/architecture.md lists before theirs.

Run it from the project's root, with the files to check.
"""
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ARCHITECTURE = Path("docs/architecture.md")
INCLUDE_PATH = [Path("lib"), Path("lib/include"), Path("plugins")]  # as in the Makefile
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def folder_order() -> list[Path]:
    section = ARCHITECTURE.read_text().partition("\n## Folders\n")[2].partition("\n## ")[0]
    return [Path(name) for name in re.findall(r"(?m)^\| `([^`]+)` \|", section)]


def folder_of(path: Path, order: list[Path]) -> Path | None:
    return next((parent for parent in path.parents if parent in order), None)


def find_header(name: str, source: Path) -> Path | None:
    """Gives None for a header that is not the project's, or that the build generates."""
    paths = (Path(os.path.relpath(base / name)) for base in [source.parent, *INCLUDE_PATH])
    return next((path for path in paths if path.is_file()), None)


def faults(source: Path, order: list[Path]) -> Iterator[str]:
    own = folder_of(source, order)
    if not own:
        yield f"{source}: its folder is not in the table of folders in {ARCHITECTURE}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        header = find_header(match[1], source) if match else None
        if header and folder_of(header, order) not in order[:order.index(own) + 1]:
            yield (f"{source}:{number}: {own} may not include {header}, "
                   f"because {ARCHITECTURE} does not list that folder before it")


def main() -> int:
    order = folder_order()
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name), order)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
