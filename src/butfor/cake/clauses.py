"""A caption's main clause: who does what. It is what a question can be made of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, pairwise

from butfor.cake import lexicon as words
from butfor.cake.lexicon import lemmas, listed, verb_forms
from butfor.cake.phrases import (
    MOVES_ON,
    PEOPLE,
    TIME_WORDS,
    acts,
    core_of,
    end_of,
    ends_noun,
    finite_verb,
    is_adverb,
    is_aside,
    is_many,
    is_subject,
    trimmed,
)
from butfor.cake.soundness import is_sound
from butfor.cake.tidying import OPENERS, tokens_of, with_article, with_articles

ENOUGH = 9  # words, past which a clause loses its last phrases
_NO_SUBJECT = OPENERS | words.RELATIVES | words.AUXILIARIES | listed("what why how not")
_INDEFINITE = (words.SINGLE | words.SEVERAL | {"some"}) - listed("this that these those")
_FOOTAGE = listed("shot shots clip clips picture pictures image images video videos scene scenes")


@dataclass(frozen=True)
class Clause:
    """As in: ``subject`` (the men) ``auxiliary`` (are) ``rest`` (quickly, *load*, the van)."""

    subject: tuple[str, ...]
    plural: bool
    auxiliary: str | None
    """One that the verbs do not account for, as in a passive; "be" for all of its forms."""
    rest: tuple[str, ...]
    verbs: frozenset[int]
    """Where ``rest`` has a verb, in its base form, that follows the clause's tense."""
    tense: str
    """The caption's own, by the word that it takes in a question: is, did or does."""


def clause_of(caption: str) -> Clause | None:
    """None where no reading is safe."""
    tokens, framed = tokens_of(caption)
    if not tokens or tokens[0] in _NO_SUBJECT:
        return None
    at = finite_verb(tokens)
    participle = next((i for i in range(1, len(tokens)) if acts(tokens, i)), None)
    if participle and (
        at is None or (framed and participle < at) or "and" in tokens[participle:at]
    ):
        # A fragment, as in "a man playing a guitar".
        subject = tokens[:participle]
        clause = (
            None
            if _may_hold_verb(subject, {"VBZ"})
            else _clause(subject, "is", tokens[participle:])
        )
    elif at is None:
        clause = _thing(tokens)
    elif framed and "and" in tokens[:at]:  # "we see a logo and a man walks in"
        return None
    else:
        clause = _clause(tokens[:at], tokens[at], tokens[at + 1 :])
    clause = clause and _shortened(clause)
    return clause if clause and is_sound(clause) else None


def _shortened(clause: Clause) -> Clause:
    """The longer a caption runs on, the likelier it is to hold a slip."""
    rest = clause.rest
    for at in range(len(rest) - 1, 1, -1):
        if (
            len(clause.subject) + len(rest) > ENOUGH
            and is_aside(rest, at)
            and at - 1 not in clause.verbs
        ):
            rest = rest[:at]
    return replace(clause, rest=rest, verbs=frozenset(at for at in clause.verbs if at < len(rest)))


def _clause(subject: list[str], verb: str, after: list[str]) -> Clause | None:
    adverbs: list[str] = []
    while len(subject) > 1 and (is_adverb(subject[-1]) or subject[-1] == ","):
        *subject, last = subject
        adverbs = adverbs if last in TIME_WORDS | {","} else [last, *adverbs]
    if not is_subject(subject):
        return None
    plural = is_many(after if subject == ["there"] else subject)
    if verb in ("are", "were") and not plural and len(subject) > 3:
        plural = subject[0] not in words.SINGLE or "of" in subject
    subject = with_articles(with_article(subject, plural))
    who = partial(Clause, ("I",) if subject == ["i"] else tuple(subject), plural)

    if verb in words.BE:
        after = _after_be(subject, with_articles(after))
        if after and "VBG" in verb_forms(after[0]) and after[0] != "being":
            return who(None, *_predicate(after, "VBG", adverbs), "is")
    else:
        after = with_articles(["of", *after])[1:]  # an object needs its article as after "of"
    if verb in words.BE | words.MODALS or _helps(verb, after):
        rest = (*adverbs, *trimmed(after[: end_of(after, 0)]))
        lemma = verb if verb in words.MODALS else lemmas(verb)["VERB"][0]
        tense = "did" if verb in ("was", "were", "had", "did") else "is"
        return who(lemma, rest, frozenset(), tense) if rest else None
    tag = next((tag for tag in ("VBZ", "VB", "VBD") if tag in verb_forms(verb)), None)
    if tag is None:
        return None
    return who(None, *_predicate([verb, *after], tag, adverbs), "did" if tag == "VBD" else "does")


def _after_be(subject: list[str], after: list[str]) -> list[str]:
    """A man who "is then seen running" is running. Shots that "are shown running" are not."""
    after = list(dropwhile(TIME_WORDS.__contains__, after))
    if after[:1] in (["seen"], ["shown"]) and core_of(subject)[-1] not in _FOOTAGE:
        doing = list(dropwhile(TIME_WORDS.__contains__, after[1:]))
        if doing and "VBG" in verb_forms(doing[0]):
            return doing
    return after


def _may_hold_verb(tokens: list[str], tags: set[str]) -> bool:
    return any(
        ends_noun(before)
        and verb_forms(word).keys()
        & (tags | {"VB"} if before in PEOPLE or set(lemmas(word)) == {"VERB"} else tags)
        for before, word in pairwise(tokens)
    )


def _helps(verb: str, after: list[str]) -> bool:
    """Whether "has" or "does" is an auxiliary here, and not the verb."""
    following = next((word for word in after if not is_adverb(word)), "")
    perfect = verb in ("has", "have", "had") and (
        following == "been" or "VBN" in verb_forms(following)
    )
    return verb in words.AUXILIARIES and (perfect or after[:1] == ["not"])


def _thing(tokens: list[str]) -> Clause | None:
    """A fragment with no verb, as in "a dog in the snow"."""
    tokens = trimmed(tokens[: end_of(tokens, 0)])
    if (
        not is_subject(tokens)
        or tokens[0] not in _INDEFINITE
        or _may_hold_verb(tokens, {"VB", "VBZ", "VBD"})
    ):
        return None
    if any(
        first in PEOPLE and not (lemmas(second) or second in words.CLOSED)
        for first, second in pairwise(tokens)
    ):
        return None
    return Clause(("there",), is_many(tokens), "be", tuple(tokens), frozenset(), "is")


def _predicate(
    tokens: list[str], tag: str, adverbs: list[str]
) -> tuple[tuple[str, ...], frozenset[int]]:
    """From the verb on. A second verb stays only where it is surely one."""
    found, verbs, at = [*adverbs], set(), 0
    while True:
        end = end_of(tokens, at + 1)
        verbs.add(len(found))
        found += [verb_forms(tokens[at])[tag], *trimmed(tokens[at + 1 : end])]
        joint, second, third = [*tokens[end : end + 3], "", "", ""][:3]
        sure = (
            third in words.DETERMINERS | words.OBJECTS
            or (third in words.PARTICLES and tag != "VB")
            or set(lemmas(second)) == {"VERB"}
            or tag == "VBG"
        )
        if (
            joint != "and"
            or len(verbs) > 1
            or tag not in verb_forms(second)
            or not sure
            or second in words.AUXILIARIES
            or MOVES_ON.match(" ".join(tokens[end:]))
        ):
            return tuple(found), frozenset(verbs)
        found.append("and")
        at = end + 1
