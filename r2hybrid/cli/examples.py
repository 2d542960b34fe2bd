"""A file's rows as a learner or a saved model needs them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from r2hybrid.cli.arguments import TableInput, column_names
from r2hybrid.cli.terminal import counted, say
from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode
from r2hybrid.data.reading import TableFile
from r2hybrid.data.schema import Attribute, Floats, Nominal
from r2hybrid.errors import DataError
from r2hybrid.theory.text import level_text, name_text
from r2hybrid.theory.theory import Theory


class Examples(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None = None
    groups: pd.Series | None = None


class Cases(NamedTuple):
    """One batch of rows to predict."""

    frame: pd.DataFrame
    matrix: Floats
    ids: dict[str, list[str]]

    def parts(self, rows: int) -> Iterator["Cases"]:
        for part in (slice(start, start + rows) for start in range(0, len(self.frame), rows)):
            yield Cases(
                self.frame.iloc[part], self.matrix[:, part], {name: ids[part] for name, ids in self.ids.items()}
            )


def training_examples(
    table: TableInput,
    target: str,
    ignore: list[str] | None,
    nominal: list[str] | None,
    groups: str | None,
    weights: str | None = None,
) -> Examples:
    """The columns for weights and groups are not learned from."""
    with table.open() as file:
        target, weights, groups = file.find(target), weights and file.find(weights), groups and file.find(groups)
        numeric, grouping = [target, *filter(None, [weights])], list(filter(None, [groups]))
        roles, levels = numeric + grouping, column_names(file, nominal)
        ignored = [name for name in column_names(file, ignore) if name == target or name not in roles]
        for name, count in Counter([*roles, *{*ignored, *levels}.intersection(numeric)]).items():
            if count > 1:
                raise DataError(f"Column {name!r} is given to two options that exclude each other.")
        frame = with_target(file.read(ignored, levels + grouping, numeric), target)
    X = frame.drop(columns=roles)
    if X.columns.empty:
        raise DataError(f"The table has no column to predict {target!r} from. If it should, name its --separator.")
    return Examples(X, frame[target], frame[weights] if weights else None, frame[groups] if groups else None)


def model_examples(table: TableInput, theory: Theory, groups: str | None) -> Examples:
    with table.open() as file:
        grouping = [Nominal(name, (None,), None) for name in filter(None, [groups]) if name not in theory.by_name]
        frame = with_target(model_columns(file, theory, [theory.target, *grouping]), theory.target.name)
    X = frame[[attribute.name for attribute in theory.attributes]]
    return Examples(X, frame[theory.target.name], groups=frame[groups] if groups else None)


def model_columns(file: TableFile, theory: Theory, further: Sequence[Attribute]) -> pd.DataFrame:
    """All of the theory's columns and the `further` ones. One that no rule uses is empty if the file lacks it."""
    used = {attribute.name for attribute in theory.inputs}
    present = [attribute for attribute in theory.attributes if attribute.name in used or file.has(attribute.name)]
    frame = file.read_as([*present, *further], theory.by_name)
    return frame.reindex(columns=[attribute.name for attribute in (*theory.attributes, *further)])


def with_target(frame: pd.DataFrame, target: str) -> pd.DataFrame:
    lacking = frame[target].isna()
    report_rows_without_target(int(lacking.sum()), len(frame), target)
    return frame[~lacking] if lacking.any() else frame


def report_rows_without_target(lacking: int, rows: int, target: str) -> None:
    if lacking == rows:
        raise DataError(f"Column {target!r} is empty: no row has a target.")
    if lacking:
        say(f"Left out {counted(lacking, 'row')} without a value for {name_text(target)}.")


def cases_of(table: TableInput, theory: Theory, ids: list[str] | None, *further: Attribute) -> Iterator[Cases]:
    """Says once for each column that it has a level which the model does not know."""
    unwarned = {attribute.name: attribute for attribute in theory.inputs if isinstance(attribute, Nominal)}
    with table.open() as file:
        for frame, carried in file.stream_as([*theory.inputs, *further], theory.by_name, column_names(file, ids)):
            for name in [name for name, attribute in unwarned.items() if _reported_unknown_level(frame, attribute)]:
                del unwarned[name]
            yield Cases(frame, encode(Table(frame), theory.inputs, range(len(theory.inputs))), carried)


def _reported_unknown_level(frame: pd.DataFrame, attribute: Nominal) -> bool:
    cells = frame[attribute.name]
    unknown = np.flatnonzero(cells.notna() & ~cells.isin(attribute.levels))
    for position in unknown[:1]:
        say(
            f"Column {attribute.name!r}, {Table(frame).row(position)}: the model does not know "
            f"{cells.iloc[position]!r}. Unknown levels count as {level_text(attribute.fill)}."
        )
    return len(unknown) > 0
