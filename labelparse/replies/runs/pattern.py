"""Columns from a file's path, through `--pattern`."""

import re
from pathlib import Path

from labelparse.replies.values import NoRepliesError

_PIECE = re.compile(r"\{(\w+)\}|\*\*/|.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "**/": "(?:.*/)?"}


def pattern_columns(pattern: str, path: Path, strict: bool) -> dict[str, str]:
    """The values of a pattern's `{fields}` in the end of a path. `*` stands for any text within one name."""
    shortest, longest = _regex(pattern, "[^/]+?"), _regex(pattern, "[^/]+")
    for each in (path, *(parent for parent in path.parents if parent.suffix == ".zip")):
        if match := re.search(shortest, each.absolute().as_posix()):
            other = re.search(longest, match.string)
            if other and other.groupdict() != match.groupdict():
                raise ValueError(
                    f"--pattern {pattern} fits {path} in two ways, {match.groupdict()} and {other.groupdict()};"
                    " write more of the name out"
                )
            return match.groupdict()
    raise (ValueError if strict else NoRepliesError)(f"{path} does not fit --pattern {pattern}")


def _regex(pattern: str, value: str) -> str:
    seen = set()

    def translated(piece: re.Match[str]) -> str:
        name = piece[1]
        if not name:
            return _WILDCARDS.get(piece[0]) or re.escape(piece[0])
        if not name.isidentifier():
            raise ValueError(f"--pattern: {{{name}}} cannot be a column's name")
        if name in seen:
            return f"(?P={name})"
        seen.add(name)
        return r"(?P<shots>\d+)" if name == "shots" else f"(?P<{name}>{value})"

    regex = _PIECE.sub(translated, pattern.removeprefix("./"))
    if not seen:
        raise ValueError("--pattern needs a field, as in '{model}/{task}_{shots}shot.json'")
    return rf"(?:^|/){regex}(?:\.gz)?$"
