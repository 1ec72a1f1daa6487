"""Asking one model for the replies that a file lacks. Identical requests are sent once."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing

from labelparse.llm.interface import Completion, Model, ModelSpec, Request
from labelparse.replies.record import Key, Record
from labelparse.study.prompts import Call

BATCH_CHARACTERS = 20_000_000
"""About how much prompt text is in memory at once."""


class CollectJob:
    """The `wanted` calls that `stored` has no reply for. Raises ValueError if a prompt does not fit the model."""

    def __init__(self, spec: ModelSpec, model: Model, wanted: Iterable[Call], stored: Mapping[Key, Record]) -> None:
        self.name = spec.name
        self.spec = spec
        self.model = model
        self.calls: list[Call] = []
        """Those to send."""
        self._duplicates: dict[Key, list[Call]] = {}
        """By the key of a call that is sent or stored, the others that take its reply."""
        by_identity = defaultdict(list)
        for call in wanted:
            by_identity[call.identity].append(call)
        for same in by_identity.values():
            first = next((call for call in same if call.key in stored), same[0])
            if first.key not in stored:
                self.calls.append(first)
            if others := [call for call in same if call is not first and call.key not in stored]:
                self._duplicates[first.key] = others
        # The longest come first, so that one that does not fit is found at once.
        longest_first = sorted(self.calls, key=lambda call: -call.key.shots)
        self.prompt_tokens = [count for _, batch in _batches(longest_first) for count in model.count_tokens(batch)]
        self.reply_limits = [spec.max_tokens(call.templates.max_tokens) for call in self.calls]

    @property
    def keys(self) -> set[Key]:
        """Those of every record that the job adds."""
        return {call.key for calls in (self.calls, *self._duplicates.values()) for call in calls}

    def send(self) -> Generator[list[Record], None, None]:
        """The calls' records, as they arrive. Closing the generator stops the model."""
        for calls, requests in _batches(self.calls):
            with closing(self.model.complete(requests)) as arriving:
                for completions in arriving:
                    yield [calls[index].record(completion) for index, completion in completions.items()]

    def copies(self, records: Iterable[Record]) -> list[Record]:
        """The records of the calls that are identical to those of `records`. They cost nothing."""
        return [
            call.record(as_completion(record)._replace(cost=None), copied=True)
            for record in records
            for call in self._duplicates.get(record.key, ())
        ]


def as_completion(record: Record) -> Completion:
    return Completion._make(getattr(record, field) for field in Completion._fields)


def _batches(calls: Sequence[Call]) -> Iterator[tuple[Sequence[Call], list[Request]]]:
    start, characters, requests = 0, 0, []
    for end, call in enumerate(calls, 1):
        requests.append(call.request)
        characters += len(requests[-1].prompt)
        if characters > BATCH_CHARACTERS or end == len(calls):
            yield calls[start:end], requests
            start, characters, requests = end, 0, []
