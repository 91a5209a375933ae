"""Tracks to a record: the same kind that the engine writes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from butfor.causes.clock import steady
from butfor.causes.contacts import Oddity, Stage, Touch, find_touches, oddity_of
from butfor.causes.courses import LOST_FROM, Course, courses_of
from butfor.causes.gravity import baskets, gravity_of, named_upright
from butfor.causes.resting import not_objects
from butfor.causes.scenery import OBSTACLE, judge_patches
from butfor.causes.sizes import with_contact_sizes
from butfor.causes.unseen_walls import unseen_walls
from butfor.core.arrays import Floats, as_xy
from butfor.core.errors import CannotTellError
from butfor.core.limits import MAX_FIXED_PARTS, MAX_SAMPLES
from butfor.core.things import Fixed, Patch, Thing, Zone
from butfor.core.tracks import Tracks
from butfor.physics.record import ANGLE, CENTRE, SPIN, VELOCITY, Contact, Record, joined
from butfor.physics.scene import stepping
from butfor.vision.watch import Picture

FEWEST_MOMENTS = 4
FLICKERING = 2  # comings and goings in mid-view, past one for every other object
FASTEST = 8.0  # radii a frame; more is a tracker's slip, and would make every replay crawl
SUNK = 0.08  # radii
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
    gravity_error: float
    zones: tuple[Zone, ...]
    """The user's, and the baskets and pockets that were found."""
    fixed: tuple[Fixed, ...]
    touches: list[Touch]
    oddities: list[Oddity]
    record: Record
    clock: Floats
    """(steps,) the steady time of each step of the record."""
    rate: float
    substeps: int
    pictured: bool
    """Whether the objects were found in pixels, where a marking can pass for one."""
    size_error: float
    """How far the objects' radii may be off, as a share, beyond what contacts show."""
    notes: list[str]

    def is_pushed(self, body: int, time: float) -> bool:
        return False


def observe(tracks: Tracks, picture: Picture | None, zones: Sequence[Zone]) -> Observation:
    """``picture`` is None when there is no picture, as for a table of tracks."""
    size_error = 0.0
    notes: list[str] = []
    tracks = _followed(tracks, notes)
    if picture is None:
        tracks, size_error, remarks = with_contact_sizes(tracks)
        notes += remarks
    given = tracks
    tracks, shown = steady(tracks)
    tracks = _followed(tracks, notes)
    frame = float(np.median(np.diff(tracks.times)))
    courses = courses_of(tracks)
    gravity = gravity_of(tracks.things, courses, picture is not None)
    patches = None if picture is None else picture.solids if gravity else picture.patches
    if gravity and patches is not None:
        stage, fixed, zones = _upright_stage(tracks, courses, patches, zones, frame)
    else:
        stage, fixed = _stage(tracks, courses, patches, zones, frame)
    touches, lone = find_touches(stage)
    unseen = unseen_walls(stage, lone, zones, None if patches is None else tracks.size, fixed)
    if unseen:
        fixed += unseen
        stage = Stage(stage.things, stage.courses, [part.shape for part in fixed], frame)
        if any(part.solidity == 1 for part in unseen):
            touches, lone = find_touches(stage)
            names = dict.fromkeys(part.name for part in unseen if part.solidity == 1)
            notes.append(f"not seen, but inferred from bounces: {', '.join(names)}")
    touches = [t for t in touches if t.other >= 0 or fixed[~t.other].solidity == 1 or t.kinks]
    oddities = [oddity_of(stage, body, kink) for body, kink in lone] + _comings_and_goings(
        stage, tracks
    )

    if (
        sum(oddity.kind in ("appear", "vanish") for oddity in oddities)
        > FLICKERING + len(stage.things) / 2
    ):
        raise CannotTellError(
            "objects keep appearing and vanishing, so they cannot be followed; "
            "use a stretch without cuts, hands or anything else that hides them"
        )

    speed = max(abs(complex(piece.terms[1])) for course in stage.courses for piece in course.pieces)
    fastest = FASTEST * min(thing.shape.girth for thing in stage.things) / frame
    rate, substeps = stepping(stage.things, min(speed, fastest))
    if gravity or not all(thing.shape.is_disc for thing in stage.things):
        rate, substeps = _lasting_rate(stage, min(speed, fastest)), 1
    span = float(tracks.times[-1] - tracks.times[0])
    rate = min(max(rate, 1 / frame), MAX_SAMPLES / len(stage.things) / (span + 2))
    clock = tracks.times[0] + np.arange(math.ceil(span * rate) + 1) / rate
    states = np.stack(
        [
            _states(thing, course, clock)
            for thing, course in zip(stage.things, stage.courses, strict=True)
        ],
        axis=1,
    )
    contacts = joined([_contact(stage, touch, clock) for touch in touches])
    record = Record(
        np.interp(clock, tracks.times, shown) + np.maximum(clock - tracks.times[-1], 0),
        states,
        contacts,
    )
    oddities.sort(key=lambda oddity: oddity.time)
    objects, steadied = (each.select(slice(None), [each.things.index(thing) for thing in stage.things]) for each in (given, tracks))
    return Observation(
        objects,
        steadied,
        stage,
        gravity,
        0.0,
        tuple(zones),
        tuple(fixed),
        touches,
        oddities,
        record,
        clock,
        rate,
        substeps,
        patches is not None,
        size_error,
        notes,
    )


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


