"""A video as CaKE-LM's section 4.1 sees it: appearance and motion, in 8 segments of 16 frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from butfor.core.arrays import Floats, Image
from butfor.core.errors import bad_video
from butfor.files.cache import cached
from butfor.files.paths import stamp_of
from butfor.files.video import Video
from butfor.learning.devices import choose_device, computing_in, fastest_type
from butfor.learning.pretrained import revision_of
from butfor.vision.backbones import Backbone

SEGMENTS, FRAMES = 8, 16
AT_ONCE = 64  # segments
Spans = Sequence[tuple[float, float]]


class Extractor:
    """An image model sees a segment's appearance in its middle frame, and its motion in one
    picture whose red, green and blue are the first, middle and last frame in grey. A video model
    sees the frames themselves."""

    segments = SEGMENTS

    def __init__(
        self, appearance: str, motion: str, pixels: int | None, device: str | None
    ) -> None:
        self.names = appearance, motion
        self.pixels, self.device = pixels, choose_device(device)
        self.revisions = list(map(revision_of, self.names))

    @cached_property
    def backbones(self) -> list[Backbone]:
        loaded = {name: Backbone(name, self.pixels).to(self.device) for name in set(self.names)}
        return [loaded[name] for name in self.names]

    def __call__(self, path: Path, spans: Spans | None = None) -> tuple[Floats, Floats]:
        """Each stream as (segments, width), in half precision. ``spans`` are segments of your own,
        from each of which the frames are taken evenly."""
        with bad_video():
            keys: list[list[object]] = [[stamp_of(path), spans, stream] for stream in range(2)]

        def make(missing: list[list[object]]) -> Iterator[tuple[int, bytes]]:
            side = max(backbone.pixels for backbone in self.backbones)
            with bad_video():
                video = Video(path, 2 * side**2)
                times, _ = video.timing()
            moments = _across(spans) if spans else _even(times)
            parts = np.array_split(moments, -(-len(moments) // AT_ONCE))
            streams = list(
                map(np.concatenate, zip(*(self._streams(video, p) for p in parts), strict=True))
            )
            return enumerate(streams[keys.index(key)].tobytes() for key in missing)

        found = cached("streams", [self.revisions, self.pixels], keys, make)
        count = len(spans) if spans else SEGMENTS
        appearance, motion = (np.frombuffer(row, np.float16).reshape(count, -1) for row in found)
        return appearance, motion

    @torch.no_grad()
    def _streams(self, video: Video, moments: Floats) -> list[Floats]:
        """``moments`` are (segments, 16)."""
        places = [
            np.linspace(0, FRAMES - 1, backbone.frames).round().astype(int)
            if backbone.frames > 1
            else np.array(still)
            for backbone, still in zip(
                self.backbones, ([FRAMES // 2], [0, FRAMES // 2, FRAMES - 1]), strict=True
            )
        ]
        wanted = moments[:, np.concatenate(places)]
        with bad_video():
            frames, shown = video.frames_at(wanted.ravel())
        parts = np.split(shown.reshape(wanted.shape), [len(places[0])], axis=1)
        streams = []
        precision = "mixed" if fastest_type(self.device) == torch.bfloat16 else "full"
        for backbone, part in zip(self.backbones, parts, strict=True):
            clips = np.array([[_square(frames[at], backbone.pixels) for at in row] for row in part])
            if clips.shape[1] > backbone.frames:
                clips = clips.mean(-1, np.float32).transpose(0, 2, 3, 1)[:, None]
            with computing_in(precision, self.device):
                streams.append(backbone(torch.from_numpy(clips)).half().cpu().numpy())
        return streams


def _across(spans: Spans) -> Floats:
    return np.array([np.linspace(start, end, FRAMES) for start, end in spans])


def _even(times: Floats) -> Floats:
    """(8, 16) consecutive frames around the middle of each eighth."""
    firsts = (np.arange(SEGMENTS) + 0.5) * len(times) / SEGMENTS - FRAMES / 2
    firsts = firsts.clip(0, max(len(times) - FRAMES, 0)).astype(int)
    return np.asarray(times[(firsts[:, None] + np.arange(FRAMES)).clip(max=len(times) - 1)])


def _square(frame: Image, side: int) -> Image:
    return cv2.resize(frame, (side, side), interpolation=cv2.INTER_AREA)
