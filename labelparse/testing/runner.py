"""Trying every property on a parser, within a time limit, and shrinking what fails."""

import inspect
import math
import time
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from labelparse.testing.case import Labels, ParserFunction
from labelparse.testing.dice import Throw
from labelparse.testing.label_sets import Sets
from labelparse.testing.plan import Trial, plan
from labelparse.testing.properties import FAULTS, PROPERTIES, Failure, Fault
from labelparse.testing.results import Results, Row
from labelparse.testing.worker import Worker

CASES = 100
TIMEOUT = 4.0
# When a default run stops trying cases, and stops shrinking. A last hang, and starting up, still fit in 20 s.
_TRYING_SECONDS, _SHRINKING_SECONDS = 11, 14
# Each of these costs a timeout or a new process. It ends its row, and the second ends the run.
_FATAL: tuple[Fault, ...] = ("hangs", "crashes")


def check(
    function: ParserFunction,
    labels: Labels = None,
    *,
    only: str | Iterable[str] | None = None,
    skip: str | Iterable[str] = (),
    sets: Sets = "all",
    cases: int | None = None,
    seed: int = 0,
    timeout: float = TIMEOUT,
) -> Results:
    """Property-test a parser that is called as `function(reply, labels)` and returns a label or None.

    Without `labels`, label sets are made up: lists of class names, {key: text} options, or both, as `sets` says.
    `only` and `skip` name kinds of reply or properties. Each gets 100 cases, or fewer if the run would take more than
    20 seconds; a given number of `cases` is tried however long it takes. `timeout` is the seconds that count as a hang.
    """
    _validate(function, cases, timeout)
    start = time.monotonic() if cases is None else math.inf
    subjects = plan(labels, sets, only, skip)
    results = Results({subject.name: Row(subject.name) for subject in subjects}, seed)
    with closing(Worker(function, subjects, timeout)) as worker:
        found = _try_all(worker, results, cases or CASES, start + _TRYING_SECONDS)
        for (name, fault), trial in sorted(found.items(), key=lambda item: FAULTS.index(item[0][1])):
            if fault not in (*_FATAL, "slow"):
                examples = results.rows[name].examples
                examples[fault] = _shrink(worker, trial, examples[fault], start + _SHRINKING_SECONDS)
    return results


def assert_parser(function: ParserFunction, labels: Labels = None, **options: Any) -> None:
    """Run `check` with its `options`, and raise AssertionError with its report unless the parser passes."""
    __tracebackhide__ = True
    results = check(function, labels, **options)
    if not results.passed:
        raise AssertionError(f"the parser fails its check\n\n{results}")


def _validate(function: ParserFunction, cases: int | None, timeout: float) -> None:
    if cases is not None and cases < 1:
        raise ValueError(f"cases={cases!r} must be at least 1")
    if not 0 < timeout <= 86_400:
        raise ValueError(f"timeout={timeout!r} must be above 0 and at most 86400 seconds")
    if inspect.iscoroutinefunction(function):
        raise ValueError("the parser is async: pass a plain function that runs it with asyncio.run")
    try:
        inspect.signature(function).bind("reply", "labels")
    except TypeError as error:
        raise ValueError(f"the parser cannot be called as function(reply, labels): {error}") from None
    except ValueError:  # Some compiled functions have no signature.
        pass


def _try_all(worker: Worker, results: Results, cases: int, deadline: float) -> dict[tuple[str, Fault], Trial]:
    """Fill in the rows, in rounds so that a slow parser meets all of them. Give the trial behind each example."""
    found: dict[tuple[str, Fault], Trial] = {}
    fatal = 0
    for turn in range(cases):
        for index, subject in enumerate(worker.subjects):
            row = results.rows[subject.name]
            if turn >= PROPERTIES[subject.property].most_cases or row.worst in _FATAL or row.faults["slow"] > 1:
                continue
            if time.monotonic() > deadline:
                results.stopped = "time is up. Give a number of cases to run without a time limit"
                return found
            trial = Trial(index, results.seed, turn)
            failure = worker.run(trial)
            row.cases += 1
            if failure is None:
                continue
            row.faults[failure.fault] += 1
            if _size(failure) <= _size(row.examples.get(failure.fault, failure)):
                row.examples[failure.fault], found[subject.name, failure.fault] = failure, trial
            fatal += failure.fault in _FATAL
            if fatal == 2:
                results.stopped = "the parser hung or crashed twice"
                return found
    return found


def _shrink(worker: Worker, trial: Trial, failure: Failure, deadline: float) -> Failure:
    """Make each choice behind the case the plainest, wherever the fault remains. Give the smallest failure met."""
    tried: set[Throw] = set()
    while time.monotonic() < deadline:
        _, throws = trial.throw(worker.subjects)
        throw = next((throw for throw in throws if throw not in tried), None)
        if throw is None:
            break
        tried.add(throw)
        plainer = trial._replace(plain=trial.plain | {throw})
        again = worker.run(plainer)
        if again and again.fault in _FATAL:
            break
        if again and again.fault == failure.fault:
            tried.clear()  # What lost the fault before may keep it now.
            trial, failure = plainer, min(again, failure, key=_size)
    return failure


def _size(failure: Failure) -> tuple[int, int]:
    return len(failure.reply), len(failure.labels)
