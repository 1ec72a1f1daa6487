"""One reply, in the same shape whatever file it came from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from labelparse.replies.values import as_text, column_key

Answer = str | tuple[str, ...]
"""A label or, where a reply may give several, a tuple of them in the labels' order."""


@dataclass(slots=True)
class Reply:
    """A model's raw reply and what is known about it. `gold`, `reading` and `extracted` hold members of `labels`."""

    output: str
    labels: tuple[str, ...]
    """The labels' names, or the options' keys."""
    options: Mapping[str, str] | None = None
    """`{key: text}` for a multiple-choice question. A parser is built from `options or labels`."""
    gold: Answer | None = None
    task: str = ""
    model: str = ""
    shots: int | None = None
    condition: str = ""
    repeat: str = ""
    item: str | None = None
    """None where the file does not say which item the reply answers."""
    finish_reason: str | None = None
    failed: bool = False
    """The request failed, so this is no reply: it is counted apart."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The whole row as it was read."""
    file: str = ""
    row: int = 0
    targets: tuple[str, ...] = ()
    """Empty, unless any of two or more labels is right. `gold` is then the first of them."""
    multiple: bool = False
    """The reply may give several labels, so `gold`, `reading` and the values of `extracted` are tuples."""
    read: bool = False
    """Whether the reply is annotated. If it is, a `reading` of None is no label."""
    reading: Answer | None = None
    extracted: Mapping[str, Answer | None] | None = None
    """Stored predictions, by the name of their column or of the parser that wrote the log. None is no label."""
    sheet_id: str | None = None
    """What an annotation sheet calls the reply. It is set only where a sheet is given."""
    annotations: dict[int, Answer | None] | None = None
    """Where a sheet lists the reply: the answer in each sheet that has one, by the sheet's place in `--readings`."""

    @property
    def where(self) -> str:
        """The file and row, for messages."""
        return f"{self.file}, row {self.row}"

    def column(self, name: str) -> str | None:
        """The text in any column, named in any letter case, or None if the row has no such column."""
        if name in ("task", "model", "shots", "condition", "repeat", "item", "gold", "finish_reason"):
            return as_text(getattr(self, name))
        if name in self.columns:
            return as_text(self.columns[name]).strip()
        key = column_key(name)
        return next((as_text(cell).strip() for other, cell in self.columns.items() if column_key(other) == key), None)


def in_batches(replies: Iterable[Reply], most: int, most_characters: int) -> Iterator[list[Reply]]:
    """The replies in lists that end at a number of replies or of characters, so that long ones take no more memory."""
    batch: list[Reply] = []
    characters = 0
    for reply in replies:
        batch.append(reply)
        characters += len(reply.output)
        if len(batch) == most or characters > most_characters:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
