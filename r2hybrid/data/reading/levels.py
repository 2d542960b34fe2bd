"""Columns of categories."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from r2hybrid.data.levels import level_matcher
from r2hybrid.data.reading.cells import distinct
from r2hybrid.data.schema import Level


def tidy(text: str) -> str:
    """One spelling for texts that look alike: no padding, composed accents, and no no-break spaces."""
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ").strip().rstrip("\0"))


def read_levels(cells: pa.ChunkedArray, marks: Collection[str], known: Collection[Level] = ()) -> pd.Categorical:
    """A cell that spells one of the `known` levels is that level, even if it is also a mark for "missing"."""
    codes, texts = distinct(cells.cast(pa.string()).fill_null(""))
    exact = {level for level in known if level is not None}
    alike = {_loosely(level): level for level in sorted(exact)}
    matching_level = level_matcher(exact)

    def level_of(text: str) -> Level:
        if text in exact:
            return text
        text = tidy(text)
        if alike and (level := text if text in exact else alike.get(_loosely(text))) is not None:
            return level
        return None if text in marks else matching_level(text) or text

    labels = [level_of(text) for text in texts.to_pylist()]
    if not known and all(label is None or label.lower() in ("true", "false") for label in labels):
        labels = [label and label.lower() for label in labels]
    positions, categories = pd.factorize(np.array(labels, object), sort=True)
    return pd.Categorical.from_codes(positions[codes], categories)


def _loosely(text: str) -> str:
    """Spreadsheets write 4 as 4.0, and true as TRUE."""
    text = tidy(text)
    return text.lower() if text.lower() in ("true", "false") else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)
