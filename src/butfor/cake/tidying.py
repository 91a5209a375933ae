"""A caption as words, with its common slips mended and its lead-in gone."""

from __future__ import annotations

import re

from butfor.cake import lexicon as words
from butfor.cake.lexicon import inflected, is_plural, lemmas, listed, verb_forms
from butfor.cake.phrases import PEOPLE, TIME_WORDS, core_of, ends_noun

_MENDS = (
    (r"^(?-i:[A-Z][A-Z ]+): ", ""),  # a speaker
    (r"\b(he|she) s\b", r"\1's"),
    (r"\b(he|she)'s (?=\w+ed (?:the|an?|his|her|it)\b)", r"\1 has "),
    (r"\ba women\b", "a woman"),
    (r"\b(he|she|there|that)'s\b|^(it)'s\b", r"\1\2 is"),
    (r"\b(\w+) \1\b", r"\1"),
    (r"\b(on|in|of|with|to|along|at|from) it's\b", r"\1 its"),
    (r"\bon top (?=the |an? )", "on top of "),
    (r"(?<!the )\bnext (?=the |an? )", "next to "),
    (r"\b(sit\w*|stand\w*|is|are) front of\b", r"\1 in front of"),
    (r"\b(ready|going|about|begins?|starts?|how) too\b", r"\1 to"),
    (r"\bback and fourth\b", "back and forth"),
    (r"\b(man|woman|person|lady)s\b", r"\1's"),
    (r"\ba (?=[aeio])(?!one|eu)", "an "),
    (r"\bcan(?:'t|not)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'re\b", " are"),
    (r"'m\b", " am"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
)
_FRAMING = re.compile(
    r"^(?:(?:we|you) (?:\w+ )?see|(?:the|this|a) (?:video|clip|camera|scene) (?:\w+ )?"
    r"(?:shows|(?:begins|starts|opens|ends|continues|leads|cuts) (?:with|into|to|on))) ",
    re.IGNORECASE,
)
_FILMED = re.compile(
    r"(?:an? |the |this )?(?:video|clip|scene|picture|footage|shot)s? of (?=.* \w+ing\b)"
)
OPENERS = words.SUBORDINATORS | words.PREPOSITIONS | {"if"}
_SOME = listed(
    "shirt sweater jacket dress hat cap helmet suit uniform picture photo team bowl box "
    "bottle table mountain room lake"
)
_THE = listed("floor ground middle camera street road sky beam wall")
_COUNTED = listed("dog cat baby kid player car group chef athlete camera")


_SMALL_TALK = TIME_WORDS | listed("so okay ok oh well hey hi um uh yeah today ,")
_WEIGHTY = listed("no not never hardly barely scarcely rarely nearly almost only there")
"""Adverbs without which a caption would say something else."""
_STARTERS = words.PRONOUNS | words.PLURALS | listed("a an the two three some several there")
_CHORES = listed(
    "add bake blend boil chop close cook cover crack cut dice drain dry fill fold fry grate mix "
    "open peel pick place pour put remove rinse roll season serve slice spread sprinkle stir take "
    "throw turn wash whisk wipe"
)


def tokens_of(caption: str) -> tuple[list[str], bool]:
    """The first sentence from its subject on, and whether "we see" or the like led up to it."""
    text = " ".join(caption.replace("\u2019", "'").split())
    if sum(word[:1].isupper() for word in text.split()) > max(2, 0.8 * len(text.split())):
        text = text.lower()
    for short, long in _MENDS:
        text = re.sub(short, long, text, flags=re.IGNORECASE)
    text = re.split(r"(?<!\b[A-Z][rs])(?<!\bMrs)(?<!\b[A-Z])[.!](?!\d)|[;(]|:(?!\d)| -+ ", text)[0]
    if "?" in text or re.search(r"\w'd\b", text):  # "had", or "would"?
        return [], False
    tokens = _without_opening(
        re.findall(r"\"[^\"]+\"|\w+(?:[-'./:]\w+|,\d{3})*(?:(?<=s)'|%)?|[,&]", text)
    )
    if tokens and (first := tokens[0].lower()) != "i" and (first in words.FILLERS or lemmas(first)):
        tokens[0] = first
    if tokens and _is_command(tokens):  # as in a recipe: "chop onions", "open fridge"
        verb, *rest = tokens
        noun = rest and rest[0] not in words.CLOSED and "NOUN" in (lemmas(rest[0]) or ["NOUN"])
        bare = noun and not is_plural(rest[0])
        return ["someone", inflected(verb.lower(), "VBZ"), *(["the"] if bare else []), *rest], False
    if (framing := _FRAMING.match(joined := " ".join(tokens))) or (
        (framing := _FILMED.match(joined)) and not words.AUXILIARIES & {*tokens}
    ):
        tokens = tokens[len(framing[0].split()) :]
    elif re.match(r"there (?:is|are) .* \w+ing\b", joined):
        tokens = tokens[2:]
    return tokens, bool(framing)


def _without_opening(tokens: list[str]) -> list[str]:
    """Without "Then,", "After a while," or "in the kitchen"."""
    while tokens:
        first = tokens[0].lower()
        leads = first in OPENERS or (first.endswith("ing") and words.DETERMINERS & {*tokens[1:2]})
        starts = (
            at
            for at in range(2, len(tokens))
            if tokens[at] in _STARTERS and ends_noun(tokens[at - 1])
        )
        if leads and "," in tokens:
            tokens = tokens[tokens.index(",") + 1 :]
        elif first in words.PREPOSITIONS and (start := next(starts, None)):
            tokens = tokens[start:]
        elif first in _SMALL_TALK or (
            not leads and set(lemmas(first)) == {"ADV"} and first not in _WEIGHTY
        ):
            tokens = tokens[1:]
        else:
            break
    return tokens


def _is_command(tokens: list[str]) -> bool:
    first, second = tokens[0].lower(), "".join(tokens[1:2])
    if "VB" not in verb_forms(first) or first in words.PLURALS | words.AUXILIARIES | PEOPLE:
        return False
    told = second in words.DETERMINERS | words.OBJECTS
    return told or (first in _CHORES and not words.AUXILIARIES & {*tokens} and second != "of")


def with_article(subject: list[str], plural: bool) -> list[str]:
    """ "man in a hat" is "a man in a hat"."""
    if plural or subject[0] in words.FILLERS or core_of(subject)[-1] not in PEOPLE | _COUNTED:
        return subject
    return ["an" if subject[0][0] in "aeiou" else "a", *subject]


def with_articles(tokens: list[str]) -> list[str]:
    """ "in blue shirt" is "in a blue shirt", for nouns that always take an article."""
    found: list[str] = []
    for word, following in zip(tokens, [*tokens[1:], ""], strict=False):
        at = len(found)
        if word in _SOME | _THE and (
            not following or following in words.CLOSED - words.JOINERS or following.endswith("ing")
        ):
            while at and "ADJ" in lemmas(found[at - 1]) and found[at - 1] not in words.FILLERS:
                at -= 1
            bare = at and (
                found[at - 1] in words.PREPOSITIONS - {"to"}
                or found[at - 1] in ("wearing", "holding", "taking")
            )
            if bare:
                found.insert(
                    at, "the" if word in _THE else "an" if [*found, word][at][0] in "aeiou" else "a"
                )
        found.append(word)
    return found
