"""Asking a language model which label a reply commits to."""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

from labelparse.llm.backends import open_model
from labelparse.llm.cache import AnswerCache, CachedAnswer, default_folder
from labelparse.llm.interface import LOCAL, Completion, ModelError, ModelSpec, Request
from labelparse.llm.question import INSTRUCTION, Question
from labelparse.parsing.labels import LabelSet

# Room for a hosted model to reason. Only the tokens that it uses are paid for.
HOSTED_MAX_TOKENS = 1024
# For a second try, where reasoning used up the first. Not every model allows so many.
REASONING_MAX_TOKENS = 16_384
# Prompts are long and answers short, so a larger batch gains little, and each row can take a gigabyte.
LOCAL_BATCH_SIZE = 4

_Query = tuple[Question, Request]


@dataclass(frozen=True)
class Usage:
    """A Rescorer's calls and their cost. Cached answers count too, so a repeated run gives the same tokens and cost.

    Attributes:
        calls: The distinct questions.
        cached: Those whose answer was on disk already.
        invalid: Those whose answer was neither a label nor "none".
        cost: In US dollars, or None where a price is unknown.
    """

    calls: int = 0
    cached: int = 0
    invalid: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        sums: list[Any] = [None if None in pair else sum(pair) for pair in pairs]
        return Usage(*sums)


