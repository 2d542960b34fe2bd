"""How `read_table` tells a learner what a frame's types cannot: its columns' units, notations and marks for a gap.

The notes travel in `frame.attrs`. They are one JSON text, since pandas copies `attrs` deeply for each column that
it hands out, and writes them into Parquet files.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pandas as pd

from r2hybrid.data.schema import Spelling

_KEY = "r2hybrid"


def note_spellings(frame: pd.DataFrame, spellings: Mapping[str, Spelling]) -> None:
    # By position, since pandas 2 keeps a column that it has handed out by name, and that one would lack the notes.
    notes = {
        name: [spellings[name], _ends(frame.iloc[:, position])]
        for position, name in enumerate(frame.columns)
        if any(spellings[name])
    }
    if notes:
        frame.attrs[_KEY] = json.dumps(notes)


def noted_spelling(cells: pd.Series) -> Spelling:
    """Nothing, if the column has left the range that was read: its owner may have turned kg into tonnes."""
    if _KEY not in cells.attrs or cells.name not in (notes := _notes(cells.attrs[_KEY])):
        return Spelling()
    (time_kind, unit, notation, marks), ends = notes[cells.name]
    if ends and cells.dtype.kind == "f" and (cells.min() < ends[0] or cells.max() > ends[1]):
        return Spelling()
    return Spelling(time_kind, unit, notation, tuple(marks))


def _ends(cells: pd.Series) -> list[float]:
    return [float(cells.min()), float(cells.max())] if cells.dtype.kind == "f" else []


@lru_cache(maxsize=1)
def _notes(text: str) -> dict[Any, Any]:
    return dict(json.loads(text))
