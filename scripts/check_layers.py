"""Usage: check_layers.py FILE...

Checks that C++ files, named from the source root, include only from their own folder and from lower rows.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROWS = [
    "base",
    "jitdump perfdata channel arch",
    "symbols hotspot",
    "unwind",
    "profile",
    "recorder inject report agent musl packaging",
    "browser counting gate",
    "cli",
    "tests bench",
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders.split()}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def faults_in(file: Path) -> Iterator[str]:
    own = file.parts[0]
    if own not in ROW_OF:
        yield f"{file}: {own}/ has no row; give it one in scripts/check_layers.py"
        return
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        if not include:
            continue
        header = Path(include[2])
        used = header.parts[0]
        if used not in ROW_OF or ".." in header.parts:
            if include[1] == '"':
                yield f"{file}:{number}: name {header} by its path from the source root"
        elif used != own and ROW_OF[used] >= ROW_OF[own]:
            yield f"{file}:{number}: {own}/ may not use {used}/, which is not on a lower row"


if __name__ == "__main__":
    faults = [fault for name in sys.argv[1:] for fault in faults_in(Path(name))]
    sys.exit("\n".join(faults) or 0)
