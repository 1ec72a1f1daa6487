"""A file of a prompt's examples, with the provenance of each."""

from pathlib import Path
from typing import NamedTuple

from labelparse.files import cell_text
from labelparse.replies.cells import Row, as_id, as_text, column_key, shown
from labelparse.replies.designs import JOIN, Provenance
from labelparse.study.items import Item, plain, read_table
from labelparse.study.spec import Study


class Example(NamedTuple):
    item: Item
    provenance: Provenance
    row: Row


def read_examples(path: Path, study: Study, items: list[Item], unnamed: str = "") -> list[Example]:
    """An example's `case` is one of `items`, by its number or its text. One with no `id` is `unnamed` and its row."""
    cases = {plain(item.text): item for item in reversed(items)} | {item.id: item for item in items}
    examples = []
    for item, row in read_table(path, study, _unguarded):
        cells = {column_key(name): cell for name, cell in row.items()}
        name, case = as_id(cells.get("id")) or unnamed + item.id, as_id(cells.get("case"))
        if JOIN in name:
            raise ValueError(f"{path}: the id {shown(name)} holds {JOIN!r}, which joins the ids of a pair")
        if case and plain(case) not in cases:
            raise ValueError(
                f"{path}: the case of example {shown(name)} is {shown(case)}, which is neither the number"
                f" (1 to {len(items):,}) nor the text of an item in {study.data.path}"
            )
        asked = cases[plain(case)].id if case else None
        model, added = (as_text(cells.get(column)).strip() for column in ("model", "added"))
        provenance = Provenance(id=name, item=asked, model=model, added=added.removesuffix(" 00:00:00"))
        examples.append(Example(item._replace(id=name), provenance, row))
    return examples


def _unguarded(row: Row) -> Row:
    """Without the apostrophes that keep the cells of a pruned file from being formulas."""
    return row | {name: cell[1:] for name, cell in row.items() if isinstance(cell, str) and cell == cell_text(cell[1:])}
