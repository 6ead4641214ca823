"""Wall time of a verb that has next to nothing to do, as the mean of ten calls in a row.

`record` takes stacks on both sides. The readers get perf's recording of `true`. Each side keeps its other defaults.
"""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.process import run
from bench.profilers import JITPROF, peer
from bench.session import Session, Trial
from bench.table import Row, TimesLess

CALLS = 10
RUNNERS = ["stat true", "record -g -o perf.data true", "list sw"]
READERS = [f"{verb} -i perf.data" for verb in ("evlist -v", "buildid-list", "script", "report --stdio")]


def calls_of(program: Callable[[], Path], words: str) -> Trial:
    def trial(folder: Path) -> float:
        if words in READERS:
            run([peer("PERF"), "record", "-o", "perf.data", "-F", "10000", "true"], folder)
        command: list[str | Path] = [program(), *words.split()]
        # The first event after a pause makes the kernel patch its scheduler, which takes as long for either side.
        run(command, folder)
        return 1000 * statistics.mean(run(command, folder).seconds for _ in range(CALLS))

    return trial


def rows(session: Session) -> Iterator[Row]:
    for words in RUNNERS + READERS:
        ours, perfs = session.medians(calls_of(lambda: JITPROF, words), calls_of(lambda: peer("PERF"), words))
        yield Row(f"start-up: `{words}`", "ms", ours, TimesLess(2), "perf", perfs)
