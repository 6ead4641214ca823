"""How near -e alloc and -e lock come to the truth, with each profiler's defaults.

The programs print each method's bytes as the JVM counted them, and its waiting by the clock.
"""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.figure import Failed, Figure, NoResult
from bench.process import Finished
from bench.profilers import Stacks, record_event, recorded_stacks, run_async_profiler_event
from bench.session import Session
from bench.table import Row, Under
from bench.workloads import Workload, self_measuring

RUNS = 1

Profiler = Callable[[Path], tuple[Finished, Stacks]]


def errors_of(finished: Finished, stacks: Stacks) -> tuple[float, float]:
    """Of the worst method's share in points, and of the total in percent."""
    truth = {method: int(amount) for method, amount in map(str.split, finished.out.splitlines())}
    seen = {method: sum(weight for stack, weight in stacks.items() if method in stack) for method in truth}
    total, true_total = sum(seen.values()), sum(truth.values())
    if total == 0:
        raise Failed("the methods have no samples")
    worst = max(abs(seen[method] / total - truth[method] / true_total) for method in truth)
    return 100 * worst, 100 * abs(total / true_total - 1)


def median_errors(session: Session, profiler: Profiler) -> tuple[Figure, Figure]:
    errors = []
    try:
        for _ in range(session.runs):
            with session.scratch() as folder:
                errors.append(errors_of(*profiler(folder)))
    except NoResult as reason:
        return reason, reason
    return statistics.median(share for share, _ in errors), statistics.median(total for _, total in errors)


def rows_for(session: Session, workload: Workload, event: str) -> Iterator[Row]:
    ours = median_errors(session, lambda folder: (record_event(workload, folder, [event]), recorded_stacks(folder)))
    peers = median_errors(session, lambda folder: run_async_profiler_event(workload, folder, f"event={event}"))
    yield Row(f"{event}, error of the worst share: {workload}", "points", ours[0], Under(3), "async-profiler", peers[0])
    yield Row(f"{event}, error of the total: {workload}", "%", ours[1], Under(5), "async-profiler", peers[1])


def rows(session: Session) -> Iterator[Row]:
    rounds, milliseconds = (500, 1000) if session.quick else (1500, 2000)
    for jdk in session.jdks:
        if jdk.version >= 11:
            yield from rows_for(session, self_measuring(session, jdk, "Allocations", rounds), "alloc")
        yield from rows_for(session, self_measuring(session, jdk, "Contention", milliseconds, 100), "lock")
