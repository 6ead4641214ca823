"""Wall time from one recording to an injected one, and to a report.

Each run has an empty home and no images from an earlier run. perf report is spared its slowest parts: it prints no call
graphs and looks up no inlined frames. samply only converts, and leaves native names for its viewer to find.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from bench.figure import NoResult, plus
from bench.process import Command, run
from bench.profilers import JITPROF, peer, record
from bench.session import Session, Trial
from bench.table import Row, TimesLess
from bench.workloads import Workload, javac_and_database


def timed(recording: Path, command: Callable[[], Command], after: Callable[[], Command] | None = None) -> Trial:
    def milliseconds(folder: Path) -> float:
        try:
            if after:
                run(after(), folder)
            return 1e3 * run(command(), folder).seconds
        finally:
            # perf writes these beside the dump.
            for image in recording.parent.rglob("jitted-*.so"):
                image.unlink()

    return milliseconds


def rows_for(session: Session, workload: Workload, recording: Path) -> Iterator[Row]:
    inject: Command = ["inject", "-j", "-i", recording, "-o", "jitted"]

    def perf_inject() -> Command:
        return [peer("PERF"), *inject]

    our_inject, our_report, perfs_inject, perfs_report, samply = session.medians(
        timed(recording, lambda: [JITPROF, *inject]),
        timed(recording, lambda: [JITPROF, "report", "--stdio", "-i", recording]),
        timed(recording, perf_inject),
        timed(recording, lambda: [peer("PERF"), *"report --stdio -g none --no-inline -i jitted".split()], perf_inject),
        timed(recording, lambda: [peer("SAMPLY"), "import", "--save-only", "-o", "profile.json", recording]),
    )
    perfs_both = plus(perfs_inject, perfs_report)
    yield Row(f"`inject -j`: {workload}", "ms", our_inject, TimesLess(10), "perf inject", perfs_inject)
    yield Row(f"`report`: {workload}", "ms", our_report, TimesLess(30), "perf inject and report", perfs_both)
    yield Row(f"`report`: {workload}", "ms", our_report, None, "samply import", samply)


def rows(session: Session) -> Iterator[Row]:
    for workload in javac_and_database(session):
        with session.scratch() as folder:
            try:
                record(workload, folder)
            except NoResult as reason:
                yield Row(f"`inject -j` and `report`: {workload}", "ms", reason)
            else:
                yield from rows_for(session, workload, folder / "perf.data")
