"""Wall time and peak resident memory of each reading verb on a large recording, and on a tenth of it.

The large one is made from a recording of javac: 10 million samples, 200,000 pieces of code, 2,000 threads with 500
stacks each, and one sample in 1,000 that is 2,000 deep. It needs 15 GB of disk and about ten minutes; --quick makes
everything a tenth as large. perf reads it without its inject, so it names no Java code, which spares it much work.
Peak memory is never shown below the 30 MB or so of the benchmark's own process, which a child starts with.
A peer is stopped after a minute, and with --quick after 20 s.
"""

from collections.abc import Iterator
from pathlib import Path

from bench.figure import NoResult, ratio
from bench.large_inputs import LARGE, Cost, Size, cost_of, enlarge
from bench.process import Command, find, run
from bench.profilers import JITPROF, peer, record
from bench.session import Session
from bench.table import Row, TimesLess, Under
from bench.workloads import javac

RUNS = 1
SAMPLED_PIECES = 2000
MAIN_VIEWS = ["report --stdio", "flame", "export", "export -o cpu.pb.gz", "export -o timeline.json"]
OTHER_VERBS = ["report --jit", "script", "annotate", "diff", "buildid-list", "archive -o all.tgz", "inject -j -o out"]
PEERS = {
    "perf report": ("PERF", "report --stdio -g none --no-inline -i"),
    "samply import": ("SAMPLY", "import --save-only -o profile.json"),
    "perf script": ("PERF", "script --no-inline -i"),
    "perf inject": ("PERF", "inject -j -o out -i"),
}


def our_command(verb: str, recording: Path) -> Command:
    return [JITPROF, *verb.split(), recording if verb == "diff" else "-i", recording]


def peer_cost(session: Session, name: str, recording: Path) -> Cost:
    program, words = PEERS[name]
    try:
        return cost_of(session, [peer(program), *words.split(), recording], 20 if session.quick else 60)
    except NoResult as reason:
        return Cost(reason, reason)


def view_rows(session: Session, size: Size, large: Path, tenth: Path) -> Iterator[Row]:
    peers = {name: peer_cost(session, name, large) for name in ("perf report", "samply import", "perf script")}
    for verb in MAIN_VIEWS + OTHER_VERBS:
        ours, smaller = (cost_of(session, our_command(verb, recording)) for recording in (large, tenth))
        title = f"`{verb}`: {size.samples:,} samples"
        if verb in MAIN_VIEWS:
            for name in "perf report", "samply import":
                yield Row(title, "ms", ours.milliseconds, TimesLess(2), name, peers[name].milliseconds)
            yield Row(title, "MB", ours.megabytes, Under(1024), "samply import", peers["samply import"].megabytes)
        else:
            script = peers["perf script"].milliseconds if verb == "script" else None
            yield Row(title, "ms", ours.milliseconds, None, "perf script", script)
            yield Row(title, "MB", ours.megabytes)
        growth = {
            "time": ratio(ours.milliseconds, smaller.milliseconds),
            "memory": ratio(ours.megabytes, smaller.megabytes),
        }
        for name, figure in growth.items():
            yield Row(f"`{verb}`: {name}, to that of a tenth", "times", figure, Under(12))


def inject_rows(session: Session, size: Size, recording: Path) -> Iterator[Row]:
    samples = find(r"SAMPLE events: +(\d+)", run(our_command("report --stats", recording), recording.parent).out)
    title = f"`inject -j`: {size.pieces:,} loads, {SAMPLED_PIECES:,} of them in {int(samples):,} samples"
    ours = cost_of(session, our_command("inject -j -o out", recording)).milliseconds
    yield Row(title, "ms", ours, Under(2000))
    perfs = peer_cost(session, "perf inject", recording).milliseconds
    yield Row(title, "ms", ours, TimesLess(10), "perf inject", perfs)


def rows(session: Session) -> Iterator[Row]:
    size = LARGE.tenth() if session.quick else LARGE
    with session.scratch() as home:
        source = home / "perf.data"
        try:
            record(javac(session, session.jdks[-1]), home)
            with session.scratch() as folder:
                large = enlarge(source, folder / "large", size)
                yield from view_rows(session, size, large, enlarge(source, folder / "tenth", size.tenth()))
            with session.scratch() as folder:
                yield from inject_rows(session, size, enlarge(source, folder / "sparse", size, SAMPLED_PIECES))
        except NoResult as reason:
            yield Row("large recordings", "ms", reason)
