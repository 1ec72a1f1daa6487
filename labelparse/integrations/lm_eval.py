"""A filter and a PFR metric that a task's YAML can name in lm-evaluation-harness."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from string import ascii_uppercase
from typing import Any

from labelparse.integrations.questions import QuestionParsers, label_positions
from labelparse.parsing.parser import Parser, explain_pairs
from labelparse.parsing.result import BOTTOM, Reading


class LabelFilter:
    """Replaces each reply with its label, or with "⊥" if it gives none.

    Args:
        labels: The labels that all documents share.
        choices: Instead of `labels`, the field with a document's options (a list, a `{key: text}` mapping, or `label`
            and `text` lists as in ARC), or a list of fields with one option each.
        keys: The keys that the prompt gives to a list of options.
        output: How the task's target spells a label, from `{label}`, `{text}` and `{index}` (from 0).
        separator: With `multiple=True`, what the task's target puts between labels. They are in the labels' order.
        **settings: Passed to `Parser`.
    """

    def __init__(
        self,
        labels: Sequence[str] | Mapping[str, str] | None = None,
        choices: str | Sequence[str] | None = None,
        keys: Sequence[str] = ascii_uppercase,
        output: str = "{label}",
        separator: str = ", ",
        **settings: Any,
    ) -> None:
        if any(isinstance(label, bool) for label in labels or ()):
            raise ValueError("YAML reads yes, no, on, off, true and false as booleans: put such labels in quotes")
        try:
            output.format(label="", text="", index=0)
        except (KeyError, IndexError, ValueError):
            raise ValueError(f"output may hold only {{label}}, {{text}} and {{index}}, not {output!r}") from None
        self._parsers = QuestionParsers(labels, choices, keys, **settings)
        self._output, self._separator = output, separator

    def apply(self, resps: Iterable[Sequence[str] | str], docs: Iterable[Mapping[str, Any]]) -> list[list[str] | str]:
        """Replace each document's replies, which are a list, or one text if `take_first` came before."""
        entries = list(resps)
        parsers: list[Parser] = []
        replies: list[str] = []
        for entry, doc in zip(entries, docs, strict=True):
            own = [entry] if isinstance(entry, str) else entry
            parsers += [self._parsers(doc)] * len(own)
            replies += own
        outputs = map(self._format, parsers, explain_pairs(parsers, replies))
        return [next(outputs) if isinstance(entry, str) else list(islice(outputs, len(entry))) for entry in entries]

    def _format(self, parser: Parser, reading: Reading) -> str:
        # Not the harness's usual "[invalid]", which `ignore_punctuation` would turn into the label "invalid".
        if reading.reason:
            return BOTTOM
        labels = parser.label_set
        return self._separator.join(
            self._output.format(label=labels.names[index], text=(labels.texts or labels.names)[index], index=index)
            for index in label_positions(parser, reading.label)
        )


def pfr(references: Sequence[Any], predictions: Sequence[Sequence[str] | str]) -> float:
    """The share of a document's replies that this filter, or one of the harness's own, did not read."""
    readings = [one for entry in predictions for one in ([entry] if isinstance(entry, str) else entry)]
    return sum(reading in (BOTTOM, "[invalid]") for reading in readings) / len(readings)
