"""Which of a model's levels a text counts as. The SQL and Prolog views follow the same rule."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from r2hybrid.data.parsing.missing import AMONG_LEVELS
from r2hybrid.data.schema import FEW_LEVELS, Level, Nominal

_TRUTHS = {"0": "false", "1": "true"}


def level_matcher(levels: Iterable[Level]) -> Callable[[str], Level]:
    """Gives the level that a text is, or else the only one that it equals but for padding and case, or else None."""
    exact, alike = level_spellings(levels)
    return lambda text: exact[text] if text in exact else alike.get(_folded(text))


def matcher_of(attribute: Nominal) -> Callable[[str], Level]:
    """The attribute keeps its matcher, so that encoding a row takes no time for each level."""
    kept = attribute.__dict__
    if "matcher" not in kept:
        kept["matcher"] = level_matcher(attribute.levels)
    matcher: Callable[[str], Level] = kept["matcher"]
    return matcher


def level_spellings(levels: Iterable[Level]) -> tuple[dict[str, str], dict[str, str]]:
    """The levels by their exact texts, and those without a look-alike by their stripped and lower-cased texts."""
    known = {level for level in levels if level is not None}
    counts = Counter(map(_folded, known))
    alike = {_folded(level): level for level in known if counts[_folded(level)] == 1}
    exact = {level: level for level in known}
    if known <= set(_TRUTHS.values()):
        exact |= {digit: truth for digit, truth in _TRUTHS.items() if truth in known}
    return exact, alike


def plain_levels(texts: Iterable[str], marks: Collection[str] = AMONG_LEVELS) -> list[Level]:
    """The levels that training takes these texts for: without padding, None for a mark, and "true" for "TRUE"."""
    levels = [None if text in marks else text for text in map(str.strip, texts)]
    if all(level is None or level.lower() in _TRUTHS.values() for level in levels):
        return [level and level.lower() for level in levels]
    return levels


def are_codes(texts: Collection[object]) -> bool:
    """Whether these distinct texts are a few whole numbers. Stored as text by choice, those are meant as levels."""
    return len(texts) <= FEW_LEVELS and all(re.fullmatch(r"-?\d+", str(text)) for text in texts)


def _folded(text: str) -> str:
    return text.strip().lower()
