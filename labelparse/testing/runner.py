"""Trying every property on a parser, within a time limit, and shrinking what fails."""

import inspect
import math
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from labelparse.testing.generator.cases import OneOrMore
from labelparse.testing.generator.sampler import DrawKey
from labelparse.testing.generator.synthetic_labels import Sets
from labelparse.testing.generator.vocabulary import AnyLabels
from labelparse.testing.pass_rates import Results, Row
from labelparse.testing.properties import FAULTS, Failure, Fault
from labelparse.testing.trials import CaseRecipe, plan
from labelparse.testing.worker import Worker

CASES = 100
# The share of the time limit after which a run stops trying cases, and stops shrinking. The rest allows for one hang.
_TRYING, _SHRINKING = 0.55, 0.7
# Each of these costs a timeout or a new process. It ends its row, and the second ends the run.
_FATAL: tuple[Fault, ...] = ("hangs", "crashes")


def check(
    function: Callable[..., Any],
    labels: AnyLabels = None,
    *,
    only: OneOrMore | None = None,
    skip: OneOrMore = (),
    sets: Sets = "all",
    cases: int | None = None,
    seed: int = 0,
    timeout: float = 4.0,
    time_limit: float = 20,
    multiple: bool = False,
) -> Results:
    """Property-test a parser on generated replies.

    Args:
        function: Called as `function(reply, labels)`, or as `function(reply)` if it takes no more and `labels` are
            given. It returns a label or None.
        labels: Class names, `{key: text}` options, an Enum or a Literal. By default label sets are made up.
        only: The kinds of reply or properties to check.
        skip: The kinds of reply or properties to leave out.
        sets: Which label sets to make up: "classes", "options" or "all".
        cases: Cases for each kind or property, with no time limit. By default 100, or as many as fit in `time_limit`.
        seed: The same seed gives the same replies on every machine.
        timeout: The seconds after which a call counts as a hang.
        time_limit: The seconds that a run may take where `cases` is not given.
        multiple: Replies may select several labels. The parser returns a list, tuple or set of them, or None. It is
            passed `multiple=True` if it takes that argument.

    The parser runs in a child process, so that a hang can be stopped, and what it prints is dropped. Lambdas and
    closures work where the system has `fork`; elsewhere the function must be importable.
    """
    _validate(function, cases, timeout)
    start = time.monotonic() if cases is None else math.inf
    if multiple and (_takes(function, "reply", "labels", multiple=True) or _takes(function, "reply", multiple=True)):
        function = partial(function, multiple=True)
    if not _takes(function, "reply", "labels"):
        if not _takes(function, "reply"):
            raise ValueError("the parser cannot be called as function(reply, labels) or function(reply)")
        if labels is None:
            raise ValueError("the parser takes only the reply, so give the labels that it knows (--labels)")
        function = partial(_without_labels, function)
        skip = [*([skip] if isinstance(skip, str) else skip), "ignores-label-order"]
    rows = plan(labels, sets, only, skip, multiple)
    results = Results({row.name: Row(row.name) for row in rows}, seed)
    with closing(Worker(function, rows, timeout)) as worker:
        found = _try_all(worker, results, cases or CASES, start + _TRYING * time_limit)
        for (name, fault), recipe in sorted(found.items(), key=lambda item: FAULTS.index(item[0][1])):
            if fault not in (*_FATAL, "slow"):
                examples = results.rows[name].examples
                examples[fault] = _shrink(worker, recipe, examples[fault], start + _SHRINKING * time_limit)
    return results


def assert_parser(function: Callable[..., Any], labels: AnyLabels = None, **options: Any) -> None:
    """Run `check` with its `options`, and raise AssertionError with its report unless the parser passes."""
    __tracebackhide__ = True
    results = check(function, labels, **options)
    if not results.passed:
        raise AssertionError(f"the parser fails its check\n\n{results.report(full=True)}")


def _validate(function: Callable[..., Any], cases: int | None, timeout: float) -> None:
    if not callable(function):
        raise ValueError(f"the parser is not a callable: {function!r}")
    if cases is not None and cases < 1:
        raise ValueError(f"cases={cases!r} must be at least 1")
    if not 0 < timeout <= 86_400:
        raise ValueError(f"timeout={timeout!r} must be above 0 and at most 86400 seconds")
    if inspect.iscoroutinefunction(function):
        raise ValueError("the parser is async: pass a plain function that runs it with asyncio.run")


def _takes(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:  # Some compiled functions have no signature.
        return not keywords
    return True


def _without_labels(function: Callable[[str], Any], reply: str, labels: AnyLabels) -> Any:
    return function(reply)


def _try_all(worker: Worker, results: Results, cases: int, deadline: float) -> dict[tuple[str, Fault], CaseRecipe]:
    """Fill in the rows, in rounds so that a slow parser meets all of them. Return the recipe of each example."""
    found: dict[tuple[str, Fault], CaseRecipe] = {}
    fatal = 0
    for turn in range(cases):
        for index, planned in enumerate(worker.rows):
            row = results.rows[planned.name]
            if turn >= planned.property.max_cases or row.worst in _FATAL or row.faults["slow"] > 1:
                continue
            if time.monotonic() > deadline:
                results.stopped = "time is up. Give a number of cases to run without a time limit"
                return found
            recipe = CaseRecipe(index, results.seed, turn)
            failure = worker.run(recipe)
            row.cases += 1
            if failure is None:
                continue
            row.faults[failure.fault] += 1
            if _size(failure) <= _size(row.examples.get(failure.fault, failure)):
                row.examples[failure.fault], found[row.name, failure.fault] = failure, recipe
            fatal += failure.fault in _FATAL
            if fatal == 2:
                results.stopped = "the parser hung or crashed twice"
                return found
    return found


def _shrink(worker: Worker, recipe: CaseRecipe, failure: Failure, deadline: float) -> Failure:
    """Simplify each draw behind the case wherever the fault remains, and return the smallest failure seen."""
    tried: set[DrawKey] = set()
    while time.monotonic() < deadline:
        _, draws = recipe.build(worker.rows)
        draw = next((draw for draw in draws if draw not in tried), None)
        if draw is None:
            break
        tried.add(draw)
        simpler = recipe._replace(simplified=recipe.simplified | {draw})
        again = worker.run(simpler)
        if again and again.fault in _FATAL:
            break
        if again and again.fault == failure.fault:
            tried.clear()  # What lost the fault before may keep it now.
            recipe, failure = simpler, min(again, failure, key=_size)
    return failure


def _size(failure: Failure) -> tuple[int, int]:
    return len(failure.reply), len(failure.labels)
