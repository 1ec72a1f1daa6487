"""Telling the reply, the gold and the stored predictions apart, which all look like answers."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import TypeVar

from labelparse.replies.columns.fields import (
    REPLY_KINDS,
    SampledField,
    is_response,
    quoted,
    read_with,
    replies_in,
    share,
)
from labelparse.replies.columns.roles import DERIVED, ROLE_WORDS, flag, names_model, usual_columns, words
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import NoRepliesError, column_key, listed, shown

T = TypeVar("T")
REORDERED = re.compile(r"(?i)swap|revers|flip|shuffl|permut|rotat")
_GENERIC = ROLE_WORDS | {"model", "llm", "full", "text", "content", "judge", "grader", "evaluator"}
_MOST_LABELS = 200


def ask(file: str, role: str, fields: Sequence[SampledField], more: str = "") -> ValueError:
    """The error for fields that would give different scores, with the flag for each."""
    names = " and ".join(map(shown, (each.name for each in fields[:6])))
    flags = " or ".join(flag(role, each.name) for each in fields[:6])
    return ValueError(f"{file}: {names} could each be the {role} column; choose with {flags}{more}")


def _prefer(things: list[T], test: Callable[[T], object]) -> list[T]:
    """Those that pass a test, or all if none does."""
    return list(filter(test, things)) or things


class Chooser:
    """Chooses among the fields that have no other role. The default parser reads the sample only where names fail."""

    def __init__(
        self, file: str, fields: list[SampledField], settings: ReadSettings, joined: Collection[str], scoring: bool
    ) -> None:
        self.file, self.settings, self.scoring = file, settings, scoring
        self.all = fields
        self.fields = [each for each in fields if each.filled]
        self.own = [each for each in self.fields if each.keys[0] not in joined]
        self.has_gold_file = bool(joined)
        self.warnings: list[str] = []
        self._alpaca_key = self._alpaca()

    def outputs(self, gold: SampledField | None) -> list[SampledField]:
        """The fields that hold raw replies."""
        golds = [gold] if gold else self._named_gold()
        named = [each for each in self.own if each.kind in REPLY_KINDS and each is not self._alpaca_key]
        every = named
        named = [each for each in named if each.kind != "model" or not each.numeric or _are_answers(each, golds)]
        named += [each for each in self.own if each.kind == "answer" and self._is_models_answer(each, golds, named)]
        golds = [each for each in golds if each not in named]
        labels = self._labels(golds)
        if not golds and not self.has_gold_file:  # A `score` or a `result` on its own is more often a summary's.
            named = [each for each in named if not _is_mere_result(each) or self._gives(each, labels) >= 0.5]
        # A data set may have a `grade` or a `score` of its own.
        named = [each for each in named if not (golds and _is_mark(each)) or self._could_answer(each, labels, golds)]
        if not named:
            return self._by_contents(labels, golds)
        likely = _prefer(named, lambda each: not each.words & DERIVED)
        likely = _prefer(likely, lambda each: not each.numeric or each.label_like or _are_answers(each, golds))
        if not _is_family(likely):  # A copy of the gold is no reply, unless there is no other.
            likely = _prefer(likely, lambda each: len(each.filled) < 10 or all(each.plain != g.plain for g in golds))
        if len(likely) > 1 and labels:
            label_sets = [labels, *(self._labels([each]) for each in golds if len(golds) > 1)]
            answering = _prefer(likely, lambda each: any(self._answers(each, own, likely) for own in label_sets if own))
            silent = [each for each in likely if each not in answering and each.kind == "reply" and not each.bare]
            if silent and all(each.bare for each in answering) and not _is_family(likely):
                raise ask(self.file, "output", [*silent, *answering])
            likely = answering
        pool = [each for each in likely if not each.bare] or self._among_bare(likely, golds)
        # One model's replies may be bare, or give no label, and it is a run all the same.
        for each in dict.fromkeys([*named, *every]):
            is_sibling = each.kind == pool[0].kind and _run_words(each) and _run_words(pool[0])
            is_measure = each not in named and len(each.values) > 1 and max(map(len, each.values)) < 20
            if each not in pool and is_sibling and not is_measure and _is_family([each, *pool]):
                pool.append(each)
        pool = self._one_or_family(sorted(pool, key=self.fields.index))
        self._check_one_order(pool[0], golds)
        return pool

    def gold(self, outputs: list[SampledField], has_options: bool) -> SampledField | None:
        """The field that holds the right answers, if any does."""
        named = [each for each in self._named_gold() if each not in outputs]
        if len(named) == 1 and named[0].numeric and not self.settings.labels and not has_options:
            for each in (
                each for each in self.fields if each.kind == "unknown" and each.label_like and each not in outputs
            ):
                is_its_name = not each.numeric and each.determines(named[0]) and named[0].determines(each)
                if is_its_name and self._gives(outputs[0], each.values) >= 0.5:
                    return each
        if len(named) == 1:
            return named[0] if usual_columns("gold", [named[0].keys[-1]]) or self._fits_labels(named[0]) else None
        if named:
            return self._best_gold(named, outputs[0], has_options)
        return self._gold_by_contents(outputs) if self.scoring or not self.settings.labels else None

    def predictions(
        self, outputs: list[SampledField], gold: SampledField | None, chosen: list[SampledField] | None
    ) -> dict[SampledField, list[SampledField]]:
        """For each output, the fields that hold what someone's parser made of it."""
        others = [each for each in self.all if each not in outputs and each is not gold and each.kind != "other"]
        usual = [each for each in others if usual_columns("extracted", [each.name])]
        others = [
            each
            for each in others
            if each in self.own and each.bare and each.kind in (*REPLY_KINDS, "answer", "unknown")
        ]
        found = {}
        for output in outputs:
            own = [
                each
                for each in chosen or dict.fromkeys([*usual, *others])
                if _belongs(each, output, len(outputs) > 1) or (chosen and len(outputs) == 1)
            ]
            found[output] = [each for each in own if chosen or each in usual or self._is_parse(each, output, gold)]
            if gold and not chosen:  # Where a reply answers several questions, each has its own parse.
                found[output] = _prefer(
                    found[output], lambda each: each.numeric or each in usual or each.shares_values(gold)
                )
        return found

    def is_never_contradicted(self, gold: SampledField, output: SampledField) -> bool:
        """Whether an `answer` says what each of many replies does, as a parse of them would."""
        if gold.words != {"answer"} or output.bare or len(gold.filled) < 30:
            return False
        said = read_with(gold.values[:_MOST_LABELS], output.texts)
        return share(said) >= 0.8 and gold.agreement(said) == 1

    def is_taken_apart(self, output: SampledField) -> bool:
        """Whether the replies' reasoning was copied to a column of its own."""
        return any(
            share(part in text for part, text in zip(each.texts, output.texts, strict=True) if part) > 0.5
            for each in self.own
            if each.kind == "reasoning" and each is not output and not each.bare
        )

    def _alpaca(self) -> SampledField | None:
        """In data of the Alpaca kind, `output` is the right answer and the model's stands beside it."""
        names = {column_key(each.name): each for each in self.own}
        beside = any(
            each.kind in REPLY_KINDS and each is not names.get("output") and not each.words & DERIVED
            for each in self.own
        )
        key = names.get("output")
        return key if "instruction" in names and key and key.bare and beside else None

    def _named_gold(self) -> list[SampledField]:
        if exact := [each for each in self.all if column_key(each.name) == "gold"]:
            return exact[:1]
        named = [each for each in self.fields if each.kind in ("gold", "answer")]
        named = [each for each in named if not (each.words == {"correct"} and (each.boolean or each.numeric))]
        usual = [each for each in named if usual_columns("gold", [each.name])]
        named = [each for each in named if not (usual and each.is_nested and each.kind == "answer")]
        found = [each for each in named if each.bare] or [
            each for each in usual if each.kind == "gold" or len(usual) == 1
        ]
        return found or ([self._alpaca_key] if self._alpaca_key else [])

    def _labels(self, golds: Sequence[SampledField]) -> list[str]:
        """Labels to try the replies with. Numbers in gold may be positions, which replies need not use."""
        given = list(map(str, self.settings.labels or self.settings.gold_map.values()))
        return (
            list(filter(None, given))
            or [v for each in golds if each.bare and not each.numeric for v in each.values][:_MOST_LABELS]
        )

    def _gives(self, each: SampledField, labels: Sequence[str]) -> float:
        """The share of a field's texts that give one of the labels."""
        return share(read_with(labels, each.filled[:60])) if labels else 0.0

    def _could_answer(self, each: SampledField, labels: Sequence[str], golds: list[SampledField]) -> bool:
        return each.numeric or _are_answers(each, golds) or self._gives(each, labels) >= 0.1

    def _answers(self, each: SampledField, labels: Sequence[str], beside: list[SampledField]) -> bool:
        """Whether a field gives the labels. What a judge was shown may by chance, and then differs from the verdict."""
        said = read_with(labels, each.texts)
        given = share(label for label, text in zip(said, each.texts, strict=True) if text)
        stored = [other for other in beside if other.bare and other.kind == "prediction" and not other.numeric]
        if each.bare or given >= 0.6 or not stored:
            return given >= 0.1
        return given >= 0.1 and any(other.agreement(said) >= 0.75 for other in stored)

    def _check_one_order(self, output: SampledField, golds: list[SampledField]) -> None:
        """Two replies about two candidates are usually a judge's, one for each order."""
        root = next(each for each in self.all if each.keys == output.keys[:1])
        is_twice = share(isinstance(cell, list) and len(cell) == 2 for cell in root.cells) > 0.9
        is_twice = is_twice and ("[]" in output.name or (output is root and len(replies_in(root.cells[0])) == 2))
        texts = [each for each in self.fields if not each.bare and not each.is_nested]
        if golds and self.scoring and is_twice and any(map(_is_pair, combinations(texts, 2))):
            first = output.name.replace("[]", "[0]") if output.is_nested else f"{quoted(output.name)}[0]"
            raise ValueError(
                f"{self.file}: each row has two replies about two candidates. If they changed places, each order needs"
                f" its own gold, and {flag('output', first)} scores the first;"
                f" if not, add {flag('output', output.name)}"
            )

    def _is_models_answer(self, each: SampledField, golds: list[SampledField], named: list[SampledField]) -> bool:
        """Whether a field with a name such as `answer` holds replies, and not the gold."""
        others = [other for other in golds if other is not each]
        if each.words == {"correct"} or any(not other.bare or other.kind == "reply" for other in named):
            return False
        if not each.bare:
            # Alone, or beside options, it is more likely a data set's own answer.
            has_options = any(other.words & {"option", "choice"} for other in self.all)
            return bool(named) or self.has_gold_file or (bool(others) and not (has_options and _is_short(each)))
        if named or "label" in each.words:
            return False
        numbered = [other for other in self.own if other.kind == "answer" and any(map(str.isdigit, other.words))]
        differs = any(0 < other.agreement(each.plain) < 1 for other in others if other not in numbered)
        return self.has_gold_file or differs or (len(numbered) > 2 and each in numbered)

    def _by_contents(self, labels: Sequence[str], golds: list[SampledField]) -> list[SampledField]:
        """Replies under a name that says nothing: a field whose texts give the labels, or a conversation."""
        if usual := usual_columns("output", (each.name for each in self.all)):  # Every reply in the sample is empty.
            return [each for each in self.all if each.name == usual[0]]
        unknown = [each for each in self.own if each.kind == "unknown" and each not in golds and not each.numeric]
        chats = [each for each in unknown if share(map(is_response, each.cells)) > 0.5]
        if not labels:  # The gold's name may say nothing either.
            labels = [value for each in unknown if each.label_like for value in each.values if len(value) > 2]
            unknown = [each for each in unknown if not each.bare]
        answering = chats or [each for each in unknown if self._gives(each, labels[:_MOST_LABELS]) >= 0.5]
        # A name for each gold value, such as `sentiment` beside `label`, is part of the data set.
        if not answering or (
            golds and all(each.bare and each.determines(golds[0]) and "model" not in each.words for each in answering)
        ):
            names = listed((each.name for each in self.all if not each.is_nested), 20)
            raise NoRepliesError(
                f"{self.file} has no column of replies among {names}; name it, as in --column output=NAME"
            )
        pool = _prefer(answering, lambda each: not each.bare)
        if len(pool) > 1 and not all("model" in each.words for each in pool):
            raise ask(self.file, "output", pool, ", or give several to score each as a model")
        self.warnings.append(
            f"The reply was taken to be {listed(each.name for each in pool)} from its contents, not its name."
        )
        return pool

    def _among_bare(self, named: list[SampledField], golds: list[SampledField]) -> list[SampledField]:
        """Bare labels are the reply only where no prose beside them says the same."""
        stored = [each for each in named if each.kind == "prediction"]
        if replies := [each for each in named if each.kind == "reply"]:
            # Without gold, two columns that disagree may be the gold and the reply.
            rivals = [
                each for each in stored if usual_columns("output", [each.name]) and not each.numeric and not golds
            ]
            return replies + [each for each in rivals if each.agreement(read_with(each.values, replies[0].texts)) < 0.7]
        stored = stored or [each for each in named if each.kind == "answer"]
        if len({tuple(each.plain) for each in stored}) == 1 and stored[0].label_like:
            for each in (each for each in self.own if each.kind in ("unknown", "reasoning") and not each.bare):
                said = read_with(stored[0].values, each.texts)
                if share(said) >= (0.9 if each.kind == "reasoning" else 0.6) and stored[0].agreement(said) >= 0.9:
                    return [each]
        return _prefer(named, lambda each: each.kind != "answer")

    def _one_or_family(self, pool: list[SampledField]) -> list[SampledField]:
        if len(pool) > 1 and not _is_family(pool):
            pool = _prefer(pool, lambda each: each.words & {"raw", "full"})
            pool = _prefer(pool, lambda each: column_key(each.name) == "output")
            pool = _prefer(pool, lambda each: each.kind != "model")
            if len({tuple(each.texts) for each in pool}) == 1:
                return pool[:1]
        if len(pool) == 1:
            return pool
        if reordered := [each for each in pool if REORDERED.search(each.name)]:
            more = "; where the options change places, each order needs its own gold"
            raise ask(self.file, "output", reordered if len(reordered) > 1 else pool, more)
        if _is_pair(pool) or not _is_family(pool):
            question = ask(self.file, "output", pool, ", or give several to score each as a run")
            raise NoRepliesError(str(question)) if _is_pair(pool) else question
        return pool

    def _fits_labels(self, gold: SampledField) -> bool:
        known = {str(each).casefold() for each in (*(self.settings.labels or ()), *self.settings.gold_map)}
        return not known or gold.numeric or share(text.casefold() in known for text in gold.plain if text) >= 0.5

    def _best_gold(self, named: list[SampledField], output: SampledField, has_options: bool) -> SampledField | None:
        named = _prefer(named, self._fits_labels)
        if mapped := [each for each in named if set(each.values) & set(self.settings.gold_map)]:
            named = mapped
        if has_options:  # Texts and positions stand for the same option as a letter does.
            named = _prefer(named, lambda each: each.kind == "gold" or each.label_like)
        said = read_with([value for each in named if each.label_like for value in each.values], output.texts)
        used = {
            each: share(label and label.casefold() in {v.casefold() for v in each.values} for label in said)
            for each in named
        }
        first = max(
            named, key=lambda each: (round(used[each], 1), not each.numeric, each.label_like, each.kind == "gold")
        )
        if all(each.plain == first.plain or _say_the_same(first, each) for each in named):
            return first
        likely = _prefer(
            named, lambda each: used[each] >= 0.2 or each.numeric or self._gives(output, each.values) >= 0.8
        )
        # Beside `ground_truth`, an `answer` is the model's. A `target` may be what a stance is about.
        certain = [each for each in likely if each.kind == "gold" and not each.words <= {"target", "reference"}]
        if len(certain) == 1:
            return certain[0]
        if len(likely) == 1 and likely[0].agreement(said) < 0.95:
            return likely[0]
        if not self.scoring and self.settings.labels:
            return None
        raise ask(self.file, "gold", certain or named)

    def _gold_by_contents(self, outputs: list[SampledField]) -> SampledField | None:
        """Gold under a name such as `sentiment`: replies give its values, and unlike a parse it contradicts some."""
        output, found = outputs[0], []
        for each in self.fields:
            if (
                each.kind == "unknown"
                and each not in outputs
                and each.label_like
                and not each.numeric
                and self._fits_labels(each)
            ):
                said = read_with(each.values, output.texts)
                if share(said) >= 0.5 and (len(outputs) > 1 or each.agreement(said) < 0.95):
                    found.append(each)
        if not found:
            return None
        gold = found[0] if len(found) == 1 else self._best_gold(found, output, False)
        if gold:
            self.warnings.append(
                f"Gold was taken to be {shown(gold.name)} from its contents, not its name;"
                " if there is none, add --column gold="
            )
        return gold

    def _is_parse(self, each: SampledField, output: SampledField, gold: SampledField | None) -> bool:
        """Whether a field of bare values holds someone's reading of the reply."""
        by_name = each.kind == "prediction"
        if not by_name and (
            not each.label_like or each.numeric or (gold and (each.determines(gold) or each.kind == "unknown"))
        ):
            return False
        labels = {label.casefold() for label in (*map(str, self.settings.labels or ()), *(gold.values if gold else ()))}
        if by_name and not each.numeric and share(text.casefold() in labels for text in each.plain if text) >= 0.5:
            return True
        if by_name and not each.numeric and not each.boolean and usual_columns("output", [each.name]):
            return True
        if each.boolean and not labels & {text.casefold() for text in each.values}:
            return False
        said = read_with(each.values[:_MOST_LABELS], output.texts)
        if by_name and gold and gold.numeric and set(each.values) <= {*gold.values, "-1"} and share(said) < 0.2:
            return not each.words & {"score", "result", "grade"}  # Positions, like the gold's.
        return share(said) >= 0.3 and each.agreement(said) >= (0.7 if by_name else 0.9)


