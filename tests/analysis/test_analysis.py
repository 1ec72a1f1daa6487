import json

import pytest

from labelparse import bench
from tests.helpers.made import LABELS, cell


def report(*cells, **options):
    return bench([row for rows in cells for row in rows], labels=LABELS, **options)


def of_reference(frame):
    return frame[frame.parser == "reference"]


def test_shot_counts_are_tested_against_zero_shot_and_corrected_within_a_model():
    found = report(
        cell(100, 0.9, shots=8), cell(100, 0.5, shots=0), cell(100, 0.52, shots=1), cell(10, shots=2)
    ).comparisons
    one, two, eight = of_reference(found).itertuples()
    assert [each.verdict for each in (one, two, eight)] == ["no difference shown", "undetermined", "better"]
    assert [each.n for each in (one, two, eight)] == [100, 10, 100]
    assert (eight.p, eight.p_holm, one.p_holm) == pytest.approx((1 / 10_001, 2 / 10_001, one.p))
    assert eight.difference == pytest.approx(0.4, abs=0.005)


def test_replies_without_items_get_an_unpaired_test_that_says_so():
    rows = cell(right=0.5, shots=0) + cell(right=0.9, shots=1) + cell(10, shots=2)
    found = report([{key: value for key, value in row.items() if key != "item"} for row in rows])
    tests = of_reference(found.comparisons)[["test", "verdict"]].values.tolist()
    assert tests == [["unpaired", "better"], ["not tested", "undetermined"]]
    assert any("unpaired" in note for note in found.notes)


@pytest.mark.parametrize(
    ("column", "values", "options", "compared"),
    [
        ("heat", ("10", "0.5"), {"by": "heat"}, "by_heat"),
        ("heat", ("0", "1.0"), {"by": "Heat", "baseline": 1}, "by_Heat"),
        ("model", ("a", "b"), {"by": "model", "baseline": "b"}, "model"),
        ("condition", ("terse", ""), {}, "condition"),
    ],
)
def test_any_column_can_be_compared_along(column, values, options, compared):
    found = report(cell(right=0.9, **{column: values[0]}), cell(right=0.5, **{column: values[1]}), **options)
    (row,) = of_reference(found.comparisons).to_dict("records")
    assert (row[compared], row["baseline"], row["verdict"]) == (*values, "better")
    assert "better at" in found.render(full=True)


def test_models_that_swap_rank():
    found = report(
        cell(right=0.9, wordy=0.6, model="wordy"), cell(right=0.7, model="terse"), cell(right=0.1, model="bad")
    )
    (flip,) = found.flips.itertuples()
    assert (flip.kind, flip.first, flip.second, flip.below_parser) == ("rank", "wordy", "terse", "exact")
    assert flip.significant
    ranks = found.ranks.set_index(["parser", "model"])["rank"]
    assert (ranks["reference", "wordy"], ranks["exact", "wordy"], ranks["exact", "bad"]) == (1, 2, 3)
    assert any("1 significantly both ways" in finding for finding in found.findings)


def test_a_flip_needs_both_signs_to_be_significant():
    found = report(cell(right=0.72, wordy=0.6, model="wordy"), cell(right=0.7, model="terse"))
    (flip,) = found.flips.itertuples()
    assert flip.below_p_holm < 0.05 < flip.above_p_holm
    assert not flip.significant


def test_a_sign_that_one_of_many_parsers_barely_shows_is_no_significant_flip():
    """Six items all lean one way, so p is 0.03, and any of six parsers could have shown that by chance."""
    found = report(cell(right=0.76, wordy=0.6, model="wordy"), cell(right=0.7, model="terse"))
    (flip,) = found.flips.itertuples()
    assert flip.below_p_holm < 0.001 < 0.05 / 3 < flip.above_p_holm < 0.05
    assert not flip.significant


def test_a_flip_among_many_models_can_still_be_significant():
    others = [cell(right=0.0, model=f"m{number}") for number in range(40)]
    found = report(cell(right=1.0, wordy=0.9, model="wordy"), cell(right=0.6, model="terse"), *others)
    assert found.flips.significant.tolist() == [True]


def test_the_best_shot_count_and_whether_few_shot_helps_can_flip():
    found = report(cell(right=0.6, shots=0), cell(right=0.55, shots=1), cell(right=0.9, wordy=0.8, shots=5))
    assert found.flips[["kind", "first", "second", "significant"]].values.tolist() == [
        ["best", 0, 5, True],
        ["helps", 5, 0, True],
    ]


def test_spread_and_variance_with_and_without_exact():
    cells = [cell(right=0.6 + k / 5, wordy=0.4, model=model, shots=k) for model in "ab" for k in (0, 1)]
    nothing = {"never": lambda reply, labels: None}
    found = report(*cells)
    assert found.spreads.across_conditions.tolist() == pytest.approx([0.2, 0.2])
    f1 = found.scores.groupby(["model", "shots"]).f1
    assert found.spreads.across_parsers[0] == pytest.approx((f1.max() - f1.min()).max())
    shares = found.variance.set_index("source")
    assert shares.share["model"] == pytest.approx(0)
    assert (shares.share.sum(), shares.share_without_exact["shots"]) == pytest.approx((1, 1))
    assert report(*cells, parsers=nothing).spreads.across_parsers_without_exact[0] == pytest.approx(0.8)


def test_shares_of_variance_need_a_complete_grid():
    whole = cell(wordy=0.5, model="a", shots=0), cell(right=0.5, model="a", shots=1)
    found = report(*whole, cell(model="b", shots=0))
    assert found.variance.equals(report(*whole).variance)
    assert any(note.endswith("lacks a condition: b.") for note in found.notes)
    found = report(cell(model="a", shots=1), cell(model="b", shots=0))
    assert found.variance.empty
    assert any("has gaps" in note for note in found.notes)


def test_row_order_moves_no_result():
    rows = cell(right=0.7, wordy=0.3, shots=0) + cell(right=0.8, blank=0.1, shots=1)
    forward, backward = (json.loads(report(each).render("json")) | {"input": None} for each in (rows, rows[::-1]))
    assert forward == backward
