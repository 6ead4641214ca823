"""1,000 attaches, spread over the JDKs, to a JVM that compiles and unloads classes without a break.

Each one loads the agent, and every other one samples with its timers. Memory is the JVM's anonymous and shared memory
over the last three quarters of the cycles, and includes what the churn itself adds. The peer starts and stops as often.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import service
from bench.figure import NoResult
from bench.jdk import Jdk
from bench.process import run
from bench.service import WITHOUT_PERF_EVENTS, Process
from bench.session import Session
from bench.table import AtLeast, Row, Under

RUNS = 1
CYCLES = 1000
SECONDS = 0.02
# 1,000 attaches then add under 8 MB.
FLAT_KILOBYTES = 8


def ours(jvm: Process, number: int, folder: Path) -> None:
    under = [WITHOUT_PERF_EVENTS] if number % 2 else []
    run([*under, *service.attach(jvm, "--agent", "always", "-F", "999", "--duration", str(SECONDS))], folder)


def peers(jvm: Process, _: int, folder: Path) -> None:
    run(service.asprof(jvm, "start", "-e", "cpu-clock", "-i", "1ms"), folder)
    time.sleep(SECONDS)
    run(service.asprof(jvm, "stop", "-f", str(folder / "stacks.txt")), folder)


def growth(session: Session, jdk: Jdk, count: int, cycle: Callable[[Process, int, Path], None], folder: Path) -> float:
    settled = count // 4
    with service.running(service.churn(session, jdk), folder) as jvm:
        time.sleep(2)
        for number in range(count):
            if number == settled:
                before = service.anonymous_kilobytes(jvm.pid)
            cycle(jvm, number, folder)
        return (service.anonymous_kilobytes(jvm.pid) - before) / (count - settled)


def rows(session: Session) -> Iterator[Row]:
    count = 20 if session.quick else -(-CYCLES // len(session.jdks))
    survived = 0
    for jdk in session.jdks:
        result, peer = session.medians(*(partial(growth, session, jdk, count, cycle) for cycle in (ours, peers)))
        survived += 0 if isinstance(result, NoResult) else count
        yield Row(f"memory added by each attach: {jdk}", "KB", result, Under(FLAT_KILOBYTES), "async-profiler", peer)
    yield Row("attach and detach cycles with no crash", "cycles", survived, AtLeast(CYCLES))
