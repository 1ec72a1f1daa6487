"""Stopping a run whose replies would give a wrong score: all truncated, or from two revisions of a model."""

from collections.abc import Generator, Iterable
from contextlib import closing

from labelparse.llm.interface import ModelError, ModelSpec
from labelparse.replies.record import Record
from labelparse.study.jobs import CollectJob, as_completion

FIRST_REPLIES = 8
"""A run stops when this many of a model's first replies are all truncated before an answer."""


def checked_replies(
    job: CollectJob, stored: Iterable[Record], keep_truncated: bool
) -> Generator[list[Record], None, None]:
    """Send a job's calls, and yield the records to store. `stored` has the replies that the file holds already.

    Replies that stop the run are yielded as failed requests before ModelError is raised. So they are kept, but are
    in no score, fix no setting and are asked again.
    """
    spec = job.spec
    stored = [record for record in stored if record.model == spec.name]
    revisions = {record.revision for record in stored if record.revision}
    has_answered = keep_truncated or not _all_truncated(stored)
    held: list[Record] = []
    with closing(job.send()) as arriving:
        for records in arriving:
            replies = [record for record in records if record.error is None]
            named = [record.revision for record in replies if record.revision and not spec.pool_revisions]
            revisions = revisions or set(named[:1])
            if new := set(named) - revisions:
                _fail(
                    [record for record in replies if record.revision in new], "another revision of the model answered"
                )
                yield held + records
                raise ModelError(
                    f"the revision of {spec.name} changed from {min(revisions)!r} to {min(new)!r}, and one score cannot"
                    " hold both. Collect into another folder with --out or, if they are one model, give it"
                    " pool_revisions = true"
                )
            if has_answered := has_answered or not _all_truncated(replies):
                yield held + records
                held = []
            else:
                yield [record for record in records if record.error is not None]
                held += replies
                if len(held) >= FIRST_REPLIES:
                    break
    if held:
        _fail(held, "truncated before it answered")
        yield held
        raise ModelError(
            f"{spec.name} was stopped: its first {len(held)} replies were all truncated at {min(job.reply_limits):,}"
            f" tokens before they gave an answer, as happens to a model that reasons. {truncation_advice(spec)} To"
            " collect such replies anyway, set keep_truncated = true"
        )


def _all_truncated(records: Iterable[Record]) -> bool:
    return all(as_completion(record).ran_out_before_answering for record in records)


def _fail(records: list[Record], error: str) -> None:
    for record in records:
        record.error = error


def truncation_advice(spec: ModelSpec) -> str:
    """The settings that let a reasoning model answer."""
    if spec.is_local:
        return "Raise decoding.max_tokens, or give the model chat_template_kwargs = { enable_thinking = false }."
    if spec.limit_setting:
        return f"Raise the model's params.{spec.limit_setting}, or turn its reasoning off."
    return "Raise decoding.max_tokens or the model's params.max_tokens, or turn its reasoning off."
