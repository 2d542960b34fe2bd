"""Print a search's steps as it takes them, in the table's own names."""

from r2hybrid.bridge.terms import Term
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.naming import Namer
from r2hybrid.theory.text import condition_text


class Tracer:
    """Each event has a method of its name."""

    def __init__(self, namer: Namer, target_unit: float) -> None:
        self._namer, self._unit = namer, target_unit

    def __call__(self, event: Term) -> Term:
        print(getattr(self, event[0])(*event[1:]), flush=True)
        return "done"

    def region(self, cuts: list[Cut], rows: int, uncovered: int) -> str:
        return f"region {self._text(cuts)}: {rows} rows, {uncovered} uncovered"

    def candidate(self, cuts: list[Cut], rows: int, model: Term, quality: float) -> str:
        _, kind, _, mad = model
        return (
            f"  candidate {self._text(cuts)}: {rows} rows, {kind} model, MAD {mad * self._unit:.4g}, Q = {quality:.4f}"
        )

    def learned(self, cuts: list[Cut], kind: str, uncovered: int) -> str:
        return f"rule {self._text(cuts)}: {kind} model, {uncovered} rows left"

    def widened(self, old: list[Cut], new: list[Cut]) -> str:
        return f"widen {self._text(old)} to {self._text(new)}"

    def screened(self, cuts: list[Cut]) -> str:
        return f"region {self._text(cuts)}"

    def offer(self, cuts: list[Cut], rows: int, gain: float, profit: float) -> str:
        return f"  candidate {self._text(cuts)}: {rows} rows, gain {gain:.1f}, Q = {profit:.1f}"

    def adopted(self, cuts: list[Cut], replaced: list[Term]) -> str:
        return f"rule {self._text(cuts)}" + "".join(f", in place of {self._text(old)}" for _, _, old in replaced)

    def dropped(self, cuts: list[Cut]) -> str:
        return f"drop {self._text(cuts)}"

    def _text(self, cuts: list[Cut]) -> str:
        return (
            " AND ".join(condition_text(c, self._namer.by_name) for c in self._namer.conditions(cuts)) or "(all rows)"
        )
