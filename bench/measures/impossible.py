"""The samples, whole or not, in which a method has a caller that never calls it.

The program is tests/java/CallGraph.java, whose names give its call graph and whose time goes to prologues, adapters,
stubs, exceptions and deoptimization. A frame that either profiler marks as a break or as unknown is no wrong caller.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.figure import Failed
from bench.jdk import Jdk
from bench.process import ROOT, Command, run
from bench.profilers import Stacks, record, recorded_stacks, run_async_profiler
from bench.session import Session
from bench.table import Row, Under
from bench.workloads import Workload

RUNS = 1
SOURCES = ROOT / "tests/java"
MODES: list[list[str]] = [[], ["-Xint"], ["-XX:TieredStopAtLevel=1"]]
IN_GRAPH = re.compile(r"CallGraph(?:\$\w+)?\.(main|run\w*)$")
LAST_WORD = re.compile(r"[A-Z][a-z]*$")


def can_call(caller: str, callee: str) -> bool:
    parent = "main" if callee == "run" else LAST_WORD.sub("", callee)
    return caller == parent or (caller == callee and callee.endswith("Recursive"))


def is_possible(frames: Sequence[str]) -> bool:
    names = [match[1] if (match := IN_GRAPH.match(frame)) else frame for frame in frames]
    for position, callee in enumerate(names):
        if callee == "main" or not IN_GRAPH.match(frames[position]):
            continue
        callers = names[:position]
        if can_call("runHandle", callee):
            callers = [name for name in callers if not name.startswith("java.lang.invoke.")]
        if callers and not callers[-1].startswith("[") and not can_call(callers[-1], callee):
            return False
    return True


def count_impossible(stacks: Stacks) -> float:
    if not any(IN_GRAPH.match(stack[-1]) for stack in stacks):
        raise Failed("the program has no samples")
    return sum(samples for (_, *frames), samples in stacks.items() if not is_possible(frames))


def ours(workload: Workload, folder: Path) -> float:
    record(workload, folder)
    return count_impossible(recorded_stacks(folder))


def peers(workload: Workload, folder: Path) -> float:
    return count_impossible(run_async_profiler(workload, folder)[1])


def call_graph(session: Session, jdk: Jdk, options: Sequence[str]) -> Workload:
    classes = session.folder / f"call-graph-{jdk.version}"
    seconds = 2 if session.quick else 20

    def prepare() -> Command:
        if not classes.exists():
            classes.mkdir()
            run([jdk.tool("javac"), "-d", classes, SOURCES / "CallGraph.java"], session.folder)
        commands = f"-XX:CompileCommandFile={SOURCES}/compile-commands.txt"
        return [*options, commands, "-cp", classes, "CallGraph", str(1000 * seconds)]

    return Workload(" ".join([f"{seconds} s", *options]), jdk, prepare)


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        for options in MODES:
            workload = call_graph(session, jdk, options)
            result, peer = session.medians(partial(ours, workload), partial(peers, workload))
            yield Row(f"impossible callers: {workload}", "samples", result, Under(1), "async-profiler", peer)
