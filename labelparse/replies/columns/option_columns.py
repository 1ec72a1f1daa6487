"""A question's options where they are not simply in a column named `options`: in a column each, or in the prompt."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Any

from labelparse.replies.columns.fields import SampledField, read_with, share
from labelparse.replies.values import as_integer

_COLUMN = re.compile(
    r"(?i)(option|opt|op|choice|ans|answer|alternative|ending|sol|solution|candidate|)s?[-_ ]?\(?([a-j]|\d{1,2})\)?"
)
_LIST_WORDS = {"option", "choice", "ending", "alternative"}
_KEY = re.compile(r"(?:^|(?<=\s))(?:\(([A-Z])\)|([A-Z])[.):：．、])[ \t]*")
_BULLETS = re.compile(r"(?m)(?:^[ \t]*(?:[-*•]|\d+[.)])[ \t]+.+\n?){2,}")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+?)\s*$")


def option_list(fields: Sequence[SampledField]) -> SampledField | None:
    """A field that holds each row's options, under a name such as `endings`, or as pairs of key and text."""
    for field in fields:
        cells = [cell for cell in field.cells if cell]
        if cells and all(isinstance(cell, list | dict) and len(cell) > 1 for cell in cells):
            named = field.words & _LIST_WORDS and field.kind in ("unknown", "other", "input")
            scores = isinstance(cells[0], list) and isinstance(cells[0][0], float)
            first: list[Any] = cells[0] if isinstance(cells[0], list) else [None]
            keyed = all(isinstance(each, list) and len(each) == 2 for each in first) and first[0][0] == "A"
            if keyed or (named and not scores and not field.words & {"prob", "logprob", "score", "order"}):
                return field
    return None


def option_columns(fields: Sequence[SampledField]) -> dict[str, SampledField]:
    """Columns such as `option_A` to `option_D` or `ans0` to `ans2`, by the key in their names."""
    families: dict[tuple[str, ...], dict[str, SampledField]] = defaultdict(dict)
    for field in sorted(fields, key=lambda field: len(field.keys)):
        is_text = field.filled and not any(isinstance(cell, list | dict) for cell in field.cells)
        if is_text and (match := _COLUMN.fullmatch(field.keys[-1])):
            families[*field.keys[:-1], match[1].lower()][match[2].upper()] = field
    for family, columns in families.items():
        keys = sorted(columns, key=lambda key: (len(key), key))
        in_order = (
            list(ascii_uppercase[: len(keys)]),
            *([str(n + first) for n in range(len(keys))] for first in (0, 1)),
        )
        texts = [text for field in columns.values() for text in field.filled]
        # Columns such as `answer_1` may be samples of a reply, which repeat each other. A question's options never do.
        rows = zip(*(field.texts for field in columns.values()), strict=True)
        distinct = share(len(set(filled := [*filter(None, row)])) == len(filled) for row in rows) > 0.9
        short = share(len(text) < 400 for text in texts) > 0.9
        if len(keys) > 1 and keys in in_order and distinct and short and (family[-1] or not keys[0].isdigit()):
            return {key: columns[key] for key in keys}
    return {}


def option_keys(count: int, written: Sequence[str], replies: Sequence[str]) -> tuple[str, ...] | None:
    """The numbers that replies call the options by, or None if they use letters or the options' texts."""
    if written and not written[0].isdigit():
        return None
    numbers = [label for label in read_with(map(str, range(count + 1)), replies) if label]
    letters = [label for label in read_with(ascii_uppercase[:count], replies) if label]
    if len(numbers) < len(replies) / 2 or len(letters) > len(numbers) / 3:
        return None
    first = 0 if numbers.count("0") > numbers.count(str(count)) else 1
    if written and "0" not in numbers and str(count) not in numbers:
        first = int(written[0])
    return tuple(str(first + place) for place in range(count))


def fit_gold(columns: dict[str, SampledField], gold: SampledField) -> bool:
    """Whether gold names one of the options in these columns, by its key, its position or its text."""
    rows = zip(gold.plain, zip(*(field.texts for field in columns.values()), strict=True), strict=True)
    keys = ascii_uppercase[: len(columns)]
    return (
        share(
            text.upper() in tuple(keys) or text in texts or as_integer(text) is not None for text, texts in rows if text
        )
        >= 0.98
    )


def options_in(prompt: str) -> dict[str, str] | None:
    """The last run of options in a prompt, such as `A. Paris B. Rome`. Earlier ones are demonstrations."""
    runs: list[list[re.Match[str]]] = []
    for match in _KEY.finditer(prompt, max(0, len(prompt) - 6000)):
        key = match[1] or match[2]
        if key == "A":
            runs.append([match])
        elif runs and key == ascii_uppercase[len(runs[-1]) % 26] and _style(match) == _style(runs[-1][0]):
            runs[-1].append(match)
    run = next((run for run in reversed(runs) if len(run) > 1), None)
    if run is None:
        return None
    ends = [*(match.start() for match in run[1:]), len(prompt)]
    texts = [prompt[match.end() : end].strip().partition("\n")[0].strip() for match, end in zip(run, ends, strict=True)]
    return dict(zip(ascii_uppercase, texts, strict=False)) if all(texts) else None


def _style(key: re.Match[str]) -> str:
    return key[0].strip()[1:].replace(key[1] or "", "").replace("：", ":")


def prompt_with_options(fields: Sequence[SampledField], gold: SampledField) -> SampledField | None:
    """The field whose text lists the options that gold's letters stand for."""
    if not gold.values or share(len(text) == 1 and text in ascii_uppercase for text in gold.plain if text) < 0.9:
        return None
    for field in _prompts(fields):
        rows = zip(gold.plain, field.texts, strict=True)
        if share(key in (options_in(text) or ()) for key, text in rows if key) >= 0.98:
            return field
    return None


def labels_in_prompts(fields: Sequence[SampledField], gold: SampledField) -> tuple[str, tuple[str, ...]] | None:
    """A list that every prompt has and that holds every gold value, with the name of its field."""
    for field in _prompts(fields) if len(gold.values) > 1 else ():
        lists = [{frozenset(found): found for found in _lists(text, gold.values)} for text in field.filled[:20]]
        if shared := set(lists[0]).intersection(*lists):
            return field.name, lists[0][min(shared, key=len)]
    return None


def _lists(prompt: str, gold: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for block in _BULLETS.findall(prompt[-50_000:]):
        if set(items := tuple(dict.fromkeys(_BULLET.findall(block)))).issuperset(gold):
            yield items


def _prompts(fields: Sequence[SampledField]) -> list[SampledField]:
    return [field for field in fields if field.kind in ("input", "unknown") and field.filled and not field.bare]
