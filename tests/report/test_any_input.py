import json
import warnings

import numpy as np
import pytest

from labelparse import bench
from labelparse.report.tables.catalog import TABLES
from tests.helpers.made import LABELS

COLUMNS = {
    "output": [*LABELS, "", "The answer is World.", "Sports or World"],
    "gold": [*LABELS, None],
    "task": ["t", "u"],
    "model": ["a", "b", ""],
    "shots": [0, 1, 2, None],
    "condition": ["", "long"],
    "item": [*map(str, range(25)), None],
    "reading": ["", "⊥", "World"],
    "extracted": ["World", ""],
    "failed": [False, False, True],
    "heat": ["0", "1", ""],
}


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 16))])
def test_ragged_replies_give_every_output_without_a_warning(seed):
    rng = np.random.default_rng(seed)
    kept = {
        name: rng.permutation(np.array(values, object))[: rng.choice([1, len(values)])]
        for name, values in COLUMNS.items()
        if name in ("output", "heat") or rng.random() < 0.6
    }
    rows = [{name: rng.choice(values) for name, values in kept.items()} for _ in range(rng.choice([1, 3, 40, 300]))]
    rows[0]["failed"] = False
    with warnings.catch_warnings(action="error"):
        report = bench(rows, labels=LABELS, duplicates="repeats", by=[None, None, "heat", "model"][seed % 4])
        texts = [
            report.render(),
            report.render(full=True),
            *(report.render("markdown", table) for table in [None, *TABLES]),
        ]
        scores = json.loads(report.render("json"))["scores"]
        assert "</html>" in report.to_html()
    assert not any("nan" in text.split() or "None" in text.split() for text in texts)
    assert sum(row["n"] for row in scores if row["parser"] == "default") + report.failed == len(rows)
    for row in scores:
        for name in "pfr", "accuracy", "f1", "bias":
            assert row[f"{name}_low"] is None or -1 <= row[f"{name}_low"] <= row[name] <= row[f"{name}_high"] <= 1


def test_only_failed_requests_is_an_error():
    with pytest.raises(ValueError, match="all 1 requests failed"):
        bench([{"output": "", "failed": True}], labels=LABELS)
