"""Where a subject, a verb and a phrase begin and end, judged from each word's neighbours."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from butfor.cake import lexicon as words
from butfor.cake.lexicon import is_plural, lemmas, listed, verb_forms

LONGEST_SUBJECT = 11  # words
PLACING = listed("put place lay set dip")  # verbs that need a "where"
TIME_WORDS = listed(
    "then next finally later now afterwards afterward meanwhile also again first soon still "
    "eventually suddenly lastly and but"
)
MOVES_ON = re.compile(
    r"as well as|(?:is |are )?followed by|(?:that |and )?lead(?:s|ing)? into|(?:and )?ends? "
    r"(?:by|with)\b"
)
_NO_NOUN = (
    (words.DETERMINERS - {"one", "both", "all", "this", "another"})
    | words.PREPOSITIONS
    | words.JOINERS
)
PEOPLE = listed("man woman boy girl person lady guy child")


def is_adverb(word: str) -> bool:
    return word in (TIME_WORDS - {"and", "but", "first"}) | {"all", "both", "just", "not"} or set(
        lemmas(word)
    ) == {"ADV"}


def ends_noun(word: str) -> bool:
    """Whether a subject could end with this word, so that a verb could follow."""
    if word in _NO_NOUN - {"then"} or word.endswith(("'s", "s'")) or word.isdigit():
        return False
    kinds = set(lemmas(word))
    return word in words.CLOSED or not kinds or bool(kinds & {"NOUN", "ADV", "AUX"})


def finite_verb(tokens: list[str]) -> int | None:
    """The place of the main verb. Where a word could be a noun too, its neighbours decide."""
    doubtful: list[int] = []
    relative = False
    for at in range(1, min(len(tokens), LONGEST_SUBJECT + 1)):
        word, before, following = tokens[at], tokens[at - 1], "".join(tokens[at + 1 : at + 2])
        if word in words.PLURALS or word == "man":
            continue
        if word in words.SUBORDINATORS or (word in words.JOINERS - {"then"} and doubtful):
            break
        if word in words.RELATIVES:
            relative = True
        forms = verb_forms(word)
        helps = word in words.AUXILIARIES and before not in words.DETERMINERS - {
            "this",
            "one",
            "both",
            "all",
            "two",
        }
        if not helps and not (forms.keys() & {"VBZ", "VB", "VBD"} and ends_noun(before)):
            continue
        if relative:  # this is its verb, and the main one comes later
            relative = False
            continue
        if (
            helps
            and before != "to"
            and (word not in words.MODALS or "VB" in verb_forms(following) or is_adverb(following))
        ):
            return at
        only_verb = set(lemmas(word)) == {"VERB"}
        takes = following in words.DETERMINERS | words.OBJECTS | words.PARTICLES
        if helps or (following in words.AUXILIARIES | {"of"} and not only_verb):
            continue
        if not forms.keys() & {"VBZ", "VB"}:  # a past tense, or a participle that describes
            if takes or before in words.PRONOUNS or "VBN" not in forms:
                return at
            if following in words.PREPOSITIONS | {"", ","} and word not in (
                "dressed",
                "filled",
                "covered",
            ):
                doubtful.append(at)
            continue
        plain = not any(w in words.PREPOSITIONS or w.endswith("ing") for w in tokens[1:at])
        if not (
            plain
            or following
            or only_verb
            or "VBZ" in forms
            or tokens[0] in words.SEVERAL | words.PLURALS
        ):
            continue  # "scenes from a tv show"
        agrees = ("VBZ" in forms) != is_many(tokens[:at]) or (
            "of" in tokens[:at] and is_plural(before)
        )
        compound = "VBZ" in verb_forms(following) or "VBD" in verb_forms(following)
        described = not plain and ("ADJ" in lemmas(before) or before.endswith("ing") or compound)
        bare = tokens[0] not in words.CLOSED and "ADJ" in lemmas(before)
        if only_verb or before in words.PRONOUNS or (agrees and (takes or not (described or bare))):
            return at
        if (
            takes
            or (agrees and following in words.PREPOSITIONS)
            or (
                plain
                and following in words.PREPOSITIONS
                and (is_plural(before) or before in PEOPLE)
            )
        ):
            doubtful.append(at)
    return doubtful[-1] if doubtful else None


def acts(tokens: list[str], at: int) -> bool:
    """Whether this is the participle of a fragment, as in "a man playing a guitar"."""
    later = any(
        "VBG" in verb_forms(word) and ends_noun(tokens[i])
        for i, word in enumerate(tokens[at + 1 :], at)
    )
    return (
        "VBG" in verb_forms(tokens[at])
        and ends_noun(tokens[at - 1])
        and "ADJ" not in lemmas(tokens[at - 1])
        and not (tokens[at] == "wearing" and later)
    )


def is_subject(tokens: list[str]) -> bool:
    if not tokens or len(tokens) > LONGEST_SUBJECT or tokens[-1] in _NO_NOUN - words.SEVERAL:
        return False
    late_pronoun = any(word in ("he", "she", "they", "we") for word in tokens[1:])
    broken = any(
        a in words.PRONOUNS | {"the", "a"} and b in ("the", "a") for a, b in pairwise(tokens)
    )
    return (
        not late_pronoun and not broken and "," not in tokens and set(lemmas(tokens[0])) != {"VERB"}
    )


def core_of(subject: list[str]) -> list[str]:
    """Up to what describes it: "two tall men" of "two tall men in hats"."""
    for at, word in enumerate(subject[1:], 1):
        describes = (
            verb_forms(word).keys() & {"VBG", "VBN"}
            and "VB" not in verb_forms(word)
            and ends_noun(subject[at - 1])
        )
        if word in words.PREPOSITIONS | words.RELATIVES or describes or is_adverb(word):
            return subject[:at]
    return subject


def is_many(subject: list[str]) -> bool:
    core = [word.lower() for word in core_of(subject)]
    if not core:
        return False
    joined = any(
        b == "and" and ("ADJ" not in lemmas(a) or c in words.DETERMINERS)
        for a, b, c in zip(core, core[1:], core[2:], strict=False)
    )
    if (
        joined
        or core[0] in words.SEVERAL
        or (core[0].isdigit() and core[0] != "1")
        or core in (["some"], ["all"], ["a", "few"])
    ):
        return True
    if "of" in subject and core[-1] in ("lot", "lots", "couple", "number", "bunch", "rest"):
        return is_many(subject[subject.index("of") + 1 :])
    return (
        (core[0] not in words.SINGLE or core[1:2] == ["few"])
        and is_plural(core[-1])
        and not subject[len(core) - 1].istitle()
    )


def end_of(tokens: list[str], start: int) -> int:
    """Where the phrase ends. To stop early loses a detail; to run on would spoil the grammar."""
    for at in range(start, len(tokens)):
        word, later = tokens[at], tokens[at + 1 :]
        if word in words.SUBORDINATORS | {"then", "but"} or MOVES_ON.match(
            " ".join(tokens[at : at + 4])
        ):
            if (
                word not in ("as", "once", "so", "after", "before")
                or _has_verb(later)
                or MOVES_ON.match(" ".join(tokens[at:]))
            ):
                return at
        elif word == ",":
            if not (
                at and "ADJ" in lemmas(tokens[at - 1]) and later[:1] and "ADJ" in lemmas(later[0])
            ):
                return at
        elif word in ("and", "or"):
            pair = (
                at
                and later
                and {tokens[at - 1], later[0]} <= words.PARTICLES | words.PREPOSITIONS | {"forth"}
            )
            acts = later[:1] and (verb_forms(later[0]) or is_adverb(later[0]))
            colours = at and later and "ADJ" in lemmas(tokens[at - 1]) and "ADJ" in lemmas(later[0])
            if not (pair or colours) and (acts or _has_verb(later)):
                return at
    return len(tokens)


def is_aside(tokens: Sequence[str], at: int) -> bool:
    """Whether a phrase starts here that can be left out, with all that follows."""
    word, before, earlier = tokens[at], tokens[at - 1], {*tokens[:at]}
    following = "".join(tokens[at + 1 : at + 2])
    opens = (
        word in (words.PREPOSITIONS - {"of", "to"}) | words.RELATIVES | {"and"}
        or ("VBG" in verb_forms(word) and following in words.CLOSED)
        or (word == "to" and set(lemmas(following)) == {"VERB"})
    )
    describes = verb_forms(before).keys() & {"VBG", "VBN"} or "ADJ" in lemmas(before)
    after_noun = "NOUN" in lemmas(before) and before not in words.CLOSED and not describes
    placed = not earlier & PLACING or earlier & (words.PREPOSITIONS | words.PARTICLES) - {"of"}
    unpaired = not earlier & {"between", "both", "how", "what", *words.RELATIVES}
    return bool(opens and after_noun and placed and unpaired)


def _has_verb(tokens: list[str]) -> bool:
    return bool(tokens) and (tokens[0] in words.PRONOUNS or finite_verb(tokens) is not None)


def trimmed(tokens: list[str]) -> list[str]:
    """Without the words that a cut left hanging."""
    while tokens and tokens[-1] in words.JOINERS | words.RELATIVES - {"that"} | listed(
        "the a an of , is are to into onto their its"
    ):
        tokens = tokens[:-1]
    return tokens
