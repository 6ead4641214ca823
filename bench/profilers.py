"""jitprof and its peers, set to the same event and rate."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from bench.figure import Skipped
from bench.process import BUILD, Command, Finished, run
from bench.workloads import Workload

JITPROF = BUILD / "jitprof"
AGENT = BUILD / "libprofjvmti.so"
FREQUENCY = 999
SAMPLES_KERNEL = os.geteuid() == 0

# Samples by stack: the thread's name, then the frames from the root.
Stacks = Counter[tuple[str, ...]]


def peer(name: str) -> Path:
    setting = f"JITPROF_BENCH_{name}"
    path = os.environ.get(setting)
    if not path or not Path(path).is_file():
        raise Skipped(f"{setting} names no file")
    return Path(path).absolute()


def record(
    workload: Workload, folder: Path, options: Command = (), settings: Mapping[str, str] = {}, rate: int = FREQUENCY
) -> Finished:
    """Leaves perf.data in the folder."""
    event = "cpu-clock" if SAMPLES_KERNEL else "cpu-clock:u"
    return workload.run(folder, [JITPROF, "record", "-e", event, "-F", str(rate), *options, "--"], (), settings)


def recorded_stacks(folder: Path, options: Command = ()) -> Stacks:
    return _parse_collapsed(run([JITPROF, "export", "--format", "collapsed", "--threads", *options], folder).out)


def async_profiler_option(output: str) -> str:
    """With cstack=vm: its default walker, which is as complete as vmx and does less work."""
    options = f"start,quiet,event=cpu-clock,interval={10**9 // FREQUENCY},cstack=vm,{output}"
    scope = "" if SAMPLES_KERNEL else ",alluser"
    return f"-agentpath:{peer('ASYNC_PROFILER')}={options}{scope}"


def run_async_profiler(workload: Workload, folder: Path) -> tuple[Finished, Stacks]:
    finished = workload.run(folder, options=[async_profiler_option("threads,dot,collapsed,file=stacks")])
    return finished, async_profilers_stacks(folder)


def async_profilers_stacks(folder: Path) -> Stacks:
    """From the output `threads,dot,collapsed,file=stacks`."""
    stacks: Stacks = Counter()
    for (thread, *frames), samples in _parse_collapsed((folder / "stacks").read_text(errors="replace")).items():
        name = thread.removeprefix("[").rpartition("tid=")[0].rstrip()
        stacks[(name, *frames)] += samples
    return stacks


def record_event(workload: Workload, folder: Path, options: Command, settings: Mapping[str, str] = {}) -> Finished:
    """As record, for alloc or lock alone."""
    return workload.run(folder, [JITPROF, "record", "-e", *options, "--"], (), settings)


def run_async_profiler_event(workload: Workload, folder: Path, options: str) -> tuple[Finished, Stacks]:
    """For alloc or lock alone. The stacks have bytes or nanoseconds, and no thread."""
    agent = f"-agentpath:{peer('ASYNC_PROFILER')}=start,quiet,{options},total,dot,collapsed,file=stacks"
    return workload.run(folder, options=[agent]), _parse_collapsed((folder / "stacks").read_text(errors="replace"))


def _parse_collapsed(text: str) -> Stacks:
    stacks: Stacks = Counter()
    for line in text.splitlines():
        stack, _, samples = line.rpartition(" ")
        stacks[tuple(stack.split(";"))] += int(samples)
    return stacks
