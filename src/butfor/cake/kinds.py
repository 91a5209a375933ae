"""What a model is asked about a caption, and the question that its reply answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from butfor.cake.clauses import Clause
from butfor.cake.grammar import denial, statement, what, who, why
from butfor.language.prompts import Prompt

Examples = Sequence[tuple[str, str]]
EVENTS = (
    "a woman waters the plants on a balcony",
    "the crowd is clapping",
    "he puts on a pair of gloves",
    "two boys are throwing a frisbee in a park",
    "a title is shown on the screen",
    "a chef stirs the soup",
    "she is talking to the camera",
    "a diver bends his knees at the edge of the board",
)


@dataclass(frozen=True)
class Kind:
    asking: str
    """The zero-shot prompt, with a place for the caption."""
    instruction: str
    answers: tuple[str, ...]
    """An example for each of ``EVENTS``."""
    question: Callable[[Clause, str], str]
    """From the caption's clause and one of the prefixes."""
    uncorrected: str
    """The question for a caption with no clause, with places for the prefix and the caption."""
    nextqa: str
    """NExT-QA's code for this type of question."""
    reasons: tuple[str, ...] = ()
    """For each example, why its answer holds. With these, a question also asks for the reason."""

    def prompt(self, event: str, examples: Examples) -> Prompt:
        return Prompt(
            event if examples else self.asking.format(event), tuple(examples), self.instruction
        )

    def examples(self, shots: int) -> Examples:
        return list(zip(EVENTS, self.answers, strict=True))[:shots]

    def reason_prompt(self, event: str, answer: str, shots: int) -> Prompt:
        def given(event: str, answer: str) -> str:
            return f"{self.asking.format(event)} {answer}. Why?"

        examples = zip(map(given, EVENTS, self.answers), self.reasons, strict=True)
        return Prompt(
            given(event, answer), tuple(examples)[:shots], _instruction("the reason", "because")
        )


def _instruction(wanted: str, first: str | None = None) -> str:
    start = f' that starts with "{first}"' if first else ""
    return (
        f"You are told of an event in a video. Reply with {wanted}, in one short phrase{start}. "
        "Do not repeat the event."
    )


KINDS = {
    "intention": Kind(
        "what is the intention of {}?",
        "You are told of an event in a video. Say why it happens: the further goal that it serves, "
        'not the action itself. Reply with one short phrase that starts with "to", in new words.',
        (
            "to keep them alive",
            "to show that they liked the performance",
            "to protect his hands",
            "to have fun together",
            "to introduce the topic",
            "to stop it from burning",
            "to explain the next step to viewers",
            "to get power for the jump",
        ),
        why,
        "why {} {}?",
        "CW",
    ),
    "reason": Kind(
        "what is the reason that {}?",
        _instruction("its most likely cause", "because"),
        (
            "because the soil is dry",
            "because the performance has ended",
            "because the work is dirty",
            "because they enjoy playing outside",
            "because the video is starting",
            "because it could stick to the pot",
            "because she is giving a lesson",
            "because he is about to jump",
        ),
        why,
        "why {} {}?",
        "CW",
    ),
    "result": Kind(
        "what could be the result of {}?",
        _instruction("what is likely to happen next"),
        (
            "the leaves will grow",
            "the performers will bow",
            "he will start the dirty work",
            "one of them will catch it",
            "the first scene will begin",
            "it will cook evenly",
            "viewers will learn something",
            "he will spring into the air",
        ),
        lambda clause, _: f"{statement(clause)}; what will happen next?",
        "{1}; what will happen next?",
        "TN",
        (
            "because roots need moisture",
            "because it is polite to thank an audience",
            "because his hands are now protected",
            "because that is the aim of the game",
            "because titles come before the action",
            "because the heat is spread around",
            "because she is explaining things",
            "because bent legs can push hard",
        ),
    ),
    "counterfactual": Kind(
        "what would happen if it were not so that {}?",
        _instruction("what would happen if it did not take place"),
        (
            "the leaves would wither",
            "the performers would feel let down",
            "his hands could get hurt",
            "they would be bored",
            "viewers would not know the topic",
            "it would burn at the bottom",
            "viewers would miss the explanation",
            "his jump would be weak",
        ),
        lambda clause, _: f"what would happen if {denial(clause)}?",
        "what would happen if not {1}?",
        "CF",
        (
            "because roots need moisture",
            "because silence means dislike",
            "because nothing would cover the skin",
            "because they would have nothing to do",
            "because nothing else announces it",
            "because the heat stays in one place",
            "because pictures alone are unclear",
            "because straight legs cannot push",
        ),
    ),
    "objects": Kind(
        "what objects could be present in the video during {}?",
        _instruction("two other objects that are likely in view"),
        (
            "flower pots and a railing",
            "seats and a stage",
            "tools and a workbench",
            "trees and a bench",
            "a logo and a date",
            "a spoon and a stove",
            "a microphone and a lamp",
            "a pool and a ladder",
        ),
        lambda clause, _: f"{statement(clause)}; what else is likely in view?",
        "{1}; what else is likely in view?",
        "DO",
    ),
}
CONTROLS = {"who": who, "what": what}
"""Questions of association, which the caption itself answers: the paper's point of comparison."""
