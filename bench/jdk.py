"""The JDKs to measure on: the same as the tests'."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.process import find


@dataclass(frozen=True, order=True)
class Jdk:
    version: int
    home: Path

    def __str__(self) -> str:
        return f"JDK {self.version}"

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name


def find_jdks() -> list[Jdk]:
    """Oldest first."""
    homes = [Path(home) for home in os.environ.get("JITPROF_TEST_JDKS", "").split(":") if home]
    if javac := shutil.which("javac"):
        homes.append(Path(javac).resolve().parent.parent)
    return sorted({Jdk(_version_of(home), home.resolve()) for home in homes})


def _version_of(home: Path) -> int:
    header = (home / "include/classfile_constants.h").read_text()
    return int(find(r"JVM_CLASSFILE_MAJOR_VERSION (\d+)", header)) - 44
