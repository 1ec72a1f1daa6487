import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from labelparse.parsing.verdict.ensemble import Ensemble

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def train(folder, *flags):
    command = [sys.executable, "-m", "training", folder, "--networks=2", "--steps=200", "--generated=700", *flags]
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def test_one_command_trains_cross_validates_and_keeps_private_words_out(tmp_path):
    pytest.importorskip("sentence_transformers")
    rows = [
        {"id": f"{source}{n}", "source": source, "draw": "uniform", "labels": ["up", "down"], "reading": label}
        | {"output": f"Zqxwv{source} vbnmk. The answer is {label}."}
        for source in "abcd"
        for n, label in enumerate(["up", "down"] * 5)
    ]
    rows[0]["output"] = "Qqqjjj says the answer is up."
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    printed = train(tmp_path, "--folds=2", "--out", tmp_path / "weights.npz")
    right, wrong = re.search(r"\| uniform \| 40 \| (\S+) \| (\S+) \|", printed).groups()
    assert float(right) >= 90
    assert float(wrong) == 0
    words = Ensemble(tmp_path / "weights.npz").words
    assert "vbnmk" in words
    assert not {"qqqjjj", "zqxwva"} & words.keys()
