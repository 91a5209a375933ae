"""Table 2's other source of features: an event described by the frames that it spans."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint
from tqdm import tqdm

from butfor.core.errors import InputError
from butfor.files.cache import cached
from butfor.files.paths import digest_of
from butfor.files.video import Video
from butfor.rankers.cases import Case
from butfor.vision.backbones import Backbone

AT_ONCE = 16 * 224**2  # pixels through the backbone


class PixelFeatures:
    """A video model gets its number of frames, evenly from an event's start to its end. An image
    model gets the first and the last, and the two features stand side by side."""

    def __init__(self, name: str, pixels: int | None) -> None:
        self.backbone = Backbone(name, pixels)
        self.clips = 1 if self.backbone.frames > 1 else 2
        self.width = self.clips * self.backbone.width

    def features(self, case: Case, length: int) -> Tensor:
        """(length, width), for the first events."""
        backbone, (starts, ends) = self.backbone, case.times[:length].T
        moments = np.linspace(starts, ends, self.clips * backbone.frames, axis=1)
        whole, shown = Video(_video_of(case)).frames_at(moments.ravel())
        size = (backbone.pixels, backbone.pixels)
        frames = np.array(
            [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in whole]
        )
        # One event's end is mostly another's start, so each clip is run once.
        clips, which = np.unique(shown.reshape(-1, backbone.frames), axis=0, return_inverse=True)
        parts = torch.from_numpy(clips).split(
            max(1, AT_ONCE // (backbone.frames * backbone.pixels**2))
        )
        keep_less = torch.is_grad_enabled() and len(parts) > 1
        run = partial(checkpoint, backbone, use_reentrant=False) if keep_less else backbone
        features = torch.cat([run(torch.from_numpy(frames)[part]) for part in parts])
        return features[torch.from_numpy(which)].view(length, -1)

    @torch.no_grad()
    def described(self, cases: Sequence[Case], device: torch.device, progress: bool) -> list[Case]:
        """With a frozen backbone. Each video's features are cached, so a stopped run loses none."""
        model = hashlib.sha256()
        for weight in (*self.backbone.parameters(), *self.backbone.buffers()):
            model.update(weight.detach().cpu().numpy().tobytes())
        self.backbone.to(device)

        def described(case: Case) -> Case:
            def make(_: object) -> list[tuple[int, bytes]]:
                return [(0, self.features(case, len(case.events)).cpu().numpy().tobytes())]

            video = digest_of(_video_of(case))
            key = [model.hexdigest(), self.backbone.pixels]
            (rows,) = cached("events", key, [(video, case.times.tolist())], make)
            return replace(case, features=np.frombuffer(rows, np.float32).reshape(-1, self.width))

        return list(
            map(
                described,
                tqdm(cases, "features", unit=" videos", mininterval=1, disable=not progress),
            )
        )


def _video_of(case: Case) -> Path:
    if case.video is None:
        raise InputError(
            "this ranker reads pixels, so it needs a video, or a dataset built with them"
        )
    return case.video
