import argparse
import importlib
import pkgutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from bench import measures, table
from bench.jdk import find_jdks
from bench.session import Session

DEFAULT_RUNS = 5
MEASURES = {
    module.name: importlib.import_module(f"{measures.__name__}.{module.name}")
    for module in pkgutil.iter_modules(measures.__path__)
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Prints each measure's target, result and peer. Fails if a run does, not if a target is missed.",
        epilog="\n".join(f"{name}: {module.__doc__}" for name, module in MEASURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="MEASURE", help="by default all")
    parser.add_argument("--quick", action="store_true", help="one run of small workloads on the newest JDK")
    parser.add_argument("--runs", type=int, help=f"the runs behind each median; for most measures {DEFAULT_RUNS}")
    parser.add_argument("--jdk", type=int, action="append", metavar="VERSION", help="only this JDK; may be repeated")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MEASURES):
        parser.error(f"there is no measure {min(unknown)}; choose from {', '.join(MEASURES)}")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    return arguments


def main() -> int:
    # Measures end programs with SIGINT, which a shell's background job would have them ignore.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    arguments = parse_arguments()
    jdks = find_jdks()
    if arguments.jdk:
        if absent := set(arguments.jdk) - {jdk.version for jdk in jdks}:
            sys.exit(f"There is no JDK {min(absent)}. Add its home to JITPROF_TEST_JDKS.")
        jdks = [jdk for jdk in jdks if jdk.version in arguments.jdk]
    elif arguments.quick:
        jdks = jdks[-1:]

    failed = False
    print(table.HEADING, flush=True)
    with tempfile.TemporaryDirectory(prefix="jitprof-bench-") as folder:
        for name in arguments.names or MEASURES:
            started = time.monotonic()
            runs = arguments.runs or (1 if arguments.quick else getattr(MEASURES[name], "RUNS", DEFAULT_RUNS))
            for row in MEASURES[name].rows(Session(Path(folder), jdks, runs, arguments.quick)):
                print(row.markdown(), flush=True)
                failed |= row.has_failed()
            print(f"== {name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return int(failed)


sys.exit(main())
