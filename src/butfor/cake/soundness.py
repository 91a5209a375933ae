"""Signs that a clause would not make an English question."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import starmap
from typing import TYPE_CHECKING

from butfor.cake import lexicon as words
from butfor.cake.lexicon import is_plural, lemmas, listed, verb_forms
from butfor.cake.phrases import ends_noun

if TYPE_CHECKING:
    from butfor.cake.clauses import Clause


_AFTER_NO_ARTICLE = words.PREPOSITIONS | words.AUXILIARIES | words.JOINERS | listed("a an the his")
_TAKE_A_NOUN = listed("into onto at of with for")
_FOLLOW_A_VERB = words.PARTICLES | listed("a an the his her")
_STUFF = listed(
    "text water smoke fire snow rain steam light paint"
)  # nouns, though each is a verb too
LONGEST_RELATIVE = 8  # words of a subject with a clause of its own


def is_sound(clause: Clause) -> bool:
    """False for signs of a slip, in the caption or in its reading."""
    trios = (trio for part in (clause.subject, clause.rest) for trio in _trios(part))
    return not (
        _odd_subject(clause)
        or _stray_verb(clause)
        or _odd_predicate(clause)
        or any(starmap(_clash, trios))
    )


def _trios(tokens: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    return zip(tokens, tokens[1:], (*tokens[2:], ""), strict=False)


def _odd_subject(clause: Clause) -> bool:
    first, *more = subject = clause.subject
    bare = first not in words.FILLERS and first.islower() and bool(more) and not clause.plural
    bare = bare or (
        not more
        and not clause.plural
        and first in verb_forms(first).values()
        and first not in _STUFF
    )
    tangled = bool(words.RELATIVES & {*subject}) and len(subject) > LONGEST_RELATIVE
    return bare or tangled or "shown" in subject or "seen" in subject


def _stray_verb(clause: Clause) -> bool:
    """Whether a second clause has run into this one."""
    if words.RELATIVES & {*clause.subject, *clause.rest}:
        return False
    plain = [word for at, word in enumerate(clause.rest) if at not in clause.verbs]
    return any(map(_is_surely_finite, (*clause.subject, *plain))) or any(
        at not in clause.verbs
        and ends_noun(first)
        and "VBZ" in verb_forms(second)
        and third in _FOLLOW_A_VERB
        for at, (first, second, third) in enumerate(_trios(clause.rest))
    )


def _is_surely_finite(word: str) -> bool:
    only_verb = set(lemmas(word)) == {"VERB"}
    return word in words.BE | {"has", "does"} or (only_verb and "VBZ" in verb_forms(word))


def _odd_predicate(clause: Clause) -> bool:
    rest = clause.rest
    if clause.auxiliary == "be":  # "are throw to the ground", "is to the horse"
        describes = lemmas(rest[0]).keys() & {"ADJ", "ADV"} or "VBN" in verb_forms(rest[0])
        if rest[:2] == ("to", "the") or (
            verb_forms(rest[0]).keys() & {"VB", "VBZ"} and not describes
        ):
            return True
    nowhere = rest[0] in ("put", "place") and not (words.PARTICLES | words.PREPOSITIONS) & {*rest}
    return (nowhere and len(rest) <= 3) or rest[-3:-1] == ("how", "to")


def _clash(first: str, second: str, third: str) -> bool:
    """Whether these cannot follow each other."""
    ends, kinds = not third or third in words.CLOSED, set(lemmas(second))
    if first in ("a", "an", "the", "their", "its"):
        closed = second in words.BE or (second in _AFTER_NO_ARTICLE and "NOUN" not in kinds)
        return closed or (first in ("a", "an") and ends and is_plural(second))
    if first in _TAKE_A_NOUN:
        return second in _TAKE_A_NOUN | {"from", "to"}
    if first == "to":
        return kinds == {"VERB"} and not verb_forms(second).keys() & {"VB", "VBG", "VBN"}
    counts = first in words.SEVERAL - {"both", "those", "these"}
    return (first, second) == ("on", "front") or (
        counts and ends and kinds == {"NOUN"} and not is_plural(second)
    )
