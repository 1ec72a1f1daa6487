"""From the paths, frames and lists that a user gives to the tables that may hold replies."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from labelparse.replies.annotation import ID
from labelparse.replies.formats.arrow import as_frame
from labelparse.replies.formats.documents import run_constants
from labelparse.replies.formats.opening import archive_members, base_name, suffix
from labelparse.replies.formats.table_files import SUFFIXES
from labelparse.replies.logs import without_side_files
from labelparse.replies.runs.pattern import pattern_columns
from labelparse.replies.settings import ReadSettings
from labelparse.replies.sources import Source, file_sources, frame_source, rows_source, store_source
from labelparse.replies.values import NoRepliesError, RawRow

# Hidden files, Excel's lock files, Spark's marks, Inspect's indexes, and what systems and package managers leave.
_IGNORED = re.compile(
    r"\.|~\$|_(SUCCESS|temporary|delta_log|_pycache__|_MACOSX)|(logs|listing|eval-set)\.json$|Thumbs\.db$|node_modules$"
)
_ENDINGS = (*SUFFIXES, ".eval", ".zip")
_EXTRACT = re.compile(r"(?i)error|wrong|incorrect|mistake|misclass|fail|invalid|bad|checkpoint|partial|backup")
_HEAD_ROWS = 500
_SAMPLE_ROWS = 100


class Found(NamedTuple):
    """A table, with its columns' names and a sample of its first rows."""

    source: Source
    names: tuple[str, ...]
    sample: list[RawRow]
    given: str | None
    """The file that the user named, which must hold replies. None for what was found in a folder or an archive."""


def discover(given: Any, settings: ReadSettings, format: str | None = None) -> tuple[list[Found], list[str]]:
    """The tables in a path, a DataFrame or a list of those, and why any other file is skipped."""
    every = list(given) if isinstance(given, list | tuple | Iterator) else [given]
    if not every:
        raise ValueError("no replies were given")
    if all(isinstance(each, dict) for each in every) and not isinstance(given, dict):
        return _sampled([rows_source(every)], "the list", 1), []
    found: list[Found] = []
    skipped: list[str] = []
    seen: set[Path] = set()
    for each in every:
        if not isinstance(each, str | os.PathLike):
            found += _sampled([frame_source(as_frame(each))], "the DataFrame", 1)
            continue
        root = _store_of(Path(each).expanduser())
        files = _new_files(root, seen, settings)
        for path in files:
            try:
                found += _tables(path, root, settings, format, max(len(files), len(every)))
            except NoRepliesError as error:
                if path == root:
                    raise
                skipped.append(str(error))
    for select in (_without_settings_files, _without_retried, _without_extracts):
        found = select(found, skipped)
    if not found:
        raise ValueError(f"{every[0]} holds no replies" + "".join(f": {reason}" for reason in skipped[:1]))
    return found, skipped


def _store_of(path: Path) -> Path:
    """A study's folder in place of its replies file, which has no labels of its own."""
    return path.parent if path.name.startswith("replies.jsonl") and _is_store(path.parent) else path


def _is_store(folder: Path) -> bool:
    from labelparse.replies.store import is_store  # It needs pydantic, which labelling one file does without.

    return is_store(folder)


def _new_files(root: Path, seen: set[Path], settings: ReadSettings) -> list[Path]:
    """The files at or below a path that are not yet `seen`. One that the settings name, such as gold, is no run."""
    named = {path.resolve() for path in settings.files}
    files = []
    for path in _files_in(root, ()):
        if (real := path.resolve()) not in seen and (real not in named or path == root):
            seen.add(real)
            files.append(path)
    return files


def _files_in(path: Path, above: Collection[Path]) -> Iterator[Path]:
    """The files, archives' members and study folders at or below a path, in the order of their names."""
    if path.suffix.lower() == ".zip" and path.is_file():
        inside = archive_members(path)
        if {member.name for member in inside} >= {"study.toml", "manifest.json"}:
            raise ValueError(f"{path} holds a study folder; unpack the archive first")
        for member in sorted(inside, key=_natural_order):
            if suffix(member) in _ENDINGS and not any(map(_IGNORED.match, member.relative_to(path).parts)):
                yield member
    elif path.is_dir() and not _is_store(path):
        above = {*above, path.resolve()}  # A link may lead back up.
        for entry in without_side_files(sorted(path.iterdir(), key=_natural_order)):
            is_wanted = entry.is_dir() or suffix(entry) in _ENDINGS
            if is_wanted and not _IGNORED.match(entry.name) and entry.resolve() not in above:
                yield from _files_in(entry, above)
    else:
        yield path


