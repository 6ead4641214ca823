"""The false alarms and catches of `gate -e alloc` with three launches a side, on the newest JDK.

Each program gets one real run of the gate with more launches, and the comparisons are drawn from it: across the sides
for a change, within one side for the same code. They overlap, so a rate is less sure than its count suggests.
JITPROF_BENCH_GATE_POOL names a folder that keeps the launches.
"""

import os
import random
from collections.abc import Iterator
from pathlib import Path

from bench.gate_pool import Launch, Outcome, judge, launch_pool
from bench.gate_programs import ALLOCATING_PROGRAMS, METHOD
from bench.session import Session
from bench.table import AtLeast, Row, Under

RUNS = 6
SIDE = 3


def judged(six: list[Launch]) -> Outcome:
    return judge(list(zip(six[:SIDE], six[SIDE:])))


def rows(session: Session) -> Iterator[Row]:
    pool = Path(os.environ.get("JITPROF_BENCH_GATE_POOL", session.folder / "gate")).absolute() / "alloc"
    count = 10 if session.quick else 40
    chance = random.Random(1)
    caught: list[bool] = []
    same: list[str] = []
    for program in ALLOCATING_PROGRAMS:
        pairs = launch_pool(pool, program, METHOD, session.jdks[-1], max(session.runs, 2 * SIDE))
        bases, heads = ([pair[side] for pair in pairs] for side in (0, 1))
        for _ in range(count):
            caught.append(judged(chance.sample(bases, SIDE) + chance.sample(heads, SIDE)).first == program.planted)
            same.append(judged(chance.sample(chance.choice([bases, heads]), 2 * SIDE)).verdict)
    drawn = f"({len(same)} comparisons)"
    change = "a method with a tenth of the bytes allocates 25% more"
    yield Row(f"{change}: caught and named first {drawn}", "%", 100 * sum(caught) / len(caught), AtLeast(95))
    yield Row(f"same code, by bytes: false alarms {drawn}", "%", 100 * same.count("regression") / len(same), Under(1))
    yield Row(f"same code, by bytes: passes {drawn}", "%", 100 * same.count("pass") / len(same), AtLeast(95))