def _stage(
    tracks: Tracks, courses: list[Course], patches: Sequence[Patch] | None, zones: Sequence[Zone], frame: float
) -> tuple[Stage, list[Fixed]]:
    """The objects and the visible fixed parts, after telling posts and painted spots from
    objects."""
    things = tracks.things
    parts = [part for patch in patches or () for part in patch.parts]
    if len(parts) > MAX_FIXED_PARTS:
        raise CannotTellError("the background is too cluttered to tell the walls from the floor")
    stage = Stage(things, courses, parts, frame)
    touches, _ = find_touches(stage)
    fixed = (
        judge_patches(stage, patches, touches, zones, tracks.size)
        if patches and tracks.size
        else []
    )
    posts, spots = not_objects(stage, touches, fixed)
    for group, body in enumerate(posts, len(patches or ())):
        thing, course = things[body], courses[body]
        shape = thing.shape.moved(complex(np.mean(course.knots[1])), float(course.angles[0]))
        name = thing.name.replace(thing.shape.noun, "post" if shape.is_disc else "obstacle")
        solidity = 1.0 if shape.is_disc else OBSTACLE
        fixed.append(Fixed(name, shape, thing.colour or (0, 0, 0), solidity=solidity, group=group))
    kept = [body for body in range(len(things)) if body not in posts + spots] or list(
        range(len(things))
    )
    return Stage(
        [things[b] for b in kept], [courses[b] for b in kept], [part.shape for part in fixed], frame
    ), fixed


def _upright_stage(
    tracks: Tracks, courses: list[Course], patches: Sequence[Patch], zones: Sequence[Zone], frame: float
) -> tuple[Stage, list[Fixed], list[Zone]]:
    """The same for a side view, with its baskets among the zones."""
    assert tracks.size
    parts = [patch.parts[0] for patch in patches]
    stage = Stage(tracks.things, courses, parts, frame)
    found = baskets(parts, min(thing.shape.girth for thing in tracks.things))
    zones = [*zones, *(z for z, *_ in found if all(z.name != own.name and z.overlap(own) < z.area / 2 for own in zones))]
    fixed = judge_patches(stage, patches, find_touches(stage)[0], zones, tracks.size, upright=True)
    fixed = named_upright(fixed, tracks.size, {parts[side]: zone.name for zone, *sides in found for side in sides})
    return Stage(tracks.things, courses, [part.shape for part in fixed], frame), fixed, zones


def _lasting_rate(stage: Stage, speed: float) -> float:
    """Steps a second where contacts last, so that a step cannot be made again in substeps. An
    animation whose objects sink into things was made with long steps, and so is its twin."""
    girth = min(thing.shape.girth for thing in stage.things)
    sunk = [
        -stage.gaps(body, other, course.times[[row]])[0] / stage.things[body].shape.girth
        for body, course in enumerate(stage.courses)
        for kink in sorted(course.kinks, key=lambda kink: -abs(kink.change))[:3]
        for row in [min(int(np.searchsorted(course.times, kink.time)), len(course.times) - 1)]
        for other in stage.neighbours(body, float(course.times[row]), 0)
    ]
    coarse = True or np.count_nonzero(np.array(sunk) > SUNK) >= 2
    rate = max(60, speed / girth / (0.8 if coarse else 0.2))
    return math.ceil(rate * stage.frame - 0.01) / stage.frame


def _comings_and_goings(stage: Stage, tracks: Tracks) -> list[Oddity]:
    """Objects that appear or vanish away from the edge of the view."""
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
            time, at = float(course.times[end]), complex(course.points[end])
            room = min((at - low).real, (at - low).imag, (high - at).real, (high - at).imag)
            stride = abs(complex(course.pieces[end].velocity(time))) * stage.frame
            if (
                abs(time - tracks.times[end]) > LOST_FROM * stage.frame
                and room > 1.5 * thing.shape.reach + 2 * stride
            ):
                late = stage.frame * (kind == "vanish")  # it was last seen a frame before it went
                at += complex(course.pieces[end].velocity(time)) * late
                oddities.append(Oddity(kind, body, time + late, at))
    return oddities


def _states(thing: Thing, course: Course, clock: Floats) -> Floats:
    """(steps, 6). An object goes on a little before and after it is seen, as it was going."""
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
        moved = velocities[beyond] * elapsed
        gone = (np.abs(moved) > 2 * thing.shape.reach) | (np.abs(elapsed) > 1.0)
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
