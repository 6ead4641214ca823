"""Large recordings, which native/enlarge.cpp makes of real ones, and what a command costs on them."""

import os
import select
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench.figure import Failed, Figure, NoResult, Over, median
from bench.process import BUILD, Command, bare_environment, run
from bench.session import Session


@dataclass(frozen=True)
class Size:
    samples: int
    pieces: int
    threads: int
    depth: int

    def tenth(self) -> "Size":
        return Size(self.samples // 10, self.pieces // 10, self.threads // 10, self.depth // 10)


LARGE = Size(samples=10_000_000, pieces=200_000, threads=2000, depth=2000)


def enlarge(source: Path, output: Path, size: Size, sampled_pieces: int | None = None) -> Path:
    numbers = [size.samples, size.pieces, size.threads, size.depth, *([sampled_pieces] if sampled_pieces else [])]
    run([BUILD / "bench/enlarge", source, output, *map(str, numbers)], output.parent)
    return output


@dataclass(frozen=True)
class Cost:
    milliseconds: Figure
    megabytes: Figure  # peak resident memory, mapped files included


def cost_in(folder: Path, command: Command, most_seconds: float = 600) -> Cost:
    """Standard output is discarded. A command that takes too long is killed."""
    with (folder / "errors").open("w+", errors="replace") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=bare_environment(folder), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        handle = os.pidfd_open(process.pid)
        has_ended = select.select([handle], [], [], most_seconds)[0]
        seconds = time.perf_counter() - started
        os.close(handle)
        if not has_ended:
            os.kill(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        megabytes = usage.ru_maxrss / 1024
        if not has_ended:
            return Cost(Over(1e3 * most_seconds), Over(megabytes))
        if process.returncode != 0:
            errors.seek(0)
            print(*command, f"\n{errors.read()[-2000:]}", file=sys.stderr)
            raise Failed(f"{Path(command[0]).name} exited with {process.returncode}")
    return Cost(1e3 * seconds, megabytes)


def cost_of(session: Session, command: Command, most_seconds: float = 600) -> Cost:
    """The medians of the session's runs, each in an empty home."""
    costs = []
    for _ in range(session.runs):
        with session.scratch() as folder:
            try:
                costs.append(cost_in(folder, command, most_seconds))
            except NoResult as reason:
                return Cost(reason, reason)
    return Cost(median([cost.milliseconds for cost in costs]), median([cost.megabytes for cost in costs]))
