"""Expanding a study into its items and prompt conditions."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from labelparse.experiments.design import Condition, PerItem, Setup, digest, fixed_condition
from labelparse.experiments.sampling import Item, PromptExample, demonstration_order, seeded_order, text_key
from labelparse.replies.record import FORMAT, Manifest, StoredCondition
from labelparse.study.config import Study
from labelparse.study.data_files import read_examples, read_items
from labelparse.study.prompts import Call, condition_calls


class Plan:
    """A study with its data read. `stored` has the designs' entries in the manifest of an earlier run.

    Examples are part of the prompt, so their paths start at the study's `home`. Other paths start at `data_folder`.
    """

    def __init__(
        self, study: Study, home: Path, data_folder: Path | None = None, stored: Mapping[str, Any] = {}
    ) -> None:
        self.study = study
        data_folder = data_folder or home
        paths = {"data": study.data.path, "pool": study.data.pool}
        self._files = {name: data_folder / path for name, path in paths.items() if path}
        data = read_items(self._files["data"], study)
        self.examples = read_examples(home / study.data.examples, study) if study.data.examples else []
        files = filter(None, (design.candidates_file(settings) for design, settings in study.designs.items()))
        candidates = [each for path in files for each in read_examples(home / path, study, "candidate ")]
        table = seeded_order(data, study.seed)
        self.items = self._sample(table, self.examples + candidates)
        if study.data.pool:
            table = seeded_order(read_items(self._files["pool"], study), study.seed)
        self.pool = demonstration_order(table, self.items, study.seed)
        self._plain = self._plain_conditions()
        setup = Setup(
            labels=list(study.labels),
            options=study.options,
            models=[model.name for model in study.models],
            seed=study.seed,
            data_folder=data_folder,
            data=data,
            sample=self.items,
            pool_table=table,
            pool=self.pool,
            examples=self.examples,
            candidates=candidates,
            few_shot=[condition for condition in self._plain if condition.shots],
            stored=stored,
        )
        self.designs = [design(settings, setup) for design, settings in study.designs.items()]
        self.drafting = next((design.drafting for design in self.designs if design.drafting), None)
        self.inputs = {*self._files.values(), *(each.file for each in self.examples + candidates)}
        self.inputs.update(path for design in self.designs for path in design.inputs)
        self._settings = self._fixed_settings()

    def _sample(self, data: list[Item], examples: list[PromptExample]) -> list[Item]:
        """The first `sample` items, less any that has an example's text."""
        size, shown = self.study.sample or len(data), {text_key(example.item.text) for example in examples}
        if size > len(data):
            raise ValueError(f"sample is {size:,}, but {self._files['data']} has {len(data):,} items")
        if not (items := [item for item in data[:size] if text_key(item.text) not in shown]):
            raise ValueError(f"every sampled item of {self._files['data']} is among the examples")
        return items

    def _plain_conditions(self) -> list[Condition]:
        study = self.study
        if max(study.shots) > len(self.pool):
            raise ValueError(
                f"{max(study.shots)} shots need as many texts outside the sample, and there are {len(self.pool)}: "
                "set a smaller sample, or give data.pool"
            )
        if self.examples:
            sets = [[example.item for example in self.examples]]
        else:
            rank = {label: index for index, label in enumerate(study.labels)}
            sets = [sorted(self.pool[:shots], key=lambda item: rank[item.label]) for shots in study.shots]
        if all(sets) and any(design.needs_zero_shot for design in study.designs):
            sets.insert(0, [])
        return [fixed_condition("", demonstrations) for demonstrations in sets]

    def _fixed_settings(self) -> dict[str, Any]:
        """By dotted name, all that may not change once a folder has replies."""
        study = self.study
        sections: dict[str, Mapping[str, Any]] = {
            "data": study.data.model_dump(exclude={"path", "pool", "examples"}),
            "prompt": dict(study.prompt),
            "decoding": dict(study.decoding),
            **{design.section: design.fixed_settings for design in self.designs},
        }
        return {
            "seed": study.seed,
            **{f"{name}.sha256": _sha256(path) for name, path in self._files.items()},
            **{f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()},
        }

    @property
    def conditions(self) -> list[Condition]:
        """A design may add some later, as after its drafts are written."""
        return [*self._plain, *(condition for design in self.designs for condition in design.conditions)]

    def calls(self, model: str) -> Iterator[Call]:
        """Every request that the study makes of one model."""
        for condition in self.conditions:
            yield from condition_calls(self.study, model, condition, self.items)
        cases = (case for design in self.designs for case in design.cases)
        calls = (call for condition, item in cases for call in condition_calls(self.study, model, condition, [item]))
        yield from {call.key: call._replace(case=True) for call in calls}.values()  # Examples may share a case.

    def manifest(self) -> Manifest:
        study = self.study
        return Manifest(
            format=FORMAT,
            task=study.task,
            labels=list(study.labels),
            options=study.options,
            settings=self._settings,
            conditions=list(map(self._stored, self.conditions)),
        )

    def _stored(self, condition: Condition) -> StoredCondition:
        runs, repeats = condition.runs, self.study.repeats
        seen = {item.label for run in runs if not isinstance(run, PerItem) for item in run}
        digests = [digest(run.recipe if isinstance(run, PerItem) else run) for run in runs]
        return StoredCondition(
            condition=condition.name,
            shots=condition.shots,
            demonstrations=[item.id for item in condition.demonstrations],
            unseen=[] if isinstance(runs[0], PerItem) else [label for label in self.study.labels if label not in seen],
            runs=[each for each in digests for _ in range(repeats)],
            per_draw=condition.per_draw and condition.per_draw * repeats,
        )

    def design_entries(self, stored_items: Iterable[str]) -> dict[str, Any] | None:
        """The manifest's `designs`. A folder may have replies to more items than the sample now holds."""
        asked = frozenset([*stored_items, *(item.id for item in self.items)])
        entries = {key: entry for design in self.designs for key, entry in design.manifest_entries(asked).items()}
        return {"models": [model.name for model in self.study.models], **entries} if entries else None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
