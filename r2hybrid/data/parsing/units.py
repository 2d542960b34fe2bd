"""Numbers with a unit after them, such as "861 CC"."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from r2hybrid.data.parsing.texts import groups, matching, only
from r2hybrid.data.schema import FEW_LEVELS

_NUMBER = r"[-+−]?[.,]?\d(?:[\d.,'’\pZ]*\d)?(?:[eE][-+]?\d+)?"
_UNIT = r"[\pL°℃℉][\pL\d°/²³^.·]{0,11}(?: [\pL.]{1,6})?"
_NO_UNITS = r"st|nd|rd|th|days?|[AaPp]\.?[Mm]\.?|[eE]\d+"
"""These make a rank, a duration, a time of day or a power of ten."""
_SHARE_AMONG_FEW = 2 / 3
"""Of a few distinct texts, more than this share must have the unit. So "4 cyl", "6 cyl" and "rotary" are levels."""
_SYMBOL_LENGTH = 3
"""Up to this length, a unit is a symbol, whose last s is no plural: "ms" is not "m"."""


def common_unit(texts: pa.Array) -> str:
    """The unit that most of these distinct texts have, or nothing. A few texts, as in "4WD", are more likely levels."""
    _, gaps, units = _parts(texts)
    counted = units.drop_null().value_counts().to_pylist()
    unit = max(counted, key=lambda entry: (entry["counts"], entry["values"]), default={"values": ""})["values"]
    if not unit or re.fullmatch(_NO_UNITS, unit):
        return ""
    has_unit = matching(units, _spellings(unit))
    if len(texts) > FEW_LEVELS:
        return unit if has_unit.mean() > 0.5 else ""
    is_set_off = (has_unit & matching(gaps, ".")).any() or re.fullmatch(r"[a-z/²³]{1,5}|°.?", unit)
    return unit if is_set_off and (has_unit | matching(texts, "0")).mean() > _SHARE_AMONG_FEW else ""


def without_unit(texts: pa.Array, unit: str, allows_bare: bool) -> pa.Array:
    """The number of each text that has this unit. Zero needs none."""
    numbers, _, units = _parts(texts)
    return pc.if_else(matching(units, _spellings(unit)), numbers, texts if allows_bare else only(texts, "0"))


def is_same_unit(unit: str, other: str) -> bool:
    return re.fullmatch(_spellings(unit), other) is not None


def _parts(texts: pa.Array) -> list[pa.Array]:
    return groups(texts, rf"(?P<number>{_NUMBER})(?P<gap>\pZ?)(?P<unit>{_UNIT})")


def _spellings(unit: str) -> str:
    return re.escape(unit.removesuffix("s")) + "s?" if len(unit) > _SYMBOL_LENGTH else re.escape(unit)
