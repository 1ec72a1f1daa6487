"""The results that matter most, in plain sentences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import isnan
from typing import NamedTuple

from labelparse._util.formatting import counted, decimal, listed, percent, signed
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.comparing.against_baseline import Comparison
from labelparse.analysis.comparing.flips import Flip
from labelparse.analysis.comparing.pairs import AHEAD, CLOSE, DEPENDS
from labelparse.analysis.counting.joint_counts import REFERENCE, GroupKey
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.stats.significance import NOT_TESTED, UNPAIRED
from labelparse.parsing.result import BOTTOM
from labelparse.report import leaderboard, names
from labelparse.report.names import metric_name, reference_name
from labelparse.report.prose.methods import agreement_findings
from labelparse.report.tables.catalog import group_key, leading_tables, table_rows
from labelparse.report.tables.text_table import with_interval

COMMON_PARSERS = {"substring": "substring search", "regex": "first mention", "last": "last mention"}
"""The parsers that do what most evaluation scripts do."""
NEGLIGIBLE = 0.0005
"""A difference below this prints as 0.000."""
MOST_NAMED_CONDITIONS = 3
HIGH_PFR = 0.5
"""From this share of a model's replies, their lack of a label is the first thing to know about its score."""


def in_order(analyses: list[Analysis], quotes: bool) -> Iterator[str]:
    """The findings that apply, the most important first. With `quotes`, they may quote a reply."""
    # Numeric labels with gold may be only the numbers of options, whose mean is no headline.
    judges = [each for each in analyses if not each.task.graded or each.options.ordered or each.options.win]
    one_task = len(analyses) == 1
    yield from _own_parsers(analyses)
    yield from _mostly_failing(analyses) if one_task else ()
    yield from _default_bias(analyses)
    yield from _shifts(judges)
    yield from _votes(analyses)
    yield from _common_parsers(analyses)
    if one_task:
        yield from _leader(analyses[0])
        yield from agreement_findings(analyses[0])
        yield from _conditions(analyses[0])
    else:
        yield from _mostly_failing(analyses)
    yield from _pairs(analyses)
    yield from _failure_rates(analyses)
    yield from _shifts([each for each in analyses if each not in judges])
    yield from _off_list(analyses) if quotes else ()
    yield from () if one_task else for_each_task(agreement_findings, analyses)
    yield from _flips(analyses)
    yield from _parser_against_condition(analyses)
    yield from _exact(analyses)


def for_each_task(find: Callable[[Analysis], Iterable[str]], analyses: list[Analysis]) -> Iterator[str]:
    for analysis in analyses:
        yield from (f"{analysis.task.name}: {each}" if len(analyses) > 1 else each for each in find(analysis))


class _Case(NamedTuple):
    """One parser on one model and condition."""

    analysis: Analysis
    key: GroupKey
    parser: str
    scores: dict[str, ResultRow]
    """The group's rows of scores, by parser."""

    @property
    def row(self) -> ResultRow:
        return self.scores[self.parser]

    @property
    def where(self) -> str:
        return _where(self.analysis, self.key)

    def score(self, parser: str = "") -> float:
        return float(self.scores[parser or self.parser][self.analysis.task.primary_metric])

    def gap(self, other: str = "") -> float:
        return abs(self.score() - self.score(other or self.baseline))

    @property
    def baseline(self) -> str:
        """What to compare the parser with: the reference, unless its score is only an estimate from a sample."""
        return "default" if self.analysis.validation.basis == "sample" else REFERENCE


def _cases(analyses: list[Analysis], *parsers: str, with_gold: bool = False) -> list[_Case]:
    return [
        _Case(analysis, group.key, parser, analysis.scores[group])
        for analysis in analyses
        for group in (analysis.task.graded if with_gold else analysis.task.groups)
        for parser in parsers
        if parser in group.columns
    ]


def _on_task(analysis: Analysis) -> str:
    return f" on {analysis.task.name}" if analysis.task.name else ""


def _where(analysis: Analysis, key: GroupKey, without: str = "") -> str:
    return names.group_name(analysis, key, without) + _on_task(analysis)


def _rate(cases: list[_Case], field: str, parser: str = "") -> float:
    """A share of all the replies in `cases`, under their own parser or another."""
    total = sum(case.scores[parser or case.parser][field] * case.row["n"] for case in cases)
    return float(total / sum(case.row["n"] for case in cases))


def _finds_no_label(cases: list[_Case]) -> str:
    one, many = ("majority vote", "majority votes") if cases[0].analysis.options.vote else ("reply", "replies")
    rate = _rate(cases, "pfr")
    return f"finds no label in {percent(rate)} of {many}" if rate else f"finds a label in every {one}"


