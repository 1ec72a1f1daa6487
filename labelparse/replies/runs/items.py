"""Which rows are of one item, where there are no ids: by their question, by the sequence of gold, or by number."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from labelparse.replies.rows.survey import Survey
from labelparse.replies.runs.separators import MOST_GROUPS, add_run_columns, rows_at, run_columns
from labelparse.replies.values import quoted

_MOST_RUNS = 200


def pair_by_question(survey: Survey) -> bool:
    """Take the question's text for the id, if nearly every question is asked again in another row."""
    columns = survey.layout.columns
    if not columns.question or survey.has_ids or survey.has_several_a_row:
        return False
    counts = np.unique(survey.questions, return_counts=True)[1]
    if len(counts) < 10 or counts[counts > 1].sum() < 0.9 * counts.sum():
        return False
    columns.roles["item"] = columns.question
    survey.update()
    return True


def pair_by_gold(survey: Survey) -> list[str]:
    """Separate runs that share a table and show in its gold, whose sequence occurs once for each. Gives warnings."""
    layout = survey.layout
    if layout.source.tool or layout.settings.has_no("condition") or len(survey.row_runs) > _MOST_RUNS:
        return []
    items = [item for run in range(len(survey.row_runs)) for item in _places_by_item(survey, run)]
    groups = [[(survey, place) for place in item] for item in items[:: len(items) // MOST_GROUPS + 1]]
    if not groups or not (names := run_columns(layout.columns, rows_at(groups))):
        return []
    add_run_columns(layout.columns, names)
    if not survey.has_ids:
        numbers = survey.numbers.tolist()
        layout.same_item = {numbers[place]: numbers[item[0]] for item in items for place in item}
    survey.update()
    return [f"The same sequence of gold occurs for each value of {quoted(names)}, so those are taken to be runs."]


def _places_by_item(survey: Survey, run_id: int) -> list[list[int]]:
    """A list for each item, with its place in each copy of the gold. Copies follow each other or alternate by row."""
    places = np.flatnonzero(survey.run_ids == run_id)
    places = places[np.diff(survey.numbers[places], prepend=-1) != 0]  # One reply of each row.
    golds = survey.gold_ids[places]
    alternating = int(np.gcd.reduce(np.append(np.flatnonzero(np.diff(golds)) + 1, len(golds))))
    text = golds[::alternating].astype(np.uint8).tobytes()
    period = (text + text).find(text, 1)
    sequence = golds[::alternating][:period]
    # Gold that is sorted, or goes round its labels, repeats without any runs.
    is_mixed = np.count_nonzero(np.diff(sequence)) >= max(10, 2 * len(np.unique(sequence)))
    if not is_mixed or not 1 < len(places) // period <= _MOST_RUNS:
        return []
    if survey.has_ids and len(np.unique(survey.items[places])) < len(places):  # The shared ids show the runs.
        return []
    return list(places.reshape(-1, period, alternating).transpose(1, 0, 2).reshape(period, -1).tolist())


def pair_by_row(surveys: Sequence[Survey]) -> None:
    """Take a row's number for the id: across files whose gold lines up, and among the replies of one row."""
    groups = defaultdict(list)
    for survey in surveys:
        if not survey.has_ids and not survey.layout.settings.has_no("item"):
            groups[min((run.task for run in survey.runs()), default=""), gold_sequence(survey) or survey].append(survey)
    for number, group in enumerate(groups.values(), 1):
        if len(group) > 1 or group[0].layout.same_item or group[0].has_several_a_row:
            for survey in group:
                survey.layout.row_ids = "row " if len(groups) == 1 else f"table {number} row "


def gold_sequence(survey: Survey) -> bytes | None:
    """The gold row by row, where it is long and mixed enough to show that two files have the same items."""
    golds = survey.gold_of_rows()
    return np.unique(survey.numbers).tobytes() + golds.tobytes() if np.count_nonzero(np.diff(golds)) >= 10 else None
