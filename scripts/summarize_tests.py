"""Usage: summarize_tests.py MESON_TESTLOG_JSON FINDINGS_FOLDER

Shows failures and skips, and adds up the test programs' tallies. Each sanitizer report in the folder is a failure.
"""

import json
import re
import sys
from pathlib import Path

TALLY = re.compile(r"^tally (\d+) (\d+) (\d+)$", re.MULTILINE)
SKIP = re.compile(r"^SKIPPED .*", re.MULTILINE)


def tally_of(output: str, succeeded: bool) -> tuple[int, int, int]:
    """A program that crashed, timed out or ran nothing has failed, whatever it printed."""
    tallies = TALLY.findall(output)
    passed, failed, skipped = map(int, tallies[-1]) if tallies else (0, 0, 0)
    if not succeeded or passed + skipped == 0:
        failed = max(failed, 1)
    return passed, failed, skipped


def main(log: Path, findings: Path) -> int:
    tallies = [(0, 0, 0)]
    skips: list[str] = []
    for line in log.read_bytes().splitlines():
        program = json.loads(line)
        output = program["stdout"]
        tallies.append(tally_of(output, program["result"] == "OK"))
        skips += SKIP.findall(output)
        if tallies[-1][1] != 0:
            print(f"\nFAILED {program['name']} ({program['result']}, status {program['returncode']})")
            print(output + program.get("stderr", ""))
    for report in sorted(findings.iterdir()):
        print(f"\nFAILED under a sanitizer\n{report.read_text(errors='replace')}")
        tallies.append((0, 1, 0))

    passed, failed, skipped = map(sum, zip(*tallies))
    print(*skips, f"{passed} passed, {failed} failed, {skipped} skipped", sep="\n")
    return 0 if failed == 0 else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
