"""The control `overlap`: which items share a 13-gram with given files, and the score without them."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist

import numpy as np
from ahocorasick_rs import AhoCorasick

from labelparse._util.formatting import decimal, listed, p_value, signed, whole
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.stats.intervals import bootstrap
from labelparse.analysis.stats.sample import FloatArray, Sample
from labelparse.analysis.stats.significance import BETTER, MIN_SHARED, UNDETERMINED, conclude, holm
from labelparse.experiments.chart_types import Forest, ForestLine
from labelparse.experiments.design_table import VERDICT_COLUMNS, DesignTable, DesignView, parser_agreement
from labelparse.experiments.sampling import Item
from labelparse.replies.formats.opening import opened, suffix
from labelparse.replies.formats.table_files import read_rows
from labelparse.replies.record import Stored

WORDS = 13
CHUNK_CHARACTERS = 1 << 20
# These are read as tables, since escapes or compression would hide the words in their raw bytes.
_RECORDS = (".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class _Letters(dict[int, str]):
    """For `str.translate`: letters, their marks and digits in one case and form, and a space for anything else."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold()
        kept = (part if unicodedata.category(part)[0] in "LMN" else " " for part in parts)
        return self.setdefault(code, _UNSPACED.sub(r" \g<0> ", "".join(kept)))


_LETTERS = _Letters()


def overlapping(items: Sequence[Item], files: Iterable[Path]) -> list[str]:
    """The ids of the items that share 13 words in a row with a file or, if they are shorter, occur in one whole."""
    ids_by_ngram = defaultdict(list)
    for item in items:
        words = item.text.translate(_LETTERS).split()
        for start in range(max(len(words) - WORDS + 1, 1) if words else 0):
            ids_by_ngram[f" {' '.join(words[start : start + WORDS])} "].append(item.id)
    if not ids_by_ngram:
        return []
    find = AhoCorasick(ids_by_ngram).find_matches_as_strings
    longest = max(map(len, ids_by_ngram))
    ngrams = {each for path in files for window in _windows(path, longest) for each in find(window, overlapping=True)}
    found = {name for ngram in ngrams for name in ids_by_ngram[ngram]}
    return [item.id for item in items if item.id in found]


def _windows(path: Path, carry: int) -> Iterator[str]:
    """A file's words, one space apart, in pieces that each begin with the last `carry` characters of the one before."""
    window = " "
    for chunk in _chunks(path):
        # ^ and $ keep `split` from dropping a space at either end.
        window = " ".join(f"^{window[-carry:]}{chunk.translate(_LETTERS)}$".split())[1:-1]
        yield window
    yield window[-carry:] + " "


def _chunks(path: Path) -> Iterator[str]:
    if suffix(path) in _RECORDS:
        yield from (f"{text} " for row in read_rows(path) for text in _texts(row))
        return
    with opened(path, str(path)) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        yield from iter(lambda: text.read(CHUNK_CHARACTERS), "")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        yield from (text for each in (value.values() if isinstance(value, dict) else value) for text in _texts(each))


class OverlapEntry(Stored):
    """The ids of the `items` that overlap with one of the `files`."""

    files: list[str]
    items: list[str]


class OverlapTable(DesignTable):
    name = entry_key = "overlap"
    entry_type = OverlapEntry

    def compute(self) -> Iterator[ResultRow]:
        """The verdict is on the overlapping items' accuracy against the clean ones'. All rows are one family."""
        task = self.task
        if not (groups := [group for group in task.graded if not group.key.condition]):
            return
        found = [groups[0].items[item] for item in self.entry.items if item in groups[0].items]
        parts = [_split(group.sample.graded, found) for group in groups]
        gaps, p = np.array([_accuracy_gap(*each)[:, : len(task.columns)] for each in parts]).swapaxes(0, 1)
        for group, (seen, clean), gap, corrected in zip(groups, parts, gaps, holm(p), strict=True):
            sample = group.sample.graded
            sizes = {"n": len(sample.items), "n_clean": len(clean.items), "n_overlap": len(seen.items)}
            numbers = {"accuracy_gap": gap, "p_holm": corrected}
            for name, part in ("score", sample), ("clean_score", clean):
                numbers |= zip((name, f"{name}_low", f"{name}_high"), bootstrap(part)[task.primary_metric], strict=True)
            for column, parser in enumerate(task.columns):
                row = group.key.row | {"parser": parser, "metric": task.primary_metric, **sizes}
                row |= {name: float(values[column]) for name, values in numbers.items()}
                yield row | {"verdict": conclude(gap[column], corrected[column])}

    def findings(self) -> Iterator[str]:
        if not (rows := [result[0] for result in self.results]):
            return
        first = rows[0]
        sentences = [f"Items that occur in {listed(self.entry.files)}: {first['n_overlap']:,} of {first['n']:,}."]
        if first["n_overlap"] and first["n_clean"]:
            change = max(abs(row["clean_score"] - row["score"]) for row in rows)
            sentences.append(f"Leaving them out moves {self.metric} by at most {decimal(change)}.")
            if models := dict.fromkeys(self.model_name(row) for row in rows if row["verdict"] == BETTER):
                sentences.append(f"They are answered better than the rest by {listed(models)}.")
            if first["verdict"] != UNDETERMINED:
                sentences.append(parser_agreement(self.results))
        yield " ".join(sentences)

    def views(self) -> Iterator[DesignView]:
        caption = (
            "An item overlaps if it shares 13 words in a row with a file or, being shorter, occurs in one whole."
            " The gap is the overlapping items' accuracy less the clean ones'."
        )
        metric = self.metric.capitalize()
        scores = ("score", f"{metric}, all", decimal), ("clean_score", f"{metric}, clean", decimal)
        test = ("n_overlap", "Overlap", whole), ("accuracy_gap", "Gap", signed), ("p_holm", "Holm p", p_value)
        yield self.view("Clean items", caption, *scores, *test, *VERDICT_COLUMNS)

    def chart(self) -> Forest:
        lines = [
            ForestLine(f"{self.row_name(result[0])}, {items} items", self.model_name(result[0]), result, field)
            for result in self.results
            for items, field in (("all", "score"), ("clean", "clean_score"))
        ]
        return Forest(f"{self.metric.capitalize()} on all items and on the clean ones", lines, [])


def _split(sample: Sample, items: list[int]) -> list[Sample]:
    """The replies to `items`, and the rest."""
    inside = np.isin(sample.item, items)
    return [replace(sample, outcome=sample.outcome[mask], item=sample.item[mask]) for mask in (inside, ~inside)]


def _accuracy_gap(seen: Sample, clean: Sample) -> FloatArray:
    """By parser, the difference and its p. The items differ, so this is an unpaired z-test with Yates' correction."""
    if min(len(seen.items), len(clean.items)) < MIN_SHARED:
        return np.full((2, seen.readings.shape[1]), np.nan)
    first, second = (np.repeat(side.correctness, side.weights, axis=0) for side in (seen, clean))
    gap = first.mean(axis=0) - second.mean(axis=0)
    step = 1 / len(first) + 1 / len(second)
    error = np.sqrt(np.vstack([first, second]).var(axis=0, ddof=1) * step)
    z = (np.abs(gap) - step / 2).clip(0) / error.clip(1e-12)
    return np.array([gap, [2 * NormalDist().cdf(-each) for each in z]])
