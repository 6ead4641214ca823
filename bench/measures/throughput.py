"""The requests per second that the HTTP sample loses to an attached profiler at 99 Hz, on the newest JDK.

One warm JVM serves wrk on loopback in three-second rounds: with no profiler, with jitprof, with its timers and with the
peer, in rotating order. Each round is a new attach, and its first second, in which the recorder reads all hot code, has
rows of its own. The loss is the mean over the rounds, and its standard error is in the row's name. The load and the
recorder share the JVM's CPUs.
"""

import math
import signal
import socket
import statistics
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from bench import service
from bench.figure import Figure, NoResult
from bench.process import Command, find, run, succeeds
from bench.profilers import peer
from bench.service import ALLOWS_AGENTS, WITHOUT_PERF_EVENTS, Process
from bench.session import Session
from bench.table import Row, Under

RUNS = 30
PHASES = {"first second": 1, "after that": 2}


@contextmanager
def under_jitprof(jvm: Process, folder: Path, under: Command = ()) -> Iterator[None]:
    (folder / "perf.data").unlink(missing_ok=True)
    with service.running([*under, *service.attach(jvm)], folder) as recorder:
        service.wait_until((folder / "perf.data").exists, recorder)
        yield
        recorder.send_signal(signal.SIGINT)
        recorder.wait()


@contextmanager
def under_peer(jvm: Process, folder: Path) -> Iterator[None]:
    run(service.asprof(jvm, "start", "-e", "cpu-clock", "-i", str(10**9 // 99), "--cstack", "vm"), folder)
    yield
    run(service.asprof(jvm, "stop", "-f", str(folder / "stacks.txt")), folder)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def loss(alone: list[float], profiled: list[float]) -> tuple[float, float]:
    losses = [100 * (one - other) / statistics.fmean(alone) for one, other in zip(alone, profiled)]
    return statistics.fmean(losses), statistics.stdev(losses) / math.sqrt(len(losses))


def rows(session: Session) -> Iterator[Row]:
    jdk, port = session.jdks[-1], free_port()
    url = f"http://127.0.0.1:{port}/"
    command = [*service.java(session, jdk, "java-samples/Shop.java"), *ALLOWS_AGENTS, "Shop", str(port)]
    with session.scratch() as folder, service.running(command, folder) as jvm:
        service.wait_until(lambda: succeeds(["curl", "-fs", url]), jvm)
        run(["wrk", "-t1", "-c4", "-d2" if session.quick else "-d10", url], folder)
        settings: dict[str, Callable[[], AbstractContextManager[None]]] = {
            "alone": nullcontext,
            "perf events": lambda: under_jitprof(jvm, folder),
            "timers": lambda: under_jitprof(jvm, folder, [WITHOUT_PERF_EVENTS]),
        }
        absence: Figure = 0
        try:
            peer("ASYNC_PROFILER")
            settings["peer"] = lambda: under_peer(jvm, folder)
        except NoResult as reason:
            absence = reason
        names = list(settings)
        rates: dict[str, dict[str, list[float]]] = {phase: {name: [] for name in names} for phase in PHASES}
        for turn in range(max(session.runs, 2)):
            for name in (names[(turn + place) % len(names)] for place in range(len(names))):
                with settings[name]():
                    for phase, seconds in PHASES.items():
                        report = run(["wrk", "-t1", "-c4", f"-d{seconds}", url], folder).out
                        rates[phase][name].append(float(find(r"Requests/sec: *([\d.]+)", report)))
    for phase, own in rates.items():
        peers_loss = loss(own["alone"], own["peer"])[0] if "peer" in own else absence
        for name in ("perf events", "timers"):
            mean, error = loss(own["alone"], own[name])
            title = f"throughput lost at 99 Hz, {phase}: {name}, ±{error:.1f}"
            yield Row(title, "%", mean, Under(1), "async-profiler", peers_loss)