class Rescorer:
    """Reads replies with a language model, as `Parser(labels, rescore=Rescorer("openai/gpt-4o-mini"))`.

    Args:
        model: A model as litellm names it, or `local/<hub name or folder>`.
        api_base: The address of your own server.
        cache: The cache's folder, by default `$LABELPARSE_CACHE` or your user cache. False keeps answers in memory.
        max_chars: Of a longer reply, the model sees a third of this from the start and the rest from the end.
        max_tokens: The most that the model may write. By default a hosted model gets 1,024, and then 16,384 if its
            reasoning used that up; a local one gets room for the longest label.
        **settings: Those of a study's model, such as `api_key_env`, `params`, `concurrency` and `dtype`. For a local
            model, `params` are switches of its chat template, and `batch_size` is 4.
    """

    def __init__(
        self,
        model: str,
        api_base: str | None = None,
        *,
        cache: str | os.PathLike[str] | Literal[False] | None = None,
        max_chars: int = 4000,
        max_tokens: int | None = None,
        **settings: Any,
    ) -> None:
        for name, value in {"max_chars": max_chars, "max_tokens": max_tokens}.items():
            if value is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")
        if model.startswith(LOCAL):
            settings.setdefault("batch_size", LOCAL_BATCH_SIZE)
            settings["chat_template_kwargs"] = settings.pop("params", {}) | settings.get("chat_template_kwargs", {})
        self.spec = spec = ModelSpec(name=model, api_base=api_base, **settings)
        self.max_chars = max_chars
        self.max_tokens = max_tokens
        self._cache = None if cache is False else AnswerCache(Path(cache or default_folder()).expanduser().absolute())
        identity = spec.model_dump(include={"api_base", "params", "revision", "dtype"})
        identity |= spec.identity() if spec.is_local else {}
        self.signature = f"{model}#{_digest(identity, INSTRUCTION, max_chars, max_tokens).hex()[:8]}"
        self._start()

    def _start(self) -> None:
        self.usage = Usage()
        self._readings: dict[bytes, int | None] = {}
        self._lock = threading.Lock()
        self._shared: _SharedModel | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the same settings and disk cache, and counts its own usage from zero."""
        return {name: vars(self)[name] for name in ("spec", "max_chars", "max_tokens", "signature", "_cache")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

    def __copy__(self) -> "Rescorer":
        """The original holds on to the model, or each of a series of copies would load the weights again."""
        self._model()
        duplicate = object.__new__(type(self))
        duplicate.__setstate__(self.__getstate__())
        return duplicate

    def __repr__(self) -> str:
        return f"Rescorer({self.spec.name!r})"

    def read_many(self, replies: Sequence[str], label_set: LabelSet) -> list[int | None]:
        """The index of the label that each reply commits to, or None. Raises ModelError if a call fails."""
        return self.read_each((reply, label_set) for reply in replies)

    def read_each(self, pairs: Iterable[tuple[str, LabelSet]]) -> list[int | None]:
        """`read_many` for replies that each have their own label set. They are still asked together."""
        keys: list[bytes | None] = []
        unread: dict[bytes, _Query] = {}
        for reply, label_set in pairs:
            if not reply or reply.isspace():
                keys.append(None)
                continue
            question = _question(tuple(label_set.names), label_set.texts and tuple(label_set.texts))
            limit = self.max_tokens or (question.longest_answer + 2 if self.spec.is_local else HOSTED_MAX_TOKENS)
            prompt = question.prompt(reply, self.max_chars)
            keys.append(key := _digest(self._model().key, label_set.names, prompt, limit))
            if key not in self._readings:
                unread[key] = question, Request(prompt, limit, temperature=None, system=INSTRUCTION, group="re-scoring")
        if unread and self._cache:
            for key, answer in self._cache.get(unread).items():
                self._read(key, unread.pop(key)[0], answer, cached=True)
        if unread:
            self._ask(unread)
        return [None if key is None else self._readings[key] for key in keys]

    def _ask(self, queries: dict[bytes, _Query]) -> None:
        """Every answer that comes is kept, even when others fail, so none is paid for twice."""
        failed = self._send(queries)
        if not (self.max_tokens or self.spec.limit_setting or self.spec.is_local):
            again = {}
            for key in [key for key, completion in failed.items() if completion.ran_out_before_answering]:
                question, request = queries[key]
                again[key] = question, request._replace(max_tokens=REASONING_MAX_TOKENS)
                del failed[key]
            failed |= self._send(again)
        if failed:
            cause = _failure(next(iter(failed.values())))
            raise ModelError(f"{self.spec.name} failed to re-score {len(failed)} of {len(queries)} replies: {cause}")

    def _send(self, queries: dict[bytes, _Query]) -> dict[bytes, Completion]:
        """Read and cache the answers, and return the completions that hold none."""
        shared, keys = self._model(), list(queries)
        failed: dict[bytes, Completion] = {}
        with shared.lock, closing(shared.model.complete([request for _, request in queries.values()])) as batches:
            for batch in batches:
                failed |= {keys[index]: each for index, each in batch.items() if _failure(each)}
                answers = {keys[index]: self._answer(each) for index, each in batch.items() if not _failure(each)}
                if self._cache:
                    self._cache.put(answers)
                for key, answer in answers.items():
                    self._read(key, queries[key][0], answer, cached=False)
        return failed

    def _answer(self, completion: Completion) -> CachedAnswer:
        text = (completion.output or "").encode(errors="replace").decode()
        cost = 0.0 if self.spec.is_local else completion.cost
        return CachedAnswer(text, completion.prompt_tokens or 0, completion.completion_tokens or 0, cost)

    def _read(self, key: bytes, question: Question, answer: CachedAnswer, cached: bool) -> None:
        try:
            index, invalid = question.read(answer.text), False
        except KeyError:
            index, invalid = None, True
        with self._lock:
            if key not in self._readings:
                self._readings[key] = index
                self.usage += Usage(1, cached, invalid, answer.prompt_tokens, answer.completion_tokens, answer.cost)

    def _model(self) -> "_SharedModel":
        if self._shared is None or self._shared.pid != os.getpid():
            with _opening:
                key = os.getpid(), repr(self.spec)
                self._shared = _open_models[key] = _open_models.get(key) or _SharedModel(self.spec)
        return self._shared


def parse_params(settings: Iterable[str]) -> dict[str, Any]:
    """`params` from a command line's NAME=VALUE pairs. A value is JSON, or else text."""
    params = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not (equals and name.strip()):
            raise ValueError("write a model's setting as NAME=VALUE, as in reasoning_effort=low")
        try:
            params[name.strip()] = json.loads(value)
        except ValueError:
            params[name.strip()] = value
    return params


class _SharedModel:
    """Rescorers with the same settings share one model: its weights, and its bound on concurrent requests."""

    def __init__(self, spec: ModelSpec) -> None:
        self.pid = os.getpid()
        self.model = open_model(spec)
        self.key = _digest(spec.name, spec.identity() | self.model.identity(), INSTRUCTION).hex()
        self.lock = threading.Lock() if spec.is_local else nullcontext()


_open_models: WeakValueDictionary[tuple[int, str], _SharedModel] = WeakValueDictionary()
_opening = threading.Lock()
_question = lru_cache(maxsize=256)(Question)


def _failure(completion: Completion) -> str | None:
    """Why a completion is no answer at all, and so must not be taken for "none"."""
    if completion.error is not None:
        return completion.error
    if completion.finish_reason == "content_filter":
        return "the provider blocked the request"
    if completion.ran_out_before_answering:
        return "it used up its tokens before it answered: raise max_tokens, or turn its reasoning down"
    return None


def _digest(*parts: Any) -> bytes:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).digest()
