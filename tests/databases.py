"""Run a theory's SQL on a frame, in each engine."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd

from r2hybrid.data.schema import Numeric
from r2hybrid.export.sql import to_sql
from r2hybrid.export.sql_values import identifier


def in_sqlite(theory, frame: pd.DataFrame, table: str = "cases") -> pd.DataFrame:
    has_times = any(isinstance(a, Numeric) and (a.is_date or a.time_kind) for a in theory.inputs)
    stamps = frame.select_dtypes(["datetime", "datetimetz", "timedelta"])
    frame = frame.assign(**{name: stamps[name].map(str, na_action="ignore") for name in stamps})
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql(table, connection, index=False)
        return pd.read_sql(to_sql(theory, table, "sqlite" if has_times else "standard"), connection)


def in_duckdb(theory, frame: pd.DataFrame, table: str = "cases") -> pd.DataFrame:
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        connection.register("frame", frame)
        connection.execute(f"CREATE TABLE {identifier(table)} AS SELECT * FROM frame")
        return connection.execute(to_sql(theory, table)).df()


ENGINES = (in_sqlite, in_duckdb)
