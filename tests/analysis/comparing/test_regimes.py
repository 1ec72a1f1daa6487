import pytest

from labelparse import bench
from labelparse.analysis import Thresholds
from labelparse.analysis.comparing.regimes import classify_curve
from tests.helpers.made import LABELS, cell

SHOTS = 0, 1, 2, 3, 5, 8
# The paper quotes some points of each curve. The others follow its description of the curve's shape.
PAPER = {
    "gemini": ("calibrated", (0.890, 0.905, 0.922, 0.915, 0.905, 0.910)),
    "gpt-4o-mini": ("calibrated", (0.845, 0.825, 0.870, 0.880, 0.885, 0.897)),
    "llama-8b": ("format-dependent", (0.525, 0.865, 0.866, 0.840, 0.780, 0.550)),
    "scout": ("zero-shot specialist", (0.877, 0.695, 0.810, 0.730, 0.720, 0.820)),
    "llama-70b": ("U-shaped", (0.907, 0.700, 0.635, 0.720, 0.785, 0.780)),
}


def regimes(curves, **options):
    rows = [
        row
        for model, curve in curves.items()
        for shots, right in zip(SHOTS, curve, strict=False)
        for row in cell(200, right, model=model, shots=shots)
    ]
    found = bench(rows, labels=LABELS, **options).regimes
    return found[found.parser == "reference"].set_index("model")


def test_the_papers_curves_land_in_its_regimes():
    found = regimes({model: curve for model, (_, curve) in PAPER.items()})
    assert found.regime.to_dict() == {model: regime for model, (regime, _) in PAPER.items()}
    assert "k = 1" in found.recommendation["llama-8b"]


def test_thresholds_are_parameters():
    flat = {"flat": (0.6, 0.61, 0.6)}
    assert regimes(flat).regime["flat"] == "undetermined"
    assert regimes(flat, thresholds=Thresholds(strong=0.55, weak=0.3)).regime["flat"] == "calibrated"


@pytest.mark.parametrize(
    ("curve", "verdicts", "advice"),
    [
        ({1: 0.9, 2: 0.9}, {}, "Measure 0"),
        ({0: 0.9, 1: 0.5, 2: 0.5}, {1: "undetermined", 2: "undetermined"}, "avoid few-shot"),
        ({0: 0.5, 1: 0.9}, {1: "better"}, "try 1 or 2"),
        ({0: 0.75, 1: 0.8, 2: 0.9}, {1: "better", 2: "better"}, "Use k = 2"),
        ({0: 0.75, 1: 0.75, 2: 0.75}, dict.fromkeys((1, 2), "no difference shown"), "Use zero-shot"),
        ({0: 0.4, 1: 0.4, 2: 0.4}, dict.fromkeys((1, 2), "no difference shown"), "Zero-shot is weak"),
    ],
)
def test_an_undetermined_regime_still_has_advice(curve, verdicts, advice):
    found = classify_curve(curve, verdicts, Thresholds())
    assert found.name == "undetermined"
    assert advice in found.recommendation


def test_a_model_that_fails_is_never_advised_to_use_zero_shot():
    found = regimes({"flat": (0.01, 0.01, 0.01), "falling": (0.25, 0.05, 0.05), "rising": (0.01, 0.1, 0.2)})
    assert found.recommendation.str.startswith("The model fails").all()


def test_impossible_thresholds_are_refused():
    with pytest.raises(ValueError, match="must not exceed strong"):
        Thresholds(strong=0.5)
    with pytest.raises(ValueError, match="between 0 and 1"):
        Thresholds(strong=85)
