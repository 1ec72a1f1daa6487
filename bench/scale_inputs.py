"""The inputs of `bench.scale`: the given replies, and studies of made-up texts that serve for timing only."""

import json
import pickle
import random
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path

from labelparse import bench
from labelparse.replies import Reply

LABELS = ["World", "Sports", "Business", "Science"]
_COLUMNS = "task", "model", "shots", "condition", "repeat", "item", "gold", "output", "labels", "options"
_WORDS = ["".join(random.Random(n).choices("etaoinshrdlucmfwyp", k=2 + n % 7)) for n in range(5000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_STUDY = """
task = "made-up"
labels = {labels}
models = [{model}]
sample = {items}
prompt.instruction = "Pick one of {{labels}}."
data.path = "items.csv"
{design}
"""


def write_replies(folder: Path, replies: Sequence[Reply]) -> None:
    """The replies as a file, and their report with nothing yet computed, from which each output starts."""
    rows = ({name: getattr(reply, name) for name in (*_COLUMNS, "finish_reason")} for reply in replies)
    (folder / "replies.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "report.pickle").write_bytes(pickle.dumps(bench(folder / "replies.jsonl", progress=False)))


def write_studies(folder: Path, scale: int, url: str) -> None:
    """Study files and their data. `url` is a mock provider's."""
    dice = random.Random(0)

    def texts(count: int, words: int) -> Iterable[str]:
        return (" ".join(dice.choices(_WORDS, cum_weights=_ZIPF, k=words)) for _ in range(count))

    for name, count in ("items", 1000 * scale), ("examples", 8):
        rows = (f"{text},{LABELS[number % 4]}\n" for number, text in enumerate(texts(count, 20)))
        (folder / f"{name}.csv").write_text("text,label\n" + "".join(rows))
    megabyte = "".join(f"{text.capitalize()}, they said.\n" for text in texts(2500, 100))[: 10**6]
    (folder / "web.txt").write_text(megabyte * 10 * scale)
    scripted, policies = '"scripted/model"', '["label-random", "label-similar"]'
    served = f'{{name = "openai/mock", api_base = "{url}", context = 1_000_000}}'
    many = f"many_shot.per_class = [{50 * scale}]"
    studies = {
        "plain": (scripted, 500 * scale, "shots = [0, 4]"),
        "many-served": (served, 100, many),
        "served": (served, 50 * scale, "shots = [0, 4]"),
        "many": (scripted, 100, f"{many}\nmany_shot.policies = {policies}"),
        "audit": (scripted, 100 * scale, 'data.examples = "examples.csv"\naudit = {pairs = true, margin = 0.2}'),
        "overlap": (scripted, 1000, 'controls.overlap = ["web.txt"]'),
    }
    for name, (model, items, design) in studies.items():
        (folder / f"{name}.toml").write_text(_STUDY.format(labels=LABELS, model=model, items=items, design=design))
