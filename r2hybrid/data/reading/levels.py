"""Columns of categories."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from r2hybrid.data.levels import level_matcher, plain_levels
from r2hybrid.data.parsing.texts import distinct
from r2hybrid.data.schema import Level


def tidy(text: str) -> str:
    """One spelling for texts that look alike: no padding, composed accents, and no no-break spaces."""
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ").strip().rstrip("\0"))


def read_levels(cells: pa.ChunkedArray, marks: Collection[str], known: Collection[Level] = ()) -> pd.Categorical:
    """A cell that spells one of the `known` levels is that level, even if it is also a mark for "missing"."""
    codes, texts = distinct(cells.cast(pa.string()).fill_null(""))
    exact = {level for level in known if level is not None}
    alike = {_loosely(level): level for level in sorted(exact)}
    loose_marks = set(map(_loosely, marks))
    matching_level = level_matcher(exact)

    def level_of(text: str) -> Level:
        if text in exact:
            return text
        text, loose = tidy(text), _loosely(text)
        if text in exact or loose in alike:
            return text if text in exact else alike[loose]
        return None if loose in loose_marks else matching_level(text) or text

    labels = [level_of(text) for text in texts.to_pylist()]
    if not known:
        labels = plain_levels((label or "" for label in labels), {""})
    positions, categories = pd.factorize(np.array(labels, object), sort=True)
    return pd.Categorical.from_codes(positions[codes], categories)


def in_stored_order(levels: pd.Categorical, cells: pa.ChunkedArray) -> pd.Categorical:
    """Parquet keeps the order of a dictionary of texts, but not of numbers. Those are put in rising order."""
    is_kept = pa.types.is_dictionary(cells.type)
    stored = cells.combine_chunks().dictionary if is_kept else cells.unique().sort()
    order = read_levels(pa.chunked_array([stored]), {""}).dropna().unique()
    return levels.set_categories(list(order), ordered=True)


def _loosely(text: str) -> str:
    """Spreadsheets write 4 as 4.0, and 1.5 as 1,5 or 1.50."""
    number = re.fullmatch(r"(-?\d+)[.,](\d+)", text := tidy(text))
    return f"{number[1]}.{number[2]}".rstrip("0").rstrip(".") if number else text
