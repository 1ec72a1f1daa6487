"""Making up label sets, for callers who give none."""

import string
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal

from labelparse.testing.generator.data import LABEL_SETS
from labelparse.testing.generator.sampler import Pick, pick_each
from labelparse.testing.generator.vocabulary import AnyLabels

Sets = Literal["all", "classes", "options"]
Family = Callable[[Pick], AnyLabels]

_STYLES: list[Callable[[list[str]], str]] = [
    "_".join,
    lambda parts: " ".join(parts).title(),
    lambda parts: "_".join(parts).upper(),
    "-".join,
    lambda parts: "".join(map(str.capitalize, parts)),
]
# Capitals are listed more than once because they are by far the commonest keys.
_KEYS: list[Sequence[str]] = [*[string.ascii_uppercase] * 4, string.ascii_lowercase, [str(n) for n in range(1, 27)]]


def _familiar(names: list[str], pick: Pick) -> list[str]:
    return list(pick_each(pick, names))


def _compounds(pick: Pick) -> list[str]:
    """Names of one to three words, some of which share their first."""
    style, words = pick(_STYLES), pick_each(pick, LABEL_SETS["words"])
    shared = next(words)
    return [style([shared] * pick((0, 1)) + list(islice(words, pick((1, 2))))) for _ in range(pick(range(2, 10)))]


def _nonsense(pick: Pick) -> list[str]:
    """Names that are in nobody's word list."""
    style, syllables = pick(_STYLES), pick_each(pick, LABEL_SETS["syllables"])
    return [style(["".join(islice(syllables, pick((2, 3))))]) for _ in range(pick(range(2, 5)))]


def _letters(pick: Pick) -> list[str]:
    return list(string.ascii_uppercase[: pick((2, 4, 5, 10))])


def _options(texts: list[str], pick: Pick) -> dict[str, str]:
    numeric = any(character.isdigit() for character in texts[0])
    keys = pick(_KEYS[:-1] if numeric else _KEYS)
    count = len(texts) if len(texts) <= 4 else pick((2, 4, 5, len(texts)))
    return dict(zip(keys, texts[:count], strict=False))


_CLASSES: list[Family] = [*(partial(_familiar, names) for names in LABEL_SETS["names"]), *[_compounds, _nonsense] * 3]
_OPTIONS: list[Family] = [partial(_options, texts) for texts in LABEL_SETS["texts"]]
FAMILIES: dict[str, list[Family]] = {
    "all": [*_CLASSES, *_OPTIONS * 3, _letters, _letters],
    "classes": _CLASSES,
    "options": _OPTIONS,
}


def synthetic_label_sets(pick: Pick, sets: Sets) -> Iterator[AnyLabels]:
    """Yield a label set of each family, in a random order, until the caller has one that suits."""
    if sets not in FAMILIES:
        raise ValueError(f"sets={sets!r} must be one of {', '.join(FAMILIES)}")
    return (family(pick) for family in pick_each(pick, FAMILIES[sets]))