def _natural_order(path: Path) -> list[str]:
    """A key that puts `part-2` before `part-10`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)]


def _tables(path: Path, root: Path, settings: ReadSettings, format: str | None, files: int) -> list[Found]:
    if suffix(path) == ".zip" and not path.is_dir() and path != root:
        raise NoRepliesError(f"{path} is an archive within an archive, or a gzipped one; unpack it first")
    given = str(root) if path == root else None
    columns = {} if given else _folder_columns(path, root)
    if settings.pattern:
        columns |= pattern_columns(settings.pattern, path, strict=bool(given))
    sources = [store_source(path)] if path.is_dir() else file_sources(path, settings, format)
    found = _sampled([replace(source, columns=columns) for source in sources], given, files)
    if any({ID, "reading"} <= set(each.names) for each in found):
        raise NoRepliesError(f"{path} is an annotation sheet; give it as --readings")
    return found


def _folder_columns(path: Path, root: Path) -> dict[str, str]:
    """The columns that `key=value` folders hold, as pandas, Spark and Dask write a partitioned table."""
    pairs = (re.fullmatch(r"(\w+)=([^=]*)", part) for part in path.parent.parts[len(root.parent.parts) :])
    return {pair[1]: unquote(pair[2]).replace("__HIVE_DEFAULT_PARTITION__", "") for pair in pairs if pair}


def _sampled(sources: list[Source], given: str | None, files: int) -> list[Found]:
    """Those of a file's tables that have rows. The more files there are, the fewer rows of each are needed."""
    found = []
    for source in sources:
        if head := [row for _, row in islice(source.rows(), 20 if source.tool else max(100, _HEAD_ROWS // files))]:
            names = tuple(dict.fromkeys(name for row in head for name in row))
            most = max(10, min(_SAMPLE_ROWS, 20 * _SAMPLE_ROWS // files))
            step = -(-len(head) // most) | 1  # Odd, so that rows which take turns, such as two models', are all seen.
            found.append(Found(source, names, head[::step], given))
    if not found:
        raise NoRepliesError(f"{sources[0].name} has no rows")
    return found


def _without_settings_files(found: list[Found], skipped: list[str]) -> list[Found]:
    """A file of one object is a reply where there are many like it, and else the settings of the tables beside it."""
    alike = Counter(frozenset(each.names) for each in found if each.source.single_object)
    tables = len(found) - alike.total()
    stated: dict[Path, list[RawRow]] = defaultdict(list)
    kept = []
    for each in found:
        if not each.source.single_object or each.given:
            kept.append(each)
        elif alike[frozenset(each.names)] > tables:
            kept.append(_as_one_reply(each))
        else:
            skipped.append(f"{each.source.name} is a single object, not a table of replies")
            if (constants := run_constants(each.sample[0])) and constants not in stated[_path(each).parent]:
                stated[_path(each).parent].append(constants)
    files = Counter(path.parent for path in set(map(_path, kept)))
    for place, each in enumerate(kept):
        folder = _path(each).parent
        if len(stated[folder]) == 1 and files[folder] == 1:  # Settings beside several runs may be the last one's.
            defaults = {**stated[folder][0], **each.source.defaults}
            kept[place] = each._replace(source=replace(each.source, defaults=defaults))
    return kept


def _as_one_reply(found: Found) -> Found:
    """The file's name is the item's id, and its folder names the run."""
    source, own = found.source, {} if "id" in found.names else {"id": base_name(_path(found))}
    source = replace(source, parts=source.parts[:-1], columns={**source.columns, **own})
    return Found(source, (*found.names, *own), [found.sample[0] | own], None)


def _without_retried(found: list[Found], skipped: list[str]) -> list[Found]:
    """A retry's log holds all the samples of the log that failed."""
    latest = {each.source.run.id: each for each in sorted(found, key=lambda each: each.source.run.order)}
    kept = []
    for each in found:
        if each.source.run.id and (other := latest[each.source.run.id]) is not each:
            skipped.append(f"{each.source.name} is replaced by its retry, {other.source.name}")
        else:
            kept.append(each)
    return kept


def _without_extracts(found: list[Found], skipped: list[str]) -> list[Found]:
    """A file such as `errors.csv` or `partial.csv`, whose rows are copied from a larger one beside it, is no run."""
    beside = defaultdict(list)
    for each in found:
        beside[_path(each).parent, frozenset(each.names)].append(each.source)
    kept = []
    for each in found:
        is_suspect = not each.given and _EXTRACT.search(_path(each).name)
        for other in beside[_path(each).parent, frozenset(each.names)] if is_suspect else ():
            rows = (repr(row) for _, row in other.rows())
            if other.size > each.source.size and set(map(repr, each.sample)).issubset(rows):
                skipped.append(f"{each.source.name} repeats some rows of {other.name}")
                break
        else:
            kept.append(each)
    return kept


def _path(found: Found) -> Path:
    return found.source.path or Path()
