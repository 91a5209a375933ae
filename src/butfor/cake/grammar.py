"""Section 3.3's grammar correction: a clause as a question, or as a statement."""

from __future__ import annotations

from dataclasses import replace

from butfor.cake.clauses import Clause
from butfor.cake.lexicon import MODALS, PRONOUNS, inflected, listed

PREFIXES = ("is", "did", "does")
STATES = listed(
    "have see know want need like love seem appear contain include consist belong own hear "
    "begin start continue end finish keep proceed resume manage decide stop"
)
"""Verbs that sound wrong with "is ...ing"."""


def why(clause: Clause, prefix: str | None = None) -> str:
    """``prefix`` is one of ``PREFIXES``. It is made to agree with the subject, and gives way to
    the caption's own tense where the verb does not allow it."""
    auxiliary, rest = _parts(clause, prefix or clause.tense)
    return f"why {auxiliary} {_text(clause.subject)} {rest}?"


def statement(clause: Clause) -> str:
    """In the caption's own tense."""
    if clause.auxiliary or clause.tense == "is":
        return " ".join([_text(clause.subject), *_parts(clause, clause.tense)])
    tag = "VBD" if clause.tense == "did" else "VB" if _takes_do(clause) else "VBZ"
    return f"{_text(clause.subject)} {_rest(clause, tag)}"


def denial(clause: Clause) -> str:
    """What follows "what would happen if"."""
    auxiliary, rest = _parts(clause, "did")
    if clause.auxiliary:
        pasts = {"be": "were", "have": "had", "do": "did", "can": "could", "will": "did"}
        auxiliary = pasts.get(clause.auxiliary, "did")
    first, _, others = rest.partition(" ")
    rest = others if first in ("not", "never") else f"not {rest}"
    return f"{_text(clause.subject)} {auxiliary} {rest}"


def who(clause: Clause) -> tuple[str, str] | None:
    """A question for its subject, with the answer. A pronoun is none."""
    if clause.subject[0].lower() in PRONOUNS:
        return None
    asked = replace(clause, subject=("who", "or", "what"), plural=False)
    return f"{statement(asked)}?", _text(clause.subject)


def what(clause: Clause) -> tuple[str, str] | None:
    """A question for its action, with the answer. A state or a passive has none."""
    if clause.auxiliary:
        return None
    auxiliary, rest = _parts(clause, clause.tense)
    verb = "doing" if auxiliary in ("is", "are", "am") else "do"
    return f"what {auxiliary} {_text(clause.subject)} {verb}?", rest


def _parts(clause: Clause, tense: str) -> tuple[str, str]:
    if clause.auxiliary:
        return _agreeing(clause.auxiliary, clause, clause.tense == "did"), _text(clause.rest)
    if tense == "is" != clause.tense and any(clause.rest[at] in STATES for at in clause.verbs):
        tense = clause.tense
    if tense == "is" or (clause.tense == "is" and clause.rest[:2] == ("go", "to")):
        return _agreeing("be", clause, False), _rest(clause, "VBG")
    return _agreeing("do", clause, tense == "did"), _text(clause.rest)


def _agreeing(auxiliary: str, clause: Clause, past: bool) -> str:
    if auxiliary in MODALS:
        return auxiliary
    if auxiliary != "be":
        return inflected(auxiliary, "VBD" if past else "VB" if _takes_do(clause) else "VBZ")
    if clause.subject == ("I",):
        return "was" if past else "am"
    return (("is", "are"), ("was", "were"))[past][clause.plural]


def _takes_do(clause: Clause) -> bool:
    return clause.plural or clause.subject == ("I",)


def _rest(clause: Clause, tag: str) -> str:
    return _text(
        tuple(
            inflected(word, tag) if at in clause.verbs else word
            for at, word in enumerate(clause.rest)
        )
    )


def _text(tokens: tuple[str, ...]) -> str:
    return " ".join(tokens).replace(" ,", ",")
