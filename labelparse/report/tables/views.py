"""How each table reads as text: its title, caption and columns."""

from collections.abc import Callable

from labelparse._util.formatting import decimal, p_value, percent, signed, whole
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.comparing.pairs import DEPENDS
from labelparse.analysis.counting.joint_counts import CAUSES, REFERENCE
from labelparse.analysis.group_scores import ResultRow, cause_column
from labelparse.analysis.result_tables import by_column, key_of
from labelparse.analysis.stats.significance import NOT_TESTED
from labelparse.report import names
from labelparse.report.names import capital, dimension_name, metric_name, reference_name
from labelparse.report.tables.text_table import Column, TextTable, format_table

Rows = list[ResultRow]
View = Callable[[Analysis, Rows], list[TextTable]]
VIEWS: dict[str, View] = {}

_PARSER, _N, _TEST = Column("parser", "Parser"), Column("n", "n", whole), Column("test", "Test")
_FIRST, _SECOND, _LABEL = Column("first", "First"), Column("second", "Second"), Column("label", "Label")
_DIFFERENCE, _HOLM = Column("difference", "Difference", signed), Column("p_holm", "Holm p", p_value)
_SHIFT, _MORE = Column("shift", "Shift", signed), Column("more_to_halve", "More to halve it", whole)
_AGREEMENT = Column("agreement", "Agreement", percent)


def _view(table: str) -> Callable[[View], View]:
    return lambda view: VIEWS.setdefault(table, view)


def _table(analysis: Analysis, title: str, caption: str, rows: Rows, *columns: Column) -> list[TextTable]:
    """A table whose rows begin with their model and condition."""
    if not analysis.task.annotated_share:  # The reference is then the default parser, which has its own rows.
        rows = [row for row in rows if row.get("parser") != REFERENCE]
    keys = [Column(key, key.capitalize()) for key in ("model", "shots", "condition")]
    if analysis.options.own_column:
        keys.append(Column(by_column(analysis), analysis.along_name))
    return format_table(title, caption, rows, *keys, *columns)


def by_parser(analysis: Analysis, title: str, caption: str, text: Callable[[ResultRow], str]) -> list[TextTable]:
    """A row for each model and condition, and a column for each parser, which holds the `text` of its scores."""
    parsers = analysis.shown(analysis.parsers).values()
    rows = [
        key_of(analysis, group)
        | {"n": len(group.sample)}
        | {f"parser {name}": text(scores[name]) if name in scores else None for name in parsers}
        for group, scores in analysis.scores.items()
    ]
    return _table(analysis, title, caption, rows, _N, *(Column(f"parser {name}", name, str) for name in parsers))


def overview(analysis: Analysis) -> list[TextTable]:
    """The table to put in a paper."""
    if not analysis.task.graded:
        return by_parser(analysis, "Overview", "PFR by parser.", lambda row: percent(row["pfr"]))
    metric, caption = analysis.task.primary_metric, f"{capital(metric_name(analysis))} (PFR) by parser."
    return by_parser(analysis, "Overview", caption, lambda row: f"{decimal(row[metric])} ({percent(row['pfr'])})")


@_view("scores")
def _scores(analysis: Analysis, rows: Rows) -> list[TextTable]:
    task, bias = analysis.task, names.bias_name(analysis)
    columns = [
        Column("pfr", "PFR", percent),
        *([Column("truncated", "Truncated", percent)] if any(row["truncated"] for row in rows) else []),
        Column("misread", "Misread" if analysis.validation.measures_bias else "Other label", percent),
        *([] if task.graded else [Column("disagreement", "Disagrees", percent)]),
        Column("accuracy", capital(metric_name(analysis, "accuracy")), decimal),
        Column("f1", "F1", decimal),
        *([Column("micro_f1", "Micro-F1", decimal)] if task.multiple else []),
        *([] if task.primary_metric == task.metric else [Column("accuracy_bias", f"Accuracy {bias}", signed)]),
        Column("bias", f"{capital(metric_name(analysis, task.metric))} {bias}", signed),
    ]
    caption = f"Brackets hold 95% intervals. A {bias} is a parser's score minus that by {reference_name(analysis)}."
    failing = [row for row in rows if row["pfr"]]
    return [
        *_table(analysis, "Scores", caption, rows, _PARSER, _N, *columns),
        *_reasons(analysis, failing),
        *([] if task.multiple else _policies(analysis, [row for row in failing if row["n_gold"]])),
    ]


