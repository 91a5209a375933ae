"""Section 4.4's errors, and the other reasons for which a reply makes no question."""

from __future__ import annotations

import re

from butfor.cake.lexicon import FILLERS, content_of, listed, words_in
from butfor.language.prompts import Reply

REASONS = {
    "empty": "the reply has no words",
    "repeated": "the model gave it for this caption already",
    "ungrammatical": "the caption has no clause that is safe to ask about",
    "unfinished": "the reply was cut off, or runs in circles",
    "off-topic": "the reply has nothing to do with the caption",
    "restating": "the reply says again what happens, and not why",
    "unsure": "the model gave it a low probability",
    "not-in-picture": "the reply fits other scenes better than the video's frame",
    "no-distractors": "too few other answers differ from it",
}
UNRELATED = 0.08  # the cosine, by the sentence encoder, under which a reply is off-topic
SAME = 0.72  # and over which it says the same as the caption
_CHATTER = re.compile(
    r"\b(?:i (?:do not|don't|cannot|can't|am|think|mean|have)|i'm|sorry|as an "
    r"ai|input|output|the (?:question|intention|caption))\b|[?<>{}]|https?:",
    re.IGNORECASE,
)
_RUNS_ON = re.compile(
    r"(?:of|and|in|on|at|to (?:the|an?|his|her|their))\b"
)  # it goes on with the caption
_LEAD = re.compile(
    r"^(?:(?:output|answer|purpose|a)\s*:\s*|the (?:\w+ )?(?:intention|purpose|goal|aim)\b.*? "
    r"(?:is|was|be) (?=to )|in order (?=to ))",
    re.IGNORECASE,
)
_HANGING = listed("the a an and of to because")
LIGHT = listed(
    "show showcase demonstrate get make do go start begin continue keep try see man woman "
    "person people"
)
"""Words that add nothing to what a caption says."""


def answer_of(reply: Reply) -> Reply:
    """Its first sentence, as an option reads: no label, quotes or full stop, and no capital."""
    first, *more = re.split(
        r"(?<=[a-z]{2})[.!;](?:\s|$)", _LEAD.sub("", reply.text.strip(' "*')), maxsplit=1
    )
    text = re.sub(r"^[\W_]+|[\s.,:;!*]+$", "", " ".join(first.split()))
    text = text.removesuffix('"') if text.count('"') % 2 else text
    if text[:1].isupper() and not text[1:2].isupper() and not re.match(r"I\b", text):
        text = text[0].lower() + text[1:]
    return reply._replace(text=text, whole=reply.whole or bool(more))


def flaw_of(event: str, answer: Reply, likeness: float, least: float) -> str | None:
    """The first of ``REASONS`` that the words show. ``likeness`` is the two texts' cosine, and
    ``least`` the lowest probability to keep."""
    spoken, content = words_in(answer.text), content_of(answer.text)
    meant = [word for word in spoken if word not in FILLERS]
    if not answer.whole or len(set(meant)) < len(meant) or spoken[-1] in _HANGING:
        return "unfinished"
    if _CHATTER.search(answer.text) or _RUNS_ON.match(answer.text) or likeness < UNRELATED:
        return "off-topic"
    weighty, told = content - LIGHT, content_of(event)
    same_verb = spoken[0] == "to" and (told - LIGHT) & {*spoken[1:2]}
    if 2 * len(weighty & told) > len(weighty) or not weighty or same_verb or likeness > SAME:
        return "restating"
    return "unsure" if answer.probability is not None and answer.probability < least else None
