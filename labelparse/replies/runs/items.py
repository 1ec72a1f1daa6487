"""Runs that share one table and no ids. They show in the gold, whose sequence occurs once for each."""

from collections import defaultdict

import numpy as np

from labelparse.replies.columns.roles import REPEAT_WORDS, kind_of, words
from labelparse.replies.rows.survey import Int64s, Survey
from labelparse.replies.values import as_text, listed

_MOST_RUNS = 200


def separate_stacked_runs(survey: Survey) -> str | None:
    """Give a role to the columns that tell such runs apart, and pair their rows. Gives a warning if there are any."""
    layout, columns = survey.layout, survey.layout.columns
    if layout.source.tool or layout.settings.has_no("condition") or len(survey.stated) > _MOST_RUNS:
        return None
    runs = [run for place in range(len(survey.stated)) for run in _runs(survey, place)]
    if not len(survey.stated) < len(runs) <= _MOST_RUNS:
        return None
    known: list[tuple[str, ...]] = [(str(survey.stated_ids[run[0]]),) for run in runs]
    names: list[str] = []
    for name, values in _constant_columns(survey, runs).items():
        more = [(*before, value) for before, value in zip(known, values, strict=True)]
        if len(set(more)) > len(set(known)):
            known = more
            names.append(name)
    if not names:
        return None
    for name in names:
        if REPEAT_WORDS.intersection(words(name)) and "repeat" not in columns.roles:
            columns.roles["repeat"] = name
        else:
            columns.conditions += (name,)
    if len(set(known)) == len(runs) and not survey.has_ids:
        first: dict[bytes, list[int]] = {}
        for run in runs:
            numbers = survey.numbers[run].tolist()
            layout.same_item |= zip(numbers, first.setdefault(survey.gold_ids[run].tobytes(), numbers), strict=True)
    return f"The same sequence of gold occurs for each value of {listed(names)}, so those are taken to be runs."


def _runs(survey: Survey, stated: int) -> list[Int64s]:
    """The places of each copy of the gold's sequence. Copies may follow each other, or take turns row by row."""
    places = np.flatnonzero(survey.stated_ids == stated).astype(np.int64)
    golds = survey.gold_ids[places]
    turns = int(np.gcd.reduce(np.append(np.flatnonzero(np.diff(golds)) + 1, len(golds))))
    text = golds[::turns].astype(np.uint8).tobytes()
    length = (text + text).find(text, 1)
    sequence = golds[::turns][:length]
    # Gold that is sorted, or goes round its labels, repeats without any runs.
    if np.count_nonzero(np.diff(sequence)) < max(10, 2 * len(np.unique(sequence))):
        return [places]
    if length < len(places) and survey.has_ids and len(np.unique(survey.items[places])) < len(places):
        return [places]  # The shared ids show the runs.
    return list(places.reshape(-1, length, turns).transpose(0, 2, 1).reshape(-1, length))


def _constant_columns(survey: Survey, runs: list[Int64s]) -> dict[str, list[str]]:
    """The columns without a role that have one value in each run, and those values. The shortest come first."""
    columns = survey.layout.columns
    used = {*columns.outputs, *columns.roles.values(), *columns.conditions}
    names = [name for name in sorted(survey.layout.names - used) if kind_of(name) not in ("reply", "prediction")]
    run_of = np.zeros(len(survey.numbers), np.int64)
    for place, run in enumerate(runs):
        run_of[run] = place
    values: dict[str, dict[int, str]] = defaultdict(dict)
    rows = (row for block in survey.layout.blocks() for row in block.rows)
    for place, row in zip(run_of.tolist(), rows, strict=True):
        names = [name for name in names if values[name].setdefault(place, text := as_text(row.get(name))) == text]
        if not names:
            break
    found = {name: [values[name][place] for place in range(len(runs))] for name in names}
    return dict(sorted(found.items(), key=lambda each: max(map(len, each[1]))))