def _truncated_share(cases: list[_Case]) -> str:
    share = _rate(cases, "truncated")
    return f" The token limit truncated {percent(share)} of replies." if share else ""


def _mostly_failing(analyses: list[Analysis]) -> Iterator[str]:
    """The model and condition in which most replies give no label, which a leaderboard may not show."""
    cases = _cases(analyses, "default")
    truncated, failing = (max(cases, key=lambda case: case.row[field]) for field in ("pfr_truncated", "pfr"))
    if (share := truncated.row["pfr_truncated"]) >= HIGH_PFR:
        yield (
            f"{percent(share)} of the replies of {truncated.where} were truncated at the token limit and give no label."
            " Try a higher max_tokens."
        )
    elif failing.row["pfr"] >= HIGH_PFR and len(cases) > 1:
        yield f"For {failing.where}, the default parser {_finds_no_label([failing])}.{_truncated_share([failing])}"


def _own_parsers(analyses: list[Analysis]) -> Iterator[str]:
    for parser in dict.fromkeys(parser for analysis in analyses for parser in analysis.task.own_parsers):
        cases, graded = _cases(analyses, parser), _cases(analyses, parser, with_gold=True)
        effect = f" {_largest_effect(graded)}. It" if graded else ""
        default = f"the default parser's PFR is {percent(_rate(cases, 'pfr', 'default'))}"
        yield f"Your parser, {parser},{effect} {_finds_no_label(cases)}; {default}.{_truncated_share(cases)}"


def _largest_effect(cases: list[_Case]) -> str:
    """Against annotation where there is enough, and otherwise against the default parser."""
    if checked := [case for case in cases if case.analysis.validation.measures_bias and not isnan(case.gap(REFERENCE))]:
        worst = max(checked, key=lambda case: case.gap(REFERENCE))
        bias = with_interval(worst.row, worst.analysis.task.bias_column, signed)
        return (
            f"has its largest bias in {metric_name(worst.analysis)}, {bias}, for {worst.where}:"
            f" {decimal(worst.score())}, against {decimal(worst.score(REFERENCE))} by {reference_name(worst.analysis)}"
        )
    worst = max(cases, key=lambda case: case.gap("default"))
    if worst.gap("default") < NEGLIGIBLE:
        return "gives the same scores as the default parser"
    return (
        f"moves {metric_name(worst.analysis)} by up to {decimal(worst.gap('default'))}: {worst.where} scores"
        f" {decimal(worst.score())}, against {decimal(worst.score('default'))} by the default parser"
    )


def _default_bias(analyses: list[Analysis]) -> Iterator[str]:
    """How far an annotated sample corrects the default parser's scores."""
    cases = _cases([each for each in analyses if each.validation.basis == "sample"], "default", with_gold=True)
    if any(case.gap(REFERENCE) >= NEGLIGIBLE for case in cases):
        yield f"The default parser {_largest_effect(cases)}."


def _common_parsers(analyses: list[Analysis]) -> Iterator[str]:
    if not (cases := _cases(analyses, *COMMON_PARSERS, with_gold=True)):
        return
    worst = max(cases, key=_Case.gap)
    other = reference_name(worst.analysis) if worst.baseline == REFERENCE else "the default parser"
    if worst.gap() < NEGLIGIBLE:
        yield f"Common parsers ({listed(COMMON_PARSERS.values())}) give the same scores as {other}."
        return
    yield (
        f"Common parsers move {metric_name(worst.analysis)} by up to {decimal(worst.gap())}: {worst.where} scores"
        f" {decimal(worst.score())} by {COMMON_PARSERS[worst.parser]}"
        f" and {decimal(worst.score(worst.baseline))} by {other}."
    )


def _exact(analyses: list[Analysis]) -> Iterator[str]:
    worst = max(_cases(analyses, "exact", with_gold=True), key=_Case.gap, default=None)
    if worst and worst.gap() >= NEGLIGIBLE:
        yield (
            f"Requiring the reply to be exactly a label moves {metric_name(worst.analysis)} by up to"
            f" {decimal(worst.gap())}: {worst.where} then scores {decimal(worst.score())}."
        )


def _failure_rates(analyses: list[Analysis]) -> Iterator[str]:
    parsers = dict.fromkeys(parser for analysis in analyses for parser in analysis.parsers[1:])
    rates = {parser: _rate(_cases(analyses, parser), "pfr") for parser in parsers}
    default = _cases(analyses, "default")
    if not any(rates.values()):
        yield f"Every parser {_finds_no_label(default)}."
        return
    others = listed((f"{parser} {percent(rate)}" for parser, rate in rates.items() if parser != "default"), most=12)
    yield f"The default parser {_finds_no_label(default)}. Other parsers' PFR: {others}.{_truncated_share(default)}"


