"""`labelparse sheet`."""

import sys
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelparse._util.escaping import printable
from labelparse._util.files import atomic_write, refuse_overwriting
from labelparse._util.formatting import counted, percent
from labelparse.cli.reading_flags import with_read_settings
from labelparse.replies.settings import ReadSettings

if TYPE_CHECKING:
    from labelparse.analysis.validation.sheet import Sheet


def _number(help: str, least: int | None = 0) -> Any:
    return typer.Option(min=least, help=help, metavar="N", show_default=False)


@with_read_settings
def sheet(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders of replies.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="An .html page to annotate in, or an .xlsx, .csv, .tsv or .jsonl file. By default, CSV is printed.",
            metavar="FILE",
        ),
    ] = None,
    size: Annotated[int, _number("How many replies to draw, besides any in --readings. By default 100.", 1)] = 100,
    parser: Annotated[
        list[str] | None,
        typer.Option(
            help="Your own parser. Replies that it reads differently are drawn more often.", metavar="MODULE:FUNCTION"
        ),
    ] = None,
    most: Annotated[
        int | None, _number("Draw at most N doubtful replies: those that parsers disagree on, or are unsure of.")
    ] = None,
    sample: Annotated[int | None, _number("Draw N of the other replies, in place of --size.")] = None,
    seed: Annotated[int | None, _number("Fixes the sample. By default that of --readings, or 42.", None)] = None,
    *,
    settings: ReadSettings,
) -> None:
    """Draw a sample of replies for you to annotate. Given back as --readings, it corrects the scores of `bench`."""
    from rich.console import Console
    from rich.progress import Progress

    from labelparse.analysis.counting.parser_set import CountJob, ParserSet
    from labelparse.analysis.counting.user_parsers import name_parsers
    from labelparse.analysis.validation.sheet import make_sheet
    from labelparse.replies import read_input
    from labelparse.replies.annotation import has_readings, is_page
    from labelparse.replies.formats.opening import on_disk
    from labelparse.replies.formats.writing import output_format, write_rows
    from labelparse.report.html.review import review_page

    page = output if output and is_page(output) else None
    format = "" if page else output_format(output, None, "csv")
    parsers = ParserSet(CountJob(settings, name_parsers(parser or ())))
    found = read_input(paths, settings)
    parts = found.partitions()
    if output:
        inputs = (on_disk(part.source.path) for part in parts if part.source.path)
        refuse_overwriting(output, [*inputs, *settings.files])
        if has_readings(output):
            raise ValueError(f"{output} holds readings; write to another file, with --readings {output} to keep them")
    for warning in found.description.warnings:
        print(printable(warning), file=sys.stderr)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        total = found.description.scored + found.description.failed
        made = make_sheet(
            lambda: progress.track(chain.from_iterable(parts), total, description="Sampling"),
            parsers,
            size=size,
            most=most,
            others=sample,
            seed=seed,
        )
    if made.rows and page:
        with atomic_write(page) as file:
            file.write(review_page(made, page.with_suffix(".jsonl").name))
    elif made.rows:
        write_rows(made.rows, output, format, uniform=True, marked=output is not None)
    print(printable("\n".join(_summary(made, page))), file=sys.stderr)


def _summary(made: "Sheet", page: Path | None) -> list[str]:
    blank = [row for row in made.rows if not row["reading"]]
    kinds = Counter(row["chosen"] for row in blank)
    covered, total = min(made.annotated + sum(row["count"] for row in blank), made.total), max(made.total, 1)
    lines = [
        f"{counted(len(blank), 'distinct reply', 'distinct replies')} to annotate, {kinds['doubtful']:,} of them"
        f" doubtful. Filled in, the sheet covers {covered:,} of {made.total:,} replies ({percent(covered / total)})."
    ]
    if made.annotated:
        lines.append(f"{made.annotated:,} replies are annotated already ({percent(made.annotated / total)}).")
    if not blank:
        return lines
    if not blank[0]["sampling"]:
        lines.append("A limit of 0 leaves some replies no chance, so the rows will count only for themselves.")
    elif made.groups > 2 and len(made.rows) < 30 * made.groups and covered < 0.8 * total:
        size = 30 * made.groups - (len(made.rows) - len(blank))  # --size adds to the rows that are annotated.
        lines.append(
            f"The rows are shared between {made.groups:,} scores, so each one's interval will be wide. For about ±0.1,"
            f" use --size {size}, or give only the files that you will report."
        )
    if page:
        return [*lines, f"Open {page} in a browser, and give the file that it saves to bench as --readings."]
    several = " List several as A, C; none says that none applies." * any(reply.multiple for reply in made.replies)
    return [*lines, f"From the top, type under `reading` the label that each reply gives, or: no label.{several}"]
