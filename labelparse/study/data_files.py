"""Reading a study's tables: its texts with their gold labels, and a prompt's own examples."""

from collections.abc import Callable, Iterator
from pathlib import Path

from labelparse._util.escaping import escape_formula
from labelparse.experiments.sampling import Item, PromptExample
from labelparse.replies.formats.table_files import numbered_rows
from labelparse.replies.labels.choices import Choices, find_choices
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import RawRow, as_id, as_text, column_key, quoted, shown
from labelparse.study.config import Study


def read_items(path: Path, study: Study) -> list[Item]:
    """Every row of the table. One without a text or a known label is an error, since leaving it out skews a sample."""
    if not path.is_file():
        raise ValueError(f"there is no data file {path}: put it there, or give its folder with --data")
    return [item for item, _ in _read_table(path, study, dict)]


def read_examples(path: Path, study: Study, prefix: str = "") -> list[PromptExample]:
    """An example is named by its `id` column, or else by `prefix` and its place in the file."""
    if not path.is_file():
        raise ValueError(f"there is no examples file {path}")
    examples = []
    for item, row in _read_table(path, study, _unescaped):
        name = next((as_id(value) for column, value in row.items() if column_key(column) == "id"), "")
        examples.append(PromptExample(item._replace(id=name or prefix + item.id), row, path))
    return examples


def _unescaped(row: RawRow) -> RawRow:
    """Without the apostrophes that `prune` puts before a text that a spreadsheet would run as a formula."""
    return row | {
        name: text[1:] for name, text in row.items() if isinstance(text, str) and text == escape_formula(text[1:])
    }


def _read_table(path: Path, study: Study, prepare: Callable[[RawRow], RawRow]) -> Iterator[tuple[Item, RawRow]]:
    """Each item with the row that it was read from, which has been through `prepare`."""
    data, shared = study.data, Choices(tuple(study.labels), study.options, ReadSettings())
    count = 0
    for count, (number, raw) in enumerate(numbered_rows(path, [data.text, data.label]), 1):
        row = prepare(raw)
        try:
            text, written = _value(row, data.text, "text"), _value(row, data.label, "label").strip()
            options = _options(row, study)
            label = _label(written, Choices(tuple(options), options, ReadSettings()) if options else shared, study)
        except ValueError as error:
            raise ValueError(f"{path}, row {number}: {error}") from None
        yield Item(str(count), text, label, tuple(options.items())), row
    if not count:
        raise ValueError(f"{path} has no rows")


def _options(row: RawRow, study: Study) -> dict[str, str]:
    """A row's own options, which may be fewer than the study has keys."""
    columns, keys = study.data.options, tuple(study.labels)
    if columns is None:
        return {}
    if isinstance(columns, str):
        choices = find_choices(list(keys), row[_column(row, columns, "options")], ReadSettings())
        options = dict(choices.options or {}) if choices else {}
    else:
        texts = (as_text(row[_column(row, column, "options")]).strip() for column in columns)
        options = {key: text for key, text in zip(keys, texts, strict=True) if text}
    if len(options) < 2:
        raise ValueError(f"there must be two or more options, with keys among {quoted(keys)}")
    return options


def _column(row: RawRow, column: str, setting: str) -> str:
    names = [name for name in row if column_key(name) == column_key(column)]
    # Two columns of one name reach here as `text` and `text_`.
    if len(names) > 1 and (column not in names or f"{column}_" in names):
        raise ValueError(f"{len(names)} columns could be {column!r}: rename all but one")
    if not names:
        raise ValueError(f"there is no column {column!r} among {quoted(row)}; name the right one as data.{setting}")
    return column if column in row else names[0]


def _value(row: RawRow, column: str, setting: str) -> str:
    text = as_text(row[_column(row, column, setting)])
    if not text.strip():
        raise ValueError(f"the {setting} is blank")
    return text


def _label(written: str, choices: Choices, study: Study) -> str:
    """A number is more often a class index than an alias or an option's text, so it needs `data.label_names`."""
    number, renamed = written.removesuffix(".0"), study.data.label_names
    label = renamed.get(written) or renamed.get(number)
    label = label or next((renamed[name] for name in renamed if name.casefold() == written.casefold()), None)
    if not label and (not number.isdigit() or {written, number} & {*choices.labels} or study.options):
        label = choices.named(written) or choices.named(number)
    if label is None or label not in choices.labels:
        raise ValueError(
            f"the label {shown(written)} is not one of {quoted(choices.labels)}; data.label_names can rename it"
        )
    return label
