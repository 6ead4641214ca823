"""Ten minutes of chunks at 999 Hz from a JVM that compiles and unloads classes without a break, on all JDKs at once.

While a generated class runs, its thread has its name, so a frame of any other generated class is a wrong name. Every
chunk is judged before the cap deletes it. Memory is compared between the end of the second minute and the end.
"""

import re
import shlex
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench import service
from bench.figure import Failed, NoResult
from bench.jdk import Jdk
from bench.process import Command
from bench.profilers import JITPROF
from bench.session import Session
from bench.table import Row, Under

RUNS = 1
CAP_MEGABYTES = 20
EXPORT = f'{shlex.quote(str(JITPROF))} export -i "$1" --format collapsed --threads >>stacks 2>/dev/null'
GENERATED_FRAME = re.compile(r";(Gen\d+)\.applyAsLong")


def judge(stacks: str) -> tuple[int, int, int]:
    """Of the samples in generated classes: the right, the wrong and the unnamed ones."""
    right = wrong = unnamed = 0
    for line in stacks.splitlines():
        thread, samples = line.partition(";")[0], int(line.rpartition(" ")[2])
        classes = set(GENERATED_FRAME.findall(line))
        if classes - {thread}:
            wrong += samples
        elif classes:
            right += samples
        elif thread.startswith("Gen") and "[unnamed: " in line:
            unnamed += samples
    if right == 0:
        raise Failed("no generated class was sampled")
    return right, wrong, unnamed


@contextmanager
def recorded(java: Command, options: list[str], folder: Path) -> Iterator[tuple[int, int]]:
    """Gives the pids of the JVM and of the recorder."""
    with service.running(java, folder) as jvm:
        time.sleep(2)
        with service.running(service.attach(jvm, *options), folder) as recorder:
            yield jvm.pid, recorder.pid


def soak(session: Session, jdk: Jdk) -> list[Row]:
    seconds = 15 if session.quick else 600
    chunks = ["--switch-output", "5s", "--switch-max-size", f"{CAP_MEGABYTES}M", "--switch-command", EXPORT]
    with session.scratch() as folder:
        with recorded(service.churn(session, jdk), ["-F", "999", *chunks], folder) as pids:
            time.sleep(seconds / 5)
            before = [service.anonymous_kilobytes(pid) for pid in pids]
            time.sleep(seconds * 4 / 5)
            after = [service.anonymous_kilobytes(pid) for pid in pids]
        disk = sum(file.stat().st_size for file in [*folder.glob("perf.data.*"), *folder.glob("perf.data.*/**/*")])
        right, wrong, unnamed = judge((folder / "stacks").read_text(errors="replace"))
    return [
        Row(f"soak, {jdk}: wrong names, beside {right} right ones", "samples", wrong, Under(1)),
        Row("– unnamed", "%", 100 * unnamed / (right + wrong + unnamed)),
        Row("– the JVM's growth", "MB", (after[0] - before[0]) / 1024),
        Row(f"– the recorder's growth, from {before[1] // 1024} MB", "MB", (after[1] - before[1]) / 1024),
        Row("– disk", "MB", disk / (1 << 20), Under(CAP_MEGABYTES)),
    ]


def soak_or_failure(session: Session, jdk: Jdk) -> list[Row]:
    try:
        return soak(session, jdk)
    except NoResult as reason:
        return [Row(f"soak, {jdk}", "", reason)]


def rows(session: Session) -> Iterator[Row]:
    with ThreadPoolExecutor(len(session.jdks)) as threads:
        for own in threads.map(partial(soak_or_failure, session), session.jdks):
            yield from own
