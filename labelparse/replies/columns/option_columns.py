"""Where a question's options are: in a list, in a column each, or in the prompt."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from labelparse.replies.columns.fields import SampledField
from labelparse.replies.probe import fraction, probe
from labelparse.replies.values import RawRow, as_integer, as_number, as_text

_COLUMN = re.compile(
    r"(?i)(option|opt|op|choice|ans|answer|alternative|ending|sol|solution|candidate|)s?[-_ ]?\(?([a-j]|\d{1,2})\)?"
)
_LIST_WORDS = {"option", "choice", "ending", "alternative"}
_KEY = re.compile(r"(?:^|(?<=\s))(?:\(([A-Z])\)|([A-Z])[.):：．、])[ \t]*")
_BULLETS = re.compile(r"(?m)(?:^[ \t]*(?:[-*•]|\d+[.)])[ \t]+.+\n?){2,}")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+?)\s*$")


@dataclass(frozen=True)
class OptionFields:
    """How a row's options are put together, where the role `options` alone does not say."""

    columns: tuple[str, ...] = ()
    """The field of each option."""
    keys: Sequence[str] = ()
    """What the replies call the options in `columns` or in a list."""
    prompt: str | None = None
    """The field whose text lists the options."""

    def of(self, row: RawRow, cell: Any) -> Any:
        """A row's options, given its cell for the role `options`."""
        if self.prompt:
            return options_in(as_text(row.get(self.prompt)))
        if self.columns:
            pairs = zip(self.keys, map(as_text, map(row.get, self.columns)), strict=False)
            return {key: text for key, text in pairs if text.strip()}
        return dict(zip(self.keys, cell, strict=False)) if type(cell) is list else cell


def option_list(fields: Sequence[SampledField]) -> SampledField | None:
    """A field that holds each row's options, under a name such as `endings`, or as pairs of key and text."""
    for field in fields:
        cells = [cell for cell in field.cells if cell]
        if cells and all(isinstance(cell, list | dict) and len(cell) > 1 for cell in cells):
            first = list(cells[0])
            is_keyed = all(isinstance(each, list) and len(each) == 2 for each in first) and first[0][0] == "A"
            is_named = field.words & _LIST_WORDS and field.kind in ("unknown", "other", "input")
            has_scores = isinstance(first[0], float) or field.words & {"prob", "logprob", "score", "order"}
            if is_keyed or (is_named and not has_scores):
                return field
    return None


def option_columns(fields: Sequence[SampledField]) -> dict[str, SampledField]:
    """Columns such as `option_A` to `option_D` or `ans0` to `ans2`, by the key in their names."""
    by_prefix: dict[tuple[str, ...], dict[str, SampledField]] = defaultdict(dict)
    for field in sorted(fields, key=lambda field: len(field.keys)):
        is_text = field.filled and not any(isinstance(cell, list | dict) for cell in field.cells)
        if is_text and (match := _COLUMN.fullmatch(field.keys[-1])) and (match[1] or match[2].isalpha()):
            by_prefix[*field.keys[:-1], match[1].lower()][match[2].upper()] = field
    for columns in by_prefix.values():
        # Columns such as `answer_1` may be samples of a reply, which repeat each other. A question's options never do.
        rows = (list(filter(None, row)) for row in zip(*(field.texts for field in columns.values()), strict=True))
        are_distinct = fraction(len(set(row)) == len(row) for row in rows) > 0.9
        are_short = fraction(len(text) < 400 for field in columns.values() for text in field.filled) > 0.9
        for keys in (ascii_uppercase[: len(columns)], _numbers(0, len(columns)), _numbers(1, len(columns))):
            if len(columns) > 1 and are_distinct and are_short and columns.keys() == set(keys):
                return {key: columns[key] for key in keys}
    return {}


def names_an_option(gold: SampledField, columns: dict[str, SampledField]) -> bool:
    """Whether gold names one of the options in these columns, by its letter, its position or its text."""
    letters = set(ascii_uppercase[: len(columns)])
    rows = zip(gold.answers, *(field.texts for field in columns.values()), strict=True)
    fits = (text.upper() in letters or text in texts or as_integer(text) is not None for text, *texts in rows if text)
    return fraction(fits) >= 0.98


