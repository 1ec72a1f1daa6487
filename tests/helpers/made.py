"""Made-up replies with known scores."""

import json

import numpy as np

from labelparse.analysis.stats.sample import Sample

LABELS = ["World", "Sports", "Business", "Science"]


def sample(gold, *columns, items=None, classes=None):
    """A sample from one row per reply. A reading of -1 is no label."""
    table, outcome = np.unique(np.column_stack([gold, *columns]), axis=0, return_inverse=True)
    item = np.arange(len(gold)) if items is None else np.asarray(items)
    return Sample(table[:, 0], table[:, 1:], outcome.ravel(), item, classes or int(table.max()) + 1)


def guesses(rng, gold, accuracy, classes=4):
    """Readings that are right with a given chance, and otherwise any label or none."""
    return np.where(rng.random(len(gold)) < accuracy, gold, rng.integers(-1, classes, len(gold)))


def cell(n=100, right=1.0, wordy=0.0, blank=0.0, labels=LABELS, **columns):
    """Rows in which the first share `right` of the items is right, the first share `wordy` is a sentence that `exact`
    cannot read, and the last share `blank` is empty."""
    rows = []
    for item in range(n):
        said = labels[(item + (item >= round(right * n))) % len(labels)]
        output = "" if item >= n - round(blank * n) else f"The answer is {said}." if item < round(wordy * n) else said
        rows.append({"output": output, "gold": labels[item % len(labels)], "item": str(item), **columns})
    return rows


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def in_parts(folder):
    """Two models at two shot counts, dealt out over four files."""
    rows = [
        row
        for shots in (0, 2)
        for model, right in (("z", 0.9), ("a", 0.7))
        for row in cell(90, right - shots / 10, wordy=right - 0.5, blank=0.05, model=model, shots=shots)
    ]
    return [write(folder / f"part-{part}.jsonl", rows[part::4]) for part in range(4)]


def macro_f1(gold, said, axis=-1):
    """Macro-F1 of four labels, for every resample at once, as SciPy's resampling functions want it."""
    total = 0
    for label in range(4):
        is_gold, is_said = gold == label, said == label
        total = total + 2 * (is_gold & is_said).sum(axis) / (is_gold.sum(axis) + is_said.sum(axis))
    return total / 4
