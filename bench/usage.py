"""Reads what native/exit_probe.cpp wrote."""

import re
from pathlib import Path

from bench.figure import Failed
from bench.process import BUILD, find

PROBE = {"LD_PRELOAD": str(BUILD / "bench/libexit_probe.so")}


class Usage:
    """Of a program that ran in `folder` with PROBE as its settings. Its children are not included."""

    def __init__(self, folder: Path, program: str) -> None:
        file = folder / f"{program}.usage"
        if not file.exists():
            raise Failed(f"{program} ended without running the exit probe")
        self._text = file.read_text(errors="replace")

    def cpu_seconds(self) -> float:
        return float(find(r"^cpu (\S+)", self._text))

    def peak_bytes(self) -> int:
        return 1024 * int(find(r"VmHWM:\s*(\d+) kB", self._text))

    def thread_cpu_seconds(self, name: str) -> float:
        thread_id = find(rf"/(\d+)/comm {re.escape(name)}$", self._text)
        return int(find(rf"/{thread_id}/schedstat (\d+)", self._text)) / 1e9
