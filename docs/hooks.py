"""A MkDocs hook that writes each command's options into commands.md, from the command line itself."""

from collections.abc import Iterator
from html import escape
from typing import Any

from typer.main import get_command

from labelparse.cli import app

MARK = "<!-- The site lists each command's options here. -->"


def on_page_markdown(markdown: str, **_: Any) -> str:
    return markdown.replace(MARK, "\n\n".join(_blocks())) if MARK in markdown else markdown


def _blocks() -> Iterator[str]:
    """A section for each command, with a table for each group of options. A group that commands share is shown once."""
    first_shown: dict[str, str] = {}
    for name, command in get_command(app).commands.items():
        yield f"## labelparse {name}"
        yield _text(command.help)
        groups: dict[str, list[str]] = {}
        for parameter in command.params:
            groups.setdefault(parameter.rich_help_panel or "Argument", []).append(_row(parameter))
        for title, rows in groups.items():
            table = "\n".join([f"| {title} | Meaning |", "| --- | --- |", *rows])
            owner = first_shown.setdefault(table, name)
            yield table if owner == name else f'It also takes the "{title}" options of [{owner}](#labelparse-{owner}).'


def _row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        usage = parameter.metavar or parameter.name.upper()
    else:
        value = "" if parameter.is_flag else parameter.metavar or parameter.type.name.upper()
        usage = f"{', '.join(parameter.opts + parameter.secondary_opts)} {value}".strip()
    has_default = isinstance(parameter.default, str | int | float) and not isinstance(parameter.default, bool)
    default = f" Default: {parameter.default}." if has_default and "default" not in (parameter.help or "") else ""
    return f"| <code>{_text(usage)}</code> | {_text((parameter.help or '') + default)} |"


def _text(text: str) -> str:
    """Help text with nothing left that Markdown would take for markup."""
    return escape(" ".join(text.split())).translate({ord(sign): f"&#{ord(sign)};" for sign in "|*_[]"})