def _reasons(analysis: Analysis, rows: Rows) -> list[TextTable]:
    causes = [cause for cause in CAUSES if any(row[cause_column(cause)] for row in rows)]
    columns = (Column(cause_column(cause), cause, percent) for cause in causes)
    caption = "Shares of all replies, which add up to the PFR."
    return _table(analysis, "Reasons for no label", caption, rows, _PARSER, *columns)


def _policies(analysis: Analysis, rows: Rows) -> list[TextTable]:
    metric, labels, fallback = analysis.task.primary_metric, analysis.task.labels, analysis.options.fallback
    columns = (
        Column(metric, "As wrong", decimal),
        Column(f"{metric}_dropped", "Dropped", decimal),
        Column("n_dropped", "n left", whole),
        Column(f"{metric}_random", "Random label", decimal),
        Column(f"{metric}_fixed", "Fixed label", decimal),
        Column(f"{metric}_ceiling", "As right", decimal),
    )
    caption = f"The {metric_name(analysis)} under each way to score a reply with no label."
    caption += f" The fixed label is {fallback if fallback in labels else labels[0]}."
    without_intervals = [row | {f"{metric}_low": None} for row in rows]
    return _table(analysis, "Ways to score no label", caption, without_intervals, _PARSER, *columns)


@_view("per_class")
def _per_class(analysis: Analysis, rows: Rows) -> list[TextTable]:
    scores = (Column(field, field.capitalize(), decimal) for field in ("precision", "recall", "f1"))
    columns = _PARSER, _LABEL, Column("support", "Support", whole), *scores
    return _table(analysis, "Per class", "Scores by label.", rows, *columns)


@_view("confusion")
def _confusion(analysis: Analysis, rows: Rows) -> list[TextTable]:
    columns = _PARSER, Column("gold", "Gold"), Column("reading", "Answer"), Column("count", "Count", whole)
    return _table(analysis, "Confusion", "Replies by gold label and answer.", rows, *columns)


@_view("comparisons")
def _comparisons(analysis: Analysis, rows: Rows) -> list[TextTable]:
    caption = (
        f"The {metric_name(analysis)} minus that at {analysis.along_name} = {analysis.baseline}. The n needed is the"
        f" number of items that would detect a difference of {analysis.options.detect:g} with 80% power."
    )
    sizes = Column("cohens_d", "Cohen's d", signed), Column("n_needed", "n needed", whole)
    columns = _PARSER, _N, _DIFFERENCE, Column("p", "p", p_value), _HOLM, *sizes, Column("verdict", "Conclusion"), _TEST
    return _table(analysis, "Against the baseline", caption, rows, *columns)


@_view("spreads")
def _spreads(analysis: Analysis, rows: Rows) -> list[TextTable]:
    caption = f"The widest range of {metric_name(analysis)} across parsers"
    caption += f", and the reference's range by {dimension_name(analysis)}." if len(analysis.levels) > 1 else "."
    columns = (
        Column("across_parsers", "Parsers", decimal),
        Column("across_parsers_without_exact", "Without exact", decimal),
        Column("across_conditions", capital(dimension_name(analysis)), decimal),
    )
    return _table(analysis, "What moves the score", caption, rows, *columns)


@_view("variance")
def _variance(analysis: Analysis, rows: Rows) -> list[TextTable]:
    caption = f"Each source's share of the variance in {metric_name(analysis)}, among models that have every condition."
    shares = Column("share", "All parsers", percent), Column("share_without_exact", "Without exact", percent)
    return _table(analysis, "Shares of variance", caption, rows, Column("source", "Source"), *shares)


