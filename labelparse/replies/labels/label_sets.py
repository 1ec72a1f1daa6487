"""Each task's labels, from the user, from its rows or from its gold, checked against what the replies say."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

import numpy as np
from rapidfuzz.distance import OSA

from labelparse.parsing.labels import LabelSet
from labelparse.parsing.spellings import literal
from labelparse.replies.choices import Choices, find_choices
from labelparse.replies.columns.fields import is_bare, plain, read_each, read_with, share
from labelparse.replies.columns.roles import kind_of
from labelparse.replies.labels.gold import Gold, TaskLabels, split
from labelparse.replies.labels.numbered_gold import labels_for_numbers, place_in_choices
from labelparse.replies.rows.layout import Layout
from labelparse.replies.rows.survey import Example, Survey
from labelparse.replies.runs.from_files import differ_in_labels
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import as_integer, as_number, as_text, listed, shown

MOST_LABELS = 1000
_MOST_EXAMPLES = 200
_GIVE = "give the labels, as in --labels A,B,C"
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "nil", "hidden", "tbd", "?", "-", "--"}
_RARELY_MISSING = {"none", "unknown", "missing", "unlabeled", "unlabelled"}
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_YES_OR_NO = re.compile(r"(?i)\W*(?:answer\W+)?(?:yes|no)[*_]*(?:[.,:!\n]|$)")
_KEYED = re.compile(r"\(?([A-J])[.):] .+", re.DOTALL)


class _Unscorable(ValueError):
    """A task has no usable labels. Beside tasks that do, it is passed over."""


@dataclass
class _Task:
    """What the surveys saw of one task."""

    place: str
    golds: Counter[Gold] = field(default_factory=Counter)
    lacks_choices: bool = False
    """Some rows have no labels or options of their own."""
    bare_golds: Counter[Gold] = field(default_factory=Counter)
    """The gold of those rows."""
    items: set[object] = field(default_factory=set)
    """Its first items. Without ids, each reply counts as one."""
    examples: list[Example] = field(default_factory=list)
    by_gold: list[Example] = field(default_factory=list)
    any_target: bool = False
    listed_labels: tuple[str, tuple[str, ...]] | None = None


def find_labels(
    surveys: Sequence[Survey], settings: ReadSettings, named_after_files: Collection[str]
) -> tuple[dict[str, TaskLabels], list[str]]:
    """The labels of each task, and warnings."""
    tasks = _tasks(surveys)
    found: dict[str, TaskLabels] = {}
    warnings: list[str] = []
    closed = [task for task in tasks.values() if _is_closed(task)] if not settings.labels else []
    classes = {gold for task in closed for gold in task.bare_golds}
    for name, task in tasks.items():
        # A small file may lack a label that the files beside it have.
        kin = [tasks[other].bare_golds for other in named_after_files if name in named_after_files and other in tasks]
        pooled = sum((golds for golds in kin if _are_kin(task.bare_golds, golds)), Counter[Gold]())
        notes: list[str] = []
        try:
            if closed:
                _check_not_open(task, classes)
            found[name] = _task_labels(task, pooled | task.bare_golds, settings, notes)
            warnings += (f"{name}: {note}" if name and len(tasks) > 1 else note for note in notes)
        except _Unscorable as cause:
            found[name] = TaskLabels(passed_over=f"{task.place}: {cause}")
    reasons = [each.passed_over for each in found.values() if each.passed_over]
    if reasons and len(reasons) == len(found):
        raise ValueError(reasons[0])
    return found, warnings + [f"Passed over: {reason}" for reason in reasons]


def _answers(task: _Task) -> set[str]:
    return {text for gold in task.bare_golds for text in (gold if isinstance(gold, tuple) else (gold,))}


def _are_quantities(answers: Collection[str]) -> bool:
    """Whether many answers are numbers that lie too far apart to number classes."""
    numbers = [number for text in answers if (number := as_number(text)) is not None]
    return len(numbers) > 10 and max(numbers) - min(numbers) > 2 * len(numbers)


def _is_closed(task: _Task) -> bool:
    """Whether a task plainly has labels: its rows list them, or a few answers recur."""
    answers = _answers(task)
    return len(task.items) >= 20 and 2 * len(answers) <= len(task.items) and not _are_quantities(answers)


def _check_not_open(task: _Task, classes: Collection[Gold]) -> None:
    """Beside tasks with labels, one whose answers are quantities or hardly recur asks open questions."""
    own = sorted(text for text in _answers(task) if text not in classes and _kind(text) not in ("letter", "yes"))
    if len(own) > max(1, 0.75 * len(task.items)) or _are_quantities(own):
        raise _Unscorable(f"gold such as {listed(own, 3)} seems to answer open questions; if it holds labels, {_GIVE}")


def has_task_column(layout: Layout) -> bool:
    """Whether the user or a column names the task. A `task` among a data set's metadata may only be a topic."""
    name = layout.columns.roles.get("task")
    return "task" in layout.settings.columns or (name is not None and name not in layout.columns.nested)


