"""One run of the gate on `mvn test`, offline with Debian's Surefire, where head's checksum() does twice the work."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Skipped
from bench.gate_pool import gate
from bench.process import ROOT, run
from bench.session import Session
from bench.table import AtLeast, Row

RUNS = 1
REPOSITORY = Path("/usr/share/maven-repo")


def names_planted(folder: Path) -> float:
    if not shutil.which("mvn") or not (REPOSITORY / "org/apache/maven/plugins/maven-surefire-plugin").exists():
        raise Skipped("Debian's Maven and Surefire are not installed")
    source = (ROOT / "java-samples/Orders.java").read_text()
    commands: list[str] = []
    for side, text in (("base", source), ("head", source.replace("< CHECKSUM_ROUNDS", "< 2 * CHECKSUM_ROUNDS"))):
        shutil.copytree(ROOT / "bench/maven", folder / side)
        (folder / side / "src/main/java").mkdir(parents=True)
        (folder / side / "src/main/java/Orders.java").write_text(text)
        maven = f"mvn -o -q -Dmaven.repo.local={REPOSITORY} -f {side}"
        run([*maven.split(), "test-compile"], folder)
        commands += [f"--{side}", f"{maven} test"]
    regressions = json.loads(gate([*commands, "--json", "-"], folder))["regressions"]
    return 100 * [regression["method"] for regression in regressions[:1]].count("Orders.checksum")


def rows(session: Session) -> Iterator[Row]:
    [result] = session.medians(names_planted)
    yield Row(f"Maven test run: the slower method is named first, in {session.runs} run", "%", result, AtLeast(90))
