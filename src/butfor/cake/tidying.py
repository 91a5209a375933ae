"""A caption as words, with its common slips mended and its lead-in gone."""

from __future__ import annotations

import re

from butfor.cake import lexicon as words
from butfor.cake.lexicon import lemmas, listed
from butfor.cake.phrases import PEOPLE, TIME_WORDS, core_of

_MENDS = (
    (r"\b(he|she|there|that)'s\b|^(it)'s\b", r"\1\2 is"),
    (r"\b(\w+) \1\b", r"\1"),
    (r"\b(on|in|of|with|to|along|at|from) it's\b", r"\1 its"),
    (r"\bon top (?=the |an? )", "on top of "),
    (r"(?<!the )\bnext (?=the |an? )", "next to "),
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
OPENERS = words.SUBORDINATORS | words.PREPOSITIONS | {"if"}
_SOME = listed(
    "shirt sweater jacket dress hat cap helmet suit uniform picture photo team bowl box "
    "bottle table mountain room lake"
)
_THE = listed("floor ground middle camera street road sky beam wall")
_COUNTED = listed("dog cat baby kid player car group chef athlete camera")


def tokens_of(caption: str) -> tuple[list[str], bool]:
    """The first sentence from its subject on, and whether "we see" or the like led up to it. There
    are no words for a question."""
    text = " ".join(caption.replace("\u2019", "'").split())
    if sum(word[:1].isupper() for word in text.split()) > max(2, 0.8 * len(text.split())):
        text = text.lower()
    for short, long in _MENDS:
        text = re.sub(short, long, text, flags=re.IGNORECASE)
    text = re.split(r"(?<!\b[A-Z][rs])(?<!\bMrs)(?<!\b[A-Z])[.!](?!\d)|[;(]|:(?!\d)| -+ ", text)[0]
    if "?" in text:
        return [], False
    tokens = _without_opening(
        re.findall(r"\"[^\"]+\"|\w+(?:[-'./:]\w+|,\d{3})*(?:(?<=s)'|%)?|[,&]", text)
    )
    if tokens and (first := tokens[0].lower()) != "i" and (first in words.FILLERS or lemmas(first)):
        tokens[0] = first
    if framing := _FRAMING.match(joined := " ".join(tokens)):
        tokens = tokens[len(framing[0].split()) :]
    elif re.match(r"there (?:is|are) .* \w+ing\b", joined):
        tokens = tokens[2:]
    return tokens, bool(framing)


def _without_opening(tokens: list[str]) -> list[str]:
    """Without "Then," or "After a while,"."""
    while tokens:
        first = tokens[0].lower()
        if (
            first in TIME_WORDS
            or first == ","
            or (set(lemmas(first)) == {"ADV"} and first != "there")
        ):
            tokens = tokens[1:]
        elif (
            first in OPENERS
            or (first.endswith("ing") and tokens[1:2] and tokens[1] in words.DETERMINERS)
        ) and "," in tokens:
            tokens = tokens[tokens.index(",") + 1 :]
        else:
            break
    return tokens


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
