"""Running a study: asking each model for the replies that its folder lacks."""

from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from labelparse.llm.backends import open_model
from labelparse.llm.credentials import split_headers
from labelparse.llm.interface import ModelSpec
from labelparse.replies.record import Manifest
from labelparse.replies.store import DRAFTS, MANIFEST, REPLIES, STUDY, read_manifest
from labelparse.study import writer
from labelparse.study.config import load_study
from labelparse.study.jobs import CollectJob
from labelparse.study.plan import Plan
from labelparse.study.prompts import Call, condition_calls
from labelparse.study.stopping import checked_replies

SMALLEST_CONTEXT = 2048
"""The tokens that any server may be taken to hold."""

ProgressCallback = Callable[[str, int, int], None]


class CollectSummary(NamedTuple):
    """The replies that a run added, those that were there before, and the errors of the requests that failed."""

    collected: int
    kept: int
    errors: list[str]


class Collector:
    """Runs a study and stores its replies, as `labelparse collect` does.

    Args:
        study_file: The study's TOML file.
        out: The folder for the replies. By default `news.toml` writes to `news/`, and a `study.toml` to its own folder.
        data: The folder that holds the study's data files. By default the study file's.
        models: The names of the study's models to run. By default all.
    """

    def __init__(
        self, study_file: Path, out: Path | None = None, data: Path | None = None, models: Collection[str] = ()
    ) -> None:
        self.study_file = study_file
        self.study = load_study(study_file)
        self._specs = {spec.name: spec for spec in self.study.models}
        if unknown := set(models) - self._specs.keys():
            raise ValueError(f"{study_file} has no model {min(unknown)}; it has {', '.join(self._specs)}")
        self._models = [name for name in self._specs if not models or name in models]
        self.folder = out or (study_file.parent if study_file.name == STUDY else study_file.with_suffix(""))
        stored = self._stored_manifest()
        self.plan = Plan(self.study, study_file.parent, data, stored.design_entries if stored else {})
        for spec in self.study.models:
            _refuse_headers(spec, stored.models.get(spec.name, {}) if stored else {})

    def jobs(self) -> list[CollectJob]:
        """The work that is left, drafts first. Changed settings and prompts that do not fit are refused here."""
        self.replies = writer.RecordFile(self.folder, REPLIES)
        self._drafts = writer.RecordFile(self.folder, DRAFTS)
        self._manifest([])  # Before any model is opened, which is slow.
        self.drafts_job = self._drafts_job()
        """The job that writes the missing drafts. Until it is done, the conditions that show them are not known."""
        others = (self._job(name, list(self.plan.calls(name)), self.replies) for name in self._models)
        jobs = [job for job in (self.drafts_job, *others) if job]
        self._manifest(jobs)
        return jobs

    def run(self, progress: ProgressCallback = lambda model, done, total: None) -> CollectSummary:
        """Collect every missing reply.

        Args:
            progress: Called as replies arrive, with the model's name, its finished calls and its total.
        """
        with writer.locked(self.folder):
            jobs = self._start()
            kept = len(self.replies.answered())
            if self.drafts_job:
                self._drafts.tidy(retrying=self.drafts_job.keys)
                if errors := self._ask(self.drafts_job, self._drafts, progress):
                    return CollectSummary(0, kept, errors)
                jobs = self._start()
            self.replies.tidy(retrying={key for job in jobs for key in job.keys})
            errors = []
            while jobs:  # Dropping a finished job frees its model's weights.
                errors += self._ask(jobs.pop(0), self.replies, progress)
                if not jobs:
                    self.replies.tidy()
            return CollectSummary(len(self.replies.answered()) - kept, kept, errors)

    def _start(self) -> list[CollectJob]:
        """Store the study file and the manifest, and return the jobs."""
        jobs = self.jobs()
        manifest = self._manifest(jobs)
        manifest.designs = self.plan.design_entries(record.item for record in self.replies.all)
        writer.write_study(self.folder, self.study_file, manifest)
        return jobs

    def _drafts_job(self) -> CollectJob | None:
        if not (drafting := self.plan.drafting):
            return None
        calls = condition_calls(self.study, drafting.model, drafting.condition, drafting.items)
        if job := self._job(drafting.model, [call for call in calls if not call.key.repeat], self._drafts):
            job.name += " (drafts)"
        else:
            drafting.use(self._drafts.answered().values())
        return job

    def _job(self, model: str, wanted: list[Call], file: writer.RecordFile) -> CollectJob | None:
        spec, stored = self._specs[model], file.answered()
        if all(call.key in stored for call in wanted):
            return None
        job = CollectJob(spec, open_model(spec), wanted, stored)
        longest = max(job.prompt_tokens, default=0)
        may_be_long = self.plan.examples or any(design.has_long_prompts for design in self.plan.designs)
        if may_be_long and longest > SMALLEST_CONTEXT and not spec.is_local and job.model.context is None:
            raise ValueError(
                f"a prompt has about {longest:,} tokens, and it is not known how many {model} holds."
                " A server may cut it silently, so give the model a context, as in context = 32768"
            )
        return job

    def _ask(self, job: CollectJob, file: writer.RecordFile, progress: ProgressCallback) -> list[str]:
        """Run a job, and return the errors of its failed requests."""
        file.append(job.copies(file.all))
        done, errors = 0, []
        progress(job.name, done, len(job.calls))
        with closing(checked_replies(job, file.answered().values(), self.study.keep_truncated)) as arriving:
            for records in arriving:
                if file is self._drafts and self.plan.drafting:
                    for record in records:
                        record.kept = self.plan.drafting.keep(record)
                file.append(records + job.copies(records))
                errors += [f"{job.spec.name}: {record.error}" for record in records if record.error is not None]
                done += len(records)
                progress(job.name, done, len(job.calls))
        return errors

    def _stored_manifest(self) -> Manifest | None:
        return read_manifest(self.folder) if (self.folder / MANIFEST).exists() else None

    def _manifest(self, jobs: list[CollectJob]) -> Manifest:
        """The folder's manifest once `jobs` are added. Raises ValueError if a setting has changed."""
        old, new = self._stored_manifest(), self.plan.manifest()
        if old:
            known = (spec for spec in self.study.models if spec.name in old.models)
            new.models = {spec.name: _identity(spec, old.models[spec.name]) for spec in known}
        elif (self.folder / REPLIES).exists():
            raise ValueError(f"{self.folder} has a {REPLIES} but no {MANIFEST}: collect into another folder with --out")
        new.models |= {job.spec.name: job.model.identity() | job.spec.identity() for job in jobs}
        new.prices = {job.spec.name: price for job in jobs if (price := job.model.price(1_000_000, 0))}
        return writer.merge_manifests(self.folder, old, new, self.replies.all + self._drafts.all) if old else new


def _refuse_headers(spec: ModelSpec, stored: dict[str, Any]) -> None:
    """Any header may hold a key, so none is stored. A folder that already has some can still be resumed."""
    headers = split_headers(spec.params)[1]
    if headers and headers != split_headers(stored.get("params", {}))[1]:
        raise ValueError(
            f"{spec.name}: params.{min(headers)} would be stored with the replies. Put each header's value in"
            ' an environment variable, and name that, as in headers_env = { "X-Key" = "MY_KEY" }'
        )


def _identity(spec: ModelSpec, stored: dict[str, Any]) -> dict[str, Any]:
    """What a model that has been run would now be run with. It is opened only to resolve a revision."""
    if spec.revision not in (None, stored.get("revision")):
        return open_model(spec).identity() | spec.identity()
    found = {"revision": stored.get("revision"), "dtype": spec.dtype or stored.get("dtype")}
    return {name: value for name, value in found.items() if value} | spec.identity()
