"""Trying the default parser on sample replies, to check a guess about the columns or the labels."""

from collections.abc import Iterable, Mapping, Sequence

from labelparse.parsing.parser import Parser, explain_pairs

_MOST_LABELS = 200


def probe(labels: Iterable[str], replies: Sequence[str]) -> list[str | None]:
    """The label that each reply gives. Labels that cannot be told apart give none."""
    distinct = {label.casefold(): label for label in labels}
    try:
        parser = Parser(list(distinct.values())[:_MOST_LABELS])
    except ValueError:
        return [None] * len(replies)
    return list(parser.parse_many(list(map(both_ends, replies))))


def probe_each(choices: Sequence[Sequence[str] | Mapping[str, str]], replies: Sequence[str]) -> list[str | None]:
    """`probe` for replies that each have their own labels or options."""
    try:
        parsers = list(map(Parser, choices))
    except ValueError:
        return [None] * len(replies)
    return [reading.label for reading in explain_pairs(parsers, list(map(both_ends, replies)))]


def both_ends(reply: str) -> str:
    """A long reply's start and end, which is where its answer is."""
    return reply if len(reply) < 2000 else f"{reply[:500]}\n{reply[-1400:]}"


def fraction(values: Iterable[object]) -> float:
    """The fraction of some values that are true, or 0 if there are none."""
    flags = list(map(bool, values))
    return sum(flags) / max(len(flags), 1)
