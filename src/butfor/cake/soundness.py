"""Signs that a clause would not make an English question."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import TYPE_CHECKING

from butfor.cake import lexicon as words
from butfor.cake.lexicon import is_plural, lemmas, listed, verb_forms
from butfor.cake.phrases import PEOPLE, ends_noun

if TYPE_CHECKING:
    from butfor.cake.clauses import Clause


_AFTER_NO_ARTICLE = words.PREPOSITIONS | words.AUXILIARIES | words.JOINERS | listed("a an the his")
_TAKE_A_NOUN = listed("into onto at of with for")
_FOLLOW_A_VERB = words.PARTICLES | listed("a an the his her")
_STUFF = listed(
    "text water smoke fire snow rain steam light paint"
)  # nouns, though each is a verb too
_NEED_OF = listed("couple amount lot bunch variety series")
_BEFORE_ING = listed(
    "appear begin come continue dance end enjoy finish go keep lay lie practice resume run sit "
    "smile stand start stay stop talk try walk"
)
LONGEST = 15  # words
LONGEST_RELATIVE = 8  # words of a subject with a clause of its own


def is_sound(clause: Clause) -> bool:
    """False for signs of a slip, in the caption or in its reading."""
    if len(clause.subject) + len(clause.rest) > LONGEST:
        return False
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
    joined = any(a in PEOPLE and b in ("a", "an", "the") for a, b in pairwise(subject))
    bare = (
        bare
        or joined
        or (
            not more
            and not clause.plural
            and first in verb_forms(first).values()
            and first not in _STUFF
        )
    )
    tangled = bool(words.RELATIVES & {*subject}) and len(subject) > LONGEST_RELATIVE
    return bare or tangled or "shown" in subject or "seen" in subject


def _stray_verb(clause: Clause) -> bool:
    """Whether a second clause has run into this one."""
    if words.RELATIVES & {*clause.subject, *clause.rest}:
        return False
    plain = [word for at, word in enumerate(clause.rest) if at not in clause.verbs]
    if {"he", "she", "they", "we", "i", "it's"} & {*plain} and not {"how", "what", "like", "if"} & {
        *plain
    }:
        return True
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
    if len(rest) > 1 and _is_misread(rest[0], rest[1], 0 in clause.verbs):
        return True
    nowhere = rest[0] in ("put", "place") and not (words.PARTICLES | words.PREPOSITIONS) & {*rest}
    return (nowhere and len(rest) <= 3) or rest[-3:-1] == ("how", "to")


def _is_misread(first: str, second: str, is_verb: bool) -> bool:
    """Whether the predicate's second word shows that its first is not what it was taken for."""
    kinds, going_on = set(lemmas(second)), second.endswith("ing")
    if first in ("seen", "shown"):  # "is seen places a cup"
        return "NOUN" in kinds and second not in words.CLOSED and not going_on
    # "the title screen flying up" has no verb "screen"
    return (
        is_verb
        and going_on
        and "VERB" in kinds
        and "NOUN" in lemmas(first)
        and first not in _BEFORE_ING
        and "NOUN" not in kinds
    )


def _clash(first: str, second: str, third: str) -> bool:
    """Whether these cannot follow each other."""
    ends, kinds = not third or third in words.CLOSED, set(lemmas(second))
    if first in ("a", "an", "the", "their", "its"):
        closed = second in words.BE or (second in _AFTER_NO_ARTICLE and "NOUN" not in kinds)
        dangles = not third and kinds == {"ADJ"} and first != "the"
        return closed or dangles or (first in ("a", "an") and ends and is_plural(second))
    if first in _TAKE_A_NOUN:
        return second in _TAKE_A_NOUN | {"from", "to"}
    if first in _NEED_OF:
        return second not in words.CLOSED and "NOUN" in kinds and "VBG" not in verb_forms(second)
    if first == "to":
        return kinds == {"VERB"} and not verb_forms(second).keys() & {"VB", "VBG", "VBN"}
    counts = first in words.SEVERAL - {"both", "those", "these"}
    return (first, second) == ("on", "front") or (
        counts and (second in PEOPLE or (ends and kinds == {"NOUN"} and not is_plural(second)))
    )
