"""Runs programs, each with a scratch folder as its working folder and home."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.figure import Failed

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"

Command = Sequence[str | Path]
Driver = Callable[["subprocess.Popen[str]"], None]


@dataclass(frozen=True)
class Finished:
    out: str
    err: str
    seconds: float


def bare_environment(home: Path) -> dict[str, str]:
    """Nothing but PATH is inherited, so that no JAVA_TOOL_OPTIONS or symbol server changes what is measured."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


def run(command: Command, folder: Path, settings: Mapping[str, str] = {}, drive: Driver | None = None) -> Finished:
    environment = {**bare_environment(folder), **settings}
    pipe = subprocess.PIPE
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True, errors="replace"
    ) as process:
        if drive:
            drive(process)
        out, err = process.communicate()
    seconds = time.perf_counter() - started
    if process.returncode != 0:
        print(*command, f"\n{out[-2000:]}{err[-2000:]}", file=sys.stderr)
        raise Failed(f"{Path(command[0]).name} exited with {process.returncode}")
    return Finished(out, err, seconds)


def find(pattern: str, text: str) -> str:
    """The pattern's first group. Output that has changed its form is a failure, never a zero."""
    found = re.search(pattern, text, re.MULTILINE)
    if not found:
        raise Failed(f"no output matches `{pattern}`")
    return found[1]


def succeeds(command: Command) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0
