"""What an English word can be. Open classes come from LemmInflect; closed ones are listed."""

from __future__ import annotations

import re
from functools import cache

from lemminflect import getAllInflections, getAllLemmas, getInflection


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


SINGLE = listed("a an one another each every this that")
SEVERAL = listed(
    "these those several many both few various multiple numerous two three four five six seven "
    "eight nine ten eleven twelve"
)
DETERMINERS = (
    SINGLE | SEVERAL | listed("the some all more most any no his her its their my our your")
)
OBJECTS = listed("it him them me us you himself herself itself themselves something everything")
PRONOUNS_SINGLE = listed(
    "he she it someone somebody everyone everybody nobody something everything"
)
PRONOUNS_PLURAL = listed("they we you i")
PRONOUNS = PRONOUNS_SINGLE | PRONOUNS_PLURAL
PREPOSITIONS = listed(
    "of in on at to with from by for into onto over under near behind beside between through "
    "across along around about above below against among inside outside toward towards without "
    "within upon during beneath underneath throughout"
)
PARTICLES = listed("up down off out away back again together")
JOINERS = listed("and but or then")
SUBORDINATORS = listed(
    "while whilst as when because until after before since although though so once whereas"
)
RELATIVES = listed("who that which whose where whom")
BE = listed("is are was were am")
MODALS = listed("can could will would should may might must")
AUXILIARIES = BE | MODALS | listed("has have had does do did")
CLOSED = (
    DETERMINERS
    | OBJECTS
    | PRONOUNS
    | PREPOSITIONS
    | PARTICLES
    | JOINERS
    | SUBORDINATORS
    | RELATIVES
    | AUXILIARIES
)
FILLERS = CLOSED | listed("be been being not if there what how than very other own also just s t")
PLURALS = listed("people men women children police feet teeth others")


@cache
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """By part of speech; empty for an unknown word."""
    return dict(getAllLemmas(word.lower()))


@cache
def verb_forms(word: str) -> dict[str, str]:
    """The Penn tags that a word can have as a verb, each with its lemma."""
    found: dict[str, str] = {}
    for lemma in () if word in CLOSED - AUXILIARIES else lemmas(word).get("VERB", ()):
        forms = getAllInflections(lemma, "VERB")
        forms.setdefault("VBN", forms.get("VBD", ()))
        for tag, spellings in forms.items():
            if word in spellings:
                found.setdefault(tag, lemma)
    if word != "lay" and found.get("VBD", word) != word == found.get("VB"):
        del found["VB"]  # "fell", "saw" and "found" are seldom verbs of their own
    return found


@cache
def inflected(lemma: str, tag: str) -> str:
    return str(getInflection(lemma, tag)[0])


def is_plural(noun: str) -> bool:
    if noun in PLURALS | PRONOUNS_PLURAL | SEVERAL:
        return True
    known = lemmas(noun).get("NOUN")
    if known:
        return known[0] != noun or (noun.endswith("s") and len(known) > 1)
    return noun.endswith("s") and not noun.endswith(("ss", "us", "is"))


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


@cache
def _stem(word: str) -> str:
    known = lemmas(word)
    return (known.get("VERB") or known.get("NOUN") or (word,))[0]


def content_of(text: str) -> frozenset[str]:
    """The lemmas of the words that carry meaning."""
    return frozenset(_stem(word) for word in words_in(text) if word not in FILLERS)
