"""What one sample costs, 100 frames deep.

A thread reads the clock in a loop and adds up the gaps. The delay is that sum, less the sum with no profiler, over the
samples of that thread. The cost adds the recorder's CPU time and takes off the bare interrupt (--call-graph none).
Neither side's start-up counts: the recorder's CPU time is net of a run that does not spin, which has a row of its own.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.figure import Failed, cost_above, plus
from bench.jdk import Jdk
from bench.process import Command, Finished, find
from bench.profilers import Stacks, record, recorded_stacks, run_async_profiler
from bench.session import Session
from bench.table import Row, TimesLess
from bench.usage import PROBE, Usage
from bench.workloads import Workload, deep_spin


def gaps_us(finished: Finished) -> float:
    return int(find(r"^(\d+)$", finished.out)) / 1e3


def measured_samples(stacks: Stacks) -> int:
    samples = sum(count for stack, count in stacks.items() if stack[0] == "measured")
    if samples == 0:
        raise Failed("the measured thread has no samples")
    return samples


def delay_us(workload: Workload, folder: Path, profiled: Finished, stacks: Stacks) -> float:
    """The run with no profiler comes right after the other, since the machine's own interruptions drift."""
    return (gaps_us(profiled) - gaps_us(workload.run(folder))) / measured_samples(stacks)


def our_delay_us(workload: Workload, options: Command, folder: Path) -> float:
    return delay_us(workload, folder, record(workload, folder, options), recorded_stacks(folder))


def peers_delay_us(workload: Workload, folder: Path) -> float:
    return delay_us(workload, folder, *run_async_profiler(workload, folder))


def recorder_cpu_us(workload: Workload, folder: Path) -> float:
    record(workload, folder, settings=PROBE)
    return 1e6 * Usage(folder, "jitprof").cpu_seconds()


def recorder_us_per_sample(workload: Workload, idle: Workload, folder: Path) -> float:
    fixed = recorder_cpu_us(idle, folder)
    return (recorder_cpu_us(workload, folder) - fixed) / measured_samples(recorded_stacks(folder))


def rows_for(session: Session, jdk: Jdk) -> Iterator[Row]:
    workload = deep_spin(session, jdk, 1000 if session.quick else 4000)
    idle = deep_spin(session, jdk, 0)
    bare, ours, peers, recorder, fixed = map(cost_above, session.medians(
        partial(our_delay_us, workload, ["--call-graph", "none"]),
        partial(our_delay_us, workload, []),
        partial(peers_delay_us, workload),
        partial(recorder_us_per_sample, workload, idle),
        lambda folder: recorder_cpu_us(idle, folder) / 1e3,
    ))
    cost = plus(cost_above(ours, bare), recorder)
    peers_cost = cost_above(peers, bare)
    half = TimesLess(2)
    yield Row(f"delay per bare interrupt: {jdk}", "µs", bare)
    yield Row(f"delay per sample: {workload}", "µs", ours, half, "async-profiler", peers)
    yield Row(f"recorder's CPU per sample: {workload}", "µs", recorder)
    yield Row(f"recorder's CPU for a JVM's start and warm-up: {jdk}", "ms", fixed)
    yield Row(f"cost above the bare interrupt: {workload}", "µs", cost, half, "async-profiler", peers_cost)


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        yield from rows_for(session, jdk)
