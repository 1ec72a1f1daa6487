"""Finding the prompt study behind a task. What its designs compare is in the package `experiments`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labelparse.analysis.groups import Task

if TYPE_CHECKING:
    from labelparse.replies.record import Manifest, Record


class Experiment:
    """The folders of one study, which differ only in their models."""

    def __init__(self, manifests: dict[Path, "Manifest"]) -> None:
        self.folders = list(manifests)
        self.manifest = next(iter(manifests.values()))
        self.designs = self.manifest.design_entries
        self.prices = {model: price for each in manifests.values() for model, price in each.prices.items()}
        self.current_models = {model for each in manifests.values() for model in (each.designs or {}).get("models", ())}
        """Those that the study still names. A folder also keeps the replies of those that it once did."""
        self.tables: dict[str, Any] = {}
        """The designs' tables by name, once the report has made them."""

    def records(self) -> Iterator["Record"]:
        from labelparse.replies.store import read_records

        return (record for folder in self.folders for record in read_records(folder))


def find_experiment(task: Task, sources: Iterable[tuple[str, str]]) -> Experiment | None:
    """The study behind a task, if it has a design. `sources` pairs each model with a file that has its replies."""
    sources = sorted(sources)
    paths = [Path(file) for file in dict.fromkeys(file for _, file in sources)]
    if not any(path.is_dir() for path in paths):
        return None
    from labelparse.replies.store import is_store, read_manifest  # pydantic is slow to import.

    manifests = {path: read_manifest(path) for path in paths if is_store(path)}
    first = next((path for path, manifest in manifests.items() if manifest.design_entries), None)
    if first is None:
        return None
    studies = {path: _without_models(manifest) for path, manifest in manifests.items()}
    others = [path for path in paths if studies.get(path) != studies[first]]
    if others or len(dict(sources)) < len(sources):
        other = next(path for path in others or paths if path != first)
        raise ValueError(
            f"{first} and {other} both have the task {task.name!r}, but are not one study run on different models:"
            " bench them apart"
        )
    return Experiment(manifests)


def _without_models(manifest: "Manifest") -> list[Any]:
    """What two folders of one study have in common. Their conditions may be listed in any order."""
    conditions = {(each.condition, each.shots): each for each in manifest.conditions}
    return [manifest.labels, manifest.options, manifest.settings, conditions, manifest.design_entries]
