"""The share of Java threads' samples whose stack is whole, with every Java frame named; start-up included.

Every thread counts but the JVM's own, which are known by name. A stack is whole if the profiler marked no break and no
unnamed Java frame in it, and its root is a thread's entry. async-profiler leaves out the native frames below Java code,
so it gets the benefit of the doubt: any Java method passes as its root, and any unnamed leaf as native code.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import dropwhile
from pathlib import Path

from bench import workloads
from bench.figure import Failed, Skipped
from bench.jdk import Jdk
from bench.process import succeeds
from bench.profilers import Stacks, record, recorded_stacks, run_async_profiler
from bench.session import Session
from bench.table import AtLeast, Row
from bench.workloads import Workload

RUNS = 1
COLLECTORS = ["Serial", "Parallel", "ConcMarkSweep", "G1", "Z", "Shenandoah"]

# A thread with no name of its own is the launcher, one that has only just started, or the main thread.
NAMELESS_THREAD = re.compile(r"(java|jitprof|:\d+)?$")
JVM_THREAD = re.compile(
    r"C[12] Compiler|VM (Thread|Periodic)|Service Thread|Monitor Deflati|Sweeper|jitprof agent|(Par)?GC Thread|G1 "
    r"|CMS |Shenandoah|[XZ](Worker|Driver|Director|Stat|Unmapper|Uncommitter)|RuntimeWorker"
    r"|ArchiveWorker|Safepoint Clean"
)
JAVA_METHOD = re.compile(r"(?!.*\.(cold|part|isra|constprop)\b)(?!.*\.so\b)[\w$]+\.[\w$<>./]+$")
THREAD_ENTRY = re.compile(r"_*(GI_+)?(clone3?|start|start_thread)$|.*libc[.-]")

OUR_FAULT = re.compile(r"\[incomplete: |\[unnamed: (?!no symbol in |.*kernel)")
PEERS_FAULT = re.compile(r"\[(break_|unknown|no_Java_frame|truncated|stale_jmethodID|jvmtiError|storage_overflow)")


def is_whole_in_ours(frames: Sequence[str]) -> bool:
    return bool(THREAD_ENTRY.match(frames[0])) and not any(map(OUR_FAULT.match, frames))


def is_whole_in_peers(frames: Sequence[str]) -> bool:
    from_leaf = reversed(frames)
    from_last_java_frame = dropwhile(lambda frame: not JAVA_METHOD.match(frame), from_leaf)
    has_root = THREAD_ENTRY.match(frames[0]) or JAVA_METHOD.match(frames[0])
    has_fault = any(PEERS_FAULT.match(frame) and frame != "[unknown]" for frame in frames)
    return bool(has_root) and not has_fault and "[unknown]" not in from_last_java_frame


def is_of_java_thread(thread: str, frames: Sequence[str]) -> bool:
    if NAMELESS_THREAD.match(thread):
        return any(frame == "JavaMain" or JAVA_METHOD.match(frame) for frame in frames)
    return not JVM_THREAD.match(thread)


def whole_percent(stacks: Stacks, is_whole: Callable[[Sequence[str]], bool]) -> float:
    counted = [(frames, samples) for (thread, *frames), samples in stacks.items() if is_of_java_thread(thread, frames)]
    if not counted:
        raise Failed("no Java thread was sampled")
    return 100 * sum(samples for frames, samples in counted if is_whole(frames)) / sum(count for _, count in counted)


def ours(workload: Workload, folder: Path) -> float:
    record(workload, folder)
    return whole_percent(recorded_stacks(folder), is_whole_in_ours)


def peers(workload: Workload, folder: Path) -> float:
    return whole_percent(run_async_profiler(workload, folder)[1], is_whole_in_peers)


def row_for(session: Session, workload: Workload) -> Row:
    result, peer = session.medians(partial(ours, workload), partial(peers, workload))
    return Row(f"whole stacks: {workload}", "%", result, AtLeast(99.5), "async-profiler", peer)


def javac_modes(session: Session, jdk: Jdk) -> Iterator[Row]:
    collectors = [["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{name}GC"] for name in COLLECTORS]
    for options in [["-Xint"], ["-XX:TieredStopAtLevel=1"], *collectors]:
        workload = workloads.javac(session, jdk, options)
        if succeeds([jdk.tool("java"), *options, "-version"]):
            yield row_for(session, workload)
        else:
            yield Row(f"whole stacks: {workload}", "%", Skipped("not in this JDK"))


def rows(session: Session) -> Iterator[Row]:
    for jdk in session.jdks:
        yield row_for(session, workloads.javac(session, jdk))
        for make in (workloads.database, workloads.jetty, workloads.groovy):
            yield row_for(session, make(session, jdk))
        yield from javac_modes(session, jdk)
