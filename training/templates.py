"""Replies made from the templates in `data/templates.toml`, and from those of `labelparse.testing`."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

from labelparse.testing import Case, sample
from labelparse.testing.runner import CASES
from labelparse.testing.trials import CaseRecipe, plan
from training.rows import DATA, Labels, Row

_FILE = tomllib.loads((DATA / "templates.toml").read_text("utf-8"))
PHRASES: dict[str, list[str]] = _FILE["phrases"]
_SETS = [each for family in _FILE["label-sets"].values() for each in family]
LABEL_WORDS = [word for each in _SETS for word in (each.values() if isinstance(each, dict) else each)]
_SLOT = re.compile(r"«([^«»]+)»")
_CHOICE = re.compile(r"‹([^‹›]*)›")
_REASONS = {"several-labels": "ambiguous", "label-list": "ambiguous", "option-conflict": "ambiguous"}
_REASONS |= {"off-list": "off-list", "refusal": "refusal"}
_REASONS |= dict.fromkeys(["no-answer", "only-rules-out", "cut-off-before"], "no-answer")


class Writer:
    """Fills templates for one label set. `cast` has the answer first, and then the other labels in a random order."""

    def __init__(
        self,
        random: Random,
        sentences: Sequence[str],
        labels: Labels | None = None,
        answer: str | None = None,
        least: int = 2,
        sets: Sequence[str] = ("names", "names", "letters", "options", "numbers"),
    ) -> None:
        self.random, self.sentences = random, sentences
        pool = [each for name in sets for each in _FILE["label-sets"][name] if len(each) >= least]
        self.labels: Labels = labels or random.choice(pool)
        self.cast = sorted(random.sample(list(self.labels), len(self.labels)), key=lambda label: label != answer)
        self.chosen = self.cast[:1]
        """The labels that «each» speaks for, and that «chosen» lists."""
        is_key = len(self.cast[0]) == 1
        forms = [
            "{key}",
            "{key}",
            "**{key}**",
            *(["({key})", "option {key}", "Option {key}"] if is_key else ['"{key}"']),
        ]
        if isinstance(self.labels, dict):
            forms += [
                "{key}) {text}",
                "({key}) {text}",
                "{key}. {text}",
                "{text} ({key})",
                "{text}",
                "{text}",
                '"{text}"',
            ]
        self._form = random.choice(forms)
        self.writes_keys = "{key}" in self._form

    def mention(self, label: str) -> str:
        """A label as this reply writes it in a sentence."""
        return self._form.format(key=label, text=self.labels[label] if isinstance(self.labels, dict) else "")

    def fill(self, template: str, subject: str | None = None) -> str:
        while (picked := _CHOICE.sub(lambda found: self.random.choice(found[1].split("¦")), template)) != template:
            template = picked
        return _SLOT.sub(lambda slot: self._slot(slot[1], subject), template)

    def _slot(self, name: str, subject: str | None) -> str:
        if name in PHRASES:
            return self.fill(self.random.choice(PHRASES[name]), subject)
        if name.lower() in ("x", "y", "z", "it"):
            label = subject if name.lower() == "it" else self.cast[min("xyz".index(name.lower()), len(self.cast) - 1)]
            assert label is not None
            return label if name.isupper() else self.mention(label)
        if name in ("x text", "y text") and isinstance(self.labels, dict):
            return self.labels[self.cast["xy".index(name[0])]]
        if name == "sentence":
            return " ".join(self.random.choices(self.sentences, k=self.random.choice((1, 1, 1, 2, 3))))
        if name == "clause":
            return self.random.choice(self.sentences).lower().rstrip(".")
        if name == "top":
            return list(self.labels)[-1]
        if name == "bottom":
            return next(iter(self.labels))
        if name == "any":
            return self.random.choice(self.cast)
        if name in ("all", "chosen", "others"):
            return self._listed(
                [each for each in self.labels if name == "all" or (each in self.chosen) == (name == "chosen")]
            )
        if name == "run":
            return "".join(label for label in self.labels if label in self.chosen)
        return self._each(*name.removeprefix("each ").split())

    def _listed(self, labels: list[str]) -> str:
        *most, last = map(self.mention, labels or self.cast[:1])
        return (
            ", ".join(most)
            + self.random.choice((", ", " and ", ", and ")[: 1 + 2 * (len(most) > 0)]) * bool(most)
            + last
        )

    def _each(self, head: str, right: str, wrong: str, separator: str = "line") -> str:
        """A line on each label: one way to head it, then a phrase from `right` or `wrong`. `-` leaves a label out."""
        heading, gap = self.random.choice(PHRASES[head]), self.fill(f"«{separator}»")
        heading = _CHOICE.sub(lambda found: self.random.choice(found[1].split("¦")), heading)
        in_order = list(self.labels)[:: self.random.choice((1,) * 9 + (-1,))]
        pools = [(label, right if label in self.chosen else wrong) for label in in_order]
        return gap.join(self.fill(f"{heading}«{pool}»", label) for label, pool in pools if pool != "-")


def from_templates(count: int, random: Random, sentences: Sequence[str]) -> Iterator[Row]:
    """Rows from the training templates, each kind as often as its weight says."""
    kinds = list(_FILE["kinds"].values())
    for kind in random.choices(kinds, [kind.get("weight", 1) for kind in kinds], k=count):
        writer = Writer(random, sentences, least=kind.get("least", 2), sets=kind.get("sets", _FILE["usual-sets"]))
        reading: str | list[str] | None = writer.cast[0]
        if kind["reading"] == "chosen":
            writer.chosen = writer.cast[: random.randint(1, len(writer.cast) - 1)]
            reading = writer.chosen
        elif kind["reading"] != "x":
            readings: dict[str, str | list[str]] = {"all": writer.cast, "empty": [], "tie": "tie"}
            reading = readings.get(kind["reading"])
        output = writer.fill(random.choice(kind["templates"]))
        labels = list(writer.labels) if writer.writes_keys and random.random() < 0.3 else writer.labels
        yield Row(output, labels, reading, kind["reading"], multiple=kind.get("multiple", False))


def _default_check(most: int) -> Iterator[Case]:
    """The very cases of `labelparse check` with its default seed, which the default parser has to pass."""
    for multiple in (False, True):
        subjects = plan(None, "all", None, (), multiple)
        for place, subject in enumerate(subjects):
            turns = range(min(CASES, most // len(subjects)) if subject.property.by_kind else 0)
            yield from (CaseRecipe(place, 0, turn).build(subjects)[0] for turn in turns)


def from_property_tests(count: int, seed: int) -> Iterator[Row]:
    """The replies that `labelparse check` generates, which follow the same rules."""
    for case in chain(sample(count, seed=seed), sample(count // 8, seed=seed, multiple=True), _default_check(count)):
        reading = list(case.expected) if isinstance(case.expected, tuple) else case.expected
        if set(case.also) <= {None}:
            yield Row(case.reply, case.labels, reading, _REASONS.get(case.kind), bool(case.also), case.multiple)
