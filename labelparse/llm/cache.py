"""A re-scoring model's answers on disk. Questions are stored as hashes, so the cache holds no reply."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

# A change of layout takes a new name, so that releases can share a folder.
FILE = "rescore-1.sqlite"


class CachedAnswer(NamedTuple):
    """A model's raw answer, with its tokens and cost."""

    text: str
    prompt_tokens: int
    completion_tokens: int
    cost: float | None


def default_folder() -> Path:
    return Path(os.environ.get("LABELPARSE_CACHE") or user_cache_path("labelparse"))


class AnswerCache:
    """Safe for any number of threads and processes: each use is one transaction on its own connection."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def get(self, keys: Iterable[bytes]) -> dict[bytes, CachedAnswer]:
        query = "SELECT text, prompt_tokens, completion_tokens, cost FROM answers WHERE key = ?"
        with self._transaction() as db:
            return {key: CachedAnswer(*row) for key in keys for row in db.execute(query, (key,))}

    def put(self, answers: Mapping[bytes, CachedAnswer]) -> None:
        with self._transaction() as db:
            rows = [(key, *answer) for key, answer in answers.items()]
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                db.execute(
                    "CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, text TEXT NOT NULL, "
                    "prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL, cost REAL) WITHOUT ROWID"
                )
                yield db
        except (sqlite3.Error, OSError) as error:
            raise OSError(
                f"cannot use the cache {self.path}: {error}. Remove it, or name another folder in LABELPARSE_CACHE"
            ) from None
