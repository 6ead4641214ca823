"""The CPU time that an agent adds to that of an agent with empty callbacks.

A JVM's total varies by more than any agent costs, so only the threads that do an agent's work are counted: the JVM's
Service Thread, and jitprof's writer.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from bench.figure import cost_above
from bench.process import BUILD
from bench.profilers import AGENT, peer
from bench.session import Session, Trial
from bench.table import Row, TimesLess
from bench.usage import PROBE, Usage
from bench.workloads import Workload, javac_and_database


def cpu_under(workload: Workload, agent: Callable[[], Path], *own_threads: str) -> Trial:
    def milliseconds(folder: Path) -> float:
        workload.run(folder, options=[f"-agentpath:{agent()}"], settings=PROBE)
        usage = Usage(folder, "java")
        return 1e3 * sum(usage.thread_cpu_seconds(name) for name in ["Service Thread", *own_threads])

    return milliseconds


def rows(session: Session) -> Iterator[Row]:
    for workload in javac_and_database(session):
        empty, ours, perfs = session.medians(
            cpu_under(workload, lambda: BUILD / "bench/libempty_agent.so"),
            cpu_under(workload, lambda: AGENT, "jitprof agent"),
            cpu_under(workload, lambda: peer("PERF_AGENT")),
        )
        yield Row(f"CPU under an empty agent: {workload}", "ms", empty)
        yield Row(
            f"CPU that the agent adds: {workload}",
            "ms",
            cost_above(ours, empty),
            TimesLess(3),
            "libperf-jvmti.so",
            cost_above(perfs, empty),
        )
