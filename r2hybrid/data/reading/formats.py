"""Tell a file's format by its content, so that standard input and misnamed files work alike."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

import chardet
import pyarrow as pa

from r2hybrid.data.reading.cells import Source
from r2hybrid.data.reading.delimited import delimited_source
from r2hybrid.data.reading.options import Notify, Options
from r2hybrid.errors import DataError

_HEAD_BYTES = 2 * 2**20
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*[\r\n])*@relation\b", re.IGNORECASE)


@contextmanager
def open_source(path: str | os.PathLike[str], options: Options, notify: Notify) -> Iterator[Source]:
    """The path "-" is standard input. Faults that libraries meet while the source is in use become `DataError`."""
    try:
        with _rereadable(path) as file:
            yield _source(file, options, notify)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.start + 20].decode("ascii", "replace").strip()
        raise DataError(
            f"The file is not {error.encoding} text, near {near!r}. Name its encoding, as in --encoding cp1252."
        ) from None
    except UnicodeError as error:
        raise DataError(f"The file is not in the given --encoding: {error}.") from None
    except (EOFError, OSError, zlib.error, pa.ArrowInvalid) as error:
        if isinstance(error, OSError) and error.errno:  # without a number, it is gzip's or Arrow's word on the content
            raise
        raise DataError(f"The file is damaged or cut short: {str(error).strip().rstrip('.')}.") from None


@contextmanager
def _rereadable(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A pipe is copied to disk, since a late cell may settle how to read an early one."""
    if path != "-" and os.path.isfile(path):
        yield Path(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe, open(copy, "wb") as stream:
            shutil.copyfileobj(pipe, stream)
        yield copy


def _source(path: Path, options: Options, notify: Notify) -> Source:
    with _unzipped(path) as stream:
        head = stream.read(_HEAD_BYTES)
        if head.startswith(_WORKBOOK_MAGIC):
            from r2hybrid.data.reading.workbook import workbook_source

            stream.seek(0)
            return workbook_source(stream, options, notify)
    if head.startswith(b"PAR1\x15"):
        from r2hybrid.data.reading.parquet import parquet_source

        return parquet_source(path, options)
    encoding = options.encoding or _encoding_of(head)
    if encoding == "Windows-1252" and not options.encoding:
        notify("Reading the file as Windows-1252. If letters come out wrong, name its --encoding.")

    def open_text() -> BinaryIO:
        stream = _unzipped(path)
        if encoding == "utf-8":
            return stream
        return io.BufferedReader(pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8"))

    with open_text() as stream:
        head = stream.read(_HEAD_BYTES)
    if _ARFF.match(head):
        from r2hybrid.data.reading.weka import arff_source

        return arff_source(open_text, options)
    return delimited_source(open_text, head, options, notify)


def _encoding_of(head: bytes) -> str:
    encoding = chardet.detect(head, include_encodings=_ENCODINGS, max_bytes=_HEAD_BYTES)["encoding"]
    if encoding is None:
        raise DataError("The file is no CSV, Excel, Parquet or ARFF table. If it is text, name its --encoding.")
    return "utf-8" if encoding == "ascii" else encoding


def _unzipped(path: Path) -> BinaryIO:
    with open(path, "rb") as stream:
        is_zipped = stream.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if is_zipped else open(path, "rb")
