"""Section 3.2: from captions to replies, each with its question and its flaw, if it has one."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from butfor.cake.clauses import Clause, clause_of
from butfor.cake.filters import answer_of, flaw_of
from butfor.cake.grammar import PREFIXES, statement
from butfor.cake.kinds import CONTROLS, KINDS
from butfor.cake.lexicon import words_in
from butfor.cake.pictures import Eyes, frames_of
from butfor.cake.settings import ENCODER, Recipe
from butfor.core.arrays import Image
from butfor.files.captions import Caption
from butfor.files.video_folders import VideoFolder
from butfor.language.models import LanguageModel
from butfor.language.prompts import Reply, Sampling


@dataclass
class Row:
    """One reply. docs/cake.md describes the columns."""

    caption_id: int
    video: str
    start: float | None
    end: float | None
    caption: str
    kind: str
    event: str
    question: str
    reply: str
    reason: str | None = None
    seen: bool = False
    dropped: str | None = None


class Source(NamedTuple):
    id: int
    caption: Caption
    clause: Clause | None
    frame: Image | None
    in_view: str | None

    @property
    def event(self) -> str:
        return statement(self.clause) if self.clause else self.caption.text.rstrip(".!?")

    @property
    def told(self) -> str:
        """What the model hears of it."""
        return f"{self.event} (in view: {self.in_view})" if self.in_view else self.event


class Writer:
    """The models of one recipe. Each is loaded when it is first needed."""

    def __init__(self, recipe: Recipe, device: str | None, concurrency: int) -> None:
        self.recipe = recipe
        self.model = LanguageModel(
            recipe.model, recipe.server, device=device, concurrency=concurrency
        )
        self.encoder = LanguageModel(ENCODER, device=device)
        self.clusterer = (
            self.encoder
            if recipe.cluster_by == ENCODER
            else LanguageModel(recipe.cluster_by, device=device)
        )
        self.eyes = Eyes(recipe.matcher, recipe.describer, device) if recipe.videos else None
        self.sampling = Sampling(
            recipe.replies, recipe.temperature, recipe.top_k, recipe.max_tokens, recipe.seed
        )

    def rows(
        self, captions: Sequence[Caption], first_id: int, videos: VideoFolder | None
    ) -> list[Row]:
        frames = frames_of(captions, videos) if videos else {}
        in_view = self.eyes.in_view(frames) if self.eyes else {}
        sources = [
            Source(first_id + at, caption, clause_of(caption.text), frames.get(at), in_view.get(at))
            for at, caption in enumerate(captions)
        ]
        kinds = [kind for kind in self.recipe.kinds if kind in KINDS]
        pairs = [pair for kind in kinds for pair in self._asked(kind, sources)]
        rows = [row for row, _ in pairs]
        if self.recipe.filters:
            self._judge([(row, answer) for row, answer in pairs if not row.dropped])
            if self.eyes and (seen := [row for row in rows if row.seen and not row.dropped]):
                shown = [frames[row.caption_id - first_id] for row in seen]
                for row, fit in zip(
                    seen, self.eyes.fit(shown, [row.reply for row in seen]), strict=True
                ):
                    row.dropped = None if fit else "not-in-picture"
        self._add_reasons([row for row in rows if KINDS[row.kind].reasons and not row.dropped])
        rows += [
            _control(k, source) for k in self.recipe.kinds if k in CONTROLS for source in sources
        ]
        return sorted(rows, key=lambda row: row.caption_id)

    def _asked(self, name: str, sources: Sequence[Source]) -> Iterator[tuple[Row, Reply]]:
        recipe, kind = self.recipe, KINDS[name]
        own = recipe.examples if name == "intention" else []
        examples = own or kind.examples(recipe.shots)
        # A caption that can make no question is not worth a reply.
        worth = [source for source in sources if source.clause or not recipe.filters]
        prompts = [kind.prompt(source.told, examples) for source in worth]
        found = dict(
            zip([s.id for s in worth], self.model.generate(prompts, self.sampling), strict=True)
        )
        for source in sources:
            (video, text, start, end), clause, event = source.caption, source.clause, source.event
            chance = random.Random(f"{recipe.seed} {video} {text}")
            given: set[tuple[str, ...]] = set()
            for answer in map(answer_of, found.get(source.id, [Reply("", True)])):
                prefix = clause.tense if clause and not given else chance.choice(PREFIXES)
                question = (
                    kind.question(clause, prefix)
                    if clause
                    else kind.uncorrected.format(prefix, event)
                )
                row = Row(source.id, video, start, end, text, name, event, question, answer.text)
                row.seen, spoken = source.frame is not None, tuple(words_in(answer.text))
                if source.id not in found:
                    row.dropped = "ungrammatical"
                elif not spoken or spoken in given:
                    row.dropped = "repeated" if spoken else "empty"
                given.add(spoken)
                yield row, answer

    def _judge(self, pairs: list[tuple[Row, Reply]]) -> None:
        vectors = self.encoder.embed(
            [text for row, answer in pairs for text in (row.event, answer.text)]
        )
        for (row, answer), likeness in zip(
            pairs, (vectors[::2] * vectors[1::2]).sum(1), strict=True
        ):
            row.dropped = flaw_of(row.event, answer, float(likeness), self.recipe.min_probability)

    def _add_reasons(self, rows: list[Row]) -> None:
        prompts = [
            KINDS[row.kind].reason_prompt(row.event, row.reply, self.recipe.shots) for row in rows
        ]
        replies = self.model.generate(prompts, self.sampling._replace(replies=1))
        reasons = [(row, answer_of(reply)) for row, (reply,) in zip(rows, replies, strict=True)]
        for row, reason in reasons:
            row.reason, row.dropped = reason.text, None if words_in(reason.text) else "empty"
        if self.recipe.filters:
            self._judge([(row, reason) for row, reason in reasons if not row.dropped])


def _control(kind: str, source: Source) -> Row:
    video, text, start, end = source.caption
    made = CONTROLS[kind](source.clause) if source.clause else None
    question, reply = made or ("", "")
    row = Row(source.id, video, start, end, text, kind, source.event, question, reply)
    row.dropped = None if made else "ungrammatical"
    return row
