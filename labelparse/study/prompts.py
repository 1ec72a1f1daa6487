"""From conditions to requests. A prompt is put together only when it is needed, since thousands may be very long."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from labelparse.experiments.design import Condition, Demonstrations, PerItem
from labelparse.experiments.sampling import Item, draw
from labelparse.llm.interface import Completion, Request
from labelparse.replies.record import Key, Record, errors_from
from labelparse.study.config import PromptSettings, Study, fill_template


class Templates:
    """The study's templates and token limit, or those that a condition puts in their place."""

    def __init__(self, study: Study, condition: Condition) -> None:
        self.study = study
        self.max_tokens = condition.max_tokens or study.decoding.max_tokens
        with errors_from(f"the prompt of the condition {condition.name!r}"):
            self._prompt = PromptSettings(**dict(study.prompt) | dict(condition.templates))
        self._labels = _option_lines(study.options.items()) if study.options else ", ".join(study.labels)
        self._instruction = fill_template(self._prompt.instruction, {"labels": self._labels})
        self._demonstration = cache(partial(self._fill, self._prompt.demonstration))

    def prefix(self, demonstrations: Demonstrations) -> str:
        """All that comes before the query."""
        parts = self._instruction, *map(self._demonstration, demonstrations)
        return self._prompt.separator.join([*filter(None, parts), ""])

    def query(self, item: Item) -> str:
        return self._fill(self._prompt.query, item)

    def _fill(self, template: str, item: Item) -> str:
        text = f"{item.text}\n{_option_lines(item.options)}" if item.options else item.text
        labels = ", ".join(key for key, _ in item.options) or self._labels
        return fill_template(template, {"text": text, "label": item.reasoning or item.label, "labels": labels})


def _option_lines(options: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{key}. {text}" for key, text in options)


class Call(NamedTuple):
    """One item in the run that `group` names. A `case` is outside the sample.

    `prefix` is the text before the query, or else the rule that chooses the item's own demonstrations.
    """

    key: Key
    item: Item
    templates: Templates
    prefix: str | PerItem
    group: str
    case: bool | None = None

    @property
    def prefix_text(self) -> str:
        return self.prefix if isinstance(self.prefix, str) else self.templates.prefix(self.prefix.choose(self.item))

    @property
    def request(self) -> Request:
        templates, study = self.templates, self.templates.study
        prompt, seed = self.prefix_text + templates.query(self.item), draw(study.seed, *self.key)
        return Request(prompt, templates.max_tokens, study.decoding.temperature, seed, study.prompt.system, self.group)

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for calls that would send the same request, unless one is a repeat of the other."""
        repeat = self.key.repeat % self.templates.study.repeats
        return hash(self.prefix_text), self.templates.query(self.item), self.templates.max_tokens, repeat

    def record(self, completion: Completion, copied: bool | None = None) -> Record:
        return Record(
            **self.key._asdict(),
            **completion._asdict(),
            gold=self.item.label,
            options=dict(self.item.options) or None,
            prompt=self.request.prompt if self.templates.study.store_prompts else None,
            copied=copied,
            case=self.case,
        )


def condition_calls(study: Study, model: str, condition: Condition, items: Sequence[Item]) -> Iterator[Call]:
    """One model's calls under one condition. Its repeats are numbered run by run."""
    templates, name = Templates(study, condition), f"{condition.name} {condition.shots}-shot".strip()
    for number, run in enumerate(condition.runs):
        prefix = run if isinstance(run, PerItem) else templates.prefix(run)
        group = f"{name}, run {number + 1}" if len(condition.runs) > 1 else name
        for repeat in range(number * study.repeats, (number + 1) * study.repeats):
            for item in items:
                yield Call(Key(model, condition.name, condition.shots, repeat, item.id), item, templates, prefix, group)
