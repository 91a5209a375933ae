"""A video in words: one timed caption for each stretch of it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from butfor.core.answers import capital
from butfor.core.errors import InputError, bad_video
from butfor.files.cache import cached
from butfor.files.captions import Caption
from butfor.files.paths import stamp_of
from butfor.files.video import Video
from butfor.language.sight import PIXELS, Describer
from butfor.learning.pretrained import resident
from butfor.vision.keyframes import stretches_of

DESCRIBER = "HuggingFaceTB/SmolVLM-500M-Instruct"
REQUEST = "Describe in one sentence who or what is in view, and what they are doing."
MOST_FRAMES = 500
METHOD = 1  # raised by any change to the choice of frames or to the tidying
_LEAD = re.compile(
    r"^(?:in th\w+ (?:image|picture|photo),? (?:(?:we|i) can see|there (?:is|are))?|"
    r"th\w+ (?:image|picture|photo) (?:shows|depicts|features))\s*",
    re.IGNORECASE,
)


class Narrator:
    def __init__(
        self, describer: str | None = None, frames: int | None = None, device: str | None = None
    ) -> None:
        if frames is not None and not 1 <= frames <= MOST_FRAMES:
            raise InputError(f"frames must be from 1 to {MOST_FRAMES}, not {frames}")
        self.describer, self.frames = (
            resident(Describer, describer or DESCRIBER, device=device),
            frames,
        )

    def __call__(self, path: Path) -> list[Caption]:
        """A video that was captioned before is not opened again."""

        def make(_: object) -> Iterator[tuple[int, bytes]]:
            with bad_video():
                stretches = stretches_of(Video(path, PIXELS), self.frames)
            texts = self.describer.describe([each.frame for each in stretches], REQUEST)
            told: list[tuple[str, float, float]] = []
            for (start, end, _), reply in zip(stretches, texts, strict=True):
                text = capital(_LEAD.sub("", reply))
                if told and told[-1][0] == text:
                    start = told.pop()[1]
                told.append((text, start, end))
            yield 0, json.dumps([entry for entry in told if entry[0]]).encode()

        key = [self.describer.identity, REQUEST, METHOD, self.frames]
        with bad_video():
            stamp = stamp_of(path)
        (found,) = cached("narrations", key, [stamp], make)
        return [Caption(path.stem, *entry) for entry in json.loads(found)]