def rank_text(row: ResultRow) -> str:
    return f"{'=' if row['tied'] else ''}{row['rank']}"


@_view("ranks")
def _ranks(analysis: Analysis, rows: Rows) -> list[TextTable]:
    rows = [row | {"rank": rank_text(row)} for row in rows]
    caption = "Each model's rank under each parser, with = for a tie. At best and at worst count only significant gaps."
    limits = Column("best_rank", "At best", whole), Column("worst_rank", "At worst", whole)
    return _table(analysis, "Ranks", caption, rows, _PARSER, Column("rank", "Rank", str), *limits)


@_view("pairs")
def _pairs(analysis: Analysis, rows: Rows) -> list[TextTable]:
    short = {group.key.model: names.short_name(analysis, group.key.model) for group in analysis.task.groups}
    rows = [
        row
        | {"first": short[row["first"]], "second": short[row["second"]]}
        | ({} if row["conclusion"] == DEPENDS else {"ahead_by": "", "behind_by": ""})
        for row in rows
    ]
    caption = f"The first model's {metric_name(analysis)} minus the second's, by {reference_name(analysis)},"
    caption += " and the least and most that this is under any parser."
    extremes = Column("difference_min", "Least", signed), Column("difference_max", "Most", signed)
    sides = Column("ahead_by", "Ahead under"), Column("behind_by", "Behind under")
    columns = _FIRST, _SECOND, _DIFFERENCE, _HOLM, *extremes, Column("conclusion", "Conclusion"), *sides, _N, _TEST
    return _table(analysis, "Pairs of models", caption, rows, *columns)


@_view("flips")
def _flips(analysis: Analysis, rows: Rows) -> list[TextTable]:
    kinds = {"rank": "rank of models", "best": f"best {dimension_name(analysis)}", "helps": "against the baseline"}
    rows = [
        row | {"kind": kinds[row["kind"]], "significant": None if row["test"] == NOT_TESTED else row["significant"]}
        for row in sorted(rows, key=lambda row: not row["significant"])
    ]
    columns = [Column("kind", "Conclusion"), _FIRST, _SECOND, _N]
    for side in "above", "below":
        columns += [Column(f"{side}_parser", f"{capital(side)} under"), Column(f"{side}_difference", "Gap", signed)]
        columns += [Column(f"{side}_p_holm", "Holm p", p_value)]
    columns += [Column("significant", "Significant"), _TEST]
    caption = "One parser puts the first above the second, and another below."
    caption += " A flip is significant if both gaps are, after a correction for the number of parsers."
    return _table(analysis, "Conclusions that flip", caption, rows, *columns)


@_view("regimes")
def _regimes(analysis: Analysis, rows: Rows) -> list[TextTable]:
    shown: Rows = []
    for row in rows:  # The reference's row for a model comes first.
        if row["parser"] == REFERENCE:
            shown.append(row | {"parser": None, "others": ""})
        elif row["regime"] != shown[-1]["regime"]:
            shown[-1]["others"] += f"{'; ' if shown[-1]['others'] else ''}{row['parser']}: {row['regime']}"
    limits = ", ".join(f"{name} {value:g}" for name, value in vars(analysis.options.thresholds).items())
    columns = [Column(field, field.capitalize()) for field in ("regime", "why", "recommendation")]
    caption = f"How each model responds to demonstrations, by {reference_name(analysis)}. Thresholds: {limits}."
    return _table(analysis, "Regimes", caption, shown, *columns, Column("others", "By other parsers"))


def _about_shifts(analysis: Analysis) -> str:
    return f"Shift is the change from {reference_name(analysis)}. Brackets hold 95% intervals."


@_view("distributions")
def _distributions(analysis: Analysis, rows: Rows) -> list[TextTable]:
    shares = Column("share", "Share", percent), Column("share_labelled", "Of those labelled", percent)
    columns = _PARSER, _LABEL, Column("count", "Count", whole), *shares, _SHIFT
    caption = f"How often each parser gives each label. {_about_shifts(analysis)}"
    return _table(analysis, "Distribution of labels", caption, rows, *columns)


