"""The programs that the gate is tried on, and the commits that are made to them as edits of their source."""

import re
import shlex
import socket
from dataclasses import dataclass
from pathlib import Path

from bench.figure import Failed
from bench.jdk import Jdk
from bench.process import ROOT, run

Edits = list[tuple[str, str]]

SAME = "same code"
METHOD = "a method with a tenth of the time does 25% more"
EVERYTHING = "everything 15% slower"
SYSTEM_CALLS = "as much added in system calls"
FASTER = "a speed-up"
REFACTORED = "a rename and an extracted method"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


PORT = free_port()
URL = f"http://127.0.0.1:{PORT}/"

READ_ZEROS = """
    static final java.nio.ByteBuffer ZEROS = java.nio.ByteBuffer.allocateDirect(1 << 20);
    static java.nio.channels.FileChannel device;
    static int calls;

    static long readZeros(int every) {
        if (++calls % every != 0) return 0;
        try {
            if (device == null) device = new java.io.FileInputStream("/dev/zero").getChannel();
            return device.read(ZEROS.clear());
        } catch (java.io.IOException error) {
            throw new IllegalStateException(error);
        }
    }
"""


def added(method: str) -> tuple[str, str]:
    return ("    public static void main", f"{method}\n    public static void main")


@dataclass(frozen=True)
class Program:
    source: Path
    planted: str  # the method that -Dslow=true slows
    edits: dict[str, Edits]
    arguments: str = ""
    jars: str = ""
    is_service: bool = False
    event: str = "cpu-clock"

    @property
    def name(self) -> str:
        return self.source.stem

    def command(self, change: str, jdk: Jdk, folder: Path) -> str:
        """Compiles the changed program in the folder."""
        text = self.source.read_text()
        for old, new in self.edits.get(change, []):
            text, count = re.subn(re.escape(old), new, text)
            if count == 0:
                raise Failed(f"{self.source.name} no longer holds `{old}`")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self.source.name).write_text(text)
        run([jdk.tool("javac"), self.source.name], folder)
        options = ["-Dslow=true"] if change == METHOD else []
        words = [str(jdk.tool("java")), *options, "-cp", f"{folder}:{self.jars}", self.name]
        return f"exec {shlex.join(words)} {self.arguments}"

    def gate_options(self, change: str) -> list[str]:
        if not self.is_service:
            return ["-e", self.event, "--warm-pattern", "^warm", "--work-pattern", r"^(\d+) \w+, checksum"]
        load = f"wrk -t1 -c4 -d2 {URL}"
        if change == EVERYTHING:
            # No edit slows the JDK's server and the kernel too, so head's unit of work becomes 1.15 requests.
            count = "/requests in/ { printf \"%d requests in \\n\", $1 / (side == \"head\" ? 1.15 : 1) }"
            load += f" | awk -v side=$JITPROF_SIDE {shlex.quote(count)}"
        return ["--ready", f"curl -fs -o /dev/null {URL}", "--warm-up", f"wrk -t1 -c4 -d2 {URL}", "--load", load]


PROGRAMS = [
    Program(
        ROOT / "java-samples/Orders.java",
        "Orders.checksum",
        {
            EVERYTHING: [("order < count", "order < count * 115L / 100")],
            SYSTEM_CALLS: [added(READ_ZEROS), ("sum += handle(random)", "sum += handle(random) + readZeros(38)")],
            FASTER: [("prices.sort(null);", "")],
            REFACTORED: [
                ("checksum(", "digest("),
                ("revenue.merge(fields[0], total, Long::sum);", "book(fields[0], total);"),
                added("static void book(String name, long total) { revenue.merge(name, total, Long::sum); }"),
            ],
        },
    ),
    Program(
        ROOT / "bench/java/Ledger.java",
        "Ledger.lookUp",
        {
            EVERYTHING: [("i < count", "i < count * 115L / 100")],
            SYSTEM_CALLS: [added(READ_ZEROS), ("sum += handle()", "sum += handle() + readZeros(1)")],
            FASTER: [("first, first + 300", "first, first + 100")],
            REFACTORED: [
                ("summarize(", "total("),
                ("lookUp() + total(first) + rank(first)", "total(first) + detail(first)"),
                added("static long detail(int first) throws SQLException { return lookUp() + rank(first); }"),
            ],
        },
        jars="/usr/share/java/h2.jar",
    ),
    Program(
        ROOT / "java-samples/Shop.java",
        "Shop.tag",
        {
            SYSTEM_CALLS: [added(READ_ZEROS), ("tag(page))", "tag(page) + readZeros(2))")],
            FASTER: [("found.sort(null);", "")],
            REFACTORED: [
                ("tag(", "entityTag("),
                ("found.sort(null);", "order(found);"),
                added("static void order(List<String> names) { names.sort(null); }"),
            ],
        },
        arguments=str(PORT),
        is_service=True,
    ),
]


def allocating(source: str, planted: str, edits: Edits, arguments: str = "", jars: str = "") -> Program:
    """The edits, on both sides, give the planted method a tenth of the bytes."""
    return Program(ROOT / source, planted, {SAME: edits, METHOD: edits}, arguments, jars, event="alloc")


ALLOCATING_PROGRAMS = [
    allocating(
        "java-samples/Orders.java",
        "Orders.checksum",
        [
            added("static Object kept;"),
            ("return value;", "for (int i = 0; i < CHECKSUM_ROUNDS / 25; i++) kept = new long[4]; return value;"),
        ],
        arguments="250000",
    ),
    allocating(
        "bench/java/Ledger.java",
        "Ledger.lookUp",
        [("+ summarize(first)", "+ summarize(first) + summarize(first / 2)"), ("20_000", "10_000")],
        jars="/usr/share/java/h2.jar",
    ),
]
