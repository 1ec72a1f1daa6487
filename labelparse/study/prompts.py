"""From conditions to requests. A prompt is put together only when it is needed, since thousands may be very long."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from labelparse.experiments.design import Condition, Demonstrations, PerItem, digest
from labelparse.experiments.sampling import Item, draw
from labelparse.llm.interface import Completion, Request
from labelparse.replies.record import Key, Record, errors_from
from labelparse.study.config import PromptSettings, Study, fill_template


class RunPrompts:
    """The prompts of one run of a condition. `name` names the run in messages."""

    def __init__(self, study: Study, condition: Condition, run: Demonstrations | PerItem, name: str) -> None:
        self.study = study
        self.name = name
        self.max_tokens = condition.max_tokens or study.decoding.max_tokens
        with errors_from(f"the prompt of {name}"):
            self._templates = PromptSettings(**dict(study.prompt) | dict(condition.templates))
        self._run = run
        self._labels = _option_lines(study.options.items()) if study.options else ", ".join(study.labels)
        self._demonstration = cache(lambda item: self._fill(self._templates.demonstration, item))
        self._shared_prefix = "" if isinstance(run, PerItem) else self._join(run)
        self._shared_digest = digest(self._shared_prefix)

    def prefix(self, item: Item) -> str:
        """All that comes before the query."""
        return self._join(self._run.choose(item)) if isinstance(self._run, PerItem) else self._shared_prefix

    def prefix_digest(self, item: Item) -> str:
        return digest(self.prefix(item)) if isinstance(self._run, PerItem) else self._shared_digest

    def query(self, item: Item) -> str:
        return self._fill(self._templates.query, item)

    def _join(self, demonstrations: Demonstrations) -> str:
        instruction = fill_template(self._templates.instruction, {"labels": self._labels})
        parts = filter(None, [instruction, *map(self._demonstration, demonstrations)])
        return self._templates.separator.join([*parts, ""])

    def _fill(self, template: str, item: Item) -> str:
        text = f"{item.text}\n{_option_lines(item.options)}" if item.options else item.text
        labels = ", ".join(key for key, _ in item.options) or self._labels
        return fill_template(template, {"text": text, "label": item.reasoning or item.label, "labels": labels})


def _option_lines(options: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{key}. {text}" for key, text in options)


class Call(NamedTuple):
    """One item in one run. A `case` is outside the sample."""

    key: Key
    item: Item
    prompts: RunPrompts
    case: bool | None = None

    @property
    def request(self) -> Request:
        prompts, study = self.prompts, self.prompts.study
        return Request(
            prompts.prefix(self.item) + prompts.query(self.item),
            prompts.max_tokens,
            study.decoding.temperature,
            seed=draw(study.seed, *self.key),
            system=study.prompt.system,
            group=prompts.name,
        )

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for calls that would send the same request, unless one is a repeat of the other."""
        prompts, repeat = self.prompts, self.key.repeat % self.prompts.study.repeats
        return prompts.prefix_digest(self.item), prompts.query(self.item), prompts.max_tokens, repeat

    def record(self, completion: Completion, copied: bool | None = None) -> Record:
        return Record(
            **self.key._asdict(),
            **completion._asdict(),
            gold=self.item.label,
            options=dict(self.item.options) or None,
            prompt=self.request.prompt if self.prompts.study.store_prompts else None,
            copied=copied,
            case=self.case,
        )


def condition_calls(study: Study, model: str, condition: Condition, items: Sequence[Item]) -> Iterator[Call]:
    """One model's calls under one condition. Its repeats are numbered run by run."""
    for number, run in enumerate(condition.runs):
        name = f"{condition.name} {condition.shots}-shot".strip()
        prompts = RunPrompts(study, condition, run, f"{name}, run {number + 1}" if len(condition.runs) > 1 else name)
        for repeat in range(number * study.repeats, (number + 1) * study.repeats):
            for item in items:
                yield Call(Key(model, condition.name, condition.shots, repeat, item.id), item, prompts)
