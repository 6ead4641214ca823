"""What -e alloc and -e lock cost, 100 frames deep on the newest JDK, above the JVM's own cost for the event.

A thread times bursts of events. The delay is the median burst's time, less that under an agent that does nothing with
its heap samples, or under none. The recorder's CPU time is net of a run that is as long and has no events.
For locks, async-profiler gets the interval at which it takes as many samples as jitprof chose to.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.figure import Figure, Unclear, cost_above, plus
from bench.process import BUILD, Command, Finished, find, run
from bench.profilers import JITPROF, record_event, run_async_profiler_event
from bench.session import Session
from bench.table import Row, TimesLess
from bench.usage import PROBE, Usage
from bench.workloads import Workload, event_loop

RUNS = 3
INTERVAL = 16 << 10
SAMPLES_PER_BURST = 32
ALLOCATIONS_PER_BURST = SAMPLES_PER_BURST * INTERVAL // 256
# With its rests, that is above 100,000 a second.
WAITS_PER_BURST = 500


def burst_ns(finished: Finished) -> float:
    return int(find(r"^(\d+)$", finished.out))


def our_burst_ns(workload: Workload, options: Command, fewest_samples: int, folder: Path) -> float:
    finished = record_event(workload, folder, options)
    if int(find(r"Wrote (\d+) samples", finished.err)) < fewest_samples:
        raise Unclear("the recorder was behind, so the agent sent fewer samples")
    return burst_ns(finished)


def recorder_ns(workload: Workload, options: Command, folder: Path) -> float:
    record_event(workload, folder, options, PROBE)
    return 1e9 * Usage(folder, "jitprof").cpu_seconds()


def our_samples(workload: Workload, folder: Path) -> list[int]:
    """Their weights."""
    record_event(workload, folder, ["lock"])
    return [int(word) for word in run([JITPROF, "script", "-G", "-F", "period"], folder).out.split()]


def equal_lock_interval(workload: Workload, folder: Path) -> int:
    """The peer's own delay is part of the waits that it sees, so its total is taken from a run of its own."""
    samples = len(our_samples(workload, folder))
    _, stacks = run_async_profiler_event(workload, folder, "lock=0")
    return max(1, sum(weight for stack, weight in stacks.items() if "EventLoop.burst" in stack) // samples)


def rows_for(
    session: Session, name: str, load: tuple[int, int], per_burst: int, options: Command, peers: str, bare: list[str]
) -> Iterator[Row]:
    bursts = 600 if session.quick else 1200
    workload = event_loop(session, session.jdks[-1], *load, bursts)
    idle = event_loop(session, session.jdks[-1], 0, 0, bursts)
    fewest_samples = bursts * per_burst * 9 // 10 if options[0] == "alloc" else 0
    own_cost, ours, theirs, busy, rest = session.medians(
        lambda folder: burst_ns(workload.run(folder, options=bare)) / per_burst,
        lambda folder: our_burst_ns(workload, options, fewest_samples, folder) / per_burst,
        lambda folder: burst_ns(run_async_profiler_event(workload, folder, peers)[0]) / per_burst,
        lambda folder: recorder_ns(workload, options, folder) / (per_burst * bursts),
        lambda folder: recorder_ns(idle, options, folder) / (per_burst * bursts),
    )
    above: partial[Figure] = partial(cost_above, baseline=own_cost)
    recorder = cost_above(busy, rest)
    yield Row(f"delay per {name}: {workload}", "ns", above(ours), TimesLess(2), "async-profiler", above(theirs))
    yield Row(f"recorder's CPU per {name}", "ns", recorder)
    yield Row(f"cost per {name}", "ns", plus(above(ours), recorder), TimesLess(2), "async-profiler", above(theirs))


def rows(session: Session) -> Iterator[Row]:
    yield from rows_for(
        session,
        "sampled allocation",
        (ALLOCATIONS_PER_BURST, 0),
        SAMPLES_PER_BURST,
        ["alloc", "--alloc-interval", f"{INTERVAL}B"],
        f"alloc={INTERVAL}",
        [f"-agentpath:{BUILD}/bench/libempty_heap_sampler.so={INTERVAL}"],
    )
    with session.scratch() as folder:
        interval = equal_lock_interval(event_loop(session, session.jdks[-1], 0, WAITS_PER_BURST, 600), folder)
    load = (0, WAITS_PER_BURST)
    yield from rows_for(session, "wait for a lock", load, WAITS_PER_BURST, ["lock"], f"lock={interval}", [])
