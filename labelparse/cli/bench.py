"""`labelparse bench`: how much the score depends on the parser."""

import json
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from labelparse._util.files import refuse_overwriting
from labelparse.cli.reading_flags import with_read_settings
from labelparse.replies.settings import ReadSettings

Format = StrEnum("Format", "table csv json markdown latex")
PlotFormat = StrEnum("PlotFormat", "pdf png")
PARSERS, STATISTICS, JUDGES, OUTPUT, WORK = "Parsers", "Statistics", "Judges and votes", "Output", "Large inputs"


def _option(panel: str, help: str, metavar: str = "", flag: str | None = None) -> Any:
    flags = [flag] if flag else []
    return typer.Option(
        *flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False, case_sensitive=False
    )


@with_read_settings
def bench(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders of replies. By default the bundled corpus.", show_default=False),
    ] = None,
    dry_run: Annotated[
        bool, _option(OUTPUT, "Show how the input is understood, and score nothing.", flag="--dry-run")
    ] = False,
    parser: Annotated[
        list[str] | None,
        _option(PARSERS, "Your own parser, called as function(reply, labels). May be repeated.", "MODULE:FUNCTION"),
    ] = None,
    rescore: Annotated[
        str | None, _option(PARSERS, "Add a language model as two parsers: llm, and default+llm.", "MODEL")
    ] = None,
    rescore_api_base: Annotated[str | None, _option(PARSERS, "The address of that model's server.", "URL")] = None,
    rescore_key_env: Annotated[str | None, _option(PARSERS, "The variable that holds its key.", "NAME")] = None,
    rescore_param: Annotated[
        list[str] | None,
        _option(PARSERS, "A setting for that model, such as reasoning_effort=low. May be repeated.", "NAME=VALUE"),
    ] = None,
    by: Annotated[str | None, _option(STATISTICS, "Compare along this column. By default shots.", "COLUMN")] = None,
    baseline: Annotated[
        str | None, _option(STATISTICS, "Compare with this value. By default the lowest or first.", "VALUE")
    ] = None,
    detect: Annotated[
        float, _option(STATISTICS, "The difference that n_needed items would detect. By default 0.04.", "DIFFERENCE")
    ] = 0.04,
    fallback: Annotated[
        str | None,
        _option(STATISTICS, "What an abstention counts as in f1_fixed. By default the first label.", "LABEL"),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        _option(STATISTICS, "A limit for classifying few-shot curves: strong, weak, large or noise.", "NAME=VALUE"),
    ] = None,
    ordered: Annotated[
        bool | None,
        _option(
            JUDGES,
            "The labels are ratings, lowest first. By default three or more numbers are.",
            flag="--ordered/--unordered",
        ),
    ] = None,
    win: Annotated[
        list[str] | None, _option(JUDGES, "Give win rates: this label is a win. May be repeated.", "LABEL")
    ] = None,
    tie: Annotated[list[str] | None, _option(JUDGES, "This label is half a win. May be repeated.", "LABEL")] = None,
    vote: Annotated[bool, _option(JUDGES, "Score each item's majority over its repeats.", flag="--vote")] = False,
    full: Annotated[bool, _option(OUTPUT, "Show every model and condition under every parser.", flag="--full")] = False,
    format: Annotated[
        Format, _option(OUTPUT, f"What to write to standard output: {', '.join(Format)}. By default table.", "FORMAT")
    ] = Format.table,
    table: Annotated[
        str | None,
        _option(OUTPUT, "Write one table, such as scores, pairs, comparisons, confusion or ratings.", "NAME"),
    ] = None,
    html: Annotated[Path | None, _option(OUTPUT, "Also write the whole report as one page.", "FILE")] = None,
    no_replies: Annotated[
        bool, _option(OUTPUT, "Leave the replies' text out of the page.", flag="--no-replies")
    ] = False,
    plots: Annotated[Path | None, _option(OUTPUT, "Also write the charts into this folder.", "FOLDER")] = None,
    plot_format: Annotated[
        PlotFormat, _option(OUTPUT, "The charts' format: pdf (the default) or png.", "FORMAT")
    ] = PlotFormat.pdf,
    workers: Annotated[int | None, _option(WORK, "Processes to use. By default one a core, up to 8.", "N")] = None,
    scheduler: Annotated[str | None, _option(WORK, "Parse on the workers of this Dask scheduler.", "ADDRESS")] = None,
    *,
    settings: ReadSettings,
) -> None:
    """Show how much a score depends on the parser: each parser's failure rate, F1 and bias.

    A study's folder also gets a section for each of its designs. The exit status is 1 if an audit shows harm.
    """
    from rich.console import Console

    from labelparse import benchmark
    from labelparse.report.report import check_output, protected
    from labelparse.report.safe_text import one_line

    if dry_run:
        description = benchmark.dry_run(paths or None, settings, by, vote)
        print(json.dumps(description.as_dict()) if format is Format.json else description.text())
        return

    # Whatever can be refused is refused before the work is done.
    table = table and table.lower()
    check_output(format, table)
    if html:
        code = [each.rpartition(":")[0] for each in parser or () if ".py:" in each]
        refuse_overwriting(html, protected([*benchmark.input_paths(paths or None, settings), *code], html))
        if html.is_dir():
            raise ValueError(f"{html} is a folder; --html takes the name of a file")
    if plots and plots.is_file():
        raise ValueError(f"{plots} is a file; --plots takes the name of a folder")

    with redirect_stdout(sys.stderr):  # What a user's parser prints is no part of the report.
        report = benchmark.bench(
            paths or None,
            parsers=parser or (),
            rescore=_rescorer(rescore, rescore_api_base, rescore_key_env, rescore_param or []),
            by=by,
            baseline=baseline,
            detect=detect,
            fallback=fallback,
            thresholds=_thresholds(threshold or []),
            ordered=ordered,
            win=win or (),
            tie=tie or (),
            vote=vote,
            keep_replies=html is not None and not no_replies,
            workers=workers,
            scheduler=scheduler,
            **vars(settings),
        )
    written = report.save_plots(plots, plot_format) if plots else []
    if html:
        report.to_html(html)
    if format is Format.table:
        console = Console()
        console.print(report.summary(console, full=full, table=table), soft_wrap=True)
    else:
        sys.stdout.buffer.write(report.render(format, table, full=full).encode())
        sys.stdout.flush()
    # A CSV file has no place for notes, and nobody reads JSON for warnings.
    warnings = report.input.warnings if report.input and format is Format.json else ()
    for note in report.notes if format is Format.csv else warnings:
        print(one_line(note), file=sys.stderr)
    for path in [*written, html] if html else written:
        print(f"Wrote {path}", file=sys.stderr)
    if report.harmful:
        print(one_line(f"The audit shows harm: {', '.join(report.harmful)}."), file=sys.stderr)
        raise typer.Exit(1)


def _rescorer(model: str | None, api_base: str | None, key_variable: str | None, params: list[str]) -> Any:
    if model is None:
        if api_base or key_variable or params:
            raise ValueError("--rescore-api-base, --rescore-key-env and --rescore-param need --rescore MODEL")
        return None
    from labelparse.llm.rescorer import Rescorer, parse_params

    return Rescorer(model, api_base, api_key_env=key_variable, params=parse_params(params))


def _thresholds(settings: list[str]) -> Any:
    from labelparse.analysis import Thresholds

    try:
        values = {name.strip(): float(value) for name, _, value in (each.partition("=") for each in settings)}
    except ValueError:
        raise ValueError("--threshold takes a name and a number, as in strong=0.9") from None
    if unknown := values.keys() - vars(Thresholds()).keys():
        raise ValueError(f"there is no threshold {min(unknown)!r}; there are {', '.join(vars(Thresholds()))}")
    return Thresholds(**values)
