"""What annotation shows of the parser: as findings, as the next step, and as a methods paragraph for a paper."""

from collections.abc import Iterator
from math import isnan
from statistics import median_high

from labelparse._util.formatting import counted, decimal, listed, percent
from labelparse.analysis.analysis import Analysis
from labelparse.report.leaderboard import own_parsers
from labelparse.report.names import annotated_word, annotations_name, default_signature, group_name, metric_name
from labelparse.report.safe_text import one_line
from labelparse.report.tables.catalog import group_key, table_rows
from labelparse.report.tables.text_table import with_interval
from labelparse.version import __version__

MOST_SCORES = 5
"""How many corrected scores the methods paragraph gives."""


def agreement_findings(analysis: Analysis) -> Iterator[str]:
    validation = analysis.validation
    if validation.basis == "none":
        return
    yield _agreement(analysis)
    yield from _between_annotators(analysis)
    if deleted := sum(sample.deleted for sample in validation.samples(analysis.task.groups)):
        yield f"The sheet lacks {counted(deleted, 'row')}. The estimates hold only if rows were deleted at random."


def _agreement(analysis: Analysis) -> str:
    """How often the user's parsers and the default parser agree with the annotations."""
    validation, annotated = analysis.validation, annotated_word(analysis)
    default = validation.agreement["default"]
    if not _has_estimate(analysis):
        limit = "The sample does not cover all" if validation.basis == "sample" else "That says nothing of"
        return (
            f"The default parser agrees with {default['agreed']:,} of the {default['annotated']:,} {annotated} replies."
            f" {limit} the other {default['n'] - default['annotated']:,}."
        )
    parsers = {parser: parser for parser in own_parsers(analysis)} | {"default": "the default parser"}
    rates = listed(
        f"{with_interval(validation.agreement[parser], 'agreement', percent)} for {name}"
        for parser, name in parsers.items()
        if parser in validation.agreement
    )
    if validation.basis == "all":
        return f"Every reply is {annotated}. Agreement with {annotations_name(analysis)} is {rates}."
    return f"Estimated agreement with {annotations_name(analysis)} is {rates}."


def _has_estimate(analysis: Analysis) -> bool:
    return analysis.validation.measures_bias and not isnan(analysis.validation.agreement["default"]["agreement"])


def _between_annotators(analysis: Analysis) -> Iterator[str]:
    for row in table_rows("annotators", analysis)[:1]:
        kappa = "undefined, as both always give one answer" if isnan(row["kappa"]) else f"{row['kappa']:.2f}"
        replies = counted(row["n"], "reply", "replies")
        yield f"Two annotators agree on {percent(row['agreement'])} of {replies} (Cohen's kappa {kappa})."


def next_step(analysis: Analysis) -> str:
    """What would most improve what is known of the parser, or nothing where every reply is annotated."""
    validation, groups = analysis.validation, analysis.task.groups
    again = "labelparse sheet on the same files and --readings, with -o more.html"
    if validation.basis == "all":
        return ""
    if analysis.options.vote:
        return "To check the parser on an annotated sample, run without --vote."
    if not validation.has_sheet:
        return "To check the parser, annotate 100 replies: run labelparse sheet on the same files with -o review.html."
    if outside := sum(not validation.is_sampled(group) for group in groups):
        which = "these replies" if outside == len(groups) else f"the replies of {outside} of {len(groups)} scores"
        return f"The sheet was not drawn from {which} as they are now. To update it, run {again}."
    if blank := sum(not is_annotated for is_annotated in validation.rows(groups).values()):
        skipped = counted(blank, "sampled reply is", "sampled replies are")
        return f"{skipped} skipped or disputed, and could say anything, which widens every interval. Fill them in."
    for table in "corrected", "validation":
        rows = [row for row in table_rows(table, analysis) if row.get("parser", "default") == "default"]
        if needed := [row["more_to_halve"] for row in rows if not isnan(row["more_to_halve"])]:
            more = round(median_high(needed))
            gain = f"About {more:,} more annotations would halve the uncertainty from parsing"
            return f"{gain}: run {again} and --size {more}."
    return f"To sample more replies, run {again}."


def methods_paragraph(analysis: Analysis, signed: bool = True) -> str:
    """How the replies were parsed and checked, and with what result. If `signed`, the parser's signature ends it."""
    signature = [f"Signature: {default_signature(analysis)}"] if signed else []
    return one_line(" ".join([*_parsing(analysis), *_checking(analysis), *signature]))


def _parsing(analysis: Analysis) -> Iterator[str]:
    replies, has_gold = counted(analysis.total, "reply", "replies"), bool(analysis.task.graded)
    yield f"We extracted labels from {replies} with the default parser of labelparse {__version__}."
    if analysis.options.vote:
        ending = "; a tie, or no label in any reply, is scored as wrong." if has_gold else ", or none in a tie."
        yield f"Each item's answer is the commonest label among its replies{ending}"
    elif has_gold:
        yield "A reply with no label is scored as wrong."


def _checking(analysis: Analysis) -> Iterator[str]:
    basis = analysis.validation.basis
    if basis == "none":
        yield "We did not check the parser against annotations."
        return
    if basis == "sample":
        yield from _sampling(analysis)
    yield from _between_annotators(analysis)
    yield _agreement(analysis)
    if basis == "sample" and _has_estimate(analysis):
        yield from _correction(analysis)
    elif basis != "sample" and analysis.task.graded:  # The opening would imply that the scores are the parser's.
        elsewhere = "" if basis == "all" else " where there is one, and the default parser's answer elsewhere"
        yield f"The scores use each reply's {annotated_word(analysis)} answer{elsewhere}."


def _sampling(analysis: Analysis) -> Iterator[str]:
    rows = analysis.validation.rows(analysis.task.groups)
    yield (
        f"To validate the parser, we drew a probability sample of {len(rows):,} distinct replies, stratified by model,"
        " by the parser's confidence and by disagreement between parsers, and annotated them on a sheet that shows"
        " neither gold labels nor any parser's answer."
    )
    if blank := len(rows) - sum(rows.values()):
        yield f"The intervals allow any answer for the {blank:,} that we left unresolved."
    yield f"Counting repeats, {percent(analysis.task.annotated_share)} of all replies are annotated."
    if analysis.task.model_labelled != "none":
        yield "Some of the annotations are model-labelled."


def _correction(analysis: Analysis) -> Iterator[str]:
    if rows := sorted(table_rows("corrected", analysis), key=lambda row: -row["score"]):
        yield (
            "We corrected the scores for parsing errors by prediction-powered inference (Angelopoulos et al., 2023),"
            " with intervals that allow for both the sampling of items and the replies not annotated."
        )
        scores = listed(
            f"{with_interval(row, 'score', decimal)} for {group_name(analysis, group_key(analysis, row))}"
            for row in rows[:MOST_SCORES]
        )
        yield f"Corrected {metric_name(analysis)} is {'highest at ' if len(rows) > MOST_SCORES else ''}{scores}."
    yield "Brackets hold 95% intervals."
