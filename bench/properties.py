"""What `labelparse.testing` finds, in the default parser and in its peers.

python -m bench.properties default --cases 100000    # exits with 1 on any failure
python -m bench.properties peers                     # in the environment that holds the peers
"""

import argparse
import sys
from collections import Counter
from functools import cache

from labelparse.testing import PROPERTIES, check
from labelparse.testing.generator.data import ANSWERS
from labelparse.testing.trials import plan

CLASSES = ["World", "Sports", "Business", "Science/Technology"]
OPTIONS = {"A": "oak", "B": "salmon", "C": "violin", "D": "cobalt"}
READINGS = [name for name, each in PROPERTIES.items() if each.by_kind]


def default(cases, seed):
    """Spread the cases evenly over the kinds of reply. Each of the other properties gets as many as one kind."""
    from labelparse import parse

    kinds = len(plan(None, "all", READINGS, ()))
    results = check(parse, cases=-(-cases // kinds), seed=seed)
    print(results)
    return results.passed


def as_function(peer):
    """Give the peer as `function(reply, labels)`, building it once for each order of the labels."""

    @cache
    def built(labels, texts):
        return peer(list(labels), dict(zip(labels, texts, strict=True)) if texts else None)

    def function(reply, labels):
        return built(tuple(labels), tuple(labels.values()) if isinstance(labels, dict) else None)(reply)

    return function


def peers(cases, seed):
    """Check each peer on the label sets that it supports. Succeed if each reads some answer as another label."""
    from bench.peers import PEERS

    print("| Peer | Labels | Cases | Wrong | Missed | Other faults | Shortest answer read as another |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    caught = set()
    for name, peer in PEERS.items():
        for title, labels, options in (("classes", CLASSES, None), ("options", OPTIONS, OPTIONS)):
            if peer(list(labels), options) is None:
                continue
            rows = check(as_function(peer), labels, cases=cases, seed=seed, timeout=20).rows
            by_kind = [row for row in rows.values() if row.name not in PROPERTIES]
            faults = sum((row.faults for row in by_kind), Counter())
            other = ", ".join(f"{row.name} ({row.worst})" for row in rows.values() if row.faults and row not in by_kind)
            wrong = [row.examples["wrong"] for row in by_kind if "wrong" in row.examples and row.name in ANSWERS]
            example = min(wrong, key=lambda failure: len(failure.reply), default=None)
            shown = f"`{example.reply!r}` {example.detail}" if example else ""
            tried = sum(row.cases for row in by_kind)
            print(f"| {name} | {title} | {tried} | {faults['wrong']} | {faults['missed']} | {other} | {shown} |")
            if wrong:
                caught.add(name)
    return caught == set(PEERS)


def main():
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("subject", choices=["default", "peers"])
    arguments.add_argument("--cases", type=int, help="default: in all (100,000). peers: for each kind (50).")
    arguments.add_argument("--seed", type=int, default=0)
    given = arguments.parse_args()
    run, cases = (default, 100_000) if given.subject == "default" else (peers, 50)
    sys.exit(0 if run(given.cases or cases, given.seed) else 1)


if __name__ == "__main__":
    main()
