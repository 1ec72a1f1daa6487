"""Controls: the same demonstrations in other orders, and with labels drawn at random."""

from collections.abc import Iterator, Sequence

from labelparse.replies.designs import RANDOM_LABELS, SHUFFLED
from labelparse.study.conditions import Condition
from labelparse.study.items import Item
from labelparse.study.sampling import draw, shuffled
from labelparse.study.sections import Controls


def controlled(plain: Condition, controls: Controls, labels: Sequence[str], seed: int) -> Iterator[Condition]:
    shown = plain.demonstrations
    if controls.orders and len(shown) > 1:
        orders = [tuple(shuffled(shown, draw(seed, "order", run))) for run in range(controls.orders)]
        yield Condition(SHUFFLED, plain.shots, orders, per_draw=1)
    if controls.random_labels:
        seeds = [draw(seed, "label", run) for run in range(controls.random_labels)]
        relabelled = [tuple(_relabelled(item, labels, each) for item in shown) for each in seeds]
        yield Condition(RANDOM_LABELS, plain.shots, relabelled, per_draw=1)


def _relabelled(item: Item, labels: Sequence[str], seed: int) -> Item:
    """Every label is as likely, the right one included, so that the label says nothing of the text."""
    offered = [key for key, _ in item.options] or labels
    return item._replace(label=offered[draw(seed, item.id) % len(offered)])
