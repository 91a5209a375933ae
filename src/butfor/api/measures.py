"""A clip's objects and their motion, in pixels or in real units."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from butfor.core.answers import SeenObject
from butfor.core.arrays import Points
from butfor.core.colours import colour_name
from butfor.core.units import Units
from butfor.twin.shots import Shot


def velocities_of(shot: Shot) -> Points:
    """(moments, things) in the plane, as the lines and parabolas through the tracks have them;
    NaN at a sighting that they leave out."""
    record = (shot.seen or shot.episode).record
    steps = np.interp(shot.tracks.times, record.times, np.arange(len(record.times)))
    moves = list(map(shot.episode.moves, range(len(shot.tracks.things))))
    return np.asarray(record.velocities[steps.round().astype(int)] * moves)


def pixels_of(shot: Shot, moments: np.ndarray) -> Points:
    """(moments, things) where each is in that moment's own frame."""
    tracks, camera = shot.tracks, shot.episode.camera
    shown = tracks.view.shown(tracks.centres[moments])
    if camera is None:
        return shown
    return np.array(
        [camera(time).shown(row) for time, row in zip(tracks.times[moments], shown, strict=True)]
    )


def objects_of(shot: Shot, number: int, units: Units) -> Iterator[SeenObject]:
    tracks, speeds = shot.tracks, np.abs(velocities_of(shot)) * units.factor(1, -1)
    for column, thing in enumerate(tracks.things):
        seen = np.flatnonzero(~np.isnan(tracks.centres[:, column]))
        ends = seen[[0, -1]]
        first, last = (
            (round(at.real, 2), round(at.imag, 2))
            for at in pixels_of(shot, ends)[:, column].tolist()
        )
        radius = thing.shape.reach * float(tracks.view.zoom(tracks.centres[ends[0], column]))
        since, until = tracks.times[ends].round(3).tolist()
        colour = colour_name(thing.colour) if thing.colour else None
        yield SeenObject(
            thing.name,
            thing.shape.noun,
            colour,
            round(radius, 2),
            first,
            last,
            since,
            until,
            float(f"{np.nanmax(speeds[seen, column], initial=0):.3g}"),
            number,
        )


def track_rows(shots: list[Shot], units: list[Units]) -> Iterator[list[object]]:
    """A header, and a row for each sighting, as ``read_tracks`` takes them."""
    unit, screen = (
        units[0].length,
        any(
            u.metres or s.tracks.view or s.episode.camera for s, u in zip(shots, units, strict=True)
        ),
    )
    header = [
        "time (s)",
        "id",
        f"x ({unit})",
        f"y ({unit})",
        f"vx ({unit}/s)",
        f"vy ({unit}/s)",
        f"speed ({unit}/s)",
    ]
    yield [
        *header,
        f"radius ({unit})",
        "shape",
        "angle (deg)",
        "colour",
        "handled",
        "shot",
        *["screen_x (px)", "screen_y (px)"] * screen,
    ]
    for number, (shot, own) in enumerate(zip(shots, units, strict=True), 1):
        tracks, length, digits = shot.tracks, own.factor(1), 5 if own.metres else 2
        velocities = velocities_of(shot) * own.factor(1, -1)
        pixels = pixels_of(shot, np.arange(len(tracks.times)))
        for moment, column in np.argwhere(~np.isnan(tracks.centres)).tolist():
            thing, at, velocity = (
                tracks.things[column],
                tracks.centres[moment, column] * length,
                velocities[moment, column],
            )
            measures = (
                at.real,
                at.imag,
                velocity.real,
                velocity.imag,
                abs(velocity),
                thing.shape.reach * length,
            )
            yield [
                round(float(tracks.times[moment]) * own.seconds, 6),
                thing.name,
                *("" if np.isnan(each) else round(float(each), digits) + 0.0 for each in measures),
                thing.shape.noun,
                ""
                if thing.shape.is_disc
                else round(float(np.degrees(tracks.angles[moment, column])), 2),
                "#{:02x}{:02x}{:02x}".format(*thing.colour) if thing.colour else "",
                int(tracks.handled is not None and tracks.handled[moment, column]),
                number,
                *[
                    round(float(part), 2)
                    for part in (pixels[moment, column].real, pixels[moment, column].imag)
                    if screen
                ],
            ]
