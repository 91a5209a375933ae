"""Tracks to a record: the same kind that the engine writes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from butfor.causes.clock import steady
from butfor.causes.contacts import RESTING, Oddity, Stage, Touch, find_touches, oddity_of
from butfor.causes.courses import LOST_FROM, Course
from butfor.causes.pockets import drop, pocket_near
from butfor.causes.pushes import SLACK, Shove, find_shoves, is_in_play, is_slip
from butfor.causes.sizes import with_contact_sizes
from butfor.causes.staging import set_stage
from butfor.core.arrays import Floats, as_xy
from butfor.core.errors import CannotTellError
from butfor.core.limits import MAX_SAMPLES
from butfor.core.things import Fixed, Thing, Zone
from butfor.core.tracks import Tracks
from butfor.physics.record import ANGLE, CENTRE, SPIN, VELOCITY, Contact, Push, Record, joined
from butfor.physics.scene import stepping

if TYPE_CHECKING:
    from butfor.vision.watch import Picture

FEWEST_MOMENTS = 4
FLICKERING = 2  # comings and goings in mid-view, past one for every other object
FASTEST = 8.0  # radii a frame; more is a tracker's slip, and would make every replay crawl
ROUGH = 10  # substeps that are enough where outlines are blurred
LASTING_RATE = 60  # steps a second, at least
LONGEST_STRIDE = 0.8  # radii a step
LEAD = 0.08  # radii of approach by which a replay takes over before a contact, for its jitter


@dataclass(frozen=True, eq=False)
class Observation:
    """What tracks show, before any physics is fitted. Times here are on the steady clock."""

    tracks: Tracks
    """Of the objects, at the times that the user knows."""
    steadied: Tracks
    stage: Stage
    gravity: complex
    """0 for a view from above."""
    zones: tuple[Zone, ...]
    """The user's, and the baskets and pockets that were found."""
    fixed: tuple[Fixed, ...]
    touches: list[Touch]
    shoves: list[Shove]
    oddities: list[Oddity]
    record: Record
    clock: Floats
    """(steps,) the steady time of each step of the record."""
    rate: float
    substeps: int
    pictured: bool
    """Whether the objects were found in pixels, where a marking can pass for one."""
    rolling: bool
    """Whether they are balls on a cloth, whose spin bends their paths after a knock."""
    size_error: float
    """How far the objects' radii may be off, as a share, beyond what contacts show."""
    notes: list[str]

    def is_pushed(self, body: int, time: float) -> bool:
        slack = SLACK * self.stage.frame
        return any(s.body == body and s.start - slack < time < s.end + slack for s in self.shoves)


