"""Labels and their aliases, from a file or from the command line."""

import csv
import io
import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from labelparse.replies.formats.csv import find_separator
from labelparse.replies.formats.grids import FENCE
from labelparse.replies.formats.opening import opened, suffix
from labelparse.replies.formats.table_files import SUFFIXES, read_rows
from labelparse.replies.labels.choices import label_text
from labelparse.replies.values import as_collection, as_text, column_named, quoted

Labels = list[str] | dict[str, str]
LONGEST = 10_000_000
_ASIDE = re.compile(rf"# |{FENCE}|sep=.$")
"""A comment, a code fence, or Excel's note of the separator."""
_HEADERS = ("label_name", "name", "label", "labels", "class", "classes", "category")
_ALIASES = ("aliases", "alias", "synonyms")
_SHAPES = "a list of labels, {label: [aliases]}, {key: option text}, or `labels` and `aliases`"


def split_labels(text: str) -> list[str]:
    """The labels in `A,B,C`. One that holds a comma is in double quotes, as in CSV."""
    labels = [label.strip() for label in next(csv.reader([text.replace("\n", ",")], skipinitialspace=True), [])]
    if not any(labels):
        raise ValueError("--labels is empty; list them, as in --labels A,B,C")
    return list(filter(None, labels))


def read_labels(path: Path, encoding: str | None = None) -> tuple[Labels, dict[str, list[str]]]:
    """The labels in a JSON, TOML or text file or in a table, and their aliases."""
    ending = suffix(path)
    is_csv = ending in (".csv", ".tsv")
    is_table = ending in SUFFIXES and ending != ".json"
    text = "" if is_table and not is_csv else _text(path, encoding)
    rows = _table(path, encoding) if is_table and (not is_csv or _has_header(path, text)) else None
    try:
        if ending in (".json", ".toml"):
            labels, aliases = _structured(json.loads(text) if ending == ".json" else tomllib.loads(text))
        elif ending in (".yaml", ".yml"):
            raise ValueError("a labels file is text, a table, JSON or TOML")
        else:
            labels, aliases = _listed(_lines(text, is_csv) if rows is None else rows)
        if not labels:
            raise ValueError("it lists no labels")
        if unknown := aliases.keys() - set(labels):
            raise ValueError(f"{min(unknown)!r} has aliases but is not a label")
    except (ValueError, csv.Error, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
    return labels, {label: spellings for label, spellings in aliases.items() if spellings}


def _text(path: Path, encoding: str | None) -> str:
    with opened(path, str(path)) as file:
        text = io.TextIOWrapper(file, encoding or "utf-8-sig").read(LONGEST + 1)
    if len(text) > LONGEST:
        raise ValueError(f"{path} is longer than a labels file's limit of {LONGEST:,} characters")
    return text


def _has_header(path: Path, text: str) -> bool:
    lines = text.splitlines(keepends=True)
    if not (found := find_separator(lines, _HEADERS)):
        return False
    _, header, names = found
    above = "".join(lines[: -header.height][-1:])
    if header.expected and not header.wide and above.strip('", ;\t\n') and not _ASIDE.match(above):
        raise ValueError(
            f"{path}: {quoted(names)} could be a label, or the header below a title; begin the file with the header"
            " 'label'"
        )
    return header.expected or bool(column_named("aliases", names))


def _table(path: Path, encoding: str | None) -> list[list[str]]:
    """The label and the aliases in each row of a table."""
    rows = []
    for row in read_rows(path, _HEADERS, encoding):
        label, aliases = (
            next(filter(None, (column_named(n, row) for n in names)), "") for names in (_HEADERS, _ALIASES)
        )
        if not label:
            raise ValueError(f"{path} has no column 'label' among {quoted(row)}")
        if text := as_text(row[label]).strip():
            rows.append([text, *_filled(map(as_text, as_collection(row[aliases] if aliases else None) or ()))])
    return rows


def _lines(text: str, is_csv: bool) -> list[list[str]]:
    """A label per line, and then its aliases: in further cells of CSV, or after `: ` in a text."""
    lines = [line for line in text.strip().splitlines(keepends=True) if not _ASIDE.match(line)]
    if is_csv:
        cells: Iterable[list[str]] = csv.reader(lines, delimiter=max(",\t;", key=text.count), skipinitialspace=True)
    else:
        cells = ([label, *aliases.split(",")] for label, _, aliases in (line.partition(": ") for line in lines))
    rows = list(map(_filled, cells))
    if len(rows) > 3 and len(rows[0]) == 1 and not rows[1] and rows[2] and rows[3]:
        raise ValueError(
            f"{quoted(rows[0])} stands apart like a title; put '# ' before it, or remove the empty line below it"
        )
    return list(filter(None, rows))


def _filled(cells: Iterable[str]) -> list[str]:
    return list(filter(None, map(str.strip, cells)))


def _listed(rows: list[list[str]]) -> tuple[Labels, dict[str, list[str]]]:
    if len(rows) == 1:
        raise ValueError("it lists one label; put each on a line of its own")
    return [row[0] for row in rows], {row[0]: row[1:] for row in rows}


def _structured(data: Any) -> tuple[Labels, dict[str, list[str]]]:
    aliases: Any = {}
    if isinstance(data, dict) and (key := column_named("labels", data)):
        aliases = next((data[name] for each in _ALIASES if (name := column_named(each, data))), {})
        data = data[key]
    if isinstance(data, dict) and any(isinstance(value, list) for value in data.values()):
        data, aliases = list(data), data
    values = data.values() if isinstance(data, dict) else data
    if not isinstance(data, list | dict) or not isinstance(aliases, dict) or any(map(_is_nested, values)):
        raise ValueError(f"it must hold {_SHAPES}")
    labels = (
        {key: as_text(text) for key, text in data.items()} if isinstance(data, dict) else list(map(label_text, data))
    )
    return labels, {
        label: [
            as_text(each) for each in (spellings if isinstance(spellings, list) else [spellings]) if each is not None
        ]
        for label, spellings in aliases.items()
    }


def _is_nested(value: Any) -> bool:
    return value is None or isinstance(value, list | dict)
