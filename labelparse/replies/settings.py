"""What a user can say about how their files are read."""

import codecs
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelparse._util.files import StrPath
from labelparse.replies.columns.roles import ROLES

DUPLICATES = ("repeats", "first", "last")
_SEVERAL = ("output", "extracted", "options", "item", "condition")


@dataclass(frozen=True)
class ReadSettings:
    """How files of replies are read. Everything is optional."""

    labels: Sequence[str] | Mapping[str, str] | None = None
    """Labels, or `{key: text}` options. By default a row's own, or else the gold values of its task."""
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """The files' own names for columns, such as `{"output": "text"}`. A list names several."""
    gold_index: int | None = None
    """Gold is a position in the labels, counted from this number."""
    gold_file: Path | None = None
    """A table of items, whose gold and other columns are joined to the replies by id."""
    readings: StrPath | Sequence[StrPath] | None = None
    """One or more filled sheets from `labelparse sheet`."""
    labels_file: Path | None = None
    """Where `labels` and `aliases` were read from, if from a file."""
    pattern: str | None = None
    """Columns from the files' paths, such as `{model}/{task}_{shots}shot.json`."""
    encoding: str | None = None
    """How text files are encoded. By default UTF-8."""
    multiple: bool = False
    """A reply may give several labels. Gold that is a list implies it."""
    gold_map: Mapping[Any, str] = field(default_factory=dict)
    """Gold values to rename, such as `{"valid": "correct"}`. An empty name means no gold."""
    duplicates: str | None = None
    """What further rows for one item are: `repeats`, or copies of which the `first` or the `last` counts."""

    def __post_init__(self) -> None:
        if isinstance(self.labels, str):
            raise ValueError(f"labels must be a list or a mapping, not the string {self.labels!r}")
        if unknown := set(self.columns) - set(ROLES):
            raise ValueError(f"--column cannot set {min(unknown)!r}; it sets {', '.join(ROLES)}")
        if self.has_no("output"):
            raise ValueError("--column output= needs a column's name")
        if twice := [role for role in self.columns if role not in _SEVERAL and len(self.chosen(role)) > 1]:
            raise ValueError(f"--column {twice[0]} is given twice; only {', '.join(_SEVERAL)} take several columns")
        if self.duplicates not in (None, *DUPLICATES):
            raise ValueError(f"--duplicates is one of {', '.join(DUPLICATES)}, not {self.duplicates!r}")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise ValueError(f"--encoding {self.encoding} is unknown; usual ones are cp1252 and utf-16") from None

    def chosen(self, role: str) -> list[str]:
        """The columns that the user named for a role."""
        names = self.columns.get(role) or ()
        return [names] if isinstance(names, str) else list(filter(None, names))

    def has_no(self, role: str) -> bool:
        """Whether the user said that no column has a role."""
        return role in self.columns and not self.chosen(role)

    @property
    def sheets(self) -> list[Path]:
        """The paths in `readings`."""
        every = [self.readings] if isinstance(self.readings, str | os.PathLike) else self.readings or ()
        return [Path(path) for path in every if path]

    @property
    def files(self) -> list[Path]:
        """The input files that these settings name."""
        return [Path(path) for path in (self.gold_file, *self.sheets, self.labels_file) if path]

    def aliases_for(self, labels: Sequence[str]) -> dict[str, Sequence[str]] | None:
        """The aliases that belong to one label set, since the tasks of a run may each have their own."""
        return {label: spellings for label, spellings in self.aliases.items() if label in labels} or None
