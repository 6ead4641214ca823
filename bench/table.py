"""Targets, and the rows that judge figures by them."""

from dataclasses import dataclass

from bench.figure import Failed, Figure, NoResult, Over

HEADING = "| Measure | Target | Result | Peer | Verdict |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class AtLeast:
    limit: float


@dataclass(frozen=True)
class Under:
    limit: float


@dataclass(frozen=True)
class TimesLess:
    """Than the peer."""

    factor: float


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    result: Figure
    target: AtLeast | Under | TimesLess | None = None
    peer_name: str = ""
    peer: Figure | None = None

    def has_failed(self) -> bool:
        return isinstance(self.result, Failed) or isinstance(self.peer, Failed)

    def markdown(self) -> str:
        peer = "" if self.peer is None else f"{self.peer_name} {self._text(self.peer)}"
        cells = [self.measure, self._target_text(), self._text(self.result), peer, self._verdict()]
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    def _text(self, figure: Figure) -> str:
        if isinstance(figure, Over):
            return f"over {figure.reached:.0f} {self.unit}"
        return str(figure) if isinstance(figure, NoResult) else f"{figure:.{3 if self.unit == '%' else 1}f} {self.unit}"

    def _target_text(self) -> str:
        match self.target:
            case AtLeast(limit):
                return f"at least {limit:g} {self.unit}"
            case Under(limit):
                return f"under {limit:g} {self.unit}"
            case TimesLess(factor):
                return f"1/{factor:g} of the peer's"
        return ""

    def _verdict(self) -> str:
        if isinstance(self.result, NoResult):
            return self.result.verdict
        match self.target:
            case AtLeast(limit):
                return _met(self.result >= limit)
            case Under(limit):
                return _met(self.result < limit)
            case TimesLess(factor):
                assert self.peer is not None
                if isinstance(self.peer, Over) and self.result * factor <= self.peer.reached:
                    return f"met (over {self.peer.reached / self.result:.2f}×)"
                if isinstance(self.peer, NoResult):
                    return self.peer.verdict
                return f"{_met(self.result * factor <= self.peer)} ({self.peer / self.result:.2f}×)"
        return ""


def _met(is_met: bool) -> str:
    return "met" if is_met else "**missed**"
