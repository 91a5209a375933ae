"""What ``ask`` returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from butfor.core.answers import SCHEMA, Displays, percent


@dataclass(frozen=True)
class Moment:
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Answer(Displays):
    """A judgement from captions, never a tested cause."""

    question: str
    model: str
    evidence: tuple[Moment, ...]
    options: tuple[str, ...] = ()
    answer: str | None = None
    option: int | None = None
    probabilities: tuple[float, ...] | None = None
    """One for each option, from the default judge on your own captions."""
    reason: str | None = None
    """Why there is no answer."""
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return "cannot-tell" if self.reason else "answered"

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "verdict": self.verdict, "tested": False, **asdict(self)}

    def __str__(self) -> str:
        lines = [f"Cannot tell: {self.reason}." if self.reason else f"Best guess: {self.answer}"]
        if self.probabilities:
            ranked = sorted(zip(self.probabilities, self.options, strict=True), reverse=True)
            lines += [f"  {percent(share):>4}  {option}" for share, option in ranked]
        if self.evidence:
            lines.append("The closest captions:" if self.reason else "It rests on these captions:")
            lines += [f"  {m.start:6.1f} to {m.end:6.1f} s  {m.text}" for m in self.evidence]
        if not self.reason:
            lines.append(f"This is a judgement by {self.model}; nothing was tested.")
        return "\n".join(lines)
