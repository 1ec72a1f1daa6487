"""Rows that have the same task, model, shots, condition, item and repeat. They are never pooled in silence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from labelparse.replies.columns.roles import REPEAT_WORDS, flag, kind_of, words
from labelparse.replies.rows.layout import Layout, gold_cells
from labelparse.replies.rows.survey import Int64s, Survey
from labelparse.replies.values import Row, as_text, listed, shown

_MOST_GROUPS = 500
_MOST_VALUES = 100
_OUTCOMES = {
    "correct",
    "acc",
    "accuracy",
    "match",
    "error",
    "status",
    "finish",
    "token",
    "time",
    "timestamp",
    "latency",
    "cost",
}


class _Copy(NamedTuple):
    row: Row
    gold: object
    output: str
    item: str | None
    where: str


def resolve_duplicates(
    surveys: list[Survey], survey_again: Callable[[Layout], Survey]
) -> tuple[Counter[str], list[str]]:
    """Change the layouts until no two replies share a key. Gives the rows that are passed over, and warnings."""
    warnings: list[str] = []
    for _ in range(3):
        if not (found := _Duplicates(surveys)).any:
            return Counter(), warnings
        changed = found.separate(warnings)
        if not changed:
            break
        surveys[:] = [survey_again(survey.layout) if survey in changed else survey for survey in surveys]
    found = _Duplicates(surveys)
    if not found.any:
        return Counter(), warnings
    passed_over = found.settle(warnings)
    surveys[:] = [survey_again(survey.layout) if survey.layout.skipped else survey for survey in surveys]
    return passed_over, warnings


class _Duplicates:
    def __init__(self, surveys: Sequence[Survey]) -> None:
        self.surveys = surveys
        self.keys = [_keys(survey) for survey in surveys]
        ordered = np.sort(np.concatenate(self.keys))
        self.shared = np.unique(ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)])
        self.any = len(self.shared) > 0
        self.involved = {
            survey: keys
            for survey, keys in zip(surveys, self.keys, strict=True)
            if self.any and np.isin(keys, self.shared).any()
        }
        self.groups = self._some_groups() if self.any else []

    def _some_groups(self) -> list[list[_Copy]]:
        wanted = set(self.shared[:_MOST_GROUPS].tolist())
        groups: dict[int, list[_Copy]] = defaultdict(list)
        for survey, keys in self.involved.items():
            every = iter(keys.tolist())
            for block in survey.layout.blocks():
                for number, row, gold, output, item in zip(
                    block.numbers, block.rows, gold_cells(block), block.outputs, block.items, strict=True
                ):
                    if (key := next(every)) in wanted and len(groups[key]) < 4 * _MOST_VALUES:
                        groups[key].append(_Copy(row, gold, output, item, f"{survey.layout.source.name}, row {number}"))
        return list(groups.values())

    def separate(self, warnings: list[str]) -> list[Survey]:
        """Give a role to the columns that tell the copies apart. Gives the surveys whose layouts changed."""
        layout = next(iter(self.involved)).layout
        other_items = sum(len({copy.gold for copy in group}) > 1 for group in self.groups) > 0.1 * len(self.groups)
        names = self._separating(layout, other_items)
        by_question = layout.columns.roles.get("item") == layout.columns.question is not None
        if by_question and other_items:  # A context or an instruction that several questions share.
            names = ()
        if not names and not other_items:
            return []
        if not names and (item := self._other_id(layout)):
            changed = [each for each in self.surveys if item in each.layout.names]
            for survey in changed:
                survey.layout.columns.roles["item"] = item
            return changed
        changed = [
            each for each in self.surveys if each in self.involved or (names and each.layout.names >= set(names))
        ]
        is_repeat = (
            len(names) == 1
            and bool(REPEAT_WORDS.intersection(words(names[0])))
            and "repeat" not in layout.columns.roles
        )
        for columns in (survey.layout.columns for survey in changed):
            if not names:
                columns.roles.pop("item", None)
            elif other_items:
                columns.ids += names
            elif is_repeat:
                columns.roles["repeat"] = names[0]
            else:
                columns.conditions += names
        if not names and not by_question:
            warnings.append(
                f"The id {shown(self.groups[0][0].item)} and others have rows with different gold, so ids are ignored."
            )
        elif names and not other_items:
            role = "repeats" if is_repeat else "conditions"
            warnings.append(f"Items occur more than once, and {listed(names)} tells those rows apart, as {role}.")
        return changed

    def _other_id(self, layout: Layout) -> str | None:
        """Where one id is a person's or a document's, another whose every value has one gold."""
        copies = list(chain.from_iterable(self.groups))
        for name in sorted(layout.names - {*layout.columns.roles.values(), *layout.columns.ids}):
            if kind_of(name) == "id":
                golds = {(as_text(copy.row.get(name)), copy.gold) for copy in copies}
                if len(golds) == len(dict(golds)) > len(self.groups):
                    return name
        return None

    def _separating(self, layout: Layout, other_items: bool) -> tuple[str, ...]:
        columns = layout.columns
        used = {*columns.outputs, *columns.roles.values(), *columns.conditions, *columns.ids}
        used |= {name for names in columns.predictions.values() for name in names}
        copies = [copy for group in self.groups for copy in group]
        cells = {
            name: [[as_text(copy.row.get(name)) for copy in group] for group in self.groups]
            for name in dict.fromkeys(name for copy in copies[:50] for name in copy.row)
            if name not in used
            and not name.startswith("\0")
            and kind_of(name) not in ("reply", "prediction", "gold", "answer")
            if not _OUTCOMES.intersection(words(name))
        }
        # A run's setting has a few values that recur from item to item, unlike a time or a text.
        most = min(_MOST_VALUES, max(2 * max(map(len, self.groups)), len(copies) // 10), max(2, len(copies) // 2))
        few = [name for name, groups in cells.items() if 1 < len({text for group in groups for text in group}) <= most][
            :20
        ]
        for size in (1, 2, 3):
            working = [
                names
                for names in combinations(few, size)
                if all(
                    len(set(zip(*group, strict=True))) == len(group[0])
                    for group in zip(*(cells[name] for name in names), strict=True)
                )
            ]
            if working:
                break
        # What only one run recorded tells its rows apart too, but is not what names the runs.
        working = [names for names in working if all(all(map(all, cells[name])) for name in names)] or working
        splits = {_split([cells[name] for name in names]) for names in working}
        if len(splits) > 1 and not other_items:
            flags = " or ".join(" ".join(flag("condition", name) for name in names) for names in working[:5])
            raise ValueError(f"{self._example()}; say what tells such rows apart: {flags}")
        # Of columns that split the rows alike, the one with the shortest values makes the best name.
        return min(working, key=lambda names: max(len(cells[name][0][0]) for name in names), default=())

    def settle(self, warnings: list[str]) -> Counter[str]:
        """Where no column tells the copies apart: keep a retry, drop an exact copy, number repeats, or ask."""
        settings = next(iter(self.involved)).layout.settings
        groups: dict[int, list[tuple[Survey, int]]] = defaultdict(list)
        for survey, keys in self.involved.items():
            places = np.flatnonzero(np.isin(keys, self.shared))
            for place, key in zip(places.tolist(), keys[places].tolist(), strict=True):
                groups[key].append((survey, place))
        skipped: dict[tuple[Survey, int], str] = {}
        answered = []
        for group in groups.values():
            kept = [each for each in group if not each[0].failed[each[1]]] or group[-1:]
            skipped |= dict.fromkeys(set(group) - set(kept), "a failed request that was tried again")
            if len(kept) > 1:
                answered.append(kept)
        pooled = settings.has_no("model") or all(each.layout.columns.question for each in self.involved)
        choice = settings.duplicates or (self._plain_case(answered, pooled, warnings) if answered else None)
        repeated: dict[Survey, dict[int, int]] = defaultdict(dict)
        for group in answered:
            if choice == "repeats":
                for repeat, (survey, place) in enumerate(group):
                    repeated[survey][int(survey.numbers[place])] = repeat
            else:
                skipped |= dict.fromkeys(group[1:] if choice == "first" else group[:-1], "a second row for its item")
        for survey in self.involved:
            survey.layout.repeated = repeated[survey]
            survey.layout.skipped = frozenset(int(survey.numbers[place]) for each, place in skipped if each is survey)
        return Counter(skipped.values())

    def _plain_case(self, groups: list[list[tuple[Survey, int]]], pooled: bool, warnings: list[str]) -> str:
        copies = sum(map(len, groups))
        is_whole = copies >= 0.9 * sum(int((~survey.failed).sum()) for survey in self.involved)
        in_a_row = all(group[-1][0] is group[0][0] and group[-1][1] - group[0][1] == len(group) - 1 for group in groups)
        if pooled or (is_whole and in_a_row):
            warnings.append(f"{copies:,} rows share their item with another, and are scored as repeats of their item.")
            return "repeats"
        if not is_whole and all(len({copy.output for copy in group}) == 1 for group in self.groups):
            warnings.append(f"{copies - len(groups):,} rows repeat an earlier row's id and reply, and are passed over.")
            return "first"
        raise ValueError(
            f"{self._example()}, and no column tells them apart. If they are samples of one run, add"
            " --duplicates repeats; if one replaces the other, --duplicates last or --duplicates first;"
            " if they are different items, --column item="
        )

    def _example(self) -> str:
        first, second = self.groups[0][:2]
        return f"{first.where} and {second.where} are both replies of one run to the item {shown(first.item)}"


def _keys(survey: Survey) -> Int64s:
    """A hash of each reply's run, item and repeat, or 0 where it has no item."""
    layout = survey.layout
    runs = np.array([hash((layout.run(stated), layout.defaults.get("repeat"))) for stated in survey.stated], np.int64)
    return np.where(
        survey.items == 0, 0, (runs[survey.stated_ids] * 1_000_003 + survey.items) * 998_244_353 + survey.repeats
    )


def _split(columns: list[list[list[str]]]) -> tuple[int, ...]:
    """Which rows have the same values in some columns, whatever those values are."""
    seen: dict[tuple[str, ...], int] = {}
    rows = zip(*(chain.from_iterable(groups) for groups in columns), strict=True)
    return tuple(seen.setdefault(row, len(seen)) for row in rows)
