"""From the paths, frames and lists that a user gives to the tables that may hold replies."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from labelparse.replies.annotation import ID
from labelparse.replies.formats.arrow import as_frame
from labelparse.replies.formats.documents import run_constants
from labelparse.replies.logs import helm, opencompass
from labelparse.replies.runs.run_names import pattern_columns
from labelparse.replies.settings import ReadSettings
from labelparse.replies.sources import Source, file_sources, frame_source, rows_source, store_source
from labelparse.replies.table_files import SUFFIXES, File, opened, stem, suffix
from labelparse.replies.values import NoRepliesError, Row

# Hidden files, Excel's lock files, Spark's marks, and what Inspect and lm-evaluation-harness keep beside their logs.
_ASIDE = re.compile(
    r"\.|~\$|_(SUCCESS|temporary|delta_log|_pycache__|_MACOSX)|(logs|listing|eval-set)\.json$|Thumbs\.db$|node_modules$"
)
_RESULTS = re.compile(r".+_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")
_EXTRACT = re.compile(r"(?i)error|wrong|incorrect|mistake|misclass|fail|invalid|bad|checkpoint|partial|backup")
_HEAD_ROWS = 500
_SAMPLE_ROWS = 100


class Found(NamedTuple):
    """A table, with a look at its first rows."""

    source: Source
    names: tuple[str, ...]
    sample: list[Row]
    given: str | None
    """The file that the user named, which must hold replies. None for what was found in a folder or an archive."""


def discover(given: Any, settings: ReadSettings, format: str | None = None) -> tuple[list[Found], list[str]]:
    """The tables in a path, a DataFrame or a list of those, and why any other file is passed over."""
    every = list(given) if isinstance(given, list | tuple | Iterator) else [given]
    if not every:
        raise ValueError("no replies were given")
    if all(isinstance(each, dict) for each in every) and not isinstance(given, dict):
        return [_look(rows_source(every), "the list", 1)], []
    aside = {path.resolve() for path in settings.files}
    seen: dict[Path, Path] = {}
    found: list[Found] = []
    passed_over: list[str] = []
    for each in every:
        if not isinstance(each, str | os.PathLike):
            found.append(_look(frame_source(as_frame(each)), "the DataFrame", 1))
            continue
        root = _store_of(Path(each).expanduser())
        within = [path for path in _files_in(root, ()) if path.resolve() not in aside] if root.is_dir() else [root]
        paths = [path for path in within if seen.setdefault(path.resolve(), path) is path]
        files = [file for path in paths for file in _members(path)]
        for file in files:
            alone = str(root) if file == File(root) else None
            try:
                found += _tables(file, root, settings, format, alone, max(len(files), len(every)))
            except NoRepliesError as error:
                if alone:
                    raise
                passed_over.append(str(error))
    found = _without_retried(_with_lone_objects(found, passed_over), passed_over)
    found = _without_extracts(found, passed_over)
    if not found:
        raise ValueError(f"{every[0]} holds no replies" + "".join(f": {reason}" for reason in passed_over[:1]))
    return found, passed_over


def _tables(
    file: File, root: Path, settings: ReadSettings, format: str | None, given: str | None, files: int
) -> list[Found]:
    columns = _folder_columns(file.path, root)
    if settings.pattern:
        columns |= pattern_columns(settings.pattern, file.inner, strict=bool(given))
    sources = [store_source(file.path)] if file.path.is_dir() else file_sources(file, settings, format)
    found = [_look(replace(source, columns=columns), given, files) for source in sources]
    if any({ID, "reading"} <= set(each.names) for each in found):
        raise NoRepliesError(f"{file.inner} is an annotation sheet; give it as --readings")
    return found


def _look(source: Source, given: str | None, files: int) -> Found:
    """The more files there are, the fewer rows of each are needed."""
    head = [row for _, row in islice(source.rows(), 20 if source.tool else max(100, _HEAD_ROWS // files))]
    if not head:
        raise NoRepliesError(f"{source.name} has no rows")
    names = tuple(dict.fromkeys(name for row in head for name in row))
    most = max(10, min(_SAMPLE_ROWS, 20 * _SAMPLE_ROWS // files))
    # An odd step, so that rows which take turns, such as two models', are all seen.
    return Found(source, names, head[:: -(-len(head) // most) | 1], given)


def _files_in(folder: Path, above: Collection[Path]) -> Iterator[Path]:
    """The files and study folders below a folder, in the order of their names."""
    from labelparse.replies.store import is_store

    if is_store(folder):
        yield folder
        return
    entries = sorted(folder.iterdir(), key=_natural)
    if states := [entry for entry in entries if entry.name.removesuffix(".gz") == helm.STATE]:
        yield from states
        return
    names, above = {entry.name for entry in entries}, {*above, folder.resolve()}
    if "predictions" in names and {"configs", "summary"} & names and opencompass.is_run(folder):
        entries = [entry for entry in entries if entry.name in ("predictions", "results")]
    has_samples = any(name.startswith("samples_") for name in names)
    for entry in entries:
        if _ASIDE.match(entry.name) or entry.resolve() in above or (has_samples and _RESULTS.fullmatch(entry.name)):
            continue
        if entry.is_dir():
            yield from _files_in(entry, above)
        elif suffix(entry) in (*SUFFIXES, ".eval", ".zip") and not opencompass.repeats_predictions(entry):
            yield entry


def _members(path: Path) -> list[File]:
    if suffix(path) != ".zip" or not path.is_file():
        return [File(path)]
    with opened(path, str(path)) as file, zipfile.ZipFile(file) as archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise ValueError(f"{path} has a password; unpack it first")
        members = sorted(set(archive.namelist()), key=lambda name: _natural(Path(name)))
    tables = (name for name in members if suffix(Path(name)) in (*SUFFIXES, ".eval") and not name.startswith("/"))
    return [File(path, name) for name in tables if not any(map(_ASIDE.match, Path(name).parts))]


def _with_lone_objects(found: list[Found], passed_over: list[str]) -> list[Found]:
    """A file of one object is a reply where there are many like it, and else the settings of the tables beside it."""
    alike = defaultdict(list)
    for each in found:
        if each.source.lone:
            alike[frozenset(each.names)].append(each)
    tables = len(found) - sum(map(len, alike.values()))
    beside: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    kept = []
    for each in found:
        source = each.source
        if not source.lone or each.given:
            kept.append(each)
        elif len(alike[frozenset(each.names)]) > tables:
            own = {} if "id" in each.names else {"id": stem(source.path or Path())}
            source = replace(source, parts=source.parts[:-1], columns={**source.columns, **own})
            kept.append(Found(source, (*each.names, *own), [each.sample[0] | own], None))
        else:
            beside[source.parts[:-1]].append(run_constants(each.sample[0]))
            passed_over.append(f"{source.name} is a single object, not a table of replies")
    per_folder: dict[Path, set[Path]] = defaultdict(set)
    for each in kept:
        if each.source.path:
            per_folder[each.source.path.parent].add(each.source.path)

    def informed(each: Found) -> Found:
        folder = each.source.path.parent if each.source.path else Path()
        stated = {tuple(sorted(constants.items())) for constants in beside.get(folder.parts, ()) if constants}
        if len(stated) != 1 or len(per_folder[folder]) > 1:  # Settings beside several runs may be the last one's.
            return each
        return each._replace(source=replace(each.source, defaults={**dict(stated.pop()), **each.source.defaults}))

    return list(map(informed, kept))


def _without_retried(found: list[Found], passed_over: list[str]) -> list[Found]:
    """A retry's log holds all the samples of the log that failed."""
    latest = {each.source.run.id: each for each in sorted(found, key=lambda each: each.source.run.order)}
    kept = []
    for each in found:
        if each.source.run.id and (other := latest[each.source.run.id]) is not each:
            passed_over.append(f"{each.source.name} is replaced by its retry, {other.source.name}")
        else:
            kept.append(each)
    return kept


