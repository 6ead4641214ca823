"""Real launches of the gate, from which comparisons of its default size are drawn."""

import json
import math
import os
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.figure import Failed
from bench.gate_programs import SAME, Program
from bench.jdk import Jdk
from bench.process import Command, run
from bench.profilers import JITPROF
from bench.service import WITHOUT_PERF_EVENTS

PAIRS = 10
PAIRS_ON_TIMERS = 20
# Student's t for that many launches a side, one-sided at 5%.
CRITICAL_T = {PAIRS: 1.734, PAIRS_ON_TIMERS: 1.686}
THRESHOLD = 1.10
THRESHOLD_SHARE = 0.05

# It takes turns between idling, spinning and sweeping memory, on every core.
NEIGHBOUR = """
import random, time
memory = bytearray(64 << 20)
while True:
    kind, end = random.randrange(3), time.monotonic() + random.uniform(0.1, 2)
    while time.monotonic() < end:
        time.sleep(0.05) if kind == 0 else sum(range(10000)) if kind == 1 else bytes(memory)
"""


@dataclass
class Launch:
    recording: Path

    @cached_property
    def window(self) -> dict[str, float]:
        window: dict[str, float] = json.loads(Path(f"{self.recording}.jit/launch.json").read_text())["windows"][0]
        return window

    @property
    def cpu_per_work(self) -> float:
        return self.window["cpu_ns"] / self.window["work"]

    @cached_property
    def shares(self) -> dict[str, float]:
        """Of each Java method, with its callees."""
        span = f"{self.window['start_ns'] / 1e9:.6f},{self.window['end_ns'] / 1e9:.6f}"
        export: Command = [JITPROF, "export", "-i", self.recording, "--format", "collapsed", "--time", span]
        counts: Counter[str] = Counter()
        for line in run(export, self.recording.parent).out.splitlines():
            stack, _, samples = line.rpartition(" ")
            counts.update(dict.fromkeys({"", *(name for name in stack.split(";") if "." in name)}, int(samples)))
        return {name: count / counts[""] for name, count in counts.items()}


Pairs = list[tuple[Launch, Launch]]


@dataclass(frozen=True)
class Outcome:
    verdict: str
    first: str  # the method that is named first
    seconds: float


def gate(arguments: Command, folder: Path, under: Command = ()) -> str:
    finished = subprocess.run([*under, JITPROF, "gate", *arguments], cwd=folder, capture_output=True, text=True)
    if finished.returncode not in (0, 1, 3):
        raise Failed(finished.stderr.partition("\n")[0])
    return finished.stdout


@contextmanager
def neighbours(count: int) -> Iterator[None]:
    started = [subprocess.Popen(["timeout", "3600", "python3", "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for process in started:
            process.terminate()
            process.wait()


def launch_pool(
    pool: Path, program: Program, change: str, jdk: Jdk, runs: int, is_noisy: bool = False, on_timers: bool = False
) -> Pairs:
    """One run of the gate with its defaults, but more launches. Launches that are in the pool already are kept."""
    pool = pool / "timers" if on_timers else pool
    folder = pool / program.name / ("noisy" if is_noisy else change.replace(" ", "-").replace("%", ""))
    if not (folder / "done").exists():
        base = program.command(SAME, jdk, folder / "base")
        head = program.command(change, jdk, folder / "head")
        with neighbours(len(os.sched_getaffinity(0)) if is_noisy else 0):
            arguments = ["--base", base, "--head", head, "--runs", str(runs), *program.gate_options(change)]
            gate(arguments, folder, [WITHOUT_PERF_EVENTS] if on_timers else [])
        (folder / "done").touch()
    bases, heads = (sorted((folder / "jitprof-gate" / side).glob("*.data")) for side in ("base", "head"))
    return [(Launch(base), Launch(head)) for base, head in zip(bases, heads)]


def draw(pairs: Pairs, count: int, is_same_code: bool, size: int = PAIRS) -> list[Pairs]:
    """With the same code on both sides, either launch of a pair can stand for base."""
    chance = random.Random(1)
    drawn = [chance.sample(pairs, size) for _ in range(count)]
    return [[(b, a) if is_same_code and chance.random() < 0.5 else (a, b) for a, b in each] for each in drawn]


def judge(pairs: Pairs) -> Outcome:
    arguments: list[str | Path] = ["--json", "-"]
    for base, head in pairs:
        arguments += ["--base-recordings", base.recording, "--head-recordings", head.recording]
    started = time.perf_counter()
    result = json.loads(gate(arguments, pairs[0][0].recording.parent))
    first = result["regressions"][0]["method"] if result["regressions"] else ""
    return Outcome(result["verdict"], first, time.perf_counter() - started)


def t_test_alarms(pairs: Pairs) -> bool:
    """Usual practice: a one-sided t-test at 5% on the total time."""
    base, head = ([launch.cpu_per_work for launch in side] for side in zip(*pairs))
    error = math.sqrt((statistics.variance(base) + statistics.variance(head)) / len(pairs))
    return statistics.fmean(head) - statistics.fmean(base) > CRITICAL_T[len(pairs)] * error


def threshold_alarms(pairs: Pairs) -> bool:
    """Usual practice: one pair of profiles, and 10% more time in the total or in a method that has 5% of it."""
    base, head = pairs[0]
    return any(
        share * head.cpu_per_work > THRESHOLD * base.shares.get(name, 0) * base.cpu_per_work
        for name, share in head.shares.items()
        if share >= THRESHOLD_SHARE
    )
