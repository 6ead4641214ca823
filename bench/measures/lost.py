"""The share of samples lost at 999 Hz with every core busy, as a user who is not root and so gets small rings.

One workload spins on every core, 100 frames deep. The other is javac, beside an unrecorded busy loop for each core.
Started by root, this runs as "nobody", who must be able to run the JDKs.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.process import BUILD, Command, find
from bench.profilers import FREQUENCY
from bench.session import Session
from bench.table import Row, Under
from bench.workloads import Workload, deep_spin, javac

RUNS = 3
CORES = len(os.sched_getaffinity(0))
BUSY_LOOP = ["timeout", "300", "sh", "-c", "while :; do :; done"]


def jitprof_without_root(folder: Path) -> Command:
    if os.geteuid() != 0:
        return [BUILD / "jitprof"]
    for name in ("jitprof", "libprofjvmti.so", "libproflaunch.so"):
        shutil.copy(BUILD / name, folder)
    folder.parent.chmod(0o711)
    shutil.chown(folder, "nobody")
    return ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", folder / "jitprof"]


def lost_percent(workload: Workload, busy_loops: int, folder: Path) -> float:
    with ExitStack() as cleanup:
        for _ in range(busy_loops):
            cleanup.callback(cleanup.enter_context(subprocess.Popen(BUSY_LOOP)).terminate)
        said = workload.run(folder, [*jitprof_without_root(folder), "record", "-F", str(FREQUENCY), "--"]).err
    lost = int(find(r"(\d+) samples were lost", said)) if "lost" in said else 0
    return 100 * lost / (lost + int(find(r"Wrote (\d+) samples", said)))


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        spin = deep_spin(session, jdk, 1000 if session.quick else 5000, CORES)
        for workload, busy_loops in ((spin, 0), (javac(session, jdk), CORES)):
            [result] = session.medians(partial(lost_percent, workload, busy_loops))
            yield Row(f"samples lost, cores busy, not root: {workload}", "%", result, Under(0.1))
