"""`labelparse collect`: run a study and store its raw replies."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labelparse._util.escaping import printable

if TYPE_CHECKING:
    from labelparse.study.collect import Collector, CollectSummary

_ERRORS_SHOWN = 3

StudyFile = Annotated[Path, typer.Argument(help="The study file.", metavar="STUDY.toml")]
OutFolder = Annotated[
    Path | None,
    typer.Option(
        help="Where replies go. By default news/ for news.toml, and a study.toml's own folder.", metavar="FOLDER"
    ),
]
DataFolder = Annotated[
    Path | None, typer.Option(help="Where the data files are. By default beside the study.", metavar="FOLDER")
]


def collect(
    study: StudyFile,
    out: OutFolder = None,
    data: DataFolder = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Run only this one of the study's models. May be repeated.", metavar="NAME")
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", metavar="", help="Show the first prompts, the calls, tokens and cost, and stop."),
    ] = False,
) -> None:
    """Run a study and store its raw replies. Run it again to resume, or to retry requests that failed."""
    from labelparse.study.collect import Collector
    from labelparse.study.dry_run import preview

    collector = Collector(study, out, data, model or ())
    if dry_run:
        print(printable("\n".join(preview(collector))))
        return
    summary = run_with_progress(collector)
    print(f"Collected {summary.collected:,} replies; {collector.folder} now has {summary.collected + summary.kept:,}.")
    if truncated := sum(record.finish_reason == "length" for record in collector.replies.answered().values()):
        print(f"{truncated:,} of them were truncated by max_tokens.", file=sys.stderr)
    if summary.errors:
        print(f"{len(summary.errors):,} requests failed. Run the command again to retry them.", file=sys.stderr)
        for error, count in Counter(summary.errors).most_common(_ERRORS_SHOWN):
            print(printable(f"  {count:,} × {error}"), file=sys.stderr)
        raise typer.Exit(1)


def run_with_progress(collector: "Collector") -> "CollectSummary":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    left = TimeRemainingColumn(elapsed_when_finished=True)
    tasks: dict[str, TaskID] = {}
    # A local model may take minutes over a batch, so the rate is taken over a long time.
    with Progress(*columns, left, console=console, speed_estimate_period=600, refresh_per_second=2) as bars:

        def advance(model: str, done: int, total: int) -> None:
            if model not in tasks:
                tasks[model] = bars.add_task(model, total=total)
            bars.update(tasks[model], completed=done)

        return collector.run(advance)
