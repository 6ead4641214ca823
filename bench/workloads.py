"""The Java programs that are profiled. Each is made ready on first use."""

import re
import subprocess
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.figure import Skipped
from bench.jdk import Jdk
from bench.process import ROOT, Command, Driver, Finished, find, run
from bench.session import Session

SOURCES = ROOT / "bench/java"
JARS = Path("/usr/share/java")
JETTY_JARS = ["servlet-api", *(f"jetty9-{part}" for part in "server servlet security http io util util-ajax".split())]

XML_MODULE = r"java\.xml/"
XML_PACKAGES_OF_JDK_8 = r"(?!.*/(security|bind|ws|soap|crypto)/)(com/sun/org/apache|javax/xml|org/w3c|org/xml)/"
XPATH_PACKAGES = r"(java\.xml/)?com/sun/org/apache/xpath/"


@dataclass(frozen=True)
class Workload:
    name: str
    jdk: Jdk
    prepare: Callable[[], Command]  # gives java's arguments
    drive: Driver | None = None

    def __str__(self) -> str:
        return f"{self.name}, {self.jdk}"

    def run(
        self, folder: Path, under: Command = (), options: Sequence[str] = (), settings: Mapping[str, str] = {}
    ) -> Finished:
        """`under` goes before java on the command line, and `options` after it."""
        return run([*under, self.jdk.tool("java"), *options, *self.prepare()], folder, settings, self.drive)


def javac(session: Session, jdk: Jdk, options: Sequence[str] = ()) -> Workload:
    """Compiles the JDK's own java.xml module: 1,800 files, or a tenth of them if quick or interpreted."""
    has_modules = jdk.version > 8
    is_small = session.quick or "-Xint" in options
    pattern = XPATH_PACKAGES if is_small else XML_MODULE if has_modules else XML_PACKAGES_OF_JDK_8
    sources = session.folder / f"xml-{jdk.version}-{'small' if is_small else 'whole'}"

    def prepare() -> Command:
        if not sources.exists():
            _extract(jdk.home / ("lib/src.zip" if has_modules else "src.zip"), pattern, sources)
        compiler = ["com.sun.tools.javac.Main", "-nowarn", "-proc:none", "-d", ".", f"@{sources}/files"]
        if has_modules:
            return [*options, *compiler, "--patch-module", f"java.xml={sources}/java.xml"]
        return [*options, "-cp", jdk.home / "lib/tools.jar", *compiler, "-XDignore.symbol.file"]

    return Workload(" ".join(["javac", *options[-1:]]), jdk, prepare)


def database(session: Session, jdk: Jdk) -> Workload:
    """H2, or Lucene on JDK 8, because Debian builds H2 for 11."""
    size = 20_000 if session.quick else 100_000
    if jdk.version < 11:
        return Workload("Lucene", jdk, lambda: _program(session, jdk, ["lucene-core-8.7.0"], "LuceneSearch", size))
    return Workload("H2", jdk, lambda: _program(session, jdk, ["h2"], "H2Orders", size))


def jetty(session: Session, jdk: Jdk) -> Workload:
    def load(server: "subprocess.Popen[str]") -> None:
        assert server.stdout
        port = find(r"^(\d+)$", server.stdout.readline())
        run(["wrk", "-t1", "-c8", f"-d{1 if session.quick else 5}", f"http://127.0.0.1:{port}/page"], session.folder)

    return Workload("Jetty", jdk, lambda: _program(session, jdk, JETTY_JARS, "JettyPages"), load)


def groovy(session: Session, jdk: Jdk) -> Workload:
    script: Command = [SOURCES / "words.groovy", "200" if session.quick else "2000"]
    return Workload("Groovy", jdk, lambda: ["-cp", JARS / "groovy-all.jar", "groovy.ui.GroovyMain", *script])


def deep_spin(session: Session, jdk: Jdk, milliseconds: int, threads: int = 1) -> Workload:
    options = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,DeepSpin::*"]
    return Workload(
        "100 frames deep", jdk, lambda: [*options, *_program(session, jdk, [], "DeepSpin", milliseconds, threads)]
    )


def many_stacks(session: Session, jdk: Jdk, milliseconds: int) -> Workload:
    return Workload("random stacks", jdk, lambda: _program(session, jdk, [], "ManyStacks", milliseconds))


def event_loop(session: Session, jdk: Jdk, allocations: int, waits: int, bursts: int) -> Workload:
    options = ["-Xmn32m", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,EventLoop::*"]
    return Workload(
        "100 frames deep", jdk, lambda: [*options, *_program(session, jdk, [], "EventLoop", allocations, waits, bursts)]
    )


def self_measuring(session: Session, jdk: Jdk, name: str, *arguments: int) -> Workload:
    """One of the tests' programs that print their own true split."""
    return Workload(name, jdk, lambda: _program(session, jdk, [], name, *arguments, sources=ROOT / "tests/java"))


def idle_threads(session: Session, jdk: Jdk, seconds: int) -> Workload:
    return Workload("1,000 mostly idle threads", jdk, lambda: _program(session, jdk, [], "IdleThreads", seconds))


def ping_pong(session: Session, jdk: Jdk, milliseconds: int) -> Workload:
    return Workload("ping-pong", jdk, lambda: _program(session, jdk, [], "PingPong", milliseconds))


def javac_and_database(session: Session) -> list[Workload]:
    return [workload for jdk in session.jdks for workload in (javac(session, jdk), database(session, jdk))]


def _program(
    session: Session, jdk: Jdk, jars: Sequence[str], name: str, *arguments: int, sources: Path = SOURCES
) -> Command:
    classes = session.folder / f"classes-{jdk.version}"
    class_path = ":".join([str(classes), *(f"{JARS}/{jar}.jar" for jar in jars)])
    if not (classes / f"{name}.class").exists():
        classes.mkdir(exist_ok=True)
        options: Command = ["-cp", class_path, "-sourcepath", sources, "-d", classes]
        run([jdk.tool("javac"), *options, sources / f"{name}.java"], session.folder)
    return ["-cp", class_path, name, *map(str, arguments)]


def _extract(archive: Path, pattern: str, folder: Path) -> None:
    if not archive.exists():
        raise Skipped("this JDK has no src.zip")
    with zipfile.ZipFile(archive) as sources:
        names = [name for name in sources.namelist() if re.match(pattern + r".*\.java$", name)]
        sources.extractall(folder, names)
    (folder / "files").write_text("".join(f'"{folder / name}"\n' for name in names))
