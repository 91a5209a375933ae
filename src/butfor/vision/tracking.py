"""Frames to tracks."""

from __future__ import annotations

import numpy as np

from butfor.core.arrays import Flags, Points
from butfor.core.errors import CannotTellError
from butfor.core.limits import MAX_OBJECTS, MAX_SAMPLES
from butfor.core.things import Thing, name_things
from butfor.core.tracks import Tracks
from butfor.core.views import SQUARE_ON, View
from butfor.vision.background import Backdrop
from butfor.vision.balls import balls_among
from butfor.vision.footage import Footage
from butfor.vision.looks import Look, as_rgb, ball_looks, pixels_of
from butfor.vision.objects import Sighted, plain_objects, rigid_objects, usable
from butfor.vision.rims import RimFinder
from butfor.vision.sightings import Sightings, sight
from butfor.vision.spheres import Cloth, SphereFinder
from butfor.vision.survey import Survey

MIDDLE = 0.5 + 0.5j  # from a pixel's index
WITHIN_REACH = 1.0  # radii between an object's rim and a hand that may be touching it


def track(footage: Footage, backdrop: Backdrop, seen: Survey, scale: float = 1.0) -> Tracks:
    """The tracks of the rigid objects, in pixels times ``scale``."""
    stride = int(np.clip(backdrop.sensitivity.radius / 7, 1, 4))
    finder = RimFinder(backdrop.image, backdrop.sensitivity, stride)
    sightings = sight(footage.stream(), finder, backdrop.radius)
    if backdrop.sensitivity.plain:
        shown = set(sightings.times.tolist())
        objects = plain_objects(
            sightings, (f for t, f in footage.stream() if t in shown), backdrop.image
        )
    else:
        objects = rigid_objects(sightings)
    size = complex(*backdrop.image.shape[1::-1])
    return _tracks(objects, sightings, seen, SQUARE_ON, footage.flattened, size, scale)


def track_balls(footage: Footage, cloth: Cloth, seen: Survey, scale: float = 1.0) -> Tracks:
    """The same for balls on a cloth, in its plane."""
    sightings, view = (
        sight(footage.stream(), SphereFinder(cloth), cloth.radius, False),
        cloth.surface.view,
    )
    objects = balls_among(sightings, view, cloth.radius)
    return _tracks(objects, sightings, seen, view, view, cloth.surface.size, scale)


def _tracks(
    objects: list[Sighted],
    sightings: Sightings,
    seen: Survey,
    framed: View,
    view: View,
    size: complex,
    scale: float,
) -> Tracks:
    """``framed`` leads from the plane to the frames that were tracked, and ``view`` to the
    video's."""
    times = sightings.times
    if len(objects) > MAX_OBJECTS or len(objects) * len(times) > MAX_SAMPLES:
        raise CannotTellError(f"{len(objects)} objects over {len(times)} frames is past the limits")
    centres = np.full((len(times), len(objects)), np.nan, complex)
    angles, doubt = np.zeros(centres.shape), np.ones(centres.shape)
    for column, (rows, _, _, poses) in enumerate(objects):
        good = usable(poses)
        at = rows[good], column
        centres[at], angles[at] = poses.centres[good] + MIDDLE, poses.angles[good]
        doubt[at] = np.maximum(1, poses.doubt[good] / np.median(poses.doubt[good])) ** 2
    places, zooms = framed.shown(centres) - MIDDLE, framed.zoom(np.nan_to_num(centres))
    looks = [Look(as_rgb(sighted.colour), False) for sighted in objects]
    if framed and objects:
        rows = np.searchsorted(times, seen.times).clip(max=len(times) - 1)
        there = np.where((times[rows] == seen.times)[:, None], places[rows], np.nan)
        looks = ball_looks(
            [
                pixels_of(
                    seen.frames,
                    there[:, column],
                    zooms[rows, column] * sighted.shape.girth,
                    sighted.colour,
                )
                for column, sighted in enumerate(objects)
            ]
        )
    shapes = [sighted.shape.scaled(scale) for sighted in objects]
    names = name_things(
        [(look.colour, shape) for look, shape in zip(looks, shapes, strict=True)],
        [look.striped for look in looks],
    )
    things = tuple(
        Thing(name, shape, look.colour)
        for name, look, shape in zip(names, looks, shapes, strict=True)
    )
    reaches = zooms * [sighted.shape.reach for sighted in objects]
    return Tracks(
        things,
        times,
        centres * scale,
        angles,
        doubt,
        (size.real * scale, size.imag * scale),
        scale,
        view.scaled(scale, scale),
        _handled(sightings.large, places, reaches),
    )


def _handled(large: list[Points], places: Points, reaches: np.ndarray) -> Flags:
    """(moments, things) whether something large that is no object is at hand, then or just after:
    a cue is seen where the ball was."""
    handled = np.zeros(places.shape, bool)
    for moment, points in enumerate(large):
        apart = np.abs(points[:, None] - places[moment]) - reaches[moment]
        points = points[~(apart < 0.35 * reaches[moment] + 2).any(axis=1)]
        if len(points) > 3:
            lately = slice(max(moment - 2, 0), moment + 1)
            nearest = np.abs(points[:, None, None] - places[lately]).min(axis=0)
            handled[lately] |= nearest < (1 + WITHIN_REACH) * reaches[lately]
    return handled
