"""The `labelparse` command. Each subcommand has a module, which imports its heavy libraries only when run."""

import signal
import sys
from typing import Annotated

import typer

from labelparse._util.escaping import printable
from labelparse._util.extras import MissingExtraError
from labelparse.cli.bench import bench
from labelparse.cli.check import check
from labelparse.cli.collect import collect
from labelparse.cli.parse import parse
from labelparse.cli.prune import prune
from labelparse.cli.sheet import sheet
from labelparse.version import __version__

app = typer.Typer(
    help="Read language models' replies as labels, and measure how much a score depends on the parser.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (bench, parse, sheet, check, collect, prune):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        print(f"labelparse {__version__}")
        raise typer.Exit


@app.callback()
def _commands(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", metavar="", callback=_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    """The program's entry point."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As for Ctrl-C, unfinished files are removed.
    run_command(sys.argv[1:])


def run_command(arguments: list[str]) -> None:
    """Run a command and exit. Bad input ends in one message and exit status 2, not a traceback."""
    try:
        app(arguments)
    except (ValueError, OSError, MissingExtraError) as error:
        print(f"labelparse: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
