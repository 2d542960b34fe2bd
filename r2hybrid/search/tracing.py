"""Print a search's steps as it takes them, in the table's own names."""

from r2hybrid.bridge.terms import Term
from r2hybrid.fitting.sample import Cut
from r2hybrid.search.naming import Namer
from r2hybrid.theory.text import condition_text


class Tracer:
    def __init__(self, namer: Namer, target_unit: float) -> None:
        self._namer = namer
        self._unit = target_unit

    def __call__(self, event: Term) -> None:
        print(self._line(event), flush=True)

    def _line(self, event: Term) -> str:
        match event:
            case ("region", cuts, rows, uncovered):
                return f"region {self._text(cuts)}: {rows} rows, {uncovered} uncovered"
            case ("candidate", cuts, rows, ("model", kind, _, mad), quality):
                model = f"{kind} model, MAD {mad * self._unit:.4g}"
                return f"  candidate {self._text(cuts)}: {rows} rows, {model}, Q = {quality:.4f}"
            case ("learned", cuts, kind, uncovered):
                return f"rule {self._text(cuts)}: {kind} model, {uncovered} rows left"
            case ("widened", old, new):
                return f"widen {self._text(old)} to {self._text(new)}"
            case ("screened", cuts):
                return f"region {self._text(cuts)}"
            case ("offer", cuts, rows, gain, profit):
                return f"  candidate {self._text(cuts)}: {rows} rows, gain {gain:.1f}, Q = {profit:.1f}"
            case ("adopted", cuts, replaced):
                return f"rule {self._text(cuts)}" + "".join(
                    f", in place of {self._text(old)}" for _, _, old in replaced
                )
            case ("effect", column):
                return f"effect of {self._namer.name_of(column)}"
            case ("no_effect", column):
                return f"drop the effect of {self._namer.name_of(column)}"
            case ("dropped", cuts):
                return f"drop {self._text(cuts)}"
        raise ValueError(f"{event!r} is no step of a search")

    def _text(self, cuts: list[Cut]) -> str:
        return (
            " AND ".join(condition_text(c, self._namer.by_name) for c in self._namer.conditions(cuts)) or "(all rows)"
        )
