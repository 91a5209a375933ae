"""Questions and videos as the tensors that HGA and CoMem take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from butfor.core.arrays import Floats, unit_rows
from butfor.files.cache import cached
from butfor.files.captions import Caption, timed
from butfor.language.local import Local
from butfor.videoqa.designs import Design
from butfor.videoqa.networks import Batch, Widths
from butfor.videoqa.quizzes import Footage, Quiz, Streams
from butfor.vision.streams import SEGMENTS

VIDEOS = 128  # whose captions are embedded at once
LIKENESS = 10  # cosines are small beside a network's other inputs


class Inputs:
    """For some questions. The encoder is not trained, so it reads each text once."""

    def __init__(
        self,
        design: Design,
        encoder: Local,
        quizzes: Sequence[Quiz],
        footage: Footage,
        widths: Sequence[int] | None,
    ) -> None:
        """``widths`` are the features'; with None, the captions are the video."""
        self.design, self.encoder, self.quizzes = design, encoder, quizzes
        self.likeness = widths is None and "likeness" not in design.without
        width = encoder.config.hidden_size
        self.widths = Widths(width, 3 if self.likeness else 1, *(widths or (width, width)))
        self.streams = footage.features
        if widths is None:
            told = {q.video: c for q in quizzes if (c := footage.captions.get(q.video))}
            self.streams = dict(zip(told, streams_of(list(told.values()), encoder), strict=True))
        segments = next((len(each[0]) for each in self.streams.values()), SEGMENTS)
        self.blank = [np.zeros((segments, wide), np.float16) for wide in self.widths[2:]]
        texts = [text for quiz in quizzes for text in (quiz.question, *quiz.options)]
        texts = [] if design.joint else list(dict.fromkeys(texts))
        self.words = dict(zip(texts, encoder.words(texts), strict=True))

    def batch(self, indices: Sequence[int]) -> Batch:
        quizzes, device = [self.quizzes[at] for at in indices], self.encoder.device
        pairs = [(quiz.question, option) for quiz in quizzes for option in quiz.options]
        if self.design.joint:
            joined = self.encoder.words(pairs)
            firsts = list(map(len, self.encoder.tokens([question for question, _ in pairs])))
        else:
            joined = [torch.cat([self.words[text] for text in pair]) for pair in pairs]
            firsts = [len(self.words[question]) for question, _ in pairs]
        words = pad_sequence(joined, batch_first=True).to(device).float()
        places = torch.arange(words.shape[1], device=device)
        there = places < torch.tensor(list(map(len, joined)), device=device)[:, None]
        marks = (there & (places >= torch.tensor(firsts, device=device)[:, None]))[
            ..., None
        ].float()
        appearance, motion = (
            torch.from_numpy(np.array(stream)).to(device).float()
            for stream in zip(
                *(self.streams.get(q.video, self.blank) for q in quizzes), strict=True
            )
        )
        owners = torch.repeat_interleave(torch.tensor([len(q.options) for q in quizzes])).to(device)
        if self.likeness:
            seen = appearance[owners].mT  # (pairs, width, segments)
            each = (normalize(words, dim=2) @ seen).amax(2, keepdim=True)
            whole = (normalize(marks.mT @ words, dim=2) @ seen).amax(2, keepdim=True)
            marks = torch.cat([marks, LIKENESS * each * marks, LIKENESS * whole * marks], 2)
        return Batch(words, marks, there, appearance, motion, owners)


def streams_of(videos: Sequence[Sequence[Caption]], encoder: Local) -> list[Streams]:
    """A segment's appearance is the mean of its captions' vectors, second by second, and its
    motion is the change from the segment before."""

    def make(missing: list[list[Caption]]) -> Iterator[tuple[int, bytes]]:
        for first in range(0, len(missing), VIDEOS):
            some = missing[first : first + VIDEOS]
            texts = list({caption.text: None for captions in some for caption in captions})
            vectors = dict(zip(texts, unit_rows(encoder.embed(texts)), strict=True))
            for at, captions in enumerate(some, first):
                mean = _shares(captions) @ np.array([vectors[each.text] for each in captions])
                yield at, unit_rows(mean).astype(np.float16).tobytes()

    found = cached("caption-streams", encoder.identity, list(map(timed, videos)), make)
    streams = (np.frombuffer(row, np.float16).reshape(SEGMENTS, -1) for row in found)
    return [(stream, np.diff(stream, axis=0, prepend=stream[:1])) for stream in streams]


def _shares(captions: Sequence[Caption]) -> Floats:
    """(segments, captions) seconds in common. A segment with no caption takes the nearest."""
    starts, ends = np.array([(each.start, each.end) for each in captions]).T
    edges = np.linspace(starts.min(), ends.max(), SEGMENTS + 1)[:, None]
    common = np.minimum(edges[1:], ends) - np.maximum(edges[:-1], starts)
    nearest = common.max(1, keepdims=True)
    return np.where(nearest > 0, common.clip(0), common == nearest)
