"""A file's rows as a learner or a saved model needs them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd
from msgspec.structs import replace

from r2hybrid.cli.arguments import TableInput, column_names
from r2hybrid.cli.terminal import counted, say
from r2hybrid.data.columns import Table
from r2hybrid.data.encoding import encode
from r2hybrid.data.reading import TableFile
from r2hybrid.data.schema import Attribute, Floats, Nominal, Numeric
from r2hybrid.errors import DataError
from r2hybrid.theory.text import name_text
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


def target_of(theory: Theory, name: str | None) -> Numeric:
    target = replace(theory.target, name=name or theory.target.name)
    if target.name in theory.by_name:
        raise DataError(f"The model predicts from the column {target.name!r}. Name the true values with --target.")
    return target


def model_examples(table: TableInput, theory: Theory, target: Numeric, groups: str | None) -> Examples:
    is_further = groups not in (target.name, *theory.by_name)
    grouping = [Nominal(groups, (None,), None)] if groups and is_further else []
    with table.open() as file:
        frame = with_target(model_columns(file, theory, [target, *grouping]), target.name)
    X = frame[[attribute.name for attribute in theory.attributes]]
    return Examples(X, frame[target.name], groups=frame[groups] if groups else None)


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


def cases_of(
    table: TableInput, theory: Theory, ids: list[str] | None, *further: Attribute, optional: Sequence[Attribute] = ()
) -> Iterator[Cases]:
    with table.open() as file:
        wanted = list(dict.fromkeys([*theory.inputs, *further, *(a for a in optional if file.has(a.name))]))
        for frame, carried in file.stream_as(wanted, theory.by_name, column_names(file, ids)):
            matrix = encode(Table(frame), theory.inputs, range(len(theory.inputs)))
            yield Cases(frame, matrix, carried)
