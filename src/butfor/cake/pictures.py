"""Section 4.5's use of the video: what is in view joins the prompt, and checks the reply."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from butfor.core.arrays import Flags, Floats, Image
from butfor.core.errors import InputError
from butfor.files.captions import Caption
from butfor.files.video import Video
from butfor.files.video_folders import VideoFolder
from butfor.language.sight import PIXELS, Describer, Matcher

REQUEST = "Describe the objects and actions in this picture in one short sentence."
ELSEWHERE = [
    "to catch a fish",
    "to bake a cake",
    "to score a goal",
    "to mend a bicycle",
    "to ski down a slope",
    "to paint a fence",
    "to groom a horse",
    "to play a song on the piano",
    "to swim across the pool",
    "to cut someone's hair",
    "to sail a boat",
    "to climb a cliff",
    "to mow the lawn",
    "to type a letter",
    "to lift a barbell",
    "to feed a baby",
    "to park a truck",
    "to knit a scarf",
    "to weld a pipe",
    "to walk a dog",
]
"""Purposes that fit few pictures each. A reply must fit its picture better than most of them."""
BETTER_THAN = 0.75


def frames_of(captions: Sequence[Caption], videos: VideoFolder) -> dict[int, Image]:
    """By index, the frame in the middle of each caption whose video can be read."""
    wanted: dict[Path, list[int]] = {}
    for index, caption in enumerate(captions):
        if path := videos.find(caption.video):
            wanted.setdefault(path, []).append(index)
    found: dict[int, Image] = {}
    for path, indices in wanted.items():
        with suppress(InputError):
            video = Video(path, PIXELS)
            middles = [
                ((captions[i].start or 0) + (captions[i].end or captions[i].start or video.seconds))
                / 2
                for i in indices
            ]
            frames, shown = video.frames_at(np.array(middles))
            found |= {index: frames[at] for index, at in zip(indices, shown.tolist(), strict=True)}
    return found


class Eyes:
    def __init__(self, matcher: str, describer: str | None, device: str | None) -> None:
        self.matcher = Matcher(matcher, device)
        self.describer = Describer(describer, device) if describer else None

    def in_view(self, frames: Mapping[int, Image]) -> dict[int, str]:
        if not self.describer:
            return {}
        return dict(
            zip(frames, self.describer.describe(list(frames.values()), REQUEST), strict=True)
        )

    @cached_property
    def _elsewhere(self) -> Floats:
        return self.matcher.texts(ELSEWHERE)

    def fit(self, frames: Sequence[Image], answers: Sequence[str]) -> Flags:
        pictures = self.matcher.pictures(frames)
        own = (pictures * self.matcher.texts(answers)).sum(1)
        return np.asarray(own >= np.quantile(pictures @ self._elsewhere.T, BETTER_THAN, axis=1))
