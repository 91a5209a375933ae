"""What replays are drawn with: a background, and each object's own pixels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from butfor.causes.branches import Branch
from butfor.causes.episode import Episode
from butfor.core.arrays import Floats, Image, Points, as_points, as_xy
from butfor.core.colours import PALETTE
from butfor.core.things import Thing, Zone
from butfor.core.tracks import Tracks
from butfor.core.views import SQUARE_ON
from butfor.files.video import Video
from butfor.physics.drawing import FLOOR, SHIFT, fixed_point, outline_of
from butfor.physics.record import ANGLE, Record

WIDEST = 800  # pixels of a panel's longer side
RATE = 30  # moments a second, at most
MOST_MOMENTS = 1800
_BACKWARD = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
MARGIN = 0.04  # of the view, around tracks that state no size


@dataclass(frozen=True)
class Setting:
    """What is known of how an input looks."""

    episode: Episode | None = None
    tracks: Tracks | None = None
    video: Path | None = None
    backdrop: Image | None = None
    """The video without its objects."""


class Stage:
    """In a panel's pixels. ``sprites`` are whole once ``frames`` has run."""

    def __init__(
        self,
        setting: Setting,
        widest: int = WIDEST,
        rate: float = RATE,
        span: tuple[float, float] = (0, math.inf),
    ) -> None:
        self.episode = episode = setting.episode
        self.tracks = setting.tracks
        self.things: Sequence[Thing] = episode.cast.things if episode else ()
        self.zones: Sequence[Zone] = (
            [z for z in episode.cast.zones if not z.swallows] if episode else ()
        )
        self.view = episode.cast.view if episode else SQUARE_ON
        self.video = Video(setting.video) if setting.video else None
        self.origin, (across, down) = _view(setting, self.video)
        self.scale = min(widest / max(across, down), 1 if self.video else math.inf)
        self.size = width, height = _even(across * self.scale), _even(down * self.scale)
        if self.video:
            self.video.shrink(width * height)
            every = self.video.timing()[0]
            if episode:
                span = float(episode.record.times[0]) - 1e-3, episode.end + 1e-3
            every = every[(every >= min(span[0], every[-1])) & (every <= max(span[1], every[0]))]
        else:
            assert episode
            every = episode.record.times[episode.record.times <= episode.end]
        most = min(MOST_MOMENTS, max(2, round((every[-1] - every[0]) * rate * 1.1)))
        self.times = every[:: -(-len(every) // most)]
        zooms: Iterable[float] = (
            np.nanmedian(self.view.zoom(np.nan_to_num(episode.record.centres[::20])), 0)
            if episode
            else []
        )
        self.outlines = [
            outline_of(thing.shape, self.scale * zoom)
            for thing, zoom in zip(self.things, zooms, strict=True)
        ]
        self.sprites = list(map(_painted, self.things, self.outlines))
        self.background = np.full((height, width, 3), FLOOR, np.uint8)
        if setting.backdrop is not None:
            self.background = self._fitted(setting.backdrop)
        for part in episode.cast.fixed if episode and not self.video else ():
            corners = outline_of(part.shape, self.scale) - self.origin * self.scale
            cv2.fillConvexPoly(
                self.background, fixed_point(corners), part.colour, cv2.LINE_AA, SHIFT
            )

    def _fitted(self, picture: Image) -> Image:
        if picture.shape[1::-1] == self.size:
            return picture
        return cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)

    def poses(self, record: Record, times: Floats) -> Floats:
        """(times, things, 3) x, y and angle; NaN where a thing is absent. A disc in a video keeps
        the angle that it was cut out at, since its spin was never seen."""
        steps = np.interp(times, record.times, np.arange(len(record.times)))
        low, share = steps.astype(int), (steps % 1)[:, None, None]
        before, after = record.states[low], record.states[(low + 1).clip(max=len(record.times) - 1)]
        states = before + np.nan_to_num(after - before) * share
        places = as_xy(self.view.shown(as_points(states[..., 1:3])) - self.origin) * self.scale
        if self.video and self.tracks:
            # A record has a resting object from the start, even where the clip opens blank.
            firsts = np.isnan(self.tracks.centres).argmin(0)
            spots = (
                self.view.shown(self.tracks.centres[firsts, np.arange(len(firsts))]) * self.scale
            )
            early = times[:, None] < self.tracks.times[firsts] - 1e-6
            places[early & (abs(as_points(places) - spots) < 2)] = np.nan
        return np.dstack(
            [
                places,
                states[..., ANGLE] * [not (self.video and t.shape.is_disc) for t in self.things],
            ]
        )

    def spread(self, branch: Branch, times: Floats) -> Iterator[Floats]:
        """(times, 2) the path of each thing in each replay, from when it leaves its record."""
        for replay in branch.others:
            poses = self.poses(replay.record, times)
            for body, step in replay.handovers.items():
                yield poses[times >= replay.record.time_at(step), body, :2]

    def until(self, end: float) -> Floats:
        """The times, carried on at their pace past the clip's end."""
        last, step = (
            self.times[-1],
            max(float(np.diff(self.times).mean()), 1e-3) if len(self.times) > 1 else 1,
        )
        return np.concatenate([self.times, np.arange(last + step, end, step)])

    def box(self, zone: Zone) -> list[float]:
        corners = np.array([complex(zone.left, zone.top), complex(zone.right, zone.bottom)])
        return list(as_xy((corners - self.origin) * self.scale).ravel().round(1).tolist())

    def frames(self, only_sprites: bool = False) -> Iterator[Image]:
        """The video at ``times``. On the way, each object is cut out where it stands most alone."""
        assert self.video
        poses: Floats = np.zeros((len(self.times), 0, 3))
        best = []
        if self.episode:
            poses = self.poses(self.episode.record, self.times)
            best = [
                self._clearest(as_points(poses[..., :2]), body) for body in range(len(self.things))
            ]
        moments = sorted(
            {at for at in best if at is not None} if only_sprites else range(len(self.times))
        )
        frames = map(self._fitted, self.video.sampled(self.times[moments]))
        for at, frame in zip(moments, frames, strict=False):
            if self.episode and self.episode.camera:
                shake = (
                    self.episode.camera(float(self.times[at])).scaled(self.scale, self.scale).matrix
                )
                frame = cv2.warpPerspective(
                    frame, np.asarray(shake), self.size, None, _BACKWARD, cv2.BORDER_REPLICATE
                )
            for body in (body for body, moment in enumerate(best) if moment == at):
                sprite, (x, y, angle) = self.sprites[body], poses[at, body].tolist()
                sprite[..., :3] = cv2.warpAffine(
                    frame,
                    placing(sprite, x, y, angle),
                    sprite.shape[:2],
                    None,
                    _BACKWARD,
                    cv2.BORDER_REPLICATE,
                )
            yield frame

    def _clearest(self, centres: Points, body: int) -> int | None:
        """The moment with the most room around it, up to a radius, and of those the slowest."""
        reaches = np.array([abs(outline).max() for outline in self.outlines])
        own, (width, height) = centres[:, body], self.size
        gaps = np.delete(abs(centres - own[:, None]) - reaches, body, 1)
        edges = [own.real, own.imag, width - own.real, height - own.imag]
        room = np.min([*np.nan_to_num(gaps, nan=np.inf).T, *edges], 0).clip(max=2 * reaches[body])
        speed = np.nan_to_num(abs(np.diff(own, append=np.nan)), nan=reaches[body])
        worth = np.nan_to_num(room - speed / 4, nan=-np.inf)
        if self.tracks:  # the record also has it where it was hidden
            unseen = np.interp(
                self.times, self.tracks.times, np.isnan(self.tracks.centres[:, body])
            )
            worth[unseen > 0.5] = -np.inf
        return int(worth.argmax()) if np.isfinite(worth.max()) else None


def placing(sprite: Image, x: float, y: float, angle: float) -> Floats:
    """(2, 3), from a sprite's pixels to a panel's."""
    half = len(sprite) // 2
    turn = cv2.getRotationMatrix2D((half - 0.5, half - 0.5), -np.degrees(angle), 1)
    return np.asarray(turn + np.array([[0, 0, x - half], [0, 0, y - half]]), float)


def _even(length: float) -> int:
    return max(2, 2 * round(length / 2))


def _view(setting: Setting, video: Video | None) -> tuple[complex, tuple[float, float]]:
    stated = setting.tracks.size if setting.tracks else None
    if size := video.size if video else stated:
        return 0j, size
    assert setting.episode
    points = as_xy(setting.episode.record.centres).reshape(-1, 2)
    low, high = np.nanmin(points, 0), np.nanmax(points, 0)
    reach = max(thing.shape.reach for thing in setting.episode.cast.things)
    margin = (
        reach + (high - low).max() * MARGIN + ((high - low).max() / 3 - (high - low)).clip(0) / 2
    )
    across, down = (high - low + 2 * margin).tolist()
    return complex(*(low - margin)), (across, down)


def _painted(thing: Thing, outline: Points) -> Image:
    """A square RGBA picture with the thing at its middle, in its plain colour."""
    half = min(math.ceil(abs(outline).max()) + 2, WIDEST)
    sprite, mask = (
        np.zeros((2 * half, 2 * half, 4), np.uint8),
        np.zeros((2 * half, 2 * half), np.uint8),
    )
    cv2.fillConvexPoly(mask, fixed_point(outline + complex(half, half)), 255, cv2.LINE_AA, SHIFT)
    sprite[..., :3], sprite[..., 3] = thing.colour or PALETTE["gray"], mask
    return sprite
