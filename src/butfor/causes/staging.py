"""What is on the stage: which things are objects, and which parts of the scenery are solid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from butfor.causes.contacts import Stage, find_touches
from butfor.causes.courses import Course, courses_of
from butfor.causes.cushions import table_of
from butfor.causes.gravity import baskets, gravity_of, named_upright
from butfor.causes.pockets import holes
from butfor.causes.pushes import find_shoves
from butfor.causes.resting import never_moves, not_objects
from butfor.causes.scenery import OBSTACLE, judge_patches
from butfor.causes.unseen_walls import unseen_walls
from butfor.core.errors import CannotTellError
from butfor.core.limits import MAX_FIXED_PARTS
from butfor.core.things import Fixed, Patch, Zone, numbered
from butfor.core.tracks import Tracks

if TYPE_CHECKING:
    from butfor.vision.watch import Picture

BLUR = 0.3  # radii


def set_stage(
    tracks: Tracks, picture: Picture | None, zones: list[Zone], notes: list[str]
) -> tuple[Stage, list[Fixed], list[Zone], complex]:
    """The stage, its fixed parts, the zones with those that were found, and gravity."""
    courses, frame = courses_of(tracks), float(np.median(np.diff(tracks.times)))
    if picture and picture.pockets is not None:
        fixed, pockets = table_of(tracks, courses, picture.pockets)
        return (
            Stage(tracks.things, courses, [part.shape for part in fixed], frame, BLUR),
            fixed,
            zones + pockets,
            0j,
        )
    gravity = 0j if tracks.view else gravity_of(tracks.things, courses, picture is not None)
    if gravity and picture:
        stage, fixed, zones = _upright_stage(tracks, courses, picture.solids, zones, frame)
    else:
        patches = picture.patches if picture else None
        if patches is not None:
            tracks, courses, patches, pockets = _without_holes(tracks, courses, patches, zones)
            zones = zones + pockets
        stage, fixed = _stage(
            tracks,
            courses,
            patches,
            [zone.flattened() for zone in zones],
            frame,
        )
    stage.gravity = gravity
    touches, lone = find_touches(stage)
    objects = tracks.select(slice(None), [tracks.things.index(thing) for thing in stage.things])
    shoved = {kink for shove in find_shoves(stage, objects, touches, lone) for kink in shove.kinks}
    lone = [(body, kink) for body, kink in lone if kink not in shoved]
    unseen = unseen_walls(
        stage, lone, [zone.flattened() for zone in zones], tracks.size if picture else None, fixed
    )
    if gravity:  # a side that has a wall in view needs no other, and nothing bounces off the sky
        unseen = [
            replace(p, name="ground") if p.name == "bottom wall" else p
            for p in unseen
            if p.name != "top wall" or p.solidity == 1
        ]
        unseen = [part for part in unseen if all(part.name != known.name for known in fixed)]
    if names := dict.fromkeys(part.name for part in unseen if part.solidity == 1):
        notes.append(f"not seen, but inferred from bounces: {', '.join(names)}")
    fixed += unseen
    return (
        Stage(stage.things, stage.courses, [part.shape for part in fixed], frame, gravity=gravity),
        fixed,
        zones,
        gravity,
    )


def _without_holes(
    tracks: Tracks, courses: list[Course], patches: list[Patch], zones: list[Zone]
) -> tuple[Tracks, list[Course], list[Patch], list[Zone]]:
    """A hole has passed for a patch, or for a disc at rest. One that the user has boxed is
    theirs."""
    discs = [
        Zone("", *thing.shape.moved(complex(course.points[0])).bounds)
        if never_moves(thing, course)
        else None
        for thing, course in zip(tracks.things, courses, strict=True)
    ]
    found = holes(tracks, courses, [*filter(None, discs), *(patch.box for patch in patches)])
    kept = [body for body, box in enumerate(discs) if box not in found]
    own = [
        box
        for box in found
        if not any(
            zone.holds(np.array(box.middle)) and zone.name.casefold() == "pocket" for zone in zones
        )
    ]
    pockets = [
        replace(box, name=name, swallows=True)
        for box, name in zip(own, numbered(["pocket"] * len(own)), strict=True)
    ]
    return (
        tracks.select(slice(None), kept),
        [courses[b] for b in kept],
        [p for p in patches if p.box not in found],
        pockets,
    )


def _stage(
    tracks: Tracks,
    courses: list[Course],
    patches: Sequence[Patch] | None,
    zones: Sequence[Zone],
    frame: float,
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
    tracks: Tracks,
    courses: list[Course],
    patches: Sequence[Patch],
    zones: Sequence[Zone],
    frame: float,
) -> tuple[Stage, list[Fixed], list[Zone]]:
    """The same for a side view, with its baskets among the zones."""
    assert tracks.size
    parts = [patch.parts[0] for patch in patches]
    stage = Stage(tracks.things, courses, parts, frame)
    found = baskets(parts, min(thing.shape.girth for thing in tracks.things))
    zones = [
        *zones,
        *(
            z
            for z, *_ in found
            if all(z.name != own.name and z.overlap(own) < z.area / 2 for own in zones)
        ),
    ]
    fixed = judge_patches(stage, patches, find_touches(stage)[0], zones, tracks.size, upright=True)
    fixed = named_upright(
        fixed, tracks.size, {parts[side]: zone.name for zone, *sides in found for side in sides}
    )
    return Stage(tracks.things, courses, [part.shape for part in fixed], frame), fixed, zones