def task_column(survey: Survey) -> str | None:
    """The column that keeps apart kinds of gold, such as yes or no and counts, or rows with and without options."""
    layout = survey.layout
    if has_task_column(layout):
        return None
    graded = [each for each in (*survey.examples, *survey.by_gold) if each.gold]
    if len({bool(each.options) for each in graded}) > 1 and not layout.columns.prompt:
        for name in graded[0].row:
            pairs = {(each.row.get(name), bool(each.options)) for each in graded}
            if len(pairs) == len(dict(pairs)) == 2 and name not in layout.columns.roles.values():
                return name
    if "task" in layout.columns.roles or not _is_mixed(survey.gold_counts()):
        return None
    found = {}
    for name in graded[0].row:
        kinds, golds = defaultdict(set), defaultdict(set)
        for each in graded:
            kinds[each.row.get(name)].add(_kind(each.gold))
            golds[each.row.get(name)].add(each.gold)
        varied = sum(len(each) > 1 for each in golds.values())
        is_free = name not in layout.columns.roles.values() and kind_of(name) in ("unknown", "other")
        # Open questions, whose gold is of any kind, may be a small task of their own.
        of_one_kind = share(len(kinds[each.row.get(name)]) == 1 for each in survey.examples if each.gold)
        if is_free and 2 * varied > len(kinds) and len(kinds) <= 50 and of_one_kind >= 0.8:
            found[name] = len(kinds)
    return min(found, key=found.__getitem__, default=None)


def _kind(gold: Gold) -> str:
    text = plain(as_text(gold)).casefold()
    return (
        "number" if as_number(text) is not None else "yes" if text in _OPPOSITES else "letter" if len(text) == 1 else ""
    )


def _is_mixed(golds: Iterable[Gold]) -> bool:
    kinds = Counter(map(_kind, {plain(as_text(gold)).casefold() for gold in golds}))
    return sum(count > 1 for kind, count in kinds.items() if kind) > 1


def _are_kin(own: Counter[Gold], other: Counter[Gold]) -> bool:
    return len(own) < 2 or (not own.keys().isdisjoint(other) and not differ_in_labels(own, other))


