"""How far `stat`'s count of a system call is from perf's, for four processes that copy single bytes at once.

Needs root and tracefs.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure, NoResult, Skipped
from bench.process import find, run
from bench.profilers import JITPROF, peer
from bench.session import Session
from bench.table import Row, Under

RUNS = 1
WORK = "for i in 1 2 3 4; do dd if=/dev/zero of=/dev/null bs=1 count=100000 status=none & done; wait"


def count(program: Path, event: str, folder: Path) -> int:
    if not os.access("/sys/kernel/tracing/events/syscalls", os.R_OK):
        raise Skipped("needs to read /sys/kernel/tracing")
    return int(find(rf"^(\d+),,{event}", run([program, "stat", "-x,", "-e", event, "sh", "-c", WORK], folder).err))


def rows(session: Session) -> Iterator[Row]:
    for event in "syscalls:sys_enter_read", "syscalls:sys_enter_write":
        title = f"`stat`: difference from perf's count of {event}"
        with session.scratch() as folder:
            try:
                perfs = count(peer("PERF"), event, folder)
                difference: Figure = abs(count(JITPROF, event, folder) - perfs)
                title += f", which is {perfs:,}"
            except NoResult as reason:
                difference = reason
        yield Row(title, "calls", difference, Under(1))
