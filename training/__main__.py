"""Train the default parser's model and write its weights, then cross-validate it with whole sources left out."""

import argparse
import json
import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from labelparse.parsing.verdict.ensemble import WEIGHTS, Ensemble
from training import mixture
from training.ablation import PLACES, ablation_losses, ablation_report
from training.evaluate import Prediction, predict, report, threshold_report
from training.examples import Tokens, vocabulary
from training.fit import fit, vocabulary_indexes
from training.rows import OWN, SOURCES, Row, corpus_rows, read_rows, source_groups
from training.torch_network import TorchNetwork, save
from training.unread import label_unread
from training.word_vectors import word_vectors

NETWORKS = 4
STEPS = 3000


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    add = parser.add_argument
    add("read", nargs="+", type=Path, help="files or folders of JSON Lines with output, labels, reading and source")
    add("--unread", nargs="*", type=Path, default=[], help="folders of replies without readings")
    add("--plain", nargs="*", type=Path, default=[], help="files of plain cases, which must all be read right")
    add("--dry-run", action="store_true", help="cross-validate, and write no weights")
    add("--folds", type=int, default=5, help="0 skips the cross-validation")
    add("--networks", type=int, default=NETWORKS, help="networks in the ensemble, which differ by their seeds")
    add("--steps", type=int, default=STEPS, help="batches to train each network on")
    add("--generated", type=int, default=mixture.GENERATED, help="replies to make from templates")
    add("--seed", type=int, default=0)
    add("--out", type=Path, default=WEIGHTS, help="where the weights go; by default into the package")
    add("--predictions", type=Path, help="write each held-out row's id, label and confidence here")
    return parser.parse_args()


def assign_folds(rows: list[Row], groups: dict[str, str], folds: int) -> dict[str, int]:
    """A fold for each group of sources, so that the folds have about as many groups."""
    in_order = sorted({groups[row.source] for row in rows}, key=lambda group: zlib.crc32(group.encode()))
    return {group: place % folds for place, group in enumerate(in_order)}


def trainable(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.source not in SOURCES["test_only"]]


def main() -> None:
    args = arguments()
    torch.set_num_threads(1)  # The same seed then gives the same weights, whatever the number of cores.
    scored = [row for path in args.read for row in read_rows(path)]
    unsure, labelled = label_unread(args.unread)
    real = [*scored, *unsure, *corpus_rows()]
    groups = source_groups({row.source for row in (*real, *labelled)}, args.read)
    fold_of_group = assign_folds([*real, *labelled], groups, args.folds or 1)

    def fold_of(row: Row) -> int | None:
        """Sources with several labels a reply are too few to leave out whole, so they are split by item."""
        if row.multiple and row.draw != "single" and row.source != OWN:
            return zlib.crc32((row.item or row.id).encode()) % (args.folds or 1)
        return None if row.source == OWN else fold_of_group[groups[row.source]]

    tokens = Tokens()
    plain = [replace(row, source=OWN) for path in args.plain for row in read_rows(path)]
    items = mixture.build(trainable(real), trainable(labelled), plain, tokens, args.generated, args.seed)

    def words_of(chosen: list[mixture.Item]) -> list[str]:
        unchanged = (item for item in chosen if item.part in mixture.UNCHANGED)
        return vocabulary(((groups.get(item.row.source, OWN), item.example) for item in unchanged), tokens, OWN)

    vectors = word_vectors(words_of(items), (item.row.output for item in items if item.part in ("read", "written")))

    def train(chosen: list[mixture.Item], path: Path) -> tuple[TorchNetwork, list[str]]:
        words, examples = words_of(chosen), [item.example for item in chosen]
        pretrained = torch.stack([vectors[word] for word in words])
        must_pass = [item.example for item in chosen if item.part == "plain"]
        weights, seeds = mixture.weights(chosen), range(args.seed, args.seed + args.networks)
        networks = [fit(examples, weights, must_pass, tokens, words, pretrained, args.steps, seed) for seed in seeds]
        save(networks, words, path)
        return networks[0], words

    if not args.dry_run:
        train(items, args.out)
        print(f"Wrote {args.out}: digest {Ensemble(args.out).digest}, {args.out.stat().st_size:,} bytes.", flush=True)
    held_out: list[Prediction] = []
    unthresholded: list[Prediction] = []
    ablation = torch.zeros(len(PLACES))
    with TemporaryDirectory() as folder:
        for fold in range(args.folds):
            network, words = train(
                [item for item in items if fold_of(item.row) != fold], path := Path(folder, "fold.npz")
            )
            test_rows, model = [row for row in real if fold_of(row) == fold], Ensemble(path)
            held_out += predict(test_rows, model)
            unthresholded += predict(test_rows, model, min_confidence=0)
            if unseen := [item.example for item in items if item.part == "read" and fold_of(item.row) == fold]:
                ablation += ablation_losses(network, unseen, vocabulary_indexes(tokens, words))
    if held_out:
        print(f"{args.folds}-fold cross-validation, with whole sources left out:\n\n{report(held_out)}")
        print(f"\n{threshold_report(unthresholded)}\n\n{ablation_report(ablation)}")
    if args.predictions:
        lines = ({"id": each.row.id, "label": each.label, "confidence": each.confidence} for each in held_out)
        args.predictions.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")


if __name__ == "__main__":
    main()
