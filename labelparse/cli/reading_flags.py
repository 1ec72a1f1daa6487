"""The options that say how files of replies are read, which several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from labelparse.replies.labels.labels_file import read_labels, split_labels
from labelparse.replies.settings import ReadSettings


def _option(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Reading files", show_default=False)


def _read_settings(
    labels: Annotated[
        str | None,
        _option(
            "The labels, in double quotes where one holds a comma. By default each row's own, or else gold's.", "A,B,C"
        ),
    ] = None,
    labels_file: Annotated[
        Path | None, _option("The labels and their aliases: text, CSV, JSON or TOML.", "FILE")
    ] = None,
    column: Annotated[
        list[str] | None,
        _option(
            "Which column has a role, as in output=text, item=meta.id or 'output=pred_*'. May be repeated.", "ROLE=NAME"
        ),
    ] = None,
    gold_index: Annotated[
        int | None, _option("Gold is a position in the labels, and the first label is 0 or 1.", "0|1")
    ] = None,
    gold_file: Annotated[Path | None, _option("A table of gold labels, joined to the replies by id.", "FILE")] = None,
    readings: Annotated[
        list[Path] | None, _option("A filled sheet from `labelparse sheet`. May be repeated.", "FILE")
    ] = None,
    pattern: Annotated[
        str | None,
        _option("Columns from paths, as in '{model}/{task}_{shots}shot.json'. * matches any text.", "PATTERN"),
    ] = None,
    encoding: Annotated[str | None, _option("How text files are encoded. By default UTF-8.", "NAME")] = None,
    multiple: Annotated[
        bool,
        typer.Option(
            "--multiple", metavar="", help="A reply may give several labels.", rich_help_panel="Reading files"
        ),
    ] = False,
    gold_map: Annotated[str | None, _option("Rename gold values. An empty name means no gold.", "OLD=NEW,...")] = None,
    duplicates: Annotated[
        str | None, _option("If an item has several rows: score all as repeats, or only one.", "repeats|first|last")
    ] = None,
) -> ReadSettings:
    if labels is not None and labels_file:
        raise ValueError("give --labels or --labels-file, not both")
    listed = None if labels is None else split_labels(labels)
    names, aliases = read_labels(labels_file, encoding) if labels_file else (listed, {})
    columns: dict[str, list[str]] = {}
    for role, name in _pairs(column or (), "--column takes ROLE=NAME, as in --column output={}"):
        columns.setdefault(role.lower(), []).append(name)
    usage = "--gold-map takes OLD=NEW, as in --gold-map valid=correct,invalid=incorrect"
    renamed = dict(_pairs(split_labels(gold_map) if gold_map else (), usage))
    return ReadSettings(
        labels=names,
        aliases=aliases,
        columns=columns,
        gold_index=gold_index,
        gold_file=gold_file,
        readings=readings,
        labels_file=labels_file,
        pattern=pattern,
        encoding=encoding,
        multiple=multiple,
        gold_map=renamed,
        duplicates=duplicates,
    )


def _pairs(texts: Iterable[str], usage: str) -> Iterator[tuple[str, str]]:
    for text in texts:
        left, equals, right = text.partition("=")
        if not equals:
            raise ValueError(usage.format(text))
        yield left.strip(), right.strip()


def with_read_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which reach it as its keyword-only `settings: ReadSettings` parameter."""
    shared = inspect.signature(_read_settings).parameters
    own = [
        parameter
        for name, parameter in inspect.signature(command, eval_str=True).parameters.items()
        if name != "settings"
    ]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**options: Any) -> None:
        settings = _read_settings(**{name: options.pop(name) for name in shared})
        command(settings=settings, **options)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
