"""What must hold of a parser. Each property takes the parser and a `Case`, and raises `Violation` if it fails."""

import copy
import math
import reprlib
import time
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

from labelparse.testing.generator import data
from labelparse.testing.generator.cases import COLLECTIONS, Case
from labelparse.testing.generator.vocabulary import AnyLabels, values_of, vocabulary_of

ParserFunction = Callable[[str, AnyLabels], Any]

# The worst first. A wrong label spoils a score unseen, while a missed one shows in the failure rate.
Fault = Literal["hangs", "crashes", "raises", "wrong", "not a label", "unstable", "slow", "missed"]
FAULTS: tuple[Fault, ...] = get_args(Fault)

_OUTER_SPACE = (" {}", "{}\n", "\n\n{} \n")
_MARKS = ("{}.", "**{}**", '"{}"', "`{}`")

_LENGTHS = (1_000, 4_000, 16_000, 64_000)
# Four times the text takes a linear parser 4 times as long, and a quadratic one 16 times.
_MAX_GROWTH = 10
# In seconds of CPU time: below the first, growth is noise; past the second, a longer text would cost too much.
_NOTICEABLE, _LONG = 0.02, 0.05

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 100
_short.maxlist = _short.maxtuple = _short.maxdict = 10


class Failure(NamedTuple):
    """A reply on which a parser fails. `labels` and `detail` are text for people, safe to print."""

    fault: Fault
    reply: str
    labels: str
    detail: str

    @classmethod
    def of(cls, fault: Fault, case: Case, detail: str) -> "Failure":
        printable = "".join(each if each.isprintable() else repr(each)[1:-1] for each in detail)
        return cls(fault, case.reply, _short.repr(case.labels), printable)

    def __str__(self) -> str:
        return f"reply   {self.reply!r}\nlabels  {self.labels}\n{self.detail}"


class Violation(AssertionError):
    """A property does not hold."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


def _violation(fault: Fault, case: Case, detail: str) -> Violation:
    return Violation(Failure.of(fault, case, detail))


def _describe(reading: Any) -> str:
    return "no label" if reading is None else _short.repr(reading)


def _call(function: ParserFunction, case: Case) -> Any:
    # A copy, or a parser that sorts its labels in place would change the case.
    labels = copy.copy(case.labels) if isinstance(case.labels, list | dict) else case.labels
    try:
        reading = function(case.reply, labels)
    except (Exception, SystemExit) as error:
        raise _violation("raises", case, f"raises {type(error).__name__}: {str(error)[:200]}") from error
    # The order of several labels means nothing.
    return tuple(sorted(reading, key=str)) if case.multiple and isinstance(reading, COLLECTIONS) else reading


def _read(function: ParserFunction, case: Case) -> Any:
    reading = _call(function, case)
    values = set(values_of(case.labels))
    try:
        allowed = reading is None or (
            type(reading) is tuple and values >= {*reading} if case.multiple else reading in values
        )
    except TypeError:
        allowed = False
    if not allowed:
        wanted = "a list of labels" if case.multiple else "a label"
        raise _violation("not a label", case, f"gives {_describe(reading)}, which is neither {wanted} nor None")
    return reading


def _expect(function: ParserFunction, case: Case) -> None:
    reading = _read(function, case)
    if not case.accepts(reading):
        detail = f"gives {_describe(reading)}, should give {_describe(case.expected)}"
        raise _violation("missed" if reading is None else "wrong", case, detail)


def _same_reading(function: ParserFunction, case: Case, changed: Case, unchanged: str) -> None:
    before, after = _call(function, case), _call(function, changed)
    if repr(before) != repr(after):
        raise _violation("unstable", changed, f"gives {_describe(after)}, but {_describe(before)} {unchanged}")


def returns_label_or_none(function: ParserFunction, case: Case) -> None:
    """Returns one of the labels as it was given, or None."""
    _read(function, case)


def never_raises(function: ParserFunction, case: Case) -> None:
    """Raises on no reply, however broken."""
    _call(function, case)


def is_deterministic(function: ParserFunction, case: Case) -> None:
    """Gives the same result each time, whatever it read before."""
    first = _call(function, case)
    for label in vocabulary_of(case.labels).labels[:2]:
        _call(function, case._replace(reply=label.name))
        if repr(again := _call(function, case)) != repr(first):
            raise _violation("unstable", case, f"gives {_describe(first)}, and later {_describe(again)}")


def is_reorderable(labels: AnyLabels) -> bool:
    """Whether the labels are class names in an order that means nothing. Options' keys go with their places."""
    return isinstance(labels, list | tuple) and not vocabulary_of(labels).keyed