def observe(tracks: Tracks, picture: Picture | None, zones: Sequence[Zone]) -> Observation:
    """``picture`` is None for a table of tracks. ``zones`` are in the picture's pixels."""
    size_error = 0.0
    notes: list[str] = []
    tracks = _followed(tracks, notes)
    if picture is None:
        tracks, size_error, remarks = with_contact_sizes(tracks)
        notes += remarks
    given = tracks
    rolling = picture is not None and picture.pockets is not None
    # A broadcast's frames are uneven by parts of a frame, which the courses take for noise.
    tracks, shown = (tracks, tracks.times) if rolling else steady(tracks)
    tracks = _followed(tracks, notes)
    stage, fixed, zones, gravity = set_stage(
        tracks, picture, [replace(z, view=tracks.view) for z in zones], notes
    )
    given, tracks = (
        each.select(slice(None), [each.things.index(thing) for thing in stage.things])
        for each in (given, tracks)
    )
    closed = rolling and any(zone.swallows for zone in zones)
    touches, lone = find_touches(stage)
    shoves = find_shoves(stage, tracks, touches, lone)
    if closed:
        shoves = [shove for shove in shoves if not is_in_play(stage, shove.start)]
    shoved = {kink for shove in shoves for kink in shove.kinks}
    touches = [
        touch
        for touch in touches
        if (touch.other >= 0 or fixed[~touch.other].solidity == 1 or touch.kinks)
        and not (touch.kinks and shoved >= set(touch.kinks.values()) and touch.end == touch.time)
    ]
    lone = [(body, kink) for body, kink in lone if kink not in shoved]
    if rolling:
        knocks = shoved | {kink for touch in touches for kink in touch.kinks.values()}
        lone = [
            (b, k)
            for b, k in lone
            if not is_slip(stage, b, k, [c for c in stage.courses[b].kinks if c in knocks])
        ]
        lone = [
            (b, k)
            for b, k in lone
            if np.abs(np.diff(stage.courses[b].at(np.array([k.start - 0.3, k.end + 0.3]))))[0]
            > stage.things[b].shape.girth
        ]
    oddities = [oddity_of(stage, body, kink) for body, kink in lone] + _comings_and_goings(
        stage, tracks, picture, closed
    )
    pockets = {o: pocket_near(o.at, stage.things[o.body].shape.girth, zones) for o in oddities}
    potted = {o.body: pocket for o, pocket in pockets.items() if pocket and o.kind == "vanish"}
    oddities = [o for o in oddities if not pockets[o] or o.kind == "appear"]  # balls rattle in jaws
    if (
        sum(oddity.kind in ("appear", "vanish") for oddity in oddities)
        > FLICKERING + len(stage.things) / 2
    ):
        raise CannotTellError(
            "objects keep appearing and vanishing, so they cannot be followed; "
            "pick a stretch in which nothing hides them, with --start and --end"
        )

    rate, substeps = _stepping(stage, bool(gravity), float(tracks.times[-1] - tracks.times[0]))
    clock = (
        tracks.times[0]
        + np.arange(math.ceil((tracks.times[-1] - tracks.times[0]) * rate) + 1) / rate
    )
    states = np.stack(
        [_states(*each, clock, closed) for each in zip(stage.things, stage.courses, strict=True)],
        axis=1,
    )
    for body, pocket in potted.items():
        drop(
            states[:, body],
            int(np.searchsorted(clock, stage.courses[body].times[-1])),
            pocket,
            stage.things[body].shape.girth,
        )
    record = Record(
        np.interp(clock, tracks.times, shown) + np.maximum(clock - tracks.times[-1], 0),
        states,
        joined([_contact(stage, touch, clock) for touch in touches]),
        tuple(
            Push._make(
                [*np.searchsorted(clock, [s.start, s.end]).clip(1, len(clock) - 1).tolist(), s.body]
            )
            for s in shoves
        ),
    )
    oddities.sort(key=lambda oddity: oddity.time)
    return Observation(
        given,
        tracks,
        stage,
        gravity,
        tuple(zones),
        tuple(fixed),
        touches,
        shoves,
        oddities,
        record,
        clock,
        rate,
        substeps,
        picture is not None,
        rolling,
        size_error,
        notes,
    )


def _stepping(stage: Stage, falls: bool, span: float) -> tuple[float, int]:
    """Steps a second, and substeps. Where contacts last, every step would be made again in
    substeps, so there the steps themselves are as short as the speeds need."""
    girth = min(thing.shape.girth for thing in stage.things)
    speed = max(
        abs(complex(p.velocity(t)))
        for c in stage.courses
        for p in c.pieces
        for t in (p.since, p.until)
    )
    speed = min(speed, FASTEST * girth / stage.frame)
    rate, substeps = stepping(stage.things, speed / (1 + 8 * stage.blur))
    substeps = min(substeps, ROUGH) if stage.blur else substeps
    if falls or not all(thing.shape.is_disc for thing in stage.things):
        rate, substeps = (
            math.ceil(max(LASTING_RATE, speed / girth / LONGEST_STRIDE) * stage.frame - 0.01)
            / stage.frame,
            1,
        )
    return min(max(rate, 1 / stage.frame), MAX_SAMPLES / len(stage.things) / (span + 2)), substeps


def _followed(tracks: Tracks, notes: list[str]) -> Tracks:
    """The tracks that are long enough to show a motion."""
    counts = (~np.isnan(tracks.centres)).sum(axis=0)
    if not (counts >= FEWEST_MOMENTS).any():
        brief = len(tracks.times) < FEWEST_MOMENTS or len(tracks.things) > 0
        how = f"at {FEWEST_MOMENTS} moments or more" if brief else "to move"
        raise CannotTellError(f"no object is seen {how}")
    for column in np.flatnonzero(counts < FEWEST_MOMENTS):
        notes.append(f"{tracks.things[column].name} is seen too briefly, and is left out")
    return tracks.select(slice(None), np.flatnonzero(counts >= FEWEST_MOMENTS).tolist())


