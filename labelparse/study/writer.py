"""Writing a study folder so that neither a kill nor a second collector can damage it."""

import json
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from operator import eq
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from labelparse._util.files import atomic_write
from labelparse.experiments import all_designs
from labelparse.llm.credentials import split_headers
from labelparse.llm.failures import is_interrupted
from labelparse.replies.record import Key, Manifest, Record, StoredCondition
from labelparse.replies.store import MANIFEST, STUDY, read_records

LOCK = ".lock"
# What `atomic_write` leaves behind when its process is killed.
_LEFTOVERS = ".labelparse-*.tmp"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only collector. The system releases the lock when a process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise OSError(f"another collector is writing to {folder}") from None
    with held:
        for leftover in folder.glob(_LEFTOVERS):
            leftover.unlink()
        yield


def merge_manifests(folder: Path, old: Manifest, new: Manifest, records: Iterable[Record]) -> Manifest:
    """The folder's manifest with new models and conditions added. Any other change is refused by name.

    Only what has a reply is binding, so a study whose calls all failed can be corrected and run again.
    """
    if not (answered := {record.key[:3] for record in records if record.error is None}):
        return new
    changed = _changed_settings(old, new, {key[0] for key in answered})
    conditions = {(each.condition, each.shots): each for each in old.conditions}
    asked = conditions.keys() & {key[1:] for key in answered}
    for condition in new.conditions:
        key = condition.condition, condition.shots
        known = conditions[key] if key in asked else condition
        changed = changed or _changed_runs(known, condition)
        conditions[key] = max(condition, known, key=lambda each: len(each.runs))
    if changed:
        raise ValueError(
            f"the replies in {folder} were collected under other settings. Changed: {', '.join(changed)}. "
            "Undo that, or collect into another folder with --out"
        )
    merged = {
        "settings": old.settings | new.settings,
        "conditions": [conditions[key] for key in sorted(conditions)],
        "models": old.models | new.models,
        "prices": old.prices | new.prices,
    }
    return old.model_copy(update=merged)


def _changed_settings(old: Manifest, new: Manifest, models: set[str]) -> list[str]:
    changed = [name for name in ("task", "labels", "options") if getattr(old, name) != getattr(new, name)]
    # A design may join a study or leave it, but its settings hold for as long as its replies are there.
    sections = tuple(f"{design.section}." for design in all_designs())
    optional = {name for name in old.settings.keys() ^ new.settings.keys() if name.startswith(sections)}
    changed += [name for name in _differences(old.settings, new.settings) if name not in optional]
    for model in sorted(models & old.models.keys() & new.models.keys()):
        changed += [f"{name} of {model}" for name in _differences(_flat(old.models[model]), _flat(new.models[model]))]
    return changed


def _changed_runs(old: StoredCondition, new: StoredCondition) -> list[str]:
    """Runs may be added, but those that both have must show the same demonstrations."""
    same_first = old.demonstrations == new.demonstrations
    if same_first and all(map(eq, old.runs, new.runs)):
        return []
    renumbered = same_first and set(old.runs) & set(new.runs)
    what = "repeats or orderings, which renumber the runs" if renumbered else "the demonstrations"
    return [f"{what} at {new.shots} shots" + (f" ({new.condition})" if new.condition else "")]


def _flat(identity: dict[str, Any]) -> dict[str, Any]:
    """A model's settings by their dotted names. Headers may move to the environment, so they are left out."""
    params = split_headers(identity.get("params", {}))[0]
    return identity | {"params": None} | {f"params.{name}": value for name, value in params.items()}


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in old | new if old.get(name) != new.get(name)]


def write_study(folder: Path, study_file: Path, manifest: Manifest) -> None:
    """Store the manifest and a copy of the study file."""
    copy, text = folder / STUDY, study_file.read_text("utf-8")
    same = copy.exists() and copy.read_text("utf-8") == text
    if copy.exists() and not same and not (folder / MANIFEST).exists():
        raise ValueError(f"{folder} holds another {STUDY}: collect into another folder with --out")
    if not same:
        with atomic_write(copy) as file:
            file.write(text)
    with atomic_write(folder / MANIFEST) as file:
        file.write(json.dumps(manifest.model_dump(), indent=2, ensure_ascii=False) + "\n")


class RecordFile:
    """A file of records, which is read once and then kept in step. Only a folder's one collector may change it."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / name
        self.all = list(read_records(folder, name))
        for record in self.all:  # 0.3.0 stored an interrupted request as a reply.
            if record.error is None and is_interrupted(record.finish_reason, record.native_finish_reason):
                record.error = f"the provider broke off ({record.native_finish_reason})"

    def answered(self) -> dict[Key, Record]:
        return {record.key: record for record in self.all if record.error is None}

    def tidy(self, retrying: Container[Key] = ()) -> None:
        """Rewrite the records in one fixed order, without a torn last line or the failures about to be tried again."""
        self.all = [record for record in self.all if record.error is None or record.key not in retrying]
        self.all.sort(key=lambda record: (*record.key[:-1], len(record.item), record.item))
        with atomic_write(self._path) as file:
            file.writelines(record.line() for record in self.all)

    def append(self, records: list[Record]) -> None:
        """Add records, and return once they are on disk."""
        with self._path.open("ab") as file:
            file.write("".join(record.line() for record in records).encode())
            file.flush()
            os.fsync(file.fileno())
        self.all += records
