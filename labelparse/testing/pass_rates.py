"""The results of a check: a pass rate for each row, and the report that shows them."""

import textwrap
from collections import Counter
from dataclasses import dataclass, field

from labelparse.testing.properties import FAULTS, Failure, Fault

# With these, the short report has at most 24 lines.
_ROWS, _EXAMPLES = 7, 2


@dataclass
class Row:
    """How a parser did on one kind of reply, or one property.

    `faults` counts the failures among the `cases` by fault, and `examples` holds the smallest failure of each.
    """

    name: str
    cases: int = 0
    faults: Counter[Fault] = field(default_factory=Counter)
    examples: dict[Fault, Failure] = field(default_factory=dict)

    @property
    def pass_rate(self) -> float | None:
        """The share of cases that passed, or None if none was tried."""
        return 1 - self.faults.total() / self.cases if self.cases else None

    @property
    def worst(self) -> Fault | None:
        """The most serious fault, or None."""
        return min(self.faults, key=FAULTS.index, default=None)


@dataclass
class Results:
    """The rows of a check, by name. `stopped` says why it ended before all its cases were tried, if it did."""

    rows: dict[str, Row]
    seed: int
    stopped: str | None = None

    @property
    def failed(self) -> list[Row]:
        """The rows with a failure: the worst fault first, and within a fault the most frequent."""
        rows = [(FAULTS.index(row.worst), -row.faults[row.worst], row) for row in self.rows.values() if row.worst]
        return [row for *_, row in sorted(rows, key=lambda ranked: ranked[:2])]

    @property
    def passed(self) -> bool:
        """Whether every row was tried, and none failed."""
        return all(row.pass_rate == 1 for row in self.rows.values())

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.report()

    def report(self, *, full: bool = False) -> str:
        """The worst rows and examples, on one screen, or with `full` all of them."""
        failed = self.failed
        rows = [*failed, *(row for row in self.rows.values() if not row.faults)]
        max_rows, max_examples = (None, None) if full else (_ROWS, _EXAMPLES)
        lines = [f"{'kind or property':<22}{'passed':>7}{'cases':>8}  failures", *map(_line, rows[:max_rows])]
        examples = [(fault, row) for fault in FAULTS for row in failed if fault in row.examples]
        if not full and (len(rows) > _ROWS or len(examples) > _EXAMPLES):
            lines.append(f"{len(failed)} of {len(rows)} rows fail. --full shows every row and example.")
        lines += ["", "The smallest failing examples:", ""] if failed else [""]
        for fault, row in examples[:max_examples]:
            lines += [f"{fault}: {row.name}", textwrap.indent(str(row.examples[fault]), "    "), ""]
        if self.stopped:
            lines.append(f"Stopped early: {self.stopped}.")
        faults = sum((row.faults for row in rows), Counter[Fault]())
        outcome = f"{faults.total():,} failed ({_fault_counts(faults)})" if faults else "none failed"
        untried = sum(not row.cases for row in rows)
        lines.append(
            f"{'PASSED' if self.passed else 'FAILED'}: {sum(row.cases for row in rows):,} cases with seed {self.seed}, "
            f"{outcome}{f'; {untried} of {len(rows)} rows were not tried' if untried else ''}."
        )
        return "\n".join(lines)


def _line(row: Row) -> str:
    # Rounded down, so that 100% means no failure.
    rate = f"{(row.cases - row.faults.total()) * 1000 // row.cases / 10:.1f}%" if row.cases else "-"
    return f"{row.name:<22}{rate:>7}{row.cases:>8,}  {_fault_counts(row.faults)}".rstrip()


def _fault_counts(faults: Counter[Fault]) -> str:
    return ", ".join(f"{faults[fault]:,} {fault}" for fault in FAULTS if faults[fault])