def column_keys(columns: dict[str, SampledField], output: SampledField, labels: Sequence[str]) -> Sequence[str]:
    """What the replies call the options in some columns."""
    if labels:
        return labels if all(len(label) < 3 for label in labels) else ascii_uppercase
    first = next(iter(columns))
    # Replies that are numbers may be the options' texts, and then say nothing of their keys.
    if not first.isdigit() or any(field.numeric for field in columns.values()):
        return ascii_uppercase
    return _number_keys(len(columns), output, int(first)) or ascii_uppercase


def list_keys(options: SampledField, output: SampledField, gold: SampledField | None) -> Sequence[str]:
    """What the replies call the options in a list, unless it is A, B, C."""
    if gold and gold.numeric:
        count = max((len(cell) for cell in options.cells if isinstance(cell, list)), default=0)
        are_texts = fraction(as_number(text) is None for text in options.filled) > 0.7
        return _number_keys(count, output, 1) if count and are_texts else ()
    is_lower = fraction(len(text) == 1 and "a" <= text <= "j" for text in output.answers) > 0.8
    return ascii_lowercase if is_lower else ()


def _number_keys(count: int, output: SampledField, default_first: int) -> Sequence[str]:
    """The numbers that replies call the options by, or none if they use letters or the options' texts."""
    numbers = list(filter(None, probe(_numbers(0, count + 1), output.texts)))
    letters = list(filter(None, probe(ascii_uppercase[:count], output.texts)))
    if len(numbers) < len(output.texts) / 2 or len(letters) > len(numbers) / 3:
        return ()
    zeros, highest = numbers.count("0"), numbers.count(str(count))
    return _numbers(int(zeros <= highest) if zeros or highest else default_first, count)


def _numbers(first: int, count: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + count)))


def options_in(prompt: str) -> dict[str, str] | None:
    """The last run of options in a prompt, such as `A. Paris B. Rome`. Earlier ones are demonstrations."""
    runs: list[list[re.Match[str]]] = []
    for match in _KEY.finditer(prompt, max(0, len(prompt) - 6000)):
        key = match[1] or match[2]
        if key == "A":
            runs.append([match])
        elif runs and key == ascii_uppercase[len(runs[-1]) % 26] and _punctuation(match) == _punctuation(runs[-1][0]):
            runs[-1].append(match)
    run = next((run for run in reversed(runs) if len(run) > 1), None)
    if run is None:
        return None
    ends = [*(match.start() for match in run[1:]), len(prompt)]
    texts = [prompt[match.end() : end].strip().partition("\n")[0].strip() for match, end in zip(run, ends, strict=True)]
    return dict(zip(ascii_uppercase, texts, strict=False)) if all(texts) else None


def _punctuation(key: re.Match[str]) -> str:
    return key[0].strip()[1:].replace(key[1] or "", "").replace("：", ":")


def prompt_with_options(prompts: Sequence[SampledField], gold: SampledField) -> str | None:
    """The field whose text lists the options that gold's letters stand for."""
    for field in prompts if gold.among(ascii_uppercase) >= 0.9 else ():
        rows = zip(gold.answers, field.texts, strict=True)
        if fraction(key in (options_in(text) or ()) for key, text in rows if key) >= 0.98:
            return field.name
    return None


def labels_in_prompts(prompts: Sequence[SampledField], gold: SampledField) -> tuple[str, tuple[str, ...]] | None:
    """A list that every prompt has and that holds every gold value, with the name of its field."""
    for field in prompts if len(gold.values) > 1 else ():
        lists = [{frozenset(found): found for found in _lists_with(gold.values, text)} for text in field.filled[:20]]
        if shared := set(lists[0]).intersection(*lists):
            return field.name, lists[0][min(shared, key=len)]
    return None


def _lists_with(values: Sequence[str], prompt: str) -> Iterator[tuple[str, ...]]:
    for block in _BULLETS.findall(prompt[-50_000:]):
        if set(items := tuple(dict.fromkeys(_BULLET.findall(block)))).issuperset(values):
            yield items
