"""How often a re-scoring model reads a reply's label, and how often it invents one.

The replies are a seeded sample of the bundled corpus's annotated ones, so the result does not depend on any parser.
"""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from labelparse.llm import Rescorer
from labelparse.parsing.labels import LabelSet

CORPUS = Path(__file__).parents[1] / "corpus"


def annotated_replies() -> list[dict]:
    """The corpus's distinct replies that are neither empty nor marked as arguable."""
    files = sorted(CORPUS.rglob("readings.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return [row for row in rows if row["output"].strip() and not row.get("arguable")]


def outcome(row: dict, index: int | None) -> str:
    """What the model gave, beside the annotated label."""
    if index is None:
        return "no label"
    if row["reading"] is None:
        return "a label"
    return "the same label" if row["labels"][index] == row["reading"] else "another label"


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--model", default="local/ibm-granite/granite-3.3-2b-instruct")
    arguments.add_argument("--api-base")
    arguments.add_argument("--api-key-env")
    arguments.add_argument("--dtype", default="bfloat16", help="of a local model")
    arguments.add_argument("--sample", type=int, default=30, help="replies with a label, and as many without")
    arguments.add_argument("--seed", type=int, default=0)
    args = arguments.parse_args()

    dtype = args.dtype if args.model.startswith("local/") else None
    rescorer = Rescorer(args.model, args.api_base, api_key_env=args.api_key_env, dtype=dtype)
    rows = annotated_replies()
    random.Random(args.seed).shuffle(rows)
    start = time.process_time()
    print("| The reply has | The model gives | Replies | 95% Wilson interval |\n" + "| --- " * 4 + "|")
    for kind, has_label in {"no label": False, "a label": True}.items():
        sample = [row for row in rows if (row["reading"] is not None) == has_label][: args.sample]
        indexes = rescorer.read_each((row["output"], LabelSet(row["labels"])) for row in sample)
        for given, count in Counter(map(outcome, sample, indexes)).most_common():
            low, high = binomtest(count, len(sample)).proportion_ci(method="wilson")
            print(f"| {kind} | {given} | {count} of {len(sample)} | {low:.0%} to {high:.0%} |", flush=True)
    print(f"\n{rescorer.signature}: {rescorer.usage}, {time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main()
