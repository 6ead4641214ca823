"""The share of samples in JIT code whose innermost frame has a name.

The peer is perf's own recorder, agent and inject. For both, a sample in no known library counts as unnamed JIT code.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.figure import Failed
from bench.process import run
from bench.profilers import FREQUENCY, JITPROF, peer, record
from bench.session import Session
from bench.table import AtLeast, Row
from bench.workloads import Workload, javac_and_database

RUNS = 1
REPORT = "report --stdio --no-children -n --sort dso,sym".split()
JIT_ROW = re.compile(r"^ *[\d.]+% +(\d+) +(?:\[JIT\]|jitted-|perf-\d+\.map|//anon|\[unknown\]|- )(.*)", re.MULTILINE)
UNNAMED = re.compile(r"\[unnamed: |\] (0x)?[0-9a-f]{16}")


def named_percent(report: str) -> float:
    jit_rows = [(int(samples), rest) for samples, rest in JIT_ROW.findall(report)]
    if not jit_rows:
        raise Failed("the report has no JIT code")
    named = sum(samples for samples, rest in jit_rows if not UNNAMED.search(rest))
    return 100 * named / sum(samples for samples, _ in jit_rows)


def ours(workload: Workload, folder: Path) -> float:
    record(workload, folder)
    return named_percent(run([JITPROF, *REPORT], folder).out)


def perfs(workload: Workload, folder: Path) -> float:
    perf = peer("PERF")
    options = [f"-agentpath:{peer('PERF_AGENT')}"]
    workload.run(folder, [perf, *f"record -o perf.data -k 1 -e cpu-clock:u -F {FREQUENCY} --".split()], options)
    run([perf, "inject", "-j", "-i", "perf.data", "-o", "jitted"], folder)
    return named_percent(run([perf, *REPORT, "-i", "jitted"], folder).out)


def rows(session: Session) -> Iterator[Row]:
    for workload in javac_and_database(session):
        result, peers = session.medians(partial(ours, workload), partial(perfs, workload))
        yield Row(f"JIT samples with a name: {workload}", "%", result, AtLeast(99.9), "perf", peers)
