"""One self-contained page. Users' text reaches it only through Jinja's escaping."""

from __future__ import annotations

import base64
import hashlib
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from butfor.causes.branches import Branch
from butfor.core.answers import capital
from butfor.core.arrays import Floats, Image, as_xy
from butfor.core.events import LOGGED, Event, Timeline
from butfor.files.video import encode_video
from butfor.report.film import LINGER
from butfor.report.stage import Stage

HERE = Path(__file__).parent
MOST_EVENTS = 2500  # around the target
NOMINAL_RATE = 30  # of the page's video, whose frames the script knows by their index
KEYS_APART = 8  # frames, so that a seek is quick
QUALITY = 27  # x264's CRF
VIDEO_BYTES = 3e6, 12e6  # at most, for 10 seconds and for any length
CROWDED = 0.02  # of the timeline, within which two markers would cover each other
THINNED = 3  # moments from one point of a faint path to the next


class Choice(NamedTuple):
    """Something to click: an object that was taken away, or an event."""

    title: str
    detail: str
    branch: int | None = None
    event: int | None = None
    chain: tuple[int, ...] = ()
    """Events to highlight, from the trigger to the target."""


@dataclass
class Page:
    name: str
    """Of the input's file."""
    headline: str
    sureness: str
    command: str
    events: Timeline = ()
    target: int | None = None
    groups: dict[str, list[Choice]] = field(default_factory=dict)
    """By heading. The first choice is shown at the start."""
    causes: dict[int, list[Choice]] = field(default_factory=dict)
    """By event, for those that were weighed."""
    method: list[str] = field(default_factory=list)
    fit: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    stage: Stage | None = None
    branches: list[tuple[Branch, str, str]] = field(default_factory=list)
    """Each with its title, and what comes of it."""
    takes_zones: bool = False
    asks: bool = True
    """Whether ``why`` takes the ids of these events."""

    def html(self) -> str:
        at = next((n for n, event in enumerate(self.events) if event.id == self.target), 0)
        events = self.events[max(0, min(at - MOST_EVENTS // 2, len(self.events) - MOST_EVENTS)) :]
        events, is_log = events[:MOST_EVENTS], bool(events) and events[0].kind == LOGGED
        data = _staged(self.stage, [branch for branch, _, _ in self.branches])
        ends = [event.end if is_log else event.start for event in events]
        times = [*data["times"][:1], *data["times"][-1:], *(e.start for e in events), *ends] or [0]
        data |= {
            "start": min(times),
            "end": max(*times, min(times) + 0.01),
            "target": self.target,
            "asks": self.asks,
            "opening": self._opening(data["times"]),
            "events": {event.id: [event.start, event.text, event.prevented] for event in events},
            "causes": {id: [each._asdict() for each in own] for id, own in self.causes.items()},
            "choices": [each._asdict() for own in self.groups.values() for each in own],
            "titles": [titles for _, *titles in self.branches],
        }
        script = (HERE / "page.js").read_text("utf-8")
        templates = Environment(
            loader=FileSystemLoader(HERE),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        return templates.get_template("page.html").render(
            page=self,
            notes=[capital(note.replace("`", "")) for note in self.notes],
            data=data,
            is_log=is_log,
            apart=lambda own: _apart(own, CROWDED * (data["end"] - data["start"])),
            shown=len(events),
            has_chain=any(each.chain for own in self.groups.values() for each in own),
            has_prevented=any(event.prevented for event in events),
            lanes=_lanes(events, self.stage, is_log),
            share=lambda time: (
                f"{100 * (time - data['start']) / (data['end'] - data['start']):.3f}"
            ),
            style=(HERE / "page.css").read_text("utf-8"),
            script=script,
            digest=_base64(hashlib.sha256(script.encode()).digest()),
        )

    def _opening(self, times: Sequence[float]) -> float | None:
        """A moment at which there is something to see."""
        starts = {event.id: event.start for event in self.events}
        chain = next((own[0].chain for own in self.groups.values() if own), ())
        known = [starts[id] for id in (self.target, *chain[-1:], *starts) if id in starts]
        return known[0] if known else times[len(times) // 2] if times else None


class Lane(NamedTuple):
    name: str
    colour: str | None
    events: list[Event]


def _lanes(events: Timeline, stage: Stage | None, is_log: bool) -> list[Lane]:
    if is_log:
        return [Lane(event.text, None, [event]) for event in events]
    rising = sorted(events, key=lambda event: event.start)
    return [
        Lane(
            thing.name,
            thing.colour and "#{:02x}{:02x}{:02x}".format(*thing.colour),
            [event for event in rising if thing.name in (event.main, event.partner)],
        )
        for thing in (stage.things if stage else ())
    ]


def _apart(events: Sequence[Event], least: float) -> list[int]:
    """Markers that are too close go above and below their lane in turn."""
    close = np.diff([-np.inf, *(event.start for event in events), np.inf]) < least
    return [(-1) ** at * int(close[at : at + 2].any()) for at in range(len(events))]


def _staged(stage: Stage | None, branches: Sequence[Branch]) -> dict[str, Any]:
    """What the script draws from."""
    if stage is None:
        return {"times": [], "stage": None}
    times = stage.until(max([(branch.outcome or 0) + LINGER for branch in branches], default=0))
    drawn: dict[str, Any] = {
        "size": stage.size,
        "scale": stage.scale,
        "origin": [stage.origin.real, stage.origin.imag],
        "filmed": len(stage.times),
        "video": _video(stage) if stage.video else None,
        "rate": NOMINAL_RATE,
        "zones": [[zone.name, *stage.box(zone)] for zone in stage.zones],
        "things": [],
    }
    if stage.episode:
        seen = stage.poses(stage.episode.record, times)
        seen[len(stage.times) :] = seen[len(stage.times) - 1]
        drawn["background"] = _picture(stage.background, ".jpg" if stage.video else ".png")
        drawn["things"] = [
            {
                "sprite": _picture(sprite, ".png"),
                "outline": _listed(as_xy(outline)),
                "seen": _listed(own),
            }
            for sprite, outline, own in zip(
                stage.sprites, stage.outlines, seen.swapaxes(0, 1), strict=True
            )
        ]
        drawn["branches"] = [_branch(stage, branch, times, seen) for branch in branches]
    return {"times": times.round(4).tolist(), "stage": drawn}


def _branch(stage: Stage, branch: Branch, times: Floats, seen: Floats) -> dict[str, Any]:
    """Only the paths that differ from what was seen."""
    poses = stage.poses(branch.typical.record, times)
    moved = ~np.isclose(poses, seen, atol=0.05, equal_nan=True).all((0, 2))
    return {
        "without": sorted(body for body in branch.without if body < len(stage.things)),
        "paths": {int(body): _listed(poses[:, body]) for body in np.flatnonzero(moved)},
        "spread": list(map(_listed, stage.spread(branch, times[::THINNED]))),
        "lost": [change.event.id for change in branch.lost],
    }


def _listed(rows: Floats) -> list[list[float] | None]:
    rounded = np.column_stack([rows[:, :2].round(1), rows[:, 2:].round(2)]).tolist()
    return [None if math.isnan(row[0]) else row for row in rounded]


def _video(stage: Stage) -> str:
    """Its pictures alone: no sound, and none of the file's tags, which may say where it was
    made."""
    bits = 8 * min(VIDEO_BYTES[0] * max(1, len(stage.times) / 300), VIDEO_BYTES[1])
    most = round(bits / (len(stage.times) / NOMINAL_RATE + 1))
    options = {
        "crf": QUALITY,
        "preset": "ultrafast",
        "g": KEYS_APART,
        "maxrate": most,
        "bufsize": most,
    }
    encode_video(held := io.BytesIO(), "mp4", stage.frames(), NOMINAL_RATE, options, quick=True)
    return _base64(held.getvalue())


def _picture(pixels: Image, suffix: str) -> str:
    packed = cv2.imencode(suffix, pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])[1].tobytes()
    return f"data:image/{suffix[1:].replace('jpg', 'jpeg')};base64,{_base64(packed)}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
