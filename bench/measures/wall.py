"""-e wall beside async-profiler's, both every 10 ms.

Shares and the total are set against the program's own clock. CPU time is that of the JVM and the recorder together,
less that of the JVM alone, and includes each side's start and end. The ping-pong runs on one CPU, where each turn is
one context switch, and is set against `stat -e context-switches`; the recorder shares that CPU.
"""

import os
import resource
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.figure import Figure, NoResult, cost_above, ratio
from bench.process import Command, Finished, find
from bench.profilers import JITPROF, Stacks, async_profilers_stacks, peer, recorded_stacks
from bench.session import Session
from bench.table import AtLeast, Row, TimesLess, Under
from bench.workloads import Workload, idle_threads, ping_pong, self_measuring

RUNS = 1
INTERVAL_NS = 10_000_000
RECORD: Command = [JITPROF, "record", "-e", "wall", "-F", str(10**9 // INTERVAL_NS), "--"]
METHODS = ["compute", "nap", "park", "enter", "receive"]

Profiler = Callable[[Workload, Path], Finished]


def ours(workload: Workload, folder: Path) -> Finished:
    return workload.run(folder, RECORD)


def peers(workload: Workload, folder: Path) -> Finished:
    options = f"start,quiet,event=wall,interval={INTERVAL_NS},cstack=vm,threads,dot,collapsed,total,file=stacks"
    return workload.run(folder, options=[f"-agentpath:{peer('ASYNC_PROFILER')}={options}"])


def errors(profiler: Profiler, stacks_in: Callable[[Path], Stacks], workload: Workload, folder: Path) -> list[float]:
    """The worst share's in points, and the total's in percent."""
    out = profiler(workload, folder).out
    stacks = stacks_in(folder)
    true = [int(find(rf"^{method} (\d+)$", out)) for method in METHODS]
    seen = [sum(ns for stack, ns in stacks.items() if f"Waits.{method}" in stack) for method in METHODS]
    worst = max(abs(a / sum(true) - b / max(sum(seen), 1)) for a, b in zip(true, seen))
    return [100 * worst, 100 * abs(sum(seen[1:]) / sum(true[1:]) - 1)]


def accuracy(
    session: Session, profiler: Profiler, stacks_in: Callable[[Path], Stacks], workload: Workload
) -> list[Figure]:
    totals: list[float] = []

    def trial(folder: Path) -> float:
        share, total = errors(profiler, stacks_in, workload, folder)
        totals.append(total)
        return share

    share = session.medians(trial)[0]
    return [share, share if isinstance(share, NoResult) else sorted(totals)[len(totals) // 2]]


def cpu_ms(profiler: Profiler, workload: Workload, folder: Path) -> float:
    workload.prepare()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    profiler(workload, folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e3 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def turns_per_second(under: Command, workload: Workload, folder: Path) -> float:
    one_cpu = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    return int(find(r"^(\d+)$", workload.run(folder, [*one_cpu, *under]).out))


def rows(session: Session) -> Iterator[Row]:
    jdk = session.jdks[-1]
    workload = self_measuring(session, jdk, "Waits", 3 if session.quick else 10, 20)
    our_share, our_total = accuracy(session, ours, recorded_stacks, workload)
    peers_share, peers_total = accuracy(session, peers, async_profilers_stacks, workload)
    yield Row(f"worst error of a share: {workload}", "points", our_share, Under(3), "async-profiler", peers_share)
    yield Row(f"error of the total waiting time: {workload}", "%", our_total, Under(5), "async-profiler", peers_total)

    workload = idle_threads(session, jdk, 3 if session.quick else 10)
    bare, our_cpu, peers_cpu = session.medians(*(partial(cpu_ms, one, workload) for one in (Workload.run, ours, peers)))
    our_cost, peers_cost = cost_above(our_cpu, bare), cost_above(peers_cpu, bare)
    yield Row(f"CPU cost: {workload}", "ms", our_cost, TimesLess(2), "async-profiler", peers_cost)

    milliseconds = 1000 if session.quick else 3000
    workload = ping_pong(session, jdk, milliseconds)
    sizes: list[int] = []

    def recorded_turns(folder: Path) -> float:
        turns = turns_per_second(RECORD, workload, folder)
        sizes.append((folder / "perf.data").stat().st_size)
        return turns

    counted, recorded = session.medians(
        partial(turns_per_second, [JITPROF, "stat", "-e", "context-switches", "--"], workload), recorded_turns
    )
    yield Row(f"context switches, only counted: {workload}", "a second", counted)
    yield Row(f"speed beside that: {workload}", "%", ratio(recorded, ratio(counted, 100)), AtLeast(95))
    yield Row(f"size of its recording: {workload}", "kB", max(sizes) / 1e3 if sizes else recorded)