def _largest(analyses: list[Analysis], table: str, field: str) -> tuple[Analysis, ResultRow] | None:
    """The row of a table in which a parser other than exact is furthest from the reference."""
    rows = (
        (analysis, row)
        for analysis in analyses
        for row in table_rows(table, analysis)
        if row["parser"] not in (REFERENCE, "exact") and row.get("label") != BOTTOM and not isnan(row[field])
    )
    return max(rows, key=lambda each: abs(each[1][field]), default=None)


def _shifts(analyses: list[Analysis]) -> Iterator[str]:
    """How far the parser moves a judge's result, or without gold the share of a label."""
    for table, what, field, number in (
        ("win_rates", "the win rate", "win_rate", percent),
        ("ratings", "the mean rating", "mean", decimal),
        ("distributions", "the share of {label}", "share", percent),
    ):
        if not (found := _largest([each for each in analyses if table in leading_tables(each)], table, "shift")):
            continue
        analysis, row = found
        if abs(row["shift"]) < NEGLIGIBLE:
            yield f"Leaving exact aside, no parser moves {what.format(label='any label')}."
            continue
        by_reference = round(row[field] - row["shift"], 9)
        yield (
            f"The parser moves {what.format(**row)} by up to {number(abs(row['shift'])).replace('%', ' points')}:"
            f" for {_where(analysis, group_key(analysis, row))} it is {number(row[field])} by {row['parser']},"
            f" and {number(by_reference)} by {reference_name(analysis)}."
        )


def _votes(analyses: list[Analysis]) -> Iterator[str]:
    if not (found := _largest(analyses, "votes", "changed")):
        return
    analysis, row = found
    change = (
        f"The parser changes the majority on up to {percent(row['changed'])} of items ({row['parser']} against"
        f" {reference_name(analysis)}, for {_where(analysis, group_key(analysis, row))})."
    )
    yield f"Scores are of majority votes. {change if row['changed'] else 'Leaving exact aside, no parser changes one.'}"


def _leader(analysis: Analysis) -> Iterator[str]:
    """Whether the first model is really first."""
    board = leaderboard.main_board(analysis, leaderboard.boards(analysis))
    if not (pair := board.rows[0]["next"]):
        return
    first, second = (names.short_name(analysis, pair[side]) for side in ("first", "second"))
    gap = f"{signed(pair['difference'])} {metric_name(analysis)}"
    gap += ", unpaired test" if pair["test"] == UNPAIRED else ""
    but = " but exact" if leaderboard.only_exact_disagrees(pair) else ""
    sentence = {
        AHEAD: f"{first} is ahead of {second} under every parser{but} ({gap}).",
        DEPENDS: f"Whether {first} beats {second} ({gap}) depends on the parser: it is {leaderboard.pair_text(pair)}.",
        CLOSE: f"The top two, {first} and {second}, are too close to call under every parser{but} ({gap}).",
        NOT_TESTED: f"The gap between {first} and {second} ({gap}) is not tested: there are too few replies.",
    }[pair["conclusion_without_exact"]]
    yield f"With {board.title}: {sentence}" if board.title else sentence


def _conditions(analysis: Analysis) -> Iterator[str]:
    """What each condition does against the baseline."""
    if analysis.experiment or analysis.along == "model" or not (tests := list(analysis.comparisons.values())):
        return
    if len(tests) <= MOST_NAMED_CONDITIONS and len(analysis.series) == 1:
        yield against_baseline(analysis, tests)
        return
    found = Counter(test.conclusion(0).replace("no difference shown", "not significant") for test in tests)
    counts = listed(f"{count:,} {conclusion}" for conclusion, count in found.most_common())
    baseline = names.value_name(analysis, analysis.along, analysis.baseline)
    yield f"Against {baseline}, in {counted(len(tests), 'comparison')}: {counts}."


def against_baseline(analysis: Analysis, tests: list[Comparison]) -> str:
    """One model's conditions, each with its difference by the reference, grouped by conclusion."""
    levels = defaultdict(list)
    for test in tests:
        gap = "" if isnan(test.difference[0]) else f" ({signed(test.difference[0])})"
        levels[test.conclusion(0)].append(names.level_name(analysis, test.group.key) + gap)
    results = "; ".join(f"{conclusion} at {', '.join(levels[conclusion])}" for conclusion in sorted(levels))
    unpaired = ", unpaired" if any(test.test == UNPAIRED for test in tests) else ""
    baseline = names.value_name(analysis, analysis.along, analysis.baseline)
    return f"Against {baseline} ({metric_name(analysis)}{unpaired}): {results}."


