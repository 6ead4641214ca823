"""What every measure is given."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.figure import Figure, NoResult, median
from bench.jdk import Jdk

# One run, in a new empty folder.
Trial = Callable[[Path], float]


@dataclass(frozen=True)
class Session:
    folder: Path  # lasts for all measures
    jdks: list[Jdk]
    runs: int
    quick: bool

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder)

    def medians(self, *trials: Trial) -> list[Figure]:
        """The trials take turns, and each round starts with another, so that drift falls on all alike."""
        figures: list[list[Figure]] = [[] for _ in trials]
        for round_number in range(self.runs):
            for turn in range(len(trials)):
                index = (round_number + turn) % len(trials)
                figures[index].append(self._attempt(trials[index]))
        return [median(runs) for runs in figures]

    def _attempt(self, trial: Trial) -> Figure:
        with self.scratch() as folder:
            try:
                return trial(folder)
            except NoResult as reason:
                return reason
