"""Wall time of the views on a recording of native code with a million samples, and of each reading verb on a tiny one.

The large recording is drawn from one of the C++ compiler, with its stacks; the tiny one is of a shell's loop.
perf prints no call graphs and looks up no inlined frames. Output goes to /dev/null.
"""

from collections.abc import Iterator
from pathlib import Path

from bench.figure import NoResult
from bench.large_inputs import Size, cost_in, enlarge
from bench.process import ROOT, Command, run
from bench.profilers import JITPROF, peer
from bench.session import Session, Trial
from bench.table import Row, TimesLess

RUNS = 3
REPORT = "report --stdio -g none --no-inline -i"
SCRIPT = "script --no-inline -i"
# Our verb, and the words of the nearest of perf's.
LARGE_VERBS = {"report --stdio -i": REPORT, "script -i": SCRIPT}
TINY_VERBS = {
    **LARGE_VERBS,
    "flame -i": SCRIPT,
    "export -i": SCRIPT,
    "annotate -i": "annotate --stdio -i",
    "diff FILE": "diff FILE",
    "inject -j -o out -i": "inject -j -o out -i",
    "buildid-list -i": "buildid-list -i",
}


def trial(peer_name: str, words: str, recording: Path) -> Trial:
    def milliseconds(folder: Path) -> float:
        arguments: Command = [recording if word == "FILE" else word for word in words.split()]
        figure = cost_in(folder, [peer(peer_name) if peer_name else JITPROF, *arguments, recording]).milliseconds
        if isinstance(figure, NoResult):
            raise figure
        return figure

    return milliseconds


def rows_for(session: Session, recording: Path, size: str, verbs: dict[str, str], factor: float) -> Iterator[Row]:
    for words, perfs_words in verbs.items():
        ours, perfs = session.medians(trial("", words, recording), trial("PERF", perfs_words, recording))
        title = f"`{words.split()[0]}`: {size}"
        yield Row(title, "ms", ours, TimesLess(factor), f"perf {perfs_words.split()[0]}", perfs)


def rows(session: Session) -> Iterator[Row]:
    size = Size(samples=100_000 if session.quick else 1_000_000, pieces=0, threads=20, depth=0)
    compiler: Command = ["g++", "-std=c++20", "-O2", f"-I{ROOT}", "-S", ROOT / "profile/builder.cpp"]
    loop: Command = ["bash", "-c", "for ((i = 0; i < 30000; ++i)); do :; done"]
    with session.scratch() as folder:
        try:
            run([JITPROF, "record", "-o", folder / "tiny", "--", *loop], folder)
            yield from rows_for(session, folder / "tiny", "a tiny recording", TINY_VERBS, 2)
            run([JITPROF, "record", "-F", "4999", "-o", folder / "real", "--", *compiler], folder)
            large = enlarge(folder / "real", folder / "large", size)
            yield from rows_for(session, large, f"{size.samples:,} native samples", LARGE_VERBS, 3)
        except NoResult as reason:
            yield Row("native recordings", "ms", reason)
