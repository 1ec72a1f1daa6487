"""Hypothesis strategies for replies and label sets. They need the `testing` extra."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from labelparse._util.extras import needs_extra
from labelparse.testing.generator.cases import Case, OneOrMore, add_layers, applicable_kinds, build_case, known_names
from labelparse.testing.generator.data import ANSWERS, MULTIPLE_ANSWERS, MULTIPLE_NON_ANSWERS, NON_ANSWERS
from labelparse.testing.generator.synthetic_labels import Sets, synthetic_label_sets
from labelparse.testing.generator.vocabulary import AnyLabels

with needs_extra("testing"):
    from hypothesis import reject
    from hypothesis import strategies as st

__all__ = ["answers", "label_sets", "non_answers", "replies", "wrapped"]

T = TypeVar("T")
LAYERS = ("preamble", "sign-off", "run-on", "reasoning", "chat-tokens", "noise")


def _pick(draw: st.DrawFn, choices: Sequence[T]) -> T:
    return choices[0] if len(choices) == 1 else choices[draw(st.integers(0, len(choices) - 1))]


def label_sets(*, sets: Sets = "all") -> st.SearchStrategy[AnyLabels]:
    """Lists of class names, {key: text} mappings of options, or both, as `sets` says."""

    @st.composite
    def strategy(draw: st.DrawFn) -> AnyLabels:
        return next(synthetic_label_sets(partial(_pick, draw), sets))

    return strategy()


def replies(
    labels: AnyLabels = None, *, kinds: OneOrMore | None = None, sets: Sets = "all", multiple: bool = False
) -> st.SearchStrategy[Case]:
    """Replies with their readings, of the given `kinds` or of all.

    `labels` is a label set, a strategy for label sets, or None for made-up ones as `sets` says. With `multiple`,
    a reply may select several labels.
    """
    varies = isinstance(labels, st.SearchStrategy)
    chosen = applicable_kinds(kinds, None if varies else labels, "all" if varies else sets, multiple)

    @st.composite
    def strategy(draw: st.DrawFn) -> Case:
        return build_case(partial(_pick, draw), chosen, draw(labels) if varies else labels, sets) or reject()

    return strategy()


def answers(labels: AnyLabels = None, *, sets: Sets = "all", multiple: bool = False) -> st.SearchStrategy[Case]:
    """Replies that commit to a label."""
    return replies(labels, kinds=MULTIPLE_ANSWERS if multiple else ANSWERS, sets=sets, multiple=multiple)


def non_answers(labels: AnyLabels = None, *, sets: Sets = "all", multiple: bool = False) -> st.SearchStrategy[Case]:
    """Replies that give no label."""
    return replies(labels, kinds=MULTIPLE_NON_ANSWERS if multiple else NON_ANSWERS, sets=sets, multiple=multiple)


def wrapped(cases: st.SearchStrategy[Case], *, layers: OneOrMore = LAYERS) -> st.SearchStrategy[Case]:
    """The `cases`, which may be your own, inside some of the `layers`. Each keeps its reading.

    The layers are `preamble`, `sign-off`, `run-on`, `reasoning`, `chat-tokens` and `noise`, from the inside out.
    """
    asked = known_names("layers", layers, LAYERS)

    @st.composite
    def strategy(draw: st.DrawFn) -> Case:
        chosen = [layer for layer in LAYERS if layer in asked and draw(st.booleans())]
        return add_layers(partial(_pick, draw), draw(cases), chosen)

    return strategy()
