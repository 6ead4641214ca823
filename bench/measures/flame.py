"""Wall time from a recording to a flame page, and the page's own speed in headless Chromium.

samply converts the same recording for its viewer. jfrconv writes a flame graph from async-profiler's recording of the
same program, at the same event and rate. The large page has over 100,000 distinct stacks, 60 frames deep, which share
only their first few frames. Its times last until the next frame is drawn.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Failed, Figure, NoResult, Skipped, median
from bench.measures.speed import timed
from bench.process import ROOT, run
from bench.profilers import JITPROF, async_profiler_option, peer, record, recorded_stacks
from bench.session import Session
from bench.table import Row, TimesLess, Under
from bench.workloads import Workload, javac_and_database, many_stacks

DISTINCT_STACKS = 100_000
PAGE_TARGETS = {"open": Under(1000), "zoom": Under(100), "search": Under(100), "invert": None}


def writing_rows(session: Session, workload: Workload, folder: Path) -> list[Row]:
    recording, jfr = folder / "perf.data", folder / "peer.jfr"
    record(workload, folder)

    def jfrconv() -> list[str | Path]:
        if not jfr.exists():
            workload.run(folder, options=[async_profiler_option(f"jfr,file={jfr}")])
        return [peer("ASYNC_PROFILER").parent.parent / "bin/jfrconv", jfr, "flame.html"]

    ours, samply, converter = session.medians(
        timed(recording, lambda: [JITPROF, "flame", "-i", recording]),
        timed(recording, lambda: [peer("SAMPLY"), "import", "--save-only", "-o", "profile.json", recording]),
        timed(recording, jfrconv),
    )
    return [
        Row(f"`flame`: {workload}", "ms", ours, TimesLess(2), name, figure)
        for name, figure in [("samply import", samply), ("jfrconv", converter)]
    ]


def page_times(session: Session, folder: Path) -> dict[str, Figure]:
    if not shutil.which("chromium") or not (ROOT / "node_modules").exists():
        raise Skipped("needs chromium and npm ci")
    record(many_stacks(session, session.jdks[-1], 12_000), folder, rate=10_000)
    if (count := len(recorded_stacks(folder))) < DISTINCT_STACKS:
        raise Failed(f"only {count} distinct stacks")
    run([JITPROF, "flame"], folder)
    command = ["node", f"{ROOT}/bench/page_times.js", "flame.html", "north"]
    runs = [json.loads(run(command, folder).out) for _ in range(session.runs)]
    return {action: median([times[action] for times in runs]) for action in PAGE_TARGETS}


def rows(session: Session) -> Iterator[Row]:
    for workload in javac_and_database(session):
        with session.scratch() as folder:
            try:
                yield from writing_rows(session, workload, folder)
            except NoResult as reason:
                yield Row(f"`flame`: {workload}", "ms", reason)
    with session.scratch() as folder:
        try:
            times = page_times(session, folder)
        except NoResult as reason:
            times = dict.fromkeys(PAGE_TARGETS, reason)
    for action, target in PAGE_TARGETS.items():
        yield Row(f"page with {DISTINCT_STACKS:,} stacks: {action}", "ms", times[action], target)
