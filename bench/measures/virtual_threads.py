"""The time of a virtual thread's yield after a profiler has come and gone, as a share of that before it came."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import service
from bench.jdk import Jdk
from bench.process import Command, run
from bench.service import WITHOUT_PERF_EVENTS, Process
from bench.session import Session
from bench.table import Row

RUNS = 3
BRIEFLY = ["--duration", "0.1"]
VISITS: dict[str, Callable[[Process], Command]] = {
    "record -p": lambda jvm: service.attach(jvm, *BRIEFLY),
    "record -p on timers": lambda jvm: [WITHOUT_PERF_EVENTS, *service.attach(jvm, *BRIEFLY)],
    "record -p -e lock, which needs JVMTI": lambda jvm: service.attach(jvm, "-e", "lock", *BRIEFLY),
    "async-profiler": lambda jvm: service.asprof(jvm, "-d", "1", "-e", "cpu-clock"),
}


def slowdown(session: Session, jdk: Jdk, visit: Callable[[Process], Command], folder: Path) -> float:
    java = service.java(session, jdk, "bench/java/Yields.java")
    with service.running([*java, "-Djdk.virtualThreadScheduler.parallelism=1", "Yields"], folder) as jvm:
        before = service.ask_number(jvm)
        run(visit(jvm), folder)
        return 100 * service.ask_number(jvm) / before


def rows(session: Session) -> Iterator[Row]:
    for jdk in (jdk for jdk in session.jdks if jdk.version >= 21):
        results = session.medians(*(partial(slowdown, session, jdk, visit) for visit in VISITS.values()))
        for name, result in zip(VISITS, results):
            yield Row(f"a yield's time after {name}: {jdk}", "%", result)
