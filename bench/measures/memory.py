"""The recorder's peak resident memory on javac: its own, with its rings, and not the JVM's."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.profilers import record
from bench.session import Session
from bench.table import Row, Under
from bench.usage import PROBE, Usage
from bench.workloads import Workload, javac

RUNS = 1


def peak_megabytes(workload: Workload, folder: Path) -> float:
    record(workload, folder, settings=PROBE)
    return Usage(folder, "jitprof").peak_bytes() / 1e6


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        workload = javac(session, jdk)
        [result] = session.medians(partial(peak_megabytes, workload))
        yield Row(f"recorder's memory: {workload}", "MB", result, Under(100))
