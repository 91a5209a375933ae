"""The summary of a set of questions: counts, frequent words, and examples of each error."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from butfor.cake.filters import REASONS
from butfor.cake.lexicon import FILLERS, words_in
from butfor.core.scores import text_table

Rows = Sequence[Mapping[str, Any]]
EXAMPLES, ERRORS = 10, 3
CAPTION_WORDS, REPLY_WORDS = 15, 9  # as in the paper's Table 5


def card(settings: Mapping[str, Any], replies: Rows, questions: Rows) -> str:
    chance = random.Random(settings["seed"])

    def some(rows: Rows, count: int) -> Rows:
        return chance.sample(rows, min(count, len(rows)))

    dropped = {reason: [row for row in replies if row["dropped"] == reason] for reason in REASONS}
    common = _frequent(
        {row["caption_id"]: row["caption"] for row in replies}.values(), CAPTION_WORDS
    )
    words = [["captions", " ".join(common)]]
    for kind in settings["kinds"]:
        for title, rows in (
            ("all", replies),
            ("kept", [row for row in replies if not row["dropped"]]),
        ):
            found = _frequent((row["reply"] for row in rows if row["kind"] == kind), REPLY_WORDS)
            words.append(
                [
                    f"{kind}, {title}",
                    " ".join(f"**{word}**" if word in common else word for word in found),
                ]
            )
    examples = [
        [
            row["question"],
            row["options"][row["answer"]],
            "; ".join(o for at, o in enumerate(row["options"]) if at != row["answer"]),
        ]
        for row in some(questions, EXAMPLES)
    ]
    errors = [
        [reason, row["caption"], row["reply"], row["reason"] or ""]
        for reason, rows in dropped.items()
        for row in some(rows, ERRORS)
    ]
    parts = [
        "# Causal questions from captions",
        f"{len(questions):,} questions, kept of {len(replies):,} replies. A language model "
        "wrote the answers, and nobody checked them: they are model-labelled.",
        "## Dropped",
        text_table(
            ["reason", "replies", "meaning"],
            [[reason, f"{len(rows):,}", REASONS[reason]] for reason, rows in dropped.items()],
        ),
        "## Frequent words",
        "Those in bold are frequent in the captions too.",
        text_table(["in", "words"], words),
        "## Questions, drawn at random",
        text_table(
            ["question", "answer", "distractors"], [list(map(_plain, row)) for row in examples]
        ),
        "## Dropped replies, drawn at random",
        text_table(
            ["error", "caption", "reply", "its reason"], [list(map(_plain, row)) for row in errors]
        ),
        "## Settings",
        "\n".join(f"    {line}" for line in json.dumps(settings, indent=1).splitlines()),
    ]
    return "\n\n".join(parts) + "\n"


def _frequent(texts: Iterable[str], count: int) -> list[str]:
    counted = Counter(word for text in texts for word in words_in(text) if word not in FILLERS)
    return [word for word, _ in counted.most_common(count)]


def _plain(text: str) -> str:
    """A caption or a reply is never Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&!])", r"\\\1", text)
