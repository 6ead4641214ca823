"""A figure is a number, or the reason why there is none."""

import statistics
from collections.abc import Callable


class NoResult(Exception):
    verdict = ""

    def __str__(self) -> str:
        return f"{self.verdict}: {self.args[0]}"


class Skipped(NoResult):
    verdict = "skipped"


class Failed(NoResult):
    verdict = "failed"


class Unclear(NoResult):
    verdict = "unclear"


class Over(NoResult):
    """The program was stopped when it had reached this figure."""

    verdict = "over"

    def __init__(self, reached: float) -> None:
        super().__init__(f"{reached:.0f}")
        self.reached = reached


Figure = float | NoResult


def _combine(formula: Callable[[list[float]], float], *figures: Figure) -> Figure:
    numbers = []
    for figure in figures:
        if isinstance(figure, NoResult):
            return figure
        numbers.append(figure)
    return formula(numbers)


def median(figures: list[Figure]) -> Figure:
    """One failed run spoils the figure, so that a crash is never averaged away."""
    return _combine(statistics.median, *figures)


def plus(left: Figure, right: Figure) -> Figure:
    return _combine(sum, left, right)


def ratio(left: Figure, right: Figure) -> Figure:
    return _combine(lambda numbers: numbers[0] / numbers[1], left, right)


def cost_above(figure: Figure, baseline: Figure = 0) -> Figure:
    """A cost that is a difference of runs can come out at zero or below, which must not meet a target."""
    cost = _combine(lambda numbers: numbers[0] - numbers[1], figure, baseline)
    return cost if isinstance(cost, NoResult) or cost > 0 else Unclear("lost in noise")
