"""The CPU time of `top -g -p` on a running JVM, at the same rate and with a refresh every two seconds.

Both print their tables, and all their threads and processes count. Start-up, which is the first five seconds, has a
row of its own. For perf's sake the JVM keeps frame pointers and has written a perf map, so that perf too gets whole
stacks with Java names.
"""

import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench.figure import Failed, Figure, NoResult, Skipped, median
from bench.process import Command, find, run
from bench.profilers import FREQUENCY, JITPROF, SAMPLES_KERNEL, peer
from bench.session import Session
from bench.table import Row, TimesLess
from bench.workloads import Workload, deep_spin, jetty

RUNS = 1
START_UP_SECONDS = 5
WARM_UP_SECONDS = 3


def cpu_seconds(pid: int) -> float:
    seconds = 0.0
    for task in Path(f"/proc/{pid}/task").iterdir():
        seconds += int((task / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(cpu_seconds(int(child)) for child in (task / "children").read_text().split())
    return seconds


def watch(program: Path, pid: int, seconds: int, folder: Path) -> tuple[float, float]:
    """Milliseconds for start-up, and for each second after it."""
    event = "cpu-clock" if SAMPLES_KERNEL else "cpu-clock:u"
    command: Command = [program, "top", "--stdio", "-g", "-e", event, "-F", str(FREQUENCY), "-d", "2", "-p", str(pid)]
    tables = folder / "tables"
    with tables.open("w") as out, subprocess.Popen(
        command, cwd=folder, env={"HOME": str(folder)}, stdin=subprocess.PIPE, stdout=out, stderr=out
    ) as top:
        time.sleep(START_UP_SECONDS)
        start_up = cpu_seconds(top.pid)
        time.sleep(seconds)
        whole = cpu_seconds(top.pid)
        top.send_signal(signal.SIGINT)
    find(r"(\d%.*\[JIT\])", tables.read_text(errors="replace"))
    return 1e3 * start_up, 1e3 * (whole - start_up) / seconds


def measure(workload: Workload, program: Callable[[], Path], seconds: int, folder: Path) -> tuple[float, float]:
    costs = []

    def drive(jvm: "subprocess.Popen[str]") -> None:
        with ExitStack() as at_end:
            if workload.drive:
                assert jvm.stdout
                url = f"http://127.0.0.1:{jvm.stdout.readline().strip()}/page"
                load = subprocess.Popen(["wrk", "-t1", "-c8", "-d1h", url], stdout=subprocess.DEVNULL)
                at_end.enter_context(load)
                at_end.callback(load.terminate)
            time.sleep(WARM_UP_SECONDS)
            at_end.callback(Path(f"/tmp/perf-{jvm.pid}.map").unlink, missing_ok=True)
            run([workload.jdk.tool("jcmd"), str(jvm.pid), "Compiler.perfmap"], folder)
            costs.append(watch(program(), jvm.pid, seconds, folder))
            if jvm.poll() is not None:
                raise Failed("the JVM ended too soon")

    if workload.jdk.version < 17:
        raise Skipped("this JDK writes no perf map")
    program()
    replace(workload, drive=drive).run(folder, options=["-XX:+PreserveFramePointer"])
    return costs[0]


def rows_for(session: Session, workload: Workload, seconds: int) -> Iterator[Row]:
    programs = [lambda: JITPROF, lambda: peer("PERF")]
    costs: list[list[tuple[Figure, Figure]]] = [[], []]
    for _ in range(session.runs):
        for program, runs in zip(programs, costs):
            with session.scratch() as folder:
                try:
                    runs.append(measure(workload, program, seconds, folder))
                except NoResult as reason:
                    runs.append((reason, reason))
    for part, (title, unit) in enumerate([("`top`'s start-up", "ms"), ("`top`'s CPU", "ms/s")]):
        ours, perfs = (median([cost[part] for cost in runs]) for runs in costs)
        yield Row(f"{title}: {workload}", unit, ours, TimesLess(2), "perf top -g", perfs)


def rows(session: Session) -> Iterator[Row]:
    seconds = 4 if session.quick else 10
    for jdk in session.jdks:
        yield from rows_for(session, jetty(session, jdk), seconds)
        lifetime = WARM_UP_SECONDS + START_UP_SECONDS + seconds + 3
        yield from rows_for(session, deep_spin(session, jdk, 1000 * lifetime), seconds)
