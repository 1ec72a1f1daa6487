"""What the readers of several tools' logs need."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from labelparse.replies.columns.roles import ROLES
from labelparse.replies.values import RawRow, as_number, as_text

LIKELIHOODS = "holds likelihoods, not generated replies, so there is nothing to parse"
LONGEST_ANSWER = 500
"""A tool's extracted answer that is longer is the reply itself, and no label."""
SECRET = re.compile(r"(?i)key|token\b|secret|password|auth|url|header|credential")
# These change how fast a run is, and not what it replies.
_SPEED = re.compile(r"(?i)batch|device|concurren|connections|retries|timeout|parallel|cache|gpu_memory|trust_remote")

Scores = dict[tuple[str, str | None], float]
"""The accuracy that a tool reported, by parser and by condition, which is None for all."""


class LogError(Exception):
    """A log is not as its tool writes them."""


@dataclass(frozen=True)
class RunInfo:
    """What a log says of its whole run."""

    settings: Mapping[str, str] = field(default_factory=dict)
    """What may distinguish it from another run of the same task and model, such as a revision."""
    scores: Scores = field(default_factory=dict)
    id: str | None = None
    """What a retry's log has in common with the log that it replaces."""
    order: tuple[bool, str] = (False, "")
    """Of logs with one `id`, the greatest counts."""


def run_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    """Those of a run's settings that may be shown, as text: no secret, no address, and nothing long."""
    plain = {name: as_text(value) for name, value in settings.items() if isinstance(value, str | int | float)}
    return {
        name: text
        for name, text in plain.items()
        if not SECRET.search(name) and not _SPEED.search(name) and len(text) <= 80 and "://" not in text
    }


def reported(scores: Mapping[Any, Any], scale: int = 1) -> Scores:
    """Those of a tool's scores that are numbers. A run that failed may have null or `N/A`."""
    return {key: number / scale for key, value in scores.items() if (number := as_number(value)) is not None}


def extra_columns(fields: Mapping[str, Any] | None, prefix: str) -> RawRow:
    """An item's own fields, for `--by` and `--column`. One that is named like a role gets the prefix."""
    return {f"{prefix}_{key}" if key in (*ROLES, "correct") else key: value for key, value in (fields or {}).items()}
