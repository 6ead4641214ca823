"""The share of whole stacks, as in `stacks`, when attached after a second, and on the agent's timers."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import service, workloads
from bench.measures.stacks import is_whole_in_ours, whole_percent
from bench.process import run
from bench.profilers import FREQUENCY, JITPROF, recorded_stacks
from bench.session import Session
from bench.table import AtLeast, Row
from bench.workloads import Workload

RUNS = 1


def attached(workload: Workload, folder: Path) -> float:
    def attach(jvm: service.Process) -> None:
        time.sleep(1)
        run(service.attach(jvm, "-F", str(FREQUENCY)), folder)

    replace(workload, drive=attach).run(folder)
    return whole_percent(recorded_stacks(folder), is_whole_in_ours)


def on_timers(workload: Workload, folder: Path) -> float:
    workload.run(folder, [service.WITHOUT_PERF_EVENTS, JITPROF, "record", "--"])
    return whole_percent(recorded_stacks(folder), is_whole_in_ours)


def rows(session: Session) -> Iterator[Row]:
    for workload in workloads.javac_and_database(session):
        results = session.medians(partial(attached, workload), partial(on_timers, workload))
        for way, result in zip(("attached", "on timers"), results):
            yield Row(f"whole stacks, {way}: {workload}", "%", result, AtLeast(99.5))
