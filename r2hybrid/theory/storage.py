"""The model file: versioned JSON. Reading one checks it whole, and runs nothing from it."""

import hashlib
import os
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from r2hybrid.data.schema import Floats, Numeric
from r2hybrid.errors import ModelFileError
from r2hybrid.files import replacing
from r2hybrid.theory.intervals import Intervals
from r2hybrid.theory.theory import Theory

FORMAT, VERSION = "r2hybrid", 2
MAX_BYTES = 200 * 2**20


class HeldOutError(Struct, frozen=True, forbid_unknown_fields=True):
    """The error of cross-validation on the training table."""

    rows: int
    mae: float
    rmse: float
    r2: float | None
    total_ratio: float | None = None
    """The predictions' total over the targets'."""
    latest: "LatestError | None" = None


class LatestError(Struct, frozen=True, forbid_unknown_fields=True):
    """For a table in time: the error on its latest rows, of rules learned from the earlier ones."""

    attribute: str
    after: float
    """The last date that was learned from."""
    error: HeldOutError


class SetAside(Struct, frozen=True, forbid_unknown_fields=True):
    """A training row that was left out."""

    row: str
    target: float

    def sentence(self) -> str:
        return f"Set aside {self.row}: its target, {self.target:.15g}, lies so far out that it seems mistyped."


class SavedModel(Struct, frozen=True, forbid_unknown_fields=True):
    format: str
    version: int
    learner: Literal["R2Regressor", "AdditiveR2Regressor"]
    settings: dict[str, bool | int | float | str | None]
    has_column_names: bool
    importances: tuple[float, ...]
    target_digest: str
    """Tells the training table from others, without holding its rows."""
    theory: Theory
    intervals: Intervals | None = None
    held_out_error: HeldOutError | None = None
    set_aside: tuple[SetAside, ...] = ()
    n_copies: int = 0

    def __post_init__(self) -> None:
        if len(self.importances) != len(self.theory.attributes):
            raise ValueError("the importances do not match the columns")
        if self.intervals and self.intervals.scale.attributes[:-1] != self.theory.attributes:
            raise ValueError("the intervals do not match the theory")
        latest = self.held_out_error and self.held_out_error.latest
        if latest and not isinstance(self.theory.by_name.get(latest.attribute), Numeric):
            raise ValueError("the error on the latest rows names a date that the table lacks")


class _Header(Struct):
    format: str = ""
    version: int = 0


def digest_of(y: Floats) -> str:
    """A mark of these values, in any order."""
    hashed = (y + 0.0).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return hashlib.sha256(f"{len(y)} {(hashed ^ (hashed >> np.uint64(29))).sum()}".encode()).hexdigest()[:16]


def write_model(model: SavedModel, path: str | os.PathLike[str]) -> None:
    content = msgspec.json.format(msgspec.json.encode(model), indent=1)
    _parsed(content, "The model")  # never replace a good file by one that cannot be read
    with replacing(path) as stream:
        stream.write(content.decode() + "\n")


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    with open(path, "rb") as stream:
        is_too_large = os.fstat(stream.fileno()).st_size > MAX_BYTES
        content = b"" if is_too_large else b"".join(stream.read(2**20) for _ in range(MAX_BYTES // 2**20 + 1))
    if is_too_large:
        raise _too_large(os.fspath(path))
    return _parsed(content.removeprefix(b"\xef\xbb\xbf"), os.fspath(path))


def _too_large(name: str) -> ModelFileError:
    return ModelFileError(f"{name} is larger than {MAX_BYTES // 2**20} MB, the limit for a model file.")


def _parsed(content: bytes, name: str) -> SavedModel:
    if len(content) > MAX_BYTES:
        raise _too_large(name)
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format == FORMAT and 1 <= header.version <= VERSION:
            # Format 2 only adds fields, and their defaults mean what format 1 meant.
            return replace(msgspec.json.decode(content, type=SavedModel), version=VERSION)
    except RecursionError:
        raise ModelFileError(f"{name} is nested too deeply to be a model file.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelFileError(f"{name} is damaged, or is no r2hybrid model file: {error}.") from None
    if header.format != FORMAT:
        raise ModelFileError(f"{name} is no r2hybrid model file.")
    raise ModelFileError(f"{name} has format version {header.version}, but this r2hybrid reads 1 to {VERSION}.")
