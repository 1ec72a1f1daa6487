"""`labelparse check`: property-test a parser."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from labelparse._util.loading import load_function
from labelparse.replies.labels.labels_file import read_labels, split_labels


class NamedFunction(partial[Any]):
    """A function that is pickled as its name, for systems where the process that runs it cannot be forked."""

    name: str

    def __new__(cls, name: str) -> "NamedFunction":
        named = super().__new__(cls, load_function(name))
        named.name = name
        return named

    def __reduce__(self) -> tuple[Any, ...]:
        return NamedFunction, (self.name,)


def _list_names(asked: bool) -> None:
    if not asked:
        return
    from labelparse.testing import KINDS, MULTIPLE_KINDS, PROPERTIES

    for name, each in PROPERTIES.items():
        typer.echo(f"{name:<24}{each.holds.__doc__}")
        for kind in each.kinds if each.by_kind else ():
            typer.echo(f"  {kind:<22}{KINDS[kind].about}")
    typer.echo("With --multiple, the kinds are:")
    for name, multiple in MULTIPLE_KINDS.items():
        typer.echo(f"  {name:<22}{multiple.about}")
    raise typer.Exit


def check(
    parser: Annotated[
        str,
        typer.Argument(
            metavar="MODULE:FUNCTION",
            help="The parser, or file.py:function. It is called as function(reply, labels), or with --labels as "
            "function(reply), and returns a label or None.",
        ),
    ],
    labels: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="Your labels. By default label sets are made up.")
    ] = None,
    labels_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your labels or options, as text, CSV, JSON or TOML. Aliases are not used."),
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=TEXT", help="A multiple-choice option. Repeat it for each.")
    ] = None,
    sets: Annotated[
        str, typer.Option(metavar="all|classes|options", help="The label sets to make up: lists, mappings or both.")
    ] = "all",
    multiple: Annotated[
        bool,
        typer.Option(
            "--multiple", metavar="", help="Replies may select several labels, and the parser returns a list."
        ),
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", metavar="", help="Show every row and example, not only the worst.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Check only these kinds of reply or properties.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Leave out these kinds of reply or properties.")
    ] = None,
    cases: Annotated[
        int | None,
        typer.Option(help="Cases for each kind, with no time limit. By default 100, within 20 seconds.", metavar="N"),
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the generated replies.", metavar="N")] = 0,
    timeout: Annotated[
        float, typer.Option(help="The seconds after which a call counts as a hang.", metavar="SECONDS")
    ] = 4.0,
    _: Annotated[
        bool,
        typer.Option(
            "--list", metavar="", help="List the properties and kinds of reply.", callback=_list_names, is_eager=True
        ),
    ] = False,
) -> None:
    """Property-test a parser on generated replies. Exits with 1 if it fails."""
    from labelparse import testing

    results = testing.check(
        NamedFunction(parser),
        _labels(labels, labels_file, option),
        only=_split(only) if only else None,
        skip=_split(skip or []),
        sets=cast(Any, sets),
        cases=cases,
        seed=seed,
        timeout=timeout,
        multiple=multiple,
    )
    typer.echo(results.report(full=full))
    raise typer.Exit(0 if results.passed else 1)


def _split(lists: list[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


def _labels(labels: str | None, file: Path | None, options: list[str] | None) -> list[str] | dict[str, str] | None:
    if (labels is not None) + bool(file) + bool(options) > 1:
        raise ValueError("give only one of --labels, --labels-file and --option")
    if file:
        return read_labels(file)[0]
    if options:
        return _options(options)
    return None if labels is None else split_labels(labels)


def _options(pairs: list[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for pair in pairs:
        key, _, text = map(str.strip, pair.partition("="))
        if not key or not text:
            raise ValueError(f"--option {pair!r} must be KEY=TEXT, such as A=Paris")
        if key in options:
            raise ValueError(f"--option gives the key {key!r} twice")
        options[key] = text
    return options
