"""Reward functions for reinforcement learning with TRL and verl. Neither library is imported.

A reply is read without sight of the gold label, so it can earn the reward for at most one answer. One that hedges,
lists every label or only quotes a verdict gives no label.
"""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from labelparse.integrations.questions import QuestionParsers, gold_positions, is_right, label_positions
from labelparse.parsing.parser import DEFAULT, explain_pairs
from labelparse.parsing.responses import unpack
from labelparse.parsing.result import Reading, Span

MIN_CONFIDENCE = 0.9


class LabelReward:
    """A reward function for TRL's `GRPOTrainer`: 1 for the right label, and by default 0 otherwise.

    It takes plain or conversational completions. A row whose gold label is None gets the reward None, which TRL takes
    as belonging to another task.

    Args:
        labels: The labels that all prompts share, as for `Parser`.
        gold: The data set's column of gold labels. A list in it means that any of its labels is right.
        choices: Instead of `labels`, the column with each prompt's options, or a list of columns with one each.
        keys: The keys that the prompt gives to a list of options.
        multiple: A reply selects several labels, and the whole set must match. Partial credit would pay for listing
            every label.
        wrong: The reward for a wrong label.
        no_label: The reward for a reply that gives no label.
        min_confidence: A label that the parser is less sure of counts as no label. Training seeks out a parser's
            mistakes, so the default, 0.9, is stricter than `Parser`'s.
        **settings: Passed to `Parser`.
    """

    def __init__(
        self,
        labels: Any = None,
        *,
        gold: str = "label",
        choices: str | Sequence[str] | None = None,
        keys: Sequence[str] = ascii_uppercase,
        multiple: bool = False,
        wrong: float = 0.0,
        no_label: float = 0.0,
        min_confidence: float | None = None,
        **settings: Any,
    ) -> None:
        if min_confidence is None and "verdict" in (settings.get("layers") or DEFAULT):  # Baselines have no confidence.
            min_confidence = MIN_CONFIDENCE
        settings |= {"multiple": multiple, "min_confidence": min_confidence}
        self._parsers = QuestionParsers(labels, choices, keys, **settings)
        self._gold, self._multiple = gold, multiple
        self._rewards = {True: 1.0, False: float(wrong), None: float(no_label)}

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        """The reward for each completion. TRL passes the data set's columns as keywords."""
        names = [self._gold, *self._parsers.fields]
        if missing := [name for name in names if name not in columns]:
            present = [name for name, values in columns.items() if isinstance(values, list)]
            raise ValueError(f"the data set has no column {missing[0]!r}; the reward was given: {', '.join(present)}")
        golds = columns[self._gold]
        rows = [row for row, (_, gold) in enumerate(zip(completions, golds, strict=True)) if gold is not None]
        questions = [{name: columns[name][row] for name in names} for row in rows]
        graded = self.grade([completions[row] for row in rows], [golds[row] for row in rows], questions)
        if log_metric := columns.get("log_metric"):
            log_metric("labelparse/no_label", sum(each["no_label"] for each in graded) / max(len(graded), 1))
        rewards = {row: each["score"] for row, each in zip(rows, graded, strict=True)}
        return [rewards.get(row) for row in range(len(completions))]

    def grade(
        self, replies: Sequence[Any], golds: Sequence[Any], questions: Sequence[Mapping[str, Any]]
    ) -> list[dict[str, float]]:
        """Each reply's reward as `score`, with `acc` and `no_label`, which are 0 or 1. `questions` hold the options."""
        parsers = [self._parsers(question) for question in questions]
        texts = [unpack(reply)[0] for reply in replies]
        readings = explain_pairs(parsers, texts, candidates=not self._multiple)
        graded = []
        for parser, text, reading, gold in zip(parsers, texts, readings, golds, strict=True):
            expected = gold_positions(parser, gold)
            right = None
            if reading.reason is None and not _repeats_answer_line(text, reading):
                right = is_right(label_positions(parser, reading.label), expected, parser.multiple)
            graded.append({"score": self._rewards[right], "acc": float(bool(right)), "no_label": float(right is None)})
        return graded


def _repeats_answer_line(reply: str, reading: Reading) -> bool:
    """Whether the line that gives the answer also occurs with another label, outside the reasoning.

    The parser may take that for a correction. As a habit it is a way of listing the labels, so it is not rewarded.
    """

    def line_around(span: Span) -> tuple[str, str]:
        end = reply.find("\n", span[1])
        return reply[reply.rfind("\n", 0, span[0]) + 1 : span[0]], reply[span[1] : None if end < 0 else end]

    if reading.span is None:
        return False
    answer = line_around(reading.span)
    return any(line_around(other.span) == answer for other in reading.candidates if other.label != reading.label)


def compute_score(
    data_source: Any, solution_str: str, ground_truth: Any, extra_info: Mapping[str, Any] | None = None, **settings: Any
) -> dict[str, float]:
    """verl's `custom_reward_function`. It returns `score`, and `acc` and `no_label` for verl to log.

    `settings` are verl's `reward_kwargs`, which are the arguments of `LabelReward`. `choices` names a key of
    `extra_info`.
    """
    return compute_score_batch([data_source], [solution_str], [ground_truth], [extra_info], **settings)[0]


def compute_score_batch(
    data_sources: Sequence[Any],
    solution_strs: Sequence[str],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[Mapping[str, Any] | None],
    **settings: Any,
) -> list[dict[str, float]]:
    """`compute_score` for verl's `BatchRewardManager`."""
    for name in ("reward_router_address", "reward_model_tokenizer"):  # verl adds these when it runs a reward model.
        settings.pop(name, None)
    return LabelReward(**settings).grade(solution_strs, ground_truths, [info or {} for info in extra_infos])