def _comings_and_goings(
    stage: Stage, tracks: Tracks, picture: Picture | None, closed: bool
) -> list[Oddity]:
    """Objects that appear or vanish away from the edge of the view, or anywhere on a ``closed``
    table. One that a hand uncovers or lets go is no oddity."""
    everywhere = np.concatenate([course.points for course in stage.courses])
    low, high = (
        (0j, complex(*tracks.size))
        if tracks.size
        else (
            complex(everywhere.real.min(), everywhere.imag.min()),
            complex(everywhere.real.max(), everywhere.imag.max()),
        )
    )
    oddities = []
    for body, (thing, course) in enumerate(zip(stage.things, stage.courses, strict=True)):
        for kind, end in (("appear", 0), ("vanish", -1)):
            moment = np.flatnonzero(~np.isnan(tracks.centres[:, body]))[end]
            time, at = float(tracks.times[moment]), complex(tracks.centres[moment, body])
            room = min((at - low).real, (at - low).imag, (high - at).real, (high - at).imag)
            room = (
                min(room, picture.room(complex(tracks.view.shown(at)), time)) if picture else room
            )
            stride = abs(complex(course.pieces[end].velocity(time))) * stage.frame
            by_hand = (
                kind == "appear"
                and tracks.handled is not None
                and tracks.handled[np.abs(tracks.times - time) < SLACK * stage.frame, body].any()
            )
            if (
                abs(time - tracks.times[end]) > (2 if closed else LOST_FROM) * stage.frame
                and (closed or room > (1.5 + bool(tracks.view)) * thing.shape.reach + 2 * stride)
                and not by_hand
                and not (closed and stride < RESTING * thing.shape.girth)  # a player hides it
            ):
                late = stage.frame * (kind == "vanish")  # it was last seen a frame before it went
                at += complex(course.pieces[end].velocity(time)) * late
                oddities.append(Oddity(kind, body, time + late, at))
    return oddities


def _states(thing: Thing, course: Course, clock: Floats, closed: bool) -> Floats:
    """(steps, 6). An object goes on a little before and after it is seen, as it was going; on a
    ``closed`` table, one at rest stays."""
    centres, velocities = course.at(clock), np.zeros(len(clock), complex)
    for piece in course.pieces:  # through an unclear moment, the velocity is the one before it
        later = (
            slice(int(np.searchsorted(clock, piece.since)), None)
            if piece is not course.pieces[0]
            else slice(None)
        )
        velocities[later] = piece.velocity(np.clip(clock[later], piece.since, piece.until))
    for kink in course.kinks:
        if kink.simple:
            velocities[(clock >= kink.start) & (clock < kink.time)] = kink.before
            velocities[(clock >= kink.time) & (clock <= kink.end)] = kink.after
    for end, beyond in ((0, clock < course.times[0]), (-1, clock > course.times[-1])):
        elapsed = clock[beyond] - course.times[end]
        velocities[beyond & closed & (np.abs(velocities) < thing.shape.girth)] = 0
        moved = velocities[beyond] * elapsed
        gone = (np.abs(moved) > 2 * thing.shape.reach) | (
            (np.abs(elapsed) > 1.0) & ~(closed & (moved == 0))
        )
        centres[beyond] += np.where(gone, np.nan, moved)
    states = np.empty((len(clock), 6))
    states[:, ANGLE] = course.angle(clock)
    states[:, SPIN] = np.gradient(states[:, ANGLE], clock)
    states[:, CENTRE], states[:, VELOCITY] = as_xy(centres), as_xy(velocities)
    states[np.isnan(centres)] = np.nan
    return states


def _contact(stage: Stage, touch: Touch, clock: Floats) -> Contact:
    """The touch in steps. A replay takes over a little before it, at a clearly seen moment."""
    bodies = [body for body in (touch.body, touch.other) if body >= 0]
    start = (
        min([touch.time, *(k.time for k in touch.kinks.values())]) if touch.alone else touch.start
    )
    closing = abs(
        sum(
            sign * touch.kinks[b].before
            for sign, b in zip((1, -1), bodies, strict=False)
            if b in touch.kinks
        )
    )
    start -= min(LEAD * stage.things[touch.body].shape.girth / max(closing, 1e-9), 2 * stage.frame)
    for kink in sorted(
        (k for body in bodies for k in stage.courses[body].kinks), key=lambda kink: -kink.start
    ):
        if not kink.simple and kink.start < start <= kink.end:
            start = kink.start
    first, hit, last = (
        np.searchsorted(clock, [start, touch.time, touch.end]).clip(1, len(clock) - 1).tolist()
    )
    return Contact(hit, last, touch.body, touch.other, first)
