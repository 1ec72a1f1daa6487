"""Reading a study folder: `manifest.json`, `replies.jsonl` and, where replies are annotated, `readings.jsonl`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from labelparse.replies.record import FORMAT, Manifest, Record, ReferenceReading, Stored, errors_from

STUDY = "study.toml"
MANIFEST = "manifest.json"
REPLIES = "replies.jsonl"
READINGS = "readings.jsonl"
DRAFTS = "reasoning.jsonl"

DEFAULT_STUDIES = ("ag-news", "ag-news-3b", "trec", "sst2", "ag-news-explain", "ag-news-thinking")

S = TypeVar("S", bound=Stored)
_Pairs = frozenset[tuple[str, str]]


def is_store(folder: str | Path) -> bool:
    """Whether `labelparse collect` wrote this folder."""
    return all((Path(folder) / name).is_file() for name in (STUDY, MANIFEST))


def bundled() -> list[Path]:
    """The study folders that `labelparse bench` reads when given no path."""
    package = Path(__file__).resolve().parents[1]
    corpus = package / "corpus" if (package / "corpus").is_dir() else package.parent / "corpus"
    return [corpus / name for name in DEFAULT_STUDIES if is_store(corpus / name)]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    with errors_from(path):
        fields = json.loads(path.read_bytes())
        if isinstance(fields, dict) and fields.get("format", FORMAT) != FORMAT:
            raise ValueError(f"it has format {fields['format']} and this release reads {FORMAT}: upgrade labelparse")
        return Manifest.model_validate(fields)


def read_records(folder: Path, file: str = REPLIES) -> Iterator[Record]:
    """The stored records. A last line that a killed or running collector has not finished is left out."""
    return _read_lines(folder / file, Record, may_be_torn=True)


def read_store(folder: str | Path) -> Iterator[dict[str, Any]]:
    """A flat row per request of the sample, with the study's labels and any annotated label."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    readings = _readings(folder, manifest.labels)
    unseen = {(shown.condition, shown.shots): shown.unseen for shown in manifest.conditions if shown.shots}
    study = {"task": manifest.task, "labels": manifest.labels, "options": manifest.options}
    for record in (record for record in read_records(folder) if not record.case):
        row = study | {"output": None} | record.model_dump(exclude_none=True)
        row["condition"] = record.condition or None
        if (record.condition, record.shots) in unseen:
            row["unseen"] = unseen[record.condition, record.shots]
        if record.error is not None:
            row["failed"] = True
        elif (reply := (record.output or "", _pairs(record.options or manifest.options))) in readings:
            row |= readings[reply].model_dump(include={"reading", "read_by"})
        yield row


def _readings(folder: Path, labels: list[str]) -> dict[tuple[str, _Pairs], ReferenceReading]:
    return {
        (read.output, _pairs(read.options)): read
        for read in _read_lines(folder / READINGS, ReferenceReading)
        if read.labels == labels
    }


def _pairs(options: dict[str, str] | None) -> _Pairs:
    return frozenset((options or {}).items())


def _read_lines(path: Path, kind: type[S], may_be_torn: bool = False) -> Iterator[S]:
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                yield kind.model_validate(json.loads(line))
            except ValueError:
                if may_be_torn and not line.endswith(b"\n"):
                    return
                with errors_from(f"{path}, line {number}"):
                    raise
