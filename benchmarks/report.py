"""Markdown tables for stdout, and progress for stderr."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Target:
    """A measured value that must be at least, or at most, `factor` times `reference`."""

    name: str
    measured: float
    bound: Literal["at least", "at most"]
    reference: float
    factor: float = 1
    unit: str = ""

    @property
    def met(self) -> bool:
        limit = self.factor * self.reference
        return self.measured >= limit if self.bound == "at least" else self.measured <= limit


def targets(rows: Iterable[Target]) -> str:
    return table(
        ["Target", "Measured", "Against", "Ratio", "Ratio wanted", "Result"],
        (
            [
                row.name,
                number(row.measured, row.unit),
                number(row.reference, row.unit),
                f"{row.measured / row.reference:.3f}" if row.reference else "",
                f"{row.bound} {row.factor:g}",
                "met" if row.met else "**not met**",
            ]
            for row in rows
        ),
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def number(value: float, unit: str = "") -> str:
    """A value with no unit is a score between 0 and 1."""
    if not unit:
        return f"{value:.3f}".removeprefix("0")
    if unit == "%":
        return f"{value:.1%}"
    return f"{value:,.{0 if value >= 100 else 1}f} {unit}"


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
