"""Wall time from a recording to the annotation of its hottest compiled Java method.

perf needs its inject first, which is counted. Each run has an empty home and no images from an earlier run.
"""

from collections.abc import Iterator
from pathlib import Path

from bench.figure import NoResult, plus
from bench.measures.speed import timed
from bench.process import Command, find, run
from bench.profilers import JITPROF, peer, record
from bench.session import Session
from bench.table import Row, TimesLess
from bench.workloads import javac_and_database


def hottest_method(recording: Path) -> tuple[str, str]:
    """The name and signature of the method with most samples in C2 code of its own."""
    report: Command = [JITPROF, "report", "--stdio", "--no-children", "--sort", "tier,sym,signature,compiled"]
    table = run(report, recording.parent).out
    name, signature = find(r"^ *[\d.]+% +C2 +(([\w.$]+) +\(\S+) +\2$", table).split()
    return name, signature


def row_for(session: Session, title: str, recording: Path) -> Row:
    name, signature = hottest_method(recording)

    def perf_inject() -> Command:
        return [peer("PERF"), "inject", "-j", "-i", recording, "-o", "jitted"]

    perf_annotate: Command = ["annotate", "--stdio", "-i", "jitted", "-s", name]
    ours, perfs_inject, perfs_annotate = session.medians(
        timed(recording, lambda: [JITPROF, "annotate", "-i", recording, name + signature]),
        timed(recording, perf_inject),
        timed(recording, lambda: [peer("PERF"), *perf_annotate], perf_inject),
    )
    return Row(title, "ms", ours, TimesLess(10), "perf inject and annotate", plus(perfs_inject, perfs_annotate))


def rows(session: Session) -> Iterator[Row]:
    for workload in javac_and_database(session):
        title = f"`annotate`: {workload}"
        with session.scratch() as folder:
            try:
                record(workload, folder)
                yield row_for(session, title, folder / "perf.data")
            except NoResult as reason:
                yield Row(title, "ms", reason)
