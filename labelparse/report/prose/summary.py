"""Every sentence of a report, which each output picks from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelparse._util.formatting import counted
from labelparse.analysis.analysis import Analysis
from labelparse.report.designs import design_findings
from labelparse.report.prose import findings, methods, notes

if TYPE_CHECKING:
    from labelparse.llm import Usage
    from labelparse.replies import Description

HEADLINES = 3


@dataclass
class Summary:
    analyses: list[Analysis]
    description: "Description | None"
    usage: Mapping[str, "Usage"]
    failed: int
    """The failed requests, those of a model with no reply at all included."""
    quotes: bool = True
    """Whether a sentence may quote a reply."""

    @property
    def input(self) -> list[str]:
        return self.description.summary() if self.description else []

    @cached_property
    def findings(self) -> list[str]:
        """Most important first."""
        return [*self._study_findings, *findings.in_order(self.analyses, self.quotes)]

    @property
    def headlines(self) -> list[str]:
        """A prompt study's findings are its whole point, so all of them count."""
        return self.findings[: max(HEADLINES, len(self._study_findings))]

    @cached_property
    def _study_findings(self) -> list[str]:
        return list(findings.for_each_task(design_findings, self.analyses))

    @cached_property
    def warnings(self) -> list[str]:
        """The notes that even the shortest report shows."""
        found = [*(self.description.warnings if self.description else ()), *notes.warnings(self.analyses, self.quotes)]
        if self.failed and not self.description:
            found.append(f"{counted(self.failed, 'request')} failed. A failed request is no reply, and is in no score.")
        return found + [notes.usage_note(parser, usage) for parser, usage in self.usage.items()]

    @cached_property
    def notes(self) -> list[str]:
        return self.warnings + notes.details(self.analyses)

    @cached_property
    def next_step(self) -> str:
        return next(filter(None, map(methods.next_step, self.analyses)), "")
