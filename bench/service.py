"""A JVM that is running before any profiler comes."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.figure import Failed
from bench.jdk import Jdk
from bench.process import BUILD, ROOT, Command, bare_environment, find, run
from bench.profilers import JITPROF, peer
from bench.session import Session

WITHOUT_PERF_EVENTS = BUILD / "bench/without_perf_events"
ALLOWS_AGENTS = ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+EnableDynamicAgentLoading"]
# A fixed heap, so that only native memory can grow.
CHURN = "-Xbatch -XX:TieredStopAtLevel=1 -Xms64m -Xmx64m -XX:+AlwaysPreTouch -XX:ReservedCodeCacheSize=5m Churn 800000"

Process = subprocess.Popen[str]


def java(session: Session, jdk: Jdk, *sources: str) -> list[str | Path]:
    """The start of a command line that can run these sources, which are given from the project's root."""
    classes = session.folder / f"service-classes-{jdk.version}"
    classes.mkdir(exist_ok=True)
    run([jdk.tool("javac"), "-d", classes, *(ROOT / source for source in sources)], session.folder)
    return [jdk.tool("java"), "-cp", classes]


def churn(session: Session, jdk: Jdk) -> Command:
    """Loads, compiles and drops classes for far longer than any measure runs."""
    return [*java(session, jdk, "tests/java/Churn.java", "tests/java/Gen00000.java"), *ALLOWS_AGENTS, *CHURN.split()]


@contextmanager
def running(command: Command, folder: Path) -> Iterator[Process]:
    """Its standard error goes to the file "err", and it is stopped at the end."""
    pipe = subprocess.PIPE
    with (
        (folder / "err").open("a") as errors,
        subprocess.Popen(
            command, cwd=folder, env=bare_environment(folder), stdin=pipe, stdout=pipe, stderr=errors, text=True
        ) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition: Callable[[], bool], process: Process) -> None:
    while not condition():
        if process.poll() is not None:
            raise Failed(f"a program ended early, with {process.returncode}")
        time.sleep(0.01)


def ask_number(process: Process) -> int:
    """Of a program that answers each byte on its standard input with a line."""
    assert process.stdin and process.stdout
    process.stdin.write("\n")
    process.stdin.flush()
    return int(find(r"^(\d+)$", process.stdout.readline()))


def attach(jvm: Process, *options: str) -> list[str | Path]:
    return [JITPROF, "record", "-q", "-p", str(jvm.pid), *options]


def asprof(jvm: Process, *words: str) -> list[str | Path]:
    return [peer("ASYNC_PROFILER").parent.parent / "bin/asprof", *words, str(jvm.pid)]


def anonymous_kilobytes(pid: int) -> int:
    file = Path(f"/proc/{pid}/status")
    status = file.read_text() if file.exists() else ""
    if "RssAnon" not in status:
        raise Failed("a program ended early")
    return sum(int(find(rf"^{kind}:\s*(\d+)", status)) for kind in ("RssAnon", "RssShmem"))
