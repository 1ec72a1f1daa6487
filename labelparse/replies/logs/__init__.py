"""Other tools' logs, as flat rows whose columns are named after their roles.

Each tool has a module, whose functions have the same names:

- `is_document(document)` or `is_record(first)` recognises a JSON log by its keys, or a table by its first row.
- `rows(path, records)` gives a row per reply. `records` are the file's rows, read as a plain table.
- `run_info(path)` gives the run's settings and the scores that the tool reported.
- `without_side_files(entries)` leaves out of a folder what the tool keeps beside its replies.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from labelparse.replies.logs import batches, helm, inspect, lighteval, lm_eval, opencompass, promptfoo
from labelparse.replies.logs.shared import LogError, RunInfo
from labelparse.replies.values import NoRepliesError, RawRow


class Log(NamedTuple):
    """A kind of log."""

    tool: str
    rows: Callable[[Path, Iterator[RawRow]], Iterator[RawRow]]
    run_info: Callable[[Path], RunInfo] | None = None
    needs_path: bool = True
    """Its path or the files beside it are read too, so it cannot come from a stream or an archive."""

    @contextmanager
    def faults_named(self, name: str) -> Iterator[None]:
        """A log of another shape than the tool writes is an error that says so."""
        try:
            yield
        except (LogError, LookupError, TypeError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ValueError(f"{name} is not a log as {self.tool} writes them: {cause}") from None
        except NoRepliesError as error:
            raise NoRepliesError(f"{name} {error}") from None


INSPECT = Log("Inspect", inspect.rows, inspect.run_info)
_DOCUMENTS = {
    inspect.is_document: INSPECT,
    helm.is_document: Log("HELM", helm.rows, helm.run_info),
    opencompass.is_document: Log("OpenCompass", opencompass.document_rows, opencompass.run_info),
    promptfoo.is_document: Log("promptfoo", promptfoo.document_rows),
}
_TABLES = {
    lm_eval.is_record: Log("lm-evaluation-harness", lm_eval.rows, lm_eval.run_info),
    opencompass.is_record: Log("OpenCompass", opencompass.rows, opencompass.run_info),
    lighteval.is_record: Log("lighteval", lighteval.rows),
    promptfoo.is_record: Log("promptfoo", promptfoo.rows, needs_path=False),
    batches.is_record: Log("a batch API", batches.rows, needs_path=False),
}


def log_of_document(document: Any) -> Log | None:
    """The kind of log that a JSON document is. None for a plain table."""
    return next((log for is_log, log in _DOCUMENTS.items() if isinstance(document, dict) and is_log(document)), None)


def log_of_row(first: RawRow) -> Log | None:
    """The kind of log that begins with a row. None for a plain table."""
    return next((log for is_log, log in _TABLES.items() if is_log(first)), None)


def without_side_files(entries: list[Path]) -> list[Path]:
    """A folder's entries, less the results, settings and summaries that a tool keeps beside its replies."""
    return opencompass.without_side_files(lm_eval.without_side_files(helm.without_side_files(entries)))
