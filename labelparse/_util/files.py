"""Writing outputs safely: nothing is left half-written, and no input is overwritten."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

StrPath = str | os.PathLike[str]


def refuse_overwriting(path: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `path` is one of the `inputs`, or an existing file in one of them."""
    target = Path(path).resolve()
    if not target.exists():
        return
    for source in map(Path, inputs):
        if source.exists() and (target.samefile(source) or target.is_relative_to(source.resolve())):
            raise ValueError(f"{path} is among the inputs; write to another file")


@contextmanager
def atomic_write(path: StrPath, mode: str = "w", *, inputs: Iterable[StrPath] = ()) -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only when the block ends without an error.

    `mode` is "w" (UTF-8, line ends as given) or "wb". Missing folders are made, and `inputs` are never overwritten.
    """
    refuse_overwriting(path, inputs)
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    if Path(path).exists() and not Path(path).is_file():  # A pipe or /dev/null is written to, never replaced.
        with Path(path).open(mode, **text) as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".labelparse-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open(mode, **text) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
