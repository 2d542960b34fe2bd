"""What the experiments share: a folder for results, a folder of tables, a progress bar, and tables in Markdown."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import pandas as pd
from rich.console import Console
from rich.progress import track

Step = TypeVar("Step")

PROJECT = Path(__file__).resolve().parent.parent


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--results", type=_folder, default=str(PROJECT / "results"), help="where the files go")
    return parser


def chosen_tables(parser: argparse.ArgumentParser, folder: Path, only: list[str] | None) -> dict[str, Path]:
    """The folder's CSV files, by their names without the endings."""
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    found = {path.name.rpartition(".csv")[0]: path.resolve() for path in paths}
    if not found:
        parser.error(f"{folder} holds no .csv or .csv.gz file")
    if unknown := sorted(set(only or ()) - found.keys()):
        parser.error(f"{folder} lacks {', '.join(unknown)}")
    return {name: found[name] for name in only or found}


def with_progress(steps: Iterable[Step], title: str, total: int | None = None) -> Iterable[Step]:
    """Draws only on a terminal, and seldom, so that it does not disturb the timings."""
    console = Console(stderr=True)
    return track(steps, title, total, console=console, disable=not console.is_terminal, refresh_per_second=1)


def print_markdown(title: str, table: pd.DataFrame) -> None:
    """The index becomes the first column."""
    table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"{title}\n", *(f"| {' | '.join(map(_cell, row))} |" for row in rows), "", sep="\n")


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def _folder(text: str) -> Path:
    Path(text).mkdir(parents=True, exist_ok=True)
    return Path(text)
