"""Read tables as people save them. A format gives cells; the columns' meaning is then settled in one way for all."""

from r2hybrid.data.reading.table_file import TableFile, open_table, read_table

__all__ = ["TableFile", "open_table", "read_table"]