def _pairs(analyses: list[Analysis]) -> Iterator[str]:
    if len(pairs := table_rows("pairs", *analyses)) < 2:
        return
    found = Counter(pair["conclusion"] for pair in pairs)
    exact = sum(map(leaderboard.only_exact_disagrees, pairs))
    phrases = {
        AHEAD: "with one model ahead under every parser",
        DEPENDS: "depending on the parser" + (f" ({exact:,} only because of exact)" if exact else ""),
        CLOSE: "too close to call",
        NOT_TESTED: "not tested",
    }
    counts = listed(f"{found[conclusion]:,} {phrase}" for conclusion, phrase in phrases.items() if found[conclusion])
    yield f"There are {len(pairs):,} comparisons of two models: {counts}."


def _off_list(analyses: list[Analysis]) -> Iterator[str]:
    if rows := [(each, row) for each in analyses for row in table_rows("off_list", each) if row["label"] is not None]:
        analysis, row = max(rows, key=lambda each: each[1]["count"])
        yield (
            f'{counted(row["count"], "reply gives", "replies give")} the off-list answer "{row["answer"]}"'
            f"{_on_task(analysis)}, which may mean {row['label']}. --table off_list lists such answers, with aliases."
        )


def _parser_against_condition(analyses: list[Analysis]) -> Iterator[str]:
    for along in dict.fromkeys(map(names.dimension_name, analyses)):
        alike = [analysis for analysis in analyses if names.dimension_name(analysis) == along]
        rows = [row for row in table_rows("spreads", *alike) if not isnan(row["across_conditions"])]
        more, without_exact = (
            sum(row[field] > row["across_conditions"] + NEGLIGIBLE for row in rows)
            for field in ("across_parsers", "across_parsers_without_exact")
        )
        is_one_per_model = along != "model" and len({row["model"] for row in rows}) == len(rows)
        cases = counted(len(rows), "model" if is_one_per_model else "case")
        if more:
            moves = f"The parser moves the score more than the {along} does"
            yield f"{moves} for {more} of {cases} ({without_exact} without exact)."
        elif rows:
            every = f", for all {cases}" if len(rows) > 1 else ""
            yield f"The {along} moves the score at least as much as the parser does{every}."


def _flips(analyses: list[Analysis]) -> Iterator[str]:
    flips = [(analysis, flip) for analysis in analyses for flip in analysis.flips]
    if not flips:
        if any((each.ranks or each.comparisons) and not each.experiment for each in analyses):
            yield "No ranking or comparison reverses with the parser."
        return
    tests = Counter(flip.test for _, flip in flips)
    weak = {UNPAIRED: "had an unpaired test", NOT_TESTED: "had too few replies to test"}
    caveats = "".join(f" {tests[test]:,} {words}." for test, words in weak.items() if tests[test])
    opening = f"{counted(len(flips), 'comparison reverses', 'comparisons reverse')} with the parser"
    if significant := [(analysis, flip) for analysis, flip in flips if flip.significant]:
        without_exact = sum(flip.significant_without_exact for _, flip in flips)
        clearest = max(significant, key=lambda each: min(each[1].above.difference, -each[1].below.difference))
        counts = f"{len(significant):,} significantly both ways ({without_exact:,} without exact)"
        yield f"{opening}, {counts}.{caveats} {_flip_example(*clearest)}"
    elif tested := len(flips) - tests[NOT_TESTED]:
        yield f"{opening}, and of the {tested:,} tested none is significant both ways.{caveats}"
    else:
        yield f"{opening}.{caveats}"


def _flip_example(analysis: Analysis, flip: Flip) -> str:
    keys = flip.first.key, flip.second.key
    if flip.kind == "rank":
        first, second = (names.short_name(analysis, key.model) for key in keys)
        condition = names.condition_name(analysis, keys[0])
        context = _on_task(analysis) + (f" with {condition}" if condition else "")
    else:
        first, second = (names.level_name(analysis, key) for key in keys)
        context = f" for {_where(analysis, keys[0], analysis.along)}"
    return (
        f"For example,{context}{',' if context else ''} {flip.above.parser} puts {first}"
        f" {decimal(flip.above.difference)} above {second}, and {flip.below.parser} puts it"
        f" {decimal(-flip.below.difference)} below."
    )
