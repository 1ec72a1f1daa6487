"""`labelparse parse`."""

import os
import re
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from labelparse._util.files import refuse_overwriting
from labelparse._util.formatting import counted
from labelparse.cli.reading_flags import with_read_settings
from labelparse.replies.settings import ReadSettings

if TYPE_CHECKING:
    from labelparse.replies import Partition
    from labelparse.replies.label_rows import Map


@with_read_settings
def parse(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders of replies. Without any, standard input.", show_default=False),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="A file, or a folder/ for a file per input.", metavar="PATH"),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="Write jsonl, json, csv, tsv, parquet or xlsx. By default the output file's name decides.",
            metavar="FORMAT",
        ),
    ] = None,
    input_format: Annotated[
        str | None,
        typer.Option(
            "--from",
            help="Read the input as an output format, sqlite, lines (a reply each) or text (one reply).",
            metavar="FORMAT",
        ),
    ] = None,
    parser: Annotated[
        str, typer.Option(help="exact, substring, regex, last, fuzzy or default.", metavar="NAME")
    ] = "default",
    field: Annotated[str | None, typer.Option(help="The JSON key or tag that holds the answer.", metavar="KEY")] = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", metavar="", help="Add the deciding layer, rule, start and end, and the confidence."),
    ] = False,
    min_confidence: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Give no label below this confidence, with the reason unsure.", metavar="P"),
    ] = None,
    prefix: Annotated[
        str | None, typer.Option(help="What the added columns' names begin with.", metavar="TEXT")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Run on this Dask scheduler.", metavar="ADDRESS")] = None,
    *,
    settings: ReadSettings,
) -> None:
    """Add a label and a reason to each reply, and keep every other column."""
    from labelparse._util.parallel import connect
    from labelparse.replies.formats.table_files import READERS
    from labelparse.replies.label_rows import Labeller
    from labelparse.replies.read import logged, read_input, streamed

    if input_format is not None and input_format not in READERS:
        raise ValueError(f"--from is one of {', '.join(READERS)}, not {input_format!r}")
    paths = [] if paths == [Path("-")] else paths or []
    labeller = Labeller(settings, parser, field, explain, prefix, min_confidence)
    target = Path(output) if output is not None and output != "-" else None
    folder = target if target and (target.is_dir() or str(output).endswith(("/", os.sep))) else None
    is_stream = not paths or (len(paths) == 1 and (paths[0].is_fifo() or paths[0].is_char_device()))
    if is_stream and folder:
        raise ValueError("standard input is written to one file, not to a folder")

    with ExitStack() as stack:
        if is_stream:
            if not paths and sys.stdin.isatty():
                print("Reading replies, one a line. End with Ctrl-D.", file=sys.stderr)
                input_format = input_format or "lines"
            stream = paths[0].open("rb") if paths else sys.stdin.buffer
            _refuse_redirected(target, stream)
            # Nobody waits for the rows of a redirected file one by one.
            live = target is None and not scheduler and not stream.seekable()
            parts = stack.enter_context(streamed(stream, settings, input_format))
        else:
            live, parts = False, logged(read_input(paths, settings, format=input_format, scoring=False)).partitions()
        run: Map = stack.enter_context(connect(scheduler)).map if scheduler else map
        if folder:
            jobs = _file_per_input(parts, folder, format, paths)
            written = list(run(partial(labeller.write_alone, labeller.columns(parts)), jobs))
            rows = sum(each.rows for each in written)
            print(f"Wrote {counted(rows, 'row')} to {counted(len(jobs), 'file')} in {folder}", file=sys.stderr)
        else:
            own = {part.source.format for part in parts}
            format = _checked_format(target, format, own.pop() if own in ({"csv"}, {"tsv"}) else "jsonl", paths)
            written = [labeller.write(parts, target, format, map=run, live=live)]
    for reason, count in sum((each.skipped for each in written), Counter[str]()).items():
        print(f"Skipped {counted(count, 'row')}: {reason}", file=sys.stderr)


def _file_per_input(
    parts: "list[Partition]", folder: Path, format: str | None, given: list[Path]
) -> "list[tuple[Partition, Path, str]]":
    """Each input with a path and a format. The paths are below the folder as the inputs are below what they share."""
    from labelparse.replies.formats.opening import base_name, suffix
    from labelparse.replies.formats.writing import FORMATS

    inputs = [part.source.path or Path() for part in parts]
    shared, tables = os.path.commonpath([path.parent for path in inputs]), Counter(inputs)
    sources: dict[Path, str] = {}
    jobs = []
    for path, part in zip(inputs, parts, strict=True):
        source, name = part.source, path.name
        if format or source.format == "log" or suffix(path)[1:] not in FORMATS or tables[path] > 1:
            # Each of a file's several tables is named after the keys that lead to it.
            words = [name if path.is_dir() else base_name(path), *(source.scan.table if tables[path] > 1 else ())]
            name = re.sub(r'[/\\:*?"<>|\0]', "_", "_".join(words)) + f".{format or 'jsonl'}"
        below = (each.removesuffix(".zip") for each in path.parent.relative_to(shared).parts)
        target = Path(folder.absolute(), *below, name)
        if sources.setdefault(target, source.name) != source.name:
            raise ValueError(f"{sources[target]} and {source.name} would both be written to {target}")
        jobs.append((part, target, _checked_format(target, format, "jsonl", given)))
    return jobs


def _checked_format(target: Path | None, format: str | None, default: str, given: list[Path]) -> str:
    """The format to write a target in. It may replace no file in a given folder, and no sheet that someone filled."""
    from labelparse.replies.annotation import has_readings, is_sheet
    from labelparse.replies.formats.writing import output_format

    if target:
        refuse_overwriting(target, given)
        if is_sheet(target) and has_readings(target):
            raise ValueError(f"{target} is a filled annotation sheet; write to another file")
    return output_format(target, format, default)


def _refuse_redirected(target: Path | None, stream: IO[bytes]) -> None:
    try:
        status = os.fstat(stream.fileno())
    except OSError:  # A stream in memory is no file.
        return
    if target and target.is_file() and os.path.samestat(status, target.stat()):
        raise ValueError(f"{target} is among the inputs; write to another file")
