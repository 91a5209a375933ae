"""Section 3.3's distractors: other answers from the same cluster.

They are dealt in hands of five questions that share their five answers. An answer is then as often
a distractor as any other, so nothing about the options alone, be it length, wording or
frequency, tells which one is right.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer

from butfor.cake.lexicon import content_of, words_in
from butfor.core.arrays import Flags, Floats, Ints

OPTIONS = 5
POOL = 1200  # answers in a cluster, on average
LARGEST = 2400  # and at most, dealt at once
FEW = 600  # answers, among which any may borrow its distractors
PARAPHRASE = 0.6  # the cosine, by the sentence encoder, from which two answers say the same
SIBLINGS = 20  # of one event's answers that are looked at, besides the question's own
CONTENT = 4  # how much more a shared content word counts than any shared word
ROUNDS = 4  # the last ones mix what is left of all the clusters


@dataclass(frozen=True)
class Answers:
    """One row a question."""

    texts: Sequence[str]
    questions: Sequence[str]
    events: Ints
    """Rows with the same number are about the same event, so each one's answer is right for all."""
    meanings: Floats
    """(rows, width) unit vectors by the sentence encoder, which tell paraphrases."""
    features: Floats
    """(rows, width) what they are clustered by."""


class Dealer:
    def __init__(self, answers: Answers, chance: np.random.Generator) -> None:
        self.answers, self.chance = answers, chance
        words = CountVectorizer(analyzer=lambda text: content_of(text) or [text], dtype=np.float32)
        self._words = words.fit_transform(answers.texts)
        plain = CountVectorizer(
            analyzer=lambda text: set(words_in(text)) or [text], dtype=np.float32
        )
        self._overlaps = [
            (words.transform(answers.questions), self._words, CONTENT),
            (
                plain.fit(answers.texts).transform(answers.questions),
                plain.transform(answers.texts),
                1,
            ),
        ]
        firsts: dict[str, int] = {}
        self._originals = np.array(
            [firsts.setdefault(t, row) for row, t in enumerate(answers.texts)]
        )
        """Each answer's first row. Answers repeat, and each text is compared once."""
        self._by_event = np.argsort(answers.events, kind="stable")
        self._events = answers.events[self._by_event]

    def deal(self, rows: Ints) -> dict[int, list[int]]:
        """For each of ``rows`` that can have them, the rows of its options, shuffled."""
        options: dict[int, list[int]] = {}
        left = rows
        for turn in range(ROUNDS):
            for pool in self._pools(left, len(left) // POOL if turn < 2 else 1):
                for hand in self._hands(pool):
                    options |= dict.fromkeys(hand, hand)
            left = left[[row not in options for row in left.tolist()]] if len(left) else left
        # So that a handful of captions all get questions, the last few borrow from anywhere.
        for row in left[: OPTIONS + len(rows) // 200 if len(rows) > FEW else None].tolist():
            others = self.chance.permutation(len(self.answers.texts))[: FEW // 4]
            for hand in self._hands(np.r_[row, others[others != row]], only_first=True):
                options[row] = hand
        return {
            row: [hand[at] for at in self.chance.permutation(OPTIONS)]
            for row, hand in options.items()
        }

    def _pools(self, rows: Ints, count: int) -> Iterator[Ints]:
        """Eq. 3, each pool in random order."""
        rows, labels = self.chance.permutation(rows), np.zeros(len(rows), int)
        if count > 1:
            means = MiniBatchKMeans(
                count,
                init="random",
                n_init=1,
                batch_size=4096,
                max_iter=5,
                random_state=int(self.chance.integers(2**31)),
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                labels = means.fit_predict(self.answers.features[rows])
        for label in np.unique(labels):
            pool = rows[labels == label]
            yield from np.array_split(pool, math.ceil(len(pool) / LARGEST))

    def _hands(self, pool: Ints, only_first: bool = False) -> Iterator[list[int]]:
        fits = self._fits(pool)
        # Counting the words that an option shares with its question must not find the answer.
        lures = np.zeros(fits.shape, np.float32)
        for questions, answers, weight in self._overlaps:
            shared = (questions[pool] @ answers[pool].T).toarray()
            lures += weight * np.minimum(shared, shared.diagonal()[:, None] + 1)
        lures, free = lures + lures.T, np.ones(len(pool), bool)
        # Those that fit the fewest go first, while there is still a choice.
        for first in [0] if only_first else np.argsort(fits.sum(1), kind="stable").tolist():
            hand, open_ = [first], fits[first] & free & free[first]
            worth = 1 + lures[first]
            while len(hand) < OPTIONS and open_[best := int((worth * open_).argmax())]:
                hand.append(best)
                open_, worth = open_ & fits[best], worth + lures[best]
            if len(hand) == OPTIONS:
                free[hand] = False
                yield pool[hand].tolist()

    def _fits(self, pool: Ints) -> Flags:
        """(pool, pool) whether neither answer is a copy or paraphrase of any for the other's
        event."""
        events = self.answers.events[pool]
        first, stop = (np.searchsorted(self._events, events, side) for side in ("left", "right"))
        ours, columns = np.unique(self._originals[pool], return_inverse=True)
        clash = np.zeros((len(pool), len(ours)), bool)
        for offset in range(-1, min(int((stop - first).max()), SIBLINGS)):
            some = np.flatnonzero(first + offset < stop)
            right = pool if offset < 0 else self._by_event[first[some] + offset]
            theirs, rows = np.unique(self._originals[right], return_inverse=True)
            clash[some] |= self._same(theirs, ours)[rows]
        clash = clash[:, columns] | (events[:, None] == events)
        return np.asarray(~(clash | clash.T))

    def _same(self, some: Ints, others: Ints) -> Flags:
        """Close in meaning, or with all the words of the other, as "to win the race" has of "to
        win"."""
        meanings, ours, theirs = self.answers.meanings, self._words[some], self._words[others]
        fewest = np.minimum(ours.getnnz(1)[:, None], theirs.getnnz(1))
        within = (ours @ theirs.T).toarray() >= fewest
        return np.asarray(within | (meanings[some] @ meanings[others].T >= PARAPHRASE))
