"""Wall time to print every sample and its stack as text, into /dev/null.

perf prints what its own inject made of the recording, and that step is not counted. jitprof prints the recording,
and a line more for each inlined frame.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.figure import NoResult
from bench.measures.speed import timed
from bench.process import Command
from bench.profilers import JITPROF, peer, record
from bench.session import Session
from bench.table import Row, TimesLess
from bench.workloads import javac


def discarding(*command: str | Path) -> Command:
    return ["sh", "-c", 'exec "$@" >/dev/null', "sh", *command]


def row_for(session: Session, title: str, recording: Path) -> Row:
    ours, perfs = session.medians(
        timed(recording, lambda: discarding(JITPROF, "script", "-i", recording)),
        timed(
            recording,
            lambda: discarding(peer("PERF"), "script", "-i", "jitted"),
            lambda: [peer("PERF"), "inject", "-j", "-i", recording, "-o", "jitted"],
        ),
    )
    return Row(title, "ms", ours, TimesLess(20), "perf script", perfs)


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        for size, workload in ("", javac(session, jdk)), ("a tenth of ", javac(replace(session, quick=True), jdk)):
            title = f"`script`: {size}{workload}"
            with session.scratch() as folder:
                try:
                    record(workload, folder)
                except NoResult as reason:
                    yield Row(title, "ms", reason)
                else:
                    yield row_for(session, title, folder / "perf.data")
