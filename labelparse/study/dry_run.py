"""What `collect --dry-run` shows: the first prompts, the size and cost of the run, and what may go wrong."""

from collections.abc import Iterator
from itertools import groupby, islice

from labelparse._util.formatting import dollars
from labelparse.study.collect import Collector
from labelparse.study.jobs import CollectJob
from labelparse.study.stopping import truncation_advice

PROMPTS_SHOWN = 2
REASONING_TOKENS = 1024
"""A model that may reason gets a warning if its limit is lower."""


def preview(collector: Collector) -> Iterator[str]:
    """The lines to print."""
    if not (jobs := collector.jobs()):
        yield f"{collector.folder} has every reply: there is nothing to ask."
        return
    for _, calls in islice(groupby(jobs[0].calls, lambda call: call.group), PROMPTS_SHOWN):
        request = next(calls).request
        for message in request.messages:
            yield f"--- {request.group}, {message['role']} ---\n{message['content']}\n"
    yield from _cost_table(jobs)
    yield ""
    if collector.drafts_job:
        yield "The prompts that show the drafts are not counted: they are known once the drafts are written."
    for job in jobs:
        yield from _model_notes(job)
    yield f"Nothing was asked or written. The replies would go to {collector.folder}."


def _cost_table(jobs: list[CollectJob]) -> Iterator[str]:
    """Each job's size if every reply runs to its limit."""
    sizes = [(len(job.calls), sum(job.prompt_tokens), sum(job.reply_limits)) for job in jobs]
    costs = [job.model.price(*tokens) for job, (_, *tokens) in zip(jobs, sizes, strict=True)]
    table = [["model", "calls", "tokens in", "out, at most", "cost"]]
    for job, size, cost in zip(jobs, sizes, costs, strict=True):
        table.append([job.name, *(f"{count:,}" for count in size), _total([cost])])
    table.append(["in all", *(f"{sum(counts):,}" for counts in zip(*sizes, strict=True)), _total(costs)])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return ("  ".join([name.ljust(first), *map(str.rjust, numbers, widths)]) for name, *numbers in table)


def _total(costs: list[float | None]) -> str:
    if not (known := [cost for cost in costs if cost is not None]):
        return "unknown"
    return dollars(sum(known)) + (" + unknown" if None in costs else "")


def _model_notes(job: CollectJob) -> Iterator[str]:
    spec, limit = job.spec, min(job.reply_limits, default=REASONING_TOKENS)
    if spec.api_base or spec.api_key_env:
        key = f"the key in {spec.api_key_env}" if spec.api_key_env else "no key"
        yield f"{spec.name} is called at {spec.api_base or 'its provider'}, with {key}."
    if spec.headers_env:
        yield f"{spec.name} is sent headers from {', '.join(spec.headers_env.values())}."
    if limit < REASONING_TOKENS and (may_reason := job.model.may_reason) is not False:
        opening = f"Warning: {spec.name} can reason. If it does" if may_reason else f"If {spec.name} reasons"
        risk = f"{limit:,} tokens may leave its replies truncated before any answer"
        yield f"{opening}, {risk}. {truncation_advice(spec)}"
