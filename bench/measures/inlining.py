"""How far an inlined method's share of its thread's samples is from the truth.

The truth is its share under -XX:CompileCommand=dontinline. A case is skipped where that changes the time of a step by
more than a fifth. The cases are in bench/java/inlining; those held out were written after the repair.
"""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Failed, Figure, NoResult, Skipped
from bench.process import Finished, find, run
from bench.profilers import Stacks, record, recorded_stacks, run_async_profiler
from bench.session import Session
from bench.table import Row, Under
from bench.workloads import SOURCES, Workload

RUNS = 1
CASES = SOURCES / "inlining"
GROUPS = {"Tuned": "tuned on", "HeldOut": "held out"}
NOT_INLINED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::subject"]
MOST_CHANGE_IN_TIME = 1.2
TARGET = Under(20)


def subject_percent(stacks: Stacks) -> float:
    measured = {stack: samples for stack, samples in stacks.items() if stack[0] == "measured"}
    if not measured:
        raise Failed("the measured thread has no samples")
    inside = sum(samples for stack, samples in measured.items() if any(name.endswith(".subject") for name in stack))
    return 100 * inside / sum(measured.values())


def step_time(finished: Finished) -> float:
    return float(find(r"^(\S+) ns a step", finished.out))


def one_run(case: Workload, folder: Path) -> tuple[float, float, float, float]:
    """The truth, the unrepaired and the repaired share, and the time without inlining over the time with it."""
    time_apart = step_time(record(Workload(case.name, case.jdk, lambda: [*NOT_INLINED, *case.prepare()]), folder))
    truth = subject_percent(recorded_stacks(folder))
    time_inlined = step_time(record(case, folder))
    unrepaired = subject_percent(recorded_stacks(folder, ["--no-repair"]))
    return truth, unrepaired, subject_percent(recorded_stacks(folder)), time_apart / time_inlined


def row_of(session: Session, group: str, case: Workload) -> Row:
    title = f"inlined method's error, {group}: {case}"
    try:
        with session.scratch() as folder:
            runs = [one_run(case, folder) for _ in range(session.runs)]
    except NoResult as reason:
        return Row(title, "%", reason, TARGET)
    truth, unrepaired, repaired, slowdown = (float(statistics.median(column)) for column in zip(*runs))
    [peers] = session.medians(lambda folder: subject_percent(run_async_profiler(case, folder)[1]))

    def error_of(share: Figure) -> Figure:
        if isinstance(share, NoResult):
            return share
        if max(slowdown, 1 / slowdown) > MOST_CHANGE_IN_TIME:
            return Skipped("no truth")
        return 100 * abs(share - truth) / truth if truth else Failed("the subject has no samples")

    shares = f"truth {truth:.1f}%, unrepaired {unrepaired:.1f}%, repaired {repaired:.1f}%"
    shares += "" if isinstance(peers, NoResult) else f", async-profiler {peers:.1f}%"
    title += f" ({shares}; {slowdown:.2f}× the time if not inlined)"
    return Row(title, "%", error_of(repaired), TARGET, "async-profiler", error_of(peers))


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        with session.scratch() as classes:
            run([jdk.tool("javac"), "-d", classes, *CASES.glob("*.java")], classes)
            for holder, group in GROUPS.items():
                names = re.findall(r"static class (\w+) extends", (CASES / f"{holder}.java").read_text())
                for name in names[:1] if session.quick else names:
                    case = Workload(name, jdk, lambda: ["-cp", classes, "Case", f"{holder}${name}"])
                    yield row_of(session, group, case)
