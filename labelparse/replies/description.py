"""How an input was understood, for `bench --dry-run` and for every report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from labelparse._util.escaping import printable
from labelparse._util.formatting import counted
from labelparse.replies.values import quoted

_MOST_LINES = 30
_SHORT_ROLES = {"reply": "output", "gold": "gold", "id": "item", "stored prediction": "extracted"}


@dataclass(frozen=True)
class FileGroup:
    """Files that are read alike."""

    files: tuple[str, ...]
    format: str
    fields: Mapping[str, str]
    """Where each role's value comes from."""


@dataclass(frozen=True)
class Description:
    """What was decided about an input before it was scored."""

    groups: tuple[FileGroup, ...] = ()
    scored: int = 0
    failed: int = 0
    skipped: Mapping[str, int] = field(default_factory=dict)
    """The number of rows that are not scored, by reason."""
    warnings: tuple[str, ...] = ()
    other_files: tuple[str, ...] = ()
    """Each file or table that is skipped, and why."""
    runs: tuple[Mapping[str, Any], ...] = ()
    """The task, model, shots and condition of each run, with its number of replies and of those with gold."""
    tasks: tuple[Mapping[str, Any], ...] = ()
    """Each task's labels, their source, and how gold names them."""
    samples: tuple[Mapping[str, Any], ...] = ()
    flags: tuple[str, ...] = ()
    """The flags that would state outright what was inferred."""

    @property
    def rows(self) -> int:
        """All rows that were read: scored, failed or skipped. A row of several replies counts once for each."""
        return self.scored + self.failed + sum(self.skipped.values())

    def summary(self) -> list[str]:
        """The short form: the rows, the fields, and the labels."""
        if self._sources("output") == ["the log"]:
            fields = f"Written by {_some(dict.fromkeys(group.format for group in self.groups))}."
        else:
            found = {title: self._sources(role) for title, role in _SHORT_ROLES.items() if self._sources(role)}
            named = (f"{title} {_some(each, 2 if len(each[0]) < 40 else 1)}" for title, each in found.items())
            fields = f"Fields: {', '.join(named)}."
        rest = [f"Labels from {_some(dict.fromkeys(task['source'] for task in self.tasks))}"] if self.tasks else []
        rest += [f"gold {task['gold']}" for task in self.tasks if task["gold"]][:1]
        roles = ("task", "model", "shots", "condition", "repeat")
        if from_names := [role for role in roles if any(each.endswith("'s name") for each in self._sources(role))]:
            rest.append(f"{', '.join(from_names)} from names")
        return [self._counts(), fields, *(["; ".join(rest) + "."] if rest else [])]

    def text(self) -> str:
        """The whole description, as `bench --dry-run` prints it."""
        return "\n".join(printable(line).replace("\n", "\\n") for line in self._lines())

    def as_dict(self) -> dict[str, Any]:
        """The whole description, for JSON."""
        return {"rows": self.rows} | asdict(self)

    def _sources(self, role: str) -> list[str]:
        return list(dict.fromkeys(group.fields[role] for group in self.groups if role in group.fields))

    def _counts(self) -> str:
        files = len({file for group in self.groups for file in group.files})
        counts = [f"{self.scored:,} scored" if self.scored < self.rows else "all scored"]
        if self.failed:
            counts.append(f"{self.failed:,} failed")
        if self.skipped:
            counts.append(f"{sum(self.skipped.values()):,} skipped ({_some(self.skipped)})")
        tables = f" from {files:,} tables" if files > 1 else ""
        return f"Read {counted(self.rows, 'row')}{tables}: {', '.join(counts)}."

    def _lines(self) -> Iterator[str]:
        yield self._counts()
        for group in self.groups[:_MOST_LINES]:
            yield from ("", f"{_some(group.files, 3)} ({group.format})")
            yield from (f"  {role:<14}{source}" for role, source in group.fields.items())
        yield from _section("Labels", map(_task_line, self.tasks))
        yield from _section("Runs", _table(self.runs))
        rows = (f"{count:,} rows: {reason}" for reason, count in self.skipped.items())
        yield from _section("Skipped", [*rows, *self.other_files])
        yield from _section("Sample rows", (line for sample in self.samples for line in _sample_lines(sample)))
        yield from _section("Warnings", (each for each in self.warnings if not each.startswith("Skipped")))
        yield from _section("To state this outright", [" ".join(self.flags)] if self.flags else [])


def _some(texts: Iterable[str], most: int = 2) -> str:
    every = list(texts)
    return " or ".join(every) if len(every) <= most else f"{', '.join(every[:most])} and {len(every) - most} more"


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    if every := list(lines):
        yield from ("", title, *(f"  {line}" for line in every[:_MOST_LINES]))
        if len(every) > _MOST_LINES:
            yield f"  and {len(every) - _MOST_LINES:,} more, which --format json lists"


def _task_line(task: Mapping[str, Any]) -> str:
    labels = f"{quoted(task['labels'])}, from" if task["labels"] else "from"
    notes = [task["multiple"] and "several a reply", task["gold"] and f"gold {task['gold']}"]
    return "; ".join([f"{task['task'] + ': ' if task['task'] else ''}{labels} {task['source']}", *filter(None, notes)])


def _table(rows: tuple[Mapping[str, Any], ...]) -> list[str]:
    names = [name for name in (rows[0] if rows else ()) if any(row[name] not in ("", None) for row in rows)]
    cells = [
        [name.replace("_", " ") for name in names],
        *(["" if row[name] is None else str(row[name]) for name in names] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells[:_MOST_LINES], strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells] if rows else []


def _sample_lines(sample: Mapping[str, Any]) -> Iterator[str]:
    yield sample["where"]
    for name, value in sample.items():
        if name != "where" and value is not None:
            yield f"  {name:<12}{value if name == 'options' else repr(value)}"
