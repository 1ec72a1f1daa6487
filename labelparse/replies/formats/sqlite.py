"""SQLite databases, which are opened for reading only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import FileIO
from pathlib import Path
from typing import IO

from labelparse.replies.formats.scan import Scan
from labelparse.replies.values import Numbered


def table_names(file: IO[bytes], scan: Scan) -> list[str]:
    """A database's tables, apart from virtual ones such as search indexes, which have no root page."""
    with _connected(file, scan) as database:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name NOT GLOB 'sqlite_*'"
        return [name for (name,) in database.execute(query)]


def sqlite_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """The rows of one table."""
    with _connected(file, scan) as database:
        for table in scan.table:
            cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
            names = [column[0] for column in cursor.description]
            for number, cells in scan.shard.take(enumerate(cursor, 1)):
                yield number, dict(zip(names, cells, strict=True))


@contextmanager
def _connected(file: IO[bytes], scan: Scan) -> Iterator[sqlite3.Connection]:
    """A file is opened by its path, since its latest rows may be in a write-ahead log beside it."""
    has_path = isinstance(getattr(file, "raw", None), FileIO) and isinstance(file.name, str)
    address = f"{Path(file.name).absolute().as_uri()}?mode=ro" if has_path else ":memory:"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            if not has_path:  # It was unpacked. The header must not ask for a log, which memory cannot have.
                content = file.read()
                database.deserialize(content[:18] + b"\1\1" + content[20:])
            yield database
    except sqlite3.Error as error:
        raise ValueError(f"{scan.name} is not a readable SQLite database: {error}") from None