def _without_extracts(found: list[Found], passed_over: list[str]) -> list[Found]:
    """A file such as `errors.csv` or `partial.csv`, whose rows are copied from a larger one beside it, is no run."""
    beside = defaultdict(list)
    for each in found:
        beside[each.source.path and each.source.path.parent, frozenset(each.names)].append(each.source)

    def is_kept(each: Found) -> bool:
        source = each.source
        if each.given or not source.path or not _EXTRACT.search(source.path.name):
            return True
        wanted = set(map(repr, each.sample))
        for other in beside[source.path.parent, frozenset(each.names)]:
            if other.size > source.size and wanted.issubset(repr(row) for _, row in other.rows()):
                passed_over.append(f"{source.name} repeats some rows of {other.name}")
                return False
        return True

    return list(filter(is_kept, found))


def _store_of(path: Path) -> Path:
    """A study's folder in place of its replies file, which has no labels of its own."""
    if not path.name.startswith("replies.jsonl"):
        return path
    from labelparse.replies.store import is_store

    return path.parent if is_store(path.parent) else path


def _folder_columns(file: Path, folder: Path) -> dict[str, str]:
    """The columns that `key=value` folders hold, as pandas, Spark and Dask write a partitioned table."""
    pairs = (re.fullmatch(r"(\w+)=([^=]*)", part) for part in (folder.name, *file.relative_to(folder).parts[:-1]))
    return {
        pair[1]: unquote(pair[2]).replace("__HIVE_DEFAULT_PARTITION__", "") for pair in pairs if pair and file != folder
    }


def _natural(path: Path) -> list[str]:
    """A key that puts `part-2` before `part-10`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)]
