"""Rows that have the same task, model, shots, condition, item and repeat. They are never pooled in silence."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from labelparse.replies.probe import fraction
from labelparse.replies.rows.survey import Int64s, Survey
from labelparse.replies.runs.separators import (
    MOST_GROUPS,
    ItemRow,
    Place,
    add_run_columns,
    id_columns,
    rows_at,
    run_columns,
)
from labelparse.replies.values import quoted, shown

_MOST_ROUNDS = 3


def resolve_duplicates(surveys: Sequence[Survey], warnings: list[str]) -> Counter[str]:
    """Change the layouts until no two replies share a key. Gives the rows that are skipped, by reason."""
    for _ in range(_MOST_ROUNDS):
        if not (groups := _duplicates(surveys, MOST_GROUPS)):
            return Counter()
        if not _separate(surveys, groups, warnings):
            break
    return _keep_or_skip(_duplicates(surveys), warnings)


def _duplicates(surveys: Sequence[Survey], most: int | None = None) -> list[list[Place]]:
    """The groups of replies that share a key."""
    keys = list(map(_keys, surveys))
    ordered = np.sort(np.concatenate(keys))
    shared = np.unique(ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)])[:most]
    groups: dict[int, list[Place]] = defaultdict(list)
    for survey, own in zip(surveys, keys, strict=True) if len(shared) else ():
        places = np.flatnonzero(np.isin(own, shared))
        for place, key in zip(places.tolist(), own[places].tolist(), strict=True):
            groups[key].append((survey, place))
    return list(groups.values())


def _keys(survey: Survey) -> Int64s:
    """A hash of each reply's run, item and repeat, or 0 where it has no item."""
    layout = survey.layout
    runs = np.array(
        [hash((layout.run(run), run.by, layout.defaults.get("repeat"))) for run in survey.row_runs], np.int64
    )
    keys = (runs[survey.run_ids] * 1_000_003 + survey.items) * 998_244_353 + survey.repeats
    return np.where(survey.items == 0, 0, keys)


def _separate(surveys: Sequence[Survey], groups: list[list[Place]], warnings: list[str]) -> bool:
    """Give a role to the columns that tell the rows apart. Gives False if nothing changes."""
    involved, rows = {survey for group in groups for survey, _ in group}, rows_at(groups)
    columns = groups[0][0][0].layout.columns
    is_by_question = columns.question and columns.roles.get("item") == columns.question
    are_other_items = fraction(len({each.gold for each in group}) > 1 for group in rows) > 0.1
    if are_other_items:  # Without ids, these are questions that share a context or an instruction.
        names = () if is_by_question else id_columns(columns, rows)
    elif names := run_columns(columns, rows):
        warnings.append(f"Items occur more than once, and {quoted(names)} tells those rows apart.")
    else:
        return False
    if not names and not is_by_question:
        warnings.append(
            f"The id {shown(rows[0][0].item)} and others have rows with different gold, so ids are ignored."
        )
    for survey in surveys:
        own = survey.layout.columns
        if survey in involved or (names and own.names.issuperset(names)):
            if not names:
                own.roles.pop("item", None)
            elif are_other_items:
                own.ids += names
            else:
                add_run_columns(own, names)
            survey.update()
    return True


def _keep_or_skip(groups: list[list[Place]], warnings: list[str]) -> Counter[str]:
    """Where no column tells the rows apart, a retry replaces a failed request, and `--duplicates` settles the rest."""
    skipped: dict[Place, str] = {}
    answered = []
    for group in groups:
        kept = [(survey, place) for survey, place in group if not survey.failed[place]] or group[-1:]
        skipped |= dict.fromkeys(set(group) - set(kept), "a failed request that was tried again")
        if len(kept) > 1:
            answered.append(kept)
    choice = answered and (groups[0][0][0].layout.settings.duplicates or _evident_choice(answered, warnings))
    for group in answered:
        if choice == "repeats":
            for repeat, (survey, place) in enumerate(group):
                survey.layout.repeat_of_row[int(survey.numbers[place])] = repeat
        else:
            skipped |= dict.fromkeys(group[1:] if choice == "first" else group[:-1], "a second row for its item")
    for survey, place in skipped:
        survey.layout.replaced_rows.add(int(survey.numbers[place]))
    for survey in {survey for survey, _ in skipped}:
        survey.update()
    return Counter(skipped.values())


def _evident_choice(groups: list[list[Place]], warnings: list[str]) -> str:
    """What `--duplicates` would be, if the rows show it."""
    surveys, count = {survey for group in groups for survey, _ in group}, sum(map(len, groups))
    is_pooled = all(survey.layout.settings.has_no("model") or survey.layout.columns.question for survey in surveys)
    is_every_item = count >= 0.9 * sum(np.count_nonzero(~survey.failed) for survey in surveys)
    are_adjacent = all(group[-1] == (group[0][0], group[0][1] + len(group) - 1) for group in groups)
    if is_pooled or (is_every_item and are_adjacent):
        warnings.append(f"{count:,} rows share their item with another, and are scored as repeats of their item.")
        return "repeats"
    rows = rows_at(groups)
    if not is_every_item and all(len({each.output for each in group}) == 1 for group in rows):
        warnings.append(f"{count - len(groups):,} rows repeat an earlier row's id and reply, and are skipped.")
        return "first"
    raise _question(*rows[0][:2])


def _question(first: ItemRow, second: ItemRow) -> ValueError:
    return ValueError(
        f"{first.where} and {second.where} are both replies of one run to the item {shown(first.item)}, and no column"
        " tells them apart. If they are samples of one run, add --duplicates repeats; if one replaces the other,"
        " --duplicates last or --duplicates first; if they are different items, --column item="
    )