def ignores_label_order(function: ParserFunction, case: Case) -> None:
    """Gives the same result with the class names in reverse order."""
    if is_reorderable(case.labels):
        _same_reading(function, case, case._replace(labels=case.labels[::-1]), "with the labels reversed")


def ignores_wrapping(function: ParserFunction, case: Case) -> None:
    """Ignores space around a reply, and quotes, bold or a full stop on a bare label."""
    bare = any(case.reply == label.name for label in vocabulary_of(case.labels).labels)
    for wrapping in _OUTER_SPACE + (_MARKS if bare else ()):
        _same_reading(function, case, case._replace(reply=wrapping.format(case.reply)), f"for {case.reply!r}")


def reads_bare_label(function: ParserFunction, case: Case) -> None:
    """Reads a reply that is the label and nothing else."""
    if case.expected not in (None, ()):
        first = case.expected[0] if case.multiple else case.expected
        label = vocabulary_of(case.labels).labels[values_of(case.labels).index(first)]
        expected = (first,) if case.multiple else first
        _expect(function, case._replace(reply=label.name, expected=expected, also=()))


def finds_label(function: ParserFunction, case: Case) -> None:
    """Finds the label that the reply commits to."""
    if case.expected is not None:
        _expect(function, case)


def abstains(function: ParserFunction, case: Case) -> None:
    """Gives None where the reply has no answer."""
    if case.accepts(None):
        _expect(function, case)


def takes_linear_time(function: ParserFunction, case: Case) -> None:
    """Takes at most 10 times the CPU time for 4 times the text, up to 64,000 characters. Calls under 20 ms pass."""

    def seconds(length: int, attempt: int = 0) -> float:
        # Each attempt has its own text, which defeats a cache. The ending makes a backtracking pattern fail late.
        long = case._replace(reply=case.reply * (length // max(len(case.reply), 1) + attempt) + "?!")
        start = time.process_time()
        try:
            _call(function, long)
        except Violation as violation:
            detail = f"repeated to {length:,} characters, {violation.failure.detail}"
            raise _violation("raises", case, detail) from violation.__cause__
        return time.process_time() - start

    def grew(short: float, long: float, times: float) -> bool:
        # Some systems count CPU time in ticks, so that a short call seems to take none.
        return long > max(_NOTICEABLE, times * (short or _NOTICEABLE))

    def best(length: int) -> float:
        return min(seconds(length, attempt) for attempt in (1, 2, 3))

    short = seconds(_LENGTHS[0])
    for length in _LENGTHS[1:]:
        long = seconds(length)
        # On a busy machine one timing may be twice what it should be, so a suspect one is repeated.
        if grew(short, long, _MAX_GROWTH / 2) and grew(best(length // 4), best(length), _MAX_GROWTH):
            detail = f"repeated to {length:,} characters, takes over {_MAX_GROWTH} times as long as a quarter of that"
            raise _violation("slow", case, detail)
        if long > _LONG:
            return
        short = long


class Property(NamedTuple):
    """A property, and the kinds of reply that `check` tries it on. With `by_kind`, each kind has its own pass rate."""

    holds: Callable[[ParserFunction, Case], None]
    kinds: tuple[str, ...]
    by_kind: bool = False
    max_cases: float = math.inf


def _properties(replies: tuple[str, ...], bare: str, by_kind: dict[str, Property]) -> dict[str, Property]:
    with_junk = (*replies, *["junk"] * len(replies))
    return by_kind | {
        "returns-label-or-none": Property(returns_label_or_none, with_junk),
        "never-raises": Property(never_raises, with_junk),
        "deterministic": Property(is_deterministic, replies),
        "ignores-label-order": Property(ignores_label_order, replies),
        "ignores-wrapping": Property(ignores_wrapping, (*[bare] * len(replies), *replies)),
        "linear-time": Property(takes_linear_time, ("fragment",), max_cases=2 * len(data.KINDS["fragment"].templates)),
    }


PROPERTIES = _properties(
    (*data.ANSWERS, *data.NON_ANSWERS),
    "bare",
    {
        "reads-bare-label": Property(reads_bare_label, ("bare",), by_kind=True),
        "finds-label": Property(finds_label, tuple(kind for kind in data.ANSWERS if kind != "bare"), by_kind=True),
        "abstains": Property(abstains, data.NON_ANSWERS, by_kind=True),
    },
)
MULTIPLE_PROPERTIES = _properties(
    tuple(data.MULTIPLE_KINDS),
    "multi-one",
    {
        "finds-label": Property(finds_label, data.MULTIPLE_ANSWERS, by_kind=True),
        "abstains": Property(abstains, data.MULTIPLE_NON_ANSWERS, by_kind=True),
    },
)