def _tasks(surveys: Sequence[Survey]) -> dict[str, _Task]:
    tasks: dict[str, _Task] = {}
    for survey in surveys:
        names = {stated: survey.layout.run(stated).task for stated in survey.stated}
        for name in dict.fromkeys(names.values()):
            task = tasks.setdefault(name, _Task(survey.layout.source.name + (f", task {name!r}" if name else "")))
            within = np.array([each == name for each in names.values()])[survey.stated_ids]
            task.golds += survey.gold_counts(within)
            task.lacks_choices |= bool((lacking := within & ~survey.has_choices).any())
            task.bare_golds += survey.gold_counts(lacking)
            ids = survey.items[within][: 5 * MOST_LABELS].tolist()
            task.items.update(item or (survey, place) for place, item in enumerate(ids))
            task.any_target |= survey.any_target
            task.listed_labels = task.listed_labels or survey.layout.columns.listed_labels
        for example in survey.examples:
            tasks[names[example.stated]].examples.append(example)
        for example in survey.by_gold:
            tasks[names[example.stated]].by_gold.append(example)
    for task in tasks.values():
        task.examples = task.examples[:: len(task.examples) // _MOST_EXAMPLES | 1] or task.by_gold
    return tasks


def _task_labels(task: _Task, bare_golds: Counter[Gold], settings: ReadSettings, notes: list[str]) -> TaskLabels:
    has_lists = any(isinstance(gold, tuple) and len(gold) > 1 for gold in task.golds)
    found = TaskLabels(first=settings.gold_index, multiple=settings.multiple or (has_lists and not task.any_target))
    given = find_choices(None, None, settings)
    found.source = "--labels" if given else "gold" if task.lacks_choices else "each row"

    def singly(golds: Counter[Gold]) -> Counter[str]:
        values: Counter[str] = Counter()
        for gold, times in golds.items():
            for text in gold if isinstance(gold, tuple) else split(gold, given) if found.multiple else (gold,):
                values[found.renamed.get(text, text)] += times
        del values[""]
        return values

    mapped = {as_text(old).casefold(): as_text(new) for old, new in settings.gold_map.items()}
    every = singly(task.golds + bare_golds)
    found.renamed = {
        text: mapped[key] for text in every for key in (plain(text).casefold(), text.casefold()) if key in mapped
    }
    _drop_strays(found, singly(task.golds), task, given, notes)
    values = singly(task.golds)
    examples = [
        each._replace(gold=found.renamed.get(each.gold, each.gold)) if isinstance(each.gold, str) else each
        for each in {(each.where, each.output): each for each in task.examples + task.by_gold[:40]}.values()
    ]
    numbers = {as_integer(text) for text in values}
    whole = {number for number in numbers if number is not None} if None not in numbers else set()
    if given or not task.lacks_choices:
        if whole and found.first is None:
            notes += filter(None, [place_in_choices(found, whole, examples, settings)])
        # Where other gold is an option's text, so is a number.
        if not whole and (numbered := [each for each in examples if as_number(each.gold) is not None]):
            found.by_text = all(map(_is_option_text, numbered))
        if given and not whole:
            _check_given(found, values, given, task)
        elif not given and not found.multiple and len(some := examples[:: len(examples) // 40 | 1]) >= 20:
            choices = [_own_choices(each) for each in some]
            if share(read_each(choices, [each.output for each in some])) < 0.1 and choices[0]:
                notes.append(
                    f"Hardly any reply gives one of its row's labels, such as {listed(choices[0].labels, 4)};"
                    " if the prompt named them otherwise, add --labels."
                )
    elif found.first is not None:
        raise ValueError(f"{task.place}: --gold-index needs the labels in order, as in --labels A,B,C")
    else:
        _from_gold(found, singly(bare_golds), task, examples, notes)
    _check_gold(found, task, settings)
    return found


def _own_choices(example: Example) -> Choices | None:
    return find_choices(example.labels, example.options, ReadSettings())


def _is_option_text(example: Example) -> bool:
    choices = _own_choices(example) if example.options else None
    return bool(choices and choices.options and example.gold in choices.options.values())


def _drop_strays(found: TaskLabels, values: Counter[str], task: _Task, given: Choices | None, notes: list[str]) -> None:
    """A missing value such as `NA`, or a rare misspelling, is no class, unless replies give it too."""
    if len(values) > MOST_LABELS:
        return
    replies = [each.output.casefold() for each in (*task.examples, *task.by_gold)]
    common = [(text, text.casefold(), times) for text, times in values.most_common(200) if times >= 5]
    for text, times in values.items():
        low, is_rare = text.casefold(), times <= max(1, 0.02 * values.total()) and values.total() >= 10
        is_missing = low in _MISSING or (low in _RARELY_MISSING and is_rare)
        near = [
            spelling
            for spelling, other, more in (
                common if is_rare and not given and task.lacks_choices and len(low) > 3 else ()
            )
            if more >= 5 * times
            and literal(plain(other)) != literal(plain(low))
            and re.sub(r"[^\d+<>=-]", "", other) == re.sub(r"[^\d+<>=-]", "", low)
            if OSA.distance(other, low) <= 1 + (len(low) > 8) and not low.endswith(other) and not other.endswith(low)
        ]
        if not is_missing and not near:
            continue
        said = re.compile(rf"(?<!\w){re.escape(low)}(?!\w)" if len(low) > 2 else rf"\A\W*{re.escape(low)}\W*\Z")
        own = (_own_choices(each) for each in task.by_gold if each.gold == text)
        if (
            given.named(text)
            if given
            else any(map(said.search, replies)) or any(each and each.named(text) for each in own)
        ):
            continue
        found.renamed[text] = ""
        cause = f"looks like a misspelling of {shown(near[0])}" if near else "is taken for a missing value"
        fix = f"--gold-map {shlex.quote(text + '=LABEL')} renames it" if near else "--labels can make it a class"
        replies_have = "its one reply has" if times == 1 else f"its {times:,} replies have"
        notes.append(f"Gold {shown(text)} {cause}, so {replies_have} no gold; {fix}.")


def _check_given(found: TaskLabels, values: Counter[str], given: Choices, task: _Task) -> None:
    """Gold of true and false fits yes and no. A task none of whose gold is among the labels is another kind of task."""
    yes_no = {label.casefold(): label for label in given.labels}
    if yes_no.keys() == {"yes", "no"}:
        found.renamed |= {
            text: yes_no[word] for text in values if (word := {"true": "yes", "false": "no"}.get(text.casefold()))
        }
    if (
        values
        and task.lacks_choices
        and not any(text in found.renamed or given.named(plain(text)) for text in list(values)[:200])
    ):
        pairs = ",".join(f"{text}=LABEL" for text in list(values)[:3])
        raise _Unscorable(
            f"gold {shown(next(iter(values)))} is none of the labels {listed(given.labels)}, nor is any other;"
            f" to rename gold, add --gold-map {shlex.quote(pairs[:200])}"
        )


def _check_gold(found: TaskLabels, task: _Task, settings: ReadSettings) -> None:
    """Meet a fault in gold before the work is done, where a sampled row shows it."""
    inferred = Choices(found.labels, None, settings) if found.labels else None
    for place, example in enumerate(task.by_gold):
        try:
            if choices := find_choices(example.labels, example.options, settings) or inferred:
                found.gold(example.gold, choices)
        except ValueError as cause:
            is_numbered = all(as_number(each.gold) is not None for each in task.by_gold if each.gold)
            is_other_kind = (
                is_numbered
                and settings.labels
                and settings.gold_index is None
                and not place
                and len(task.golds) > len(settings.labels)
            )
            raise (
                _Unscorable(f"{cause} ({example.where})") if is_other_kind else ValueError(f"{example.where}: {cause}")
            ) from None


def _from_gold(found: TaskLabels, values: Counter[str], task: _Task, examples: list[Example], notes: list[str]) -> None:
    if not values:
        stored = Counter(plain(text) for each in examples for text in each.predictions if text)
        guess = shlex.quote(",".join(sorted(stored))) if 1 < len(stored) <= 12 else "A,B,C"
        raise _Unscorable(
            f"no labels are known; give them, as in --labels {guess}, or name the gold with --column gold=NAME"
        )
    if len(values) > MOST_LABELS:
        raise _Unscorable(f"gold has over {MOST_LABELS:,} values; if it holds labels, {_GIVE}")
    if task.listed_labels and set(map(plain, values)) <= set(task.listed_labels[1]):
        found.labels, found.source = task.listed_labels[1], f"the list in {shown(task.listed_labels[0])}"
        return
    if all(keys := [_KEYED.fullmatch(text) for text in values]):  # `B. Paris`
        found.renamed |= {key[0]: key[1] for key in keys if key}
        values = Counter(key[1] for key in keys if key for _ in range(values[key[0]]))
    labels = _distinct(values)
    if len(labels) > max(20, values.total() / 2):
        raise _Unscorable(f"most gold values occur once, such as {listed(labels, 3)}; if they are labels, {_GIVE}")
    if len(labels) == 1:
        raise _Unscorable(f"gold is always {listed(labels)}, which leaves the other labels unknown; {_GIVE}")
    if _is_mixed(labels):
        raise _Unscorable(
            f"gold mixes kinds of answer, {listed(labels)}; name the tasks' column with --column task=NAME, or {_GIVE}"
        )
    combined = [label for label in labels if len(parts := split(label)) > 1 and share(map(labels.count, parts)) >= 0.5]
    if combined and not found.multiple:
        raise _Unscorable(f"gold {shown(combined[0])} may be several labels; if so add --multiple, and if not, {_GIVE}")
    try:
        found.labels = LabelSet(labels).names
    except ValueError as cause:
        raise _Unscorable(f"gold does not give a label set, since {cause}; {_GIVE}") from None
    numbers = [number for label in labels if (number := as_integer(label)) is not None]
    if len(numbers) == len(labels):
        if not labels_for_numbers(found, set(numbers), examples):
            raise _Unscorable(
                f"gold holds numbers and the replies do not, or count differently; {_GIVE} in the numbers' order"
            )
    elif not found.multiple:
        _check_replies(found, values, examples, notes)


def _distinct(values: Counter[str]) -> list[str]:
    """Gold values as labels: each in its commonest spelling, in order, with any that the others imply."""
    spellings: dict[str, str] = {}
    for text, _ in sorted(values.items(), key=lambda each: (-each[1], len(each[0]), each[0])):
        spellings.setdefault(literal(plain(text.rstrip(".")) or text), plain(text) or text)
    labels = sorted(spellings.values(), key=str.casefold)
    numbers = [number for label in labels if (number := as_number(label)) is not None]
    if len(numbers) == len(labels):
        has_fractions = not all(number.is_integer() for number in numbers)
        by_value = {
            number: str(number) if has_fractions and "." not in label else label
            for number, label in zip(numbers, labels, strict=True)
        }
        return (
            [by_value[number] for number in sorted(by_value)]
            if len(by_value) == len(labels) or has_fractions
            else labels
        )
    if len(labels) == 1 and (opposite := _OPPOSITES.get(labels[0].casefold())):
        style = str.upper if labels[0].isupper() else str.title if labels[0].istitle() else str.lower
        return sorted([labels[0], style(opposite)], key=str.casefold)
    if (
        len(labels) > 1
        and set(labels) <= set("ABCDEFGHIJ")
        and (span := ascii_uppercase.index(labels[-1]) + 1) <= len(labels) + 2
    ):
        return list(ascii_uppercase[:span])
    return labels


def _check_replies(found: TaskLabels, values: Counter[str], examples: list[Example], notes: list[str]) -> None:
    """Labels that are taken from gold may be other words than the replies use, or only some of them."""
    labels = found.labels or ()
    outputs = [each.output for each in examples]
    said = read_each([find_choices(None, each.options, ReadSettings(labels)) for each in examples], outputs)
    if {label.casefold() for label in labels} == {"true", "false"} and share(said) < share(
        read_with(("No", "Yes"), outputs)
    ):
        found.renamed |= {
            spell(old): new
            for old, new in (("true", "Yes"), ("false", "No"))
            for spell in (str.lower, str.title, str.upper)
        }
        found.labels, found.source = ("No", "Yes"), "the replies, with gold as true and false"
        return
    choices = Choices(labels, None, ReadSettings())
    short = Counter(
        plain(text).rstrip(".")
        for text, label in zip(outputs, said, strict=True)
        if not label and text.strip() and is_bare(text.strip()) and text.split()[0] not in labels
    )
    stored = Counter(
        plain(text) for each in examples for text in each.predictions[:1] if text and not choices.named(plain(text))
    )
    if len(examples) >= 20 and share(said) < 0.1 and len(set(outputs)) > 1:
        usual = [text for text, _ in (short or stored).most_common(len(labels))]
        unlike = f", unlike {listed(usual, 4)}" if usual else ""
        raise _Unscorable(
            f"gold is {listed(labels, 4)}, which the replies hardly ever give{unlike}. If gold does hold the labels,"
            f" add --labels {shlex.quote(','.join(labels)) if len(labels) <= 12 else 'A,B,C'}; if it has other names"
            f" for them, --gold-map {shlex.quote(labels[0] + '=LABEL,...')};"
            " if gold is another column, --column gold=NAME"
        )
    if (
        len(examples) >= 20
        and share(map(_YES_OR_NO.match, outputs)) > 0.8
        and not any(_kind(label) == "yes" for label in labels)
    ):
        raise _Unscorable(
            f"gold is {listed(labels, 4)}, but the replies answer yes or no. Add --labels Yes,No with"
            " --column gold=NAME or --gold-map; or, if gold does hold the labels, give them as --labels"
        )
    counts = Counter({plain(text): times for text, times in values.items()})
    rare = [label for label in labels if 0 < counts[label] <= 2 and label not in said and len(label) > 1]
    if rare and all(counts[label] >= 20 for label in labels if label not in rare) and 2 * len(rare) <= len(labels):
        notes.append(
            f"Gold is hardly ever {listed(rare, 4)}; if that is no class, add --gold-map {shlex.quote(rare[0] + '=')}"
        )
    for texts in (stored, short):
        others = [text for text, times in texts.most_common() if times > 1]
        part = sum(texts[text] for text in others) / max(len(examples), 1)
        if len(others) >= 5 and part >= 0.1 and len(labels) >= 8:
            raise _Unscorable(
                f"replies often give {listed(others, 4)}, which are never gold, so gold may lack some labels; {_GIVE}"
            )
        if part >= 0.1 and texts is short:
            notes.append(f"Replies also give {listed(others, 4)}, which gold never is; add --labels if any is a label.")
