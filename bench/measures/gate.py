"""The gate's false alarms and catches, on the newest JDK, beside a t-test and a fixed threshold.

Each change gets one real run of the gate with more than ten launches a side, and comparisons of ten pairs are drawn
from it. They overlap, so a rate is less sure than its count suggests. JITPROF_BENCH_GATE_POOL names a folder that
keeps the launches, so that they can be judged again.
"""

import os
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.gate_pool import (
    PAIRS, PAIRS_ON_TIMERS, Outcome, Pairs, draw, judge, launch_pool, t_test_alarms, threshold_alarms,
)
from bench.gate_programs import EVERYTHING, FASTER, METHOD, PROGRAMS, REFACTORED, SAME, SYSTEM_CALLS, Program
from bench.session import Session
from bench.table import AtLeast, Row, Under

RUNS = 12
# With 60 for each program, a rate of 1% could not be told from one of 0.5%.
SAME_CODE_COMPARISONS = 200
CHANGE_COMPARISONS = 20

Trial = tuple[Program, Pairs, Outcome]


def percent(trials: list[Trial], holds: Callable[[Trial], bool]) -> float:
    return 100 * sum(map(holds, trials)) / len(trials)


def alarms(trial: Trial) -> bool:
    return trial[2].verdict == "regression"


def names_planted(trial: Trial) -> bool:
    return trial[2].first == trial[0].planted


def passes(trial: Trial) -> bool:
    return trial[2].verdict == "pass"


def rate_rows(
    name: str, trials: list[Trial], holds: Callable[[Trial], bool], target: AtLeast | Under | None = None
) -> Iterator[Row]:
    threshold = percent(trials, lambda trial: threshold_alarms(trial[1]) != (holds is passes))
    t_test = percent(trials, lambda trial: t_test_alarms(trial[1]) != (holds is passes))
    peers = f"fixed threshold {threshold:.1f} %, t-test"
    yield Row(f"{name} ({len(trials)} comparisons)", "%", percent(trials, holds), target, peers, t_test)
    for program in PROGRAMS:
        own = [trial for trial in trials if trial[0] is program]
        ratios = [head.cpu_per_work / base.cpu_per_work for _, pairs, _ in own for base, head in pairs]
        yield Row(f"– {program.name}, total {statistics.median(ratios) - 1:+.1%}", "%", percent(own, holds))


def trials_of(session: Session, change: str, is_noisy: bool = False, on_timers: bool = False) -> list[Trial]:
    pool = Path(os.environ.get("JITPROF_BENCH_GATE_POOL", session.folder / "gate")).absolute()
    trials: list[Trial] = []
    size = PAIRS_ON_TIMERS if on_timers else PAIRS
    for program in PROGRAMS:
        pairs = launch_pool(pool, program, change, session.jdks[-1], max(session.runs, size), is_noisy, on_timers)
        drawn = draw(pairs, SAME_CODE_COMPARISONS if change == SAME else CHANGE_COMPARISONS, change == SAME, size)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            trials += [(program, each, outcome) for each, outcome in zip(drawn, threads.map(judge, drawn))]
    return trials


def rows(session: Session) -> Iterator[Row]:
    quiet = trials_of(session, SAME)
    yield from rate_rows("same code, quiet machine: passes", quiet, passes, AtLeast(95))
    yield Row("judging 20 recordings, slowest program", "ms", 1e3 * max(o.seconds for _, _, o in quiet), Under(1000))
    yield from rate_rows(f"{METHOD}: caught and named first", trials_of(session, METHOD), names_planted, AtLeast(90))
    if session.quick:
        return
    for change in (EVERYTHING, SYSTEM_CALLS):
        yield from rate_rows(f"{change}: caught", trials_of(session, change), alarms, AtLeast(90))
    for change in (FASTER, REFACTORED):
        yield from rate_rows(f"{change}: false alarms", trials_of(session, change), alarms, Under(1))
    same_code = quiet + trials_of(session, SAME, is_noisy=True)
    yield from rate_rows("same code, half with a noisy neighbour: false alarms", same_code, alarms, Under(1))