def _is_mere_result(each: SampledField) -> bool:
    return (
        each.bare and each.kind != "reply" and not each.words & {"pred", "prediction", "predicted", "answer", "label"}
    )


def _say_the_same(one: SampledField, other: SampledField) -> bool:
    """Whether one gold is the other under other names or in coarser classes, and not in another order."""
    is_reordered = set(one.values) == set(other.values)
    is_varied = len(one.values) > 1 and len(other.values) > 1
    return is_varied and not is_reordered and (one.determines(other) or other.determines(one))


def _is_mark(each: SampledField) -> bool:
    return each.bare and each.words <= {"grade", "score", "rating"}


def _is_pair(fields: Sequence[SampledField]) -> bool:
    """Whether two fields are named like `response_a` and `response_b`, which are usually what a judge was shown."""
    if len(fields) != 2 or any(map(_is_run_name, fields)):
        return False
    return all(len(word) == 1 for word in fields[0].words ^ fields[1].words)


def _is_short(each: SampledField) -> bool:
    return share(len(text) < 150 for text in each.filled) > 0.9


def _are_answers(each: SampledField, golds: list[SampledField]) -> bool:
    """Whether a model's column of numbers holds its answers, and not a score or a time."""
    return any(share(text in gold.values for text in each.plain if text) > 0.8 for gold in golds)


def _is_run_name(each: SampledField) -> bool:
    return names_model("/".join(each.keys))


def _run_words(each: SampledField) -> tuple[str, ...]:
    """The words of a name that do not say what kind of answer it holds."""
    return tuple(word for key in each.keys for word in words(key) if word not in _GENERIC)


def _is_family(fields: Sequence[SampledField]) -> bool:
    """Whether fields are named alike but for a model, a prompt or a number, as `gpt4_answer` and `llama_answer` are."""
    if all(map(_is_run_name, fields)) and len({_run_words(each) for each in fields}) == len(fields):
        return True
    return len({each.words & _GENERIC for each in fields}) == 1 and len(set(map(_run_words, fields))) == len(fields)


def _belongs(prediction: SampledField, output: SampledField, wide: bool) -> bool:
    """Whether a stored prediction is of this output, and not of another column or of a vote over several samples."""
    if ("[]" in output.name) != ("[]" in prediction.name):
        return False
    several = [any(isinstance(cell, list) and len(cell) > 1 for cell in each.cells) for each in (prediction, output)]
    if several[0] != several[1]:
        return False
    return not wide or _run_words(prediction) == _run_words(output)
