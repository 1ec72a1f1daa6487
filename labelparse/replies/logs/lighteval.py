"""lighteval's `details/<model>/<date>/details_<task>_<date>.parquet`, which it writes under `--save-details`."""

import re
from collections.abc import Iterator
from pathlib import Path

from labelparse.parsing.options import default_keys
from labelparse.replies.columns.option_columns import options_in
from labelparse.replies.logs.shared import LIKELIHOODS, extra_columns
from labelparse.replies.values import NoRepliesError, RawRow, as_text

_TASK = re.compile(r"details_(?P<task>.+?)(?:\|(?P<shots>\d+))?_\d{4}-\d\d-\d\dT[\d.-]+\.parquet")


def is_record(first: RawRow) -> bool:
    return all(isinstance(first.get(key), dict) for key in ("doc", "model_response"))


def rows(path: Path, details: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per generated text. lighteval keeps the right answer as a position in the document's choices."""
    name, folders = _TASK.fullmatch(path.name), path.parent.parent.parts
    start = max((place for place, folder in enumerate(folders, 1) if folder == "details"), default=len(folders))
    run = {"model": "/".join(folders[start:])} | (name.groupdict() if name else {})
    for detail in details:
        doc, texts = detail["doc"], detail["model_response"]["text"]
        if not texts and detail["model_response"].get("logprobs"):
            raise NoRepliesError(LIKELIHOODS)
        choices = [as_text(choice).strip() for choice in doc["choices"] or ()]
        places = doc["gold_index"] if isinstance(doc["gold_index"], list) else [doc["gold_index"]]
        row = run | {"item": doc.get("id"), "output": texts} | extra_columns(doc.get("specific"), "specific")
        targets = [choices[place] for place in places if choices]
        if len(choices) <= len(places):  # A generative task lists only its right answers.
            yield row | {"targets": targets}
        elif tuple(options := options_in(doc["query"]) or ()) == tuple(choices) == default_keys(len(choices)):
            yield row | {"targets": targets, "options": options}
        else:
            yield row | {"targets": targets, "labels": choices}
