"""The longest time for which a busy thread stands still while a profiler attaches, samples for a second and leaves.

The JVM has 50,000 compiled methods, which jcmd confirms afterwards. Each profiler gets a JVM of its own, and the figure
is the worst of its attaches, the first included. Time in which the kernel ran something else counts too.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import service
from bench.figure import Failed
from bench.jdk import Jdk
from bench.process import Command, run
from bench.service import ALLOWS_AGENTS, Process
from bench.session import Session
from bench.table import Row, Under

RUNS = 3
SOURCES = ["bench/java/ManyMethods.java", "tests/java/Churn.java", "tests/java/Gen00000.java"]
OPTIONS = "-Xbatch -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:-UseCodeCacheFlushing".split()


def longest_pause(session: Session, jdk: Jdk, profile: Callable[[Process], Command], folder: Path) -> float:
    methods = 5000 if session.quick else 50_000
    command = [*service.java(session, jdk, *SOURCES), *ALLOWS_AGENTS, *OPTIONS, "ManyMethods", str(methods)]
    with service.running(command, folder) as jvm:
        service.ask_number(jvm)
        time.sleep(0.5)
        service.ask_number(jvm)
        for _ in range(session.runs):
            run(profile(jvm), folder)
        gap = service.ask_number(jvm) / 1e6
        cache = run([jdk.tool("jcmd"), str(jvm.pid), "Compiler.codelist"], folder).out
        if cache.count("applyAsLong") < methods:
            raise Failed("not all methods were compiled")
    return gap


def rows(session: Session) -> Iterator[Row]:
    profiles: list[Callable[[Process], Command]] = [
        lambda jvm: service.attach(jvm, "--duration", "1", "--agent", "always"),
        lambda jvm: service.asprof(jvm, "-d", "1", "-e", "cpu-clock"),
        lambda jvm: ["sleep", "1"],
    ]
    # JDK 8's jcmd cannot list compiled code.
    for jdk in (jdk for jdk in session.jdks if jdk.version > 8):
        trials = (partial(longest_pause, session, jdk, profile) for profile in profiles)
        result, peer, alone = replace(session, runs=1).medians(*trials)
        yield Row(f"longest pause of an attach, agent loaded: {jdk}", "ms", result, Under(10), "async-profiler", peer)
        yield Row("– with no profiler", "ms", alone)
