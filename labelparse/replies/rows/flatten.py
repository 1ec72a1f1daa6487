"""Turning a row that holds several replies, or nested fields, into flat rows with one reply each.

The keys that are added to a row begin with a null character, which no file's do.
"""

import json
from collections.abc import Iterator, Mapping

from labelparse.replies.columns.assign import Columns
from labelparse.replies.columns.fields import nested_value
from labelparse.replies.columns.gold_file import load_gold
from labelparse.replies.rows.layout import Layout
from labelparse.replies.values import Numbered, RawRow, as_literal, as_replies, as_text, quoted

COLUMN = "\0column"
"""Which of several outputs the reply is from."""
PLACE = "\0place"
"""Which of a row's samples the reply is."""
PART = "\0part"
"""Which of a row's questions the reply answers."""
_DECODED = "\0decoded"
"""The row as it was read, and the lists and objects that its texts were decoded to."""


def flat_rows(layout: Layout, rows: Numbered) -> Numbered:
    """The rows with their gold joined, their nested fields as columns, and one of the outputs each."""
    columns, list_path = layout.columns, layout.columns.list_path
    gold = columns.gold_file and load_gold(columns.gold_file[0], layout.settings)
    for number, row in rows:
        try:
            if gold and columns.gold_file:
                row = gold.join(row, columns.gold_file[1], columns.roles.get("task"))
            if decoded := {name: as_literal(row[name]) for name in columns.literals if name in row}:
                row = row | decoded | {_DECODED: (row, decoded)}
            flat = _row_per_object(columns, list_path, row) if list_path else [dict(row)]
            for each in flat:
                for name in columns.nested:
                    each[name] = nested_value(each, name)
        except ValueError as cause:
            raise layout.error(number, cause) from None
        if len(columns.outputs) > 1:
            flat = [each | {COLUMN: name, name: each.get(name)} for each in flat for name in columns.outputs]
        for each in flat:
            yield number, each


def _row_per_object(columns: Columns, path: str, row: RawRow) -> list[RawRow]:
    """A row for each object in its list of replies."""
    name = path.rpartition("[")[0]
    name = json.loads(name) if name.startswith('"') else name
    # Objects that each have their own gold answer different questions.
    key = PART if columns.roles.get("gold", "").startswith(path) else PLACE
    objects = row[name] if isinstance(row.get(name), list) else []
    return [row | {name: [each], key: place} for place, each in enumerate(objects)] or [dict(row)]


def unpacked(columns: Columns, roles: Mapping[str, str], row: RawRow) -> Iterator[tuple[RawRow, str, str | None]]:
    """The row, text and finish reason of each reply in a flat row, whose cell may be a list or a response."""
    name = row.get(COLUMN, columns.outputs[0])
    cell = row.get(name)
    if name not in row and not any(row.get(roles[role]) for role in ("failed", "error") if role in roles):
        raise ValueError(f"it has no {name!r}, only {quoted(row)}")
    is_label_list = columns.label_lists and isinstance(cell, list) and all(type(each) is str for each in cell)
    replies = [(as_text(cell), None)] if is_label_list else as_replies(cell)
    if len(replies) == 1:
        yield row, *replies[0]
        return
    predictions = [each for each in columns.predictions.get(name, ()) if isinstance(row.get(each), list)]
    for place, (text, finish_reason) in enumerate(replies):
        own = {each: next(iter(row[each][place:]), None) for each in predictions}
        yield row | own | {name: text, PLACE: f"{row[PLACE]}/{place}" if PLACE in row else place}, text, finish_reason


def shown_row(row: RawRow, layout: Layout, text: str) -> RawRow:
    """A flat row for `labelparse parse` to write: as it was read, but with only its own reply."""
    columns = layout.columns
    hidden = {*columns.nested, *(columns.outputs if COLUMN in row else ())}
    kept = {name: cell for name, cell in row.items() if name not in hidden and not name.startswith("\0")}
    as_read, decoded = row.get(_DECODED, ({}, {}))
    kept |= {name: as_read[name] for name, value in decoded.items() if name in kept and kept[name] is value}
    if COLUMN in row:
        kept |= {"column": row[COLUMN], "reply" if "output" in kept else "output": text}
    return kept | ({"repeat": row[PLACE]} if PLACE in row and "repeat" not in kept else {})