@_view("ratings")
def _ratings(analysis: Analysis, rows: Rows) -> list[TextTable]:
    against_gold = (Column(title.lower(), title, decimal) for title in ("MAE", "Kappa", "Spearman"))
    columns = _PARSER, _N, Column("mean", "Mean", decimal), _SHIFT, *against_gold
    caption = f"The mean rating of the n replies that have a label. {_about_shifts(analysis)}"
    if analysis.task.graded:
        caption += " Kappa is quadratic weighted."
    return _table(analysis, "Ratings", caption, rows, *columns)


@_view("win_rates")
def _win_rates(analysis: Analysis, rows: Rows) -> list[TextTable]:
    caption = f"The win rate among the n replies that have a label. {_about_shifts(analysis)}"
    return _table(analysis, "Win rates", caption, rows, _PARSER, _N, Column("win_rate", "Win rate", percent), _SHIFT)


@_view("votes")
def _votes(analysis: Analysis, rows: Rows) -> list[TextTable]:
    shares = (Column(field, capital(field.replace("_", " ")), percent) for field in ("changed", "tied", "no_label"))
    accuracies = Column("accuracy_single", "One reply", decimal), Column("accuracy_vote", "Majority", decimal)
    columns = _PARSER, Column("items", "Items", whole), *shares, *accuracies, Column("gain", "Gain", signed)
    caption = f"Each item's majority over its repeats. Changed: it is not the majority by {reference_name(analysis)}."
    if analysis.task.graded:
        caption += " The last three columns are accuracies."
    return _table(analysis, "Votes", caption, rows, *columns)


@_view("validation")
def _validation(analysis: Analysis, rows: Rows) -> list[TextTable]:
    annotated = names.annotated_word(analysis)
    columns = [_PARSER, Column("annotated", capital(annotated), whole), Column("agreed", "Agreed", whole)]
    caption = f"The {annotated} replies are not a known sample, so these counts say nothing of the other replies."
    if analysis.validation.measures_bias:
        columns += [_AGREEMENT, Column("accuracy_bias", "Bias in accuracy", signed)]
        caption = "Over all the task's replies."
    if analysis.validation.basis == "sample":
        caption += (
            " The 95% interval allows for those not annotated, and about so many more annotations would halve it."
        )
    return format_table(f"Agreement with {names.annotations_name(analysis)}", caption, rows, *columns, _MORE)


@_view("corrected")
def _corrected(analysis: Analysis, rows: Rows) -> list[TextTable]:
    rows = [row | {"on_items": f"[{decimal(row['unread_low'])}, {decimal(row['unread_high'])}]"} for row in rows]
    scores = Column("default", "Default parser", decimal), Column("score", "Corrected", decimal)
    columns = Column("annotated", "Sampled", whole), *scores, Column("on_items", "On these items", str), _MORE
    caption = (
        "The estimated score if every reply were annotated. Its 95% interval allows for the sampling of items and for"
        " the replies not annotated. The interval on these items allows for the latter alone, and about so many more"
        " annotations would halve it."
    )
    return _table(analysis, f"Corrected {metric_name(analysis)}", caption, rows, *columns)


@_view("annotators")
def _annotators(analysis: Analysis, rows: Rows) -> list[TextTable]:
    sheets = Column("first", "Sheet"), Column("second", "Other sheet"), Column("n", "Replies", whole)
    results = _AGREEMENT, Column("kappa", "Cohen's kappa", decimal), Column("differing_rows", "Rows that differ")
    caption = "On the distinct replies that both sheets fill. Until the sheets agree on a reply, it counts as skipped."
    return format_table("Agreement between annotators", caption, rows, *sheets, *results)


@_view("off_list")
def _off_list(analysis: Analysis, rows: Rows) -> list[TextTable]:
    answers = Column("answer", "Answer"), Column("count", "Replies", whole)
    meanings = Column("label", "May mean"), Column("evidence", "Evidence")
    caption = "The commonest answers that are none of the labels. Make one an alias only if it means the label."
    return format_table("Off-list answers", caption, rows, *answers, *meanings)
