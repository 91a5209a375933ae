"""Discs and polygons fitted to rims, for many sightings at once."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Floats, Points, as_points, as_xy
from butfor.core.shapes import Shape, centroid, sides_of, signed_area
from butfor.vision.rims import RAYS

ROUND = 0.045  # a rim that strays from a circle by less than this share of the radius is one
RAGGED = 0.12  # of its radius: a rim that usually strays more keeps no shape
FILLS = 0.86  # a rim that fills this share of its enclosing triangle or box is one
RIM_ERROR = 0.35  # pixels; how far a point on a clear rim may stray
LOBED = {2: 0.2, 3: 0.15, 4: 0.085, 5: 0.06, 6: 0.045}  # harmonics of a rim that mean corners
CORNERED = 0.45  # of a disc's misfit: what a polygon must beat, since codecs square off small discs
REGULAR = 0.08  # of its reach: corners this near a regular polygon's are on it
TRIALS = 10  # arcs tried as the true one on a rim that is partly something else


class Circles(NamedTuple):
    centres: Points  # (sightings,)
    radii: Floats
    support: Floats
    """The share of all rays that end on the circle."""


def rim_tolerance(radius: Floats | float) -> Floats:
    """How far, in pixels, a rim's point may be from the outline and still lie on it."""
    return np.asarray(np.maximum(2 * RIM_ERROR, ROUND * np.asarray(radius)))


def fit_circles(points: Points) -> Circles:
    """The circle that most of each rim, (sightings, RAYS) with NaN for hidden, lies on."""
    seen = ~np.isnan(points)
    middle = np.nansum(points, axis=1) / np.maximum(seen.sum(axis=1), 1)
    local = np.where(seen, points - middle[:, None], 0)
    centres, radii = _weighted_circles(local, seen * 1.0)
    on = _on_circle(local, centres, radii) & seen
    mixed = np.flatnonzero(on.sum(axis=1) < 0.9 * seen.sum(axis=1))
    for trial in range(TRIALS if len(mixed) else 0):
        arc = np.roll(np.arange(RAYS) < RAYS * 0.4, trial * RAYS // TRIALS) & seen[mixed]
        centre, radius = _weighted_circles(local[mixed], arc * 1.0)
        near = _on_circle(local[mixed], centre, radius) & seen[mixed]
        near &= (radius < 1.5 * np.abs(local[mixed]).max(axis=1))[:, None]  # not a straight side
        better = near.sum(axis=1) > on[mixed].sum(axis=1)
        on[mixed[better]] = near[better]
    centres, radii = _weighted_circles(local, on * 1.0)
    return Circles(centres + middle, radii, (_on_circle(local, centres, radii) & seen).mean(axis=1))


def _on_circle(points: Points, centres: Points, radii: Floats) -> np.ndarray:
    strays = np.abs(np.abs(points - centres[:, None]) - radii[:, None])
    return np.asarray(strays < rim_tolerance(radii)[:, None])


def _weighted_circles(points: Points, weights: Floats) -> tuple[Points, Floats]:
    """Kasa's linear fit."""
    total = np.maximum(weights.sum(axis=1), 1e-9)
    mean = (weights * points).sum(axis=1) / total
    local = points - mean[:, None]
    squares = weights * (local.real**2 + local.imag**2)
    spread, skew = squares.sum(axis=1), (weights * local**2).sum(axis=1)
    pull = (squares * local).sum(axis=1)
    shift = (spread * pull - skew * pull.conj()) / (spread**2 - np.abs(skew) ** 2 + 1e-9)
    return mean + shift, np.sqrt(spread / total + np.abs(shift) ** 2)


def rough_circles(points: Points) -> Circles:
    """Where each rim is and how large, whatever its shape: a whole one by its area."""
    centres, radii, support = fit_circles(points)
    whole = np.flatnonzero((np.isnan(points).mean(axis=1) < 0.15) & (support < 0.7))
    centres[whole] = _centroids(points[whole])
    radii[whole] = np.abs(_bridged(points[whole]) - centres[whole, None]).mean(axis=1)
    support[whole] = 0.7
    return Circles(centres, np.maximum(radii, 1), support)


def lobes(points: Points) -> Floats:
    """How cornered or long each of (sightings, RAYS) rims is; from 1 on it is no circle."""
    return np.asarray(_harmonics(points).max(axis=1))


def is_lobed(points: Points) -> bool:
    """Whether rims usually have the same corners or long axis."""
    return bool(np.median(_harmonics(points), axis=0).max() > 1)


def _harmonics(points: Points) -> Floats:
    spectrum = np.abs(np.fft.rfft(np.abs(_bridged(points) - _centroids(points)[:, None]), axis=1))
    return np.asarray(
        2 * spectrum[:, list(LOBED)] / (spectrum[:, :1] + 1e-9) / list(LOBED.values())
    )


def shape_of(points: Points, circles: Circles) -> tuple[Shape, float]:
    """One object's shape, from its clearest sightings, and how far its rim usually strays."""
    seen = (~np.isnan(points)).mean(axis=1)
    clear = np.flatnonzero(seen >= np.sort(seen)[len(seen) // 2] - 0.01)
    points, centres = points[clear], circles.centres[clear]

    def with_roughness(shape: Shape) -> tuple[Shape, float]:
        poses = fit_poses(shape, 0.05 * shape.girth, points, centres)
        strays, _ = _strays(shape, _bridged(points) - poses.centres[:, None], poses.angles)
        return shape, float(np.median(np.abs(strays[~np.isnan(points)])))

    disc = with_roughness(Shape.disc(float(np.median(circles.radii[clear]))))
    if is_lobed(points) and (polygon := _polygon(points)):
        cornered = with_roughness(_trued(polygon, points, centres))
        return cornered if cornered[1] < CORNERED * disc[1] else disc
    return disc


def _polygon(points: Points) -> Shape | None:
    rims = [rim[~np.isnan(rim)] for rim in points[:: len(points) // 15 + 1]]
    hulls = [cv2.convexHull(as_xy(rim).astype("f4")) for rim in rims if len(rim) > 4]
    if not hulls:
        return None
    hull = sorted(hulls, key=cv2.contourArea)[len(hulls) // 2]
    area = cv2.contourArea(hull)
    enclosing = (cv2.minEnclosingTriangle(hull)[1], cv2.boxPoints(cv2.minAreaRect(hull)))
    corners = min(enclosing, key=cv2.contourArea)
    if area < FILLS * cv2.contourArea(corners):
        if area > FILLS * math.pi * cv2.minEnclosingCircle(hull)[1] ** 2 or area < 1:
            return None  # a blurred or ragged disc
        corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
    outline = tuple(as_points(corners.reshape(-1, 2)).tolist())
    if len(outline) < 3:
        return None
    outline = outline if signed_area(outline) > 0 else outline[::-1]
    shrink = math.sqrt(area * 1.02 / signed_area(outline))  # the rays miss the corners' tips
    return Shape(tuple((corner - centroid(outline)) * shrink for corner in outline))


def crossings_of(headings: Points, through: Points) -> Points:
    """Where each of some lines crosses the one before it."""
    before = np.roll(headings, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = ((np.roll(through, 1) - through) / before).imag / (headings / before).imag
        return np.asarray(through + share * headings)


def _trued(shape: Shape, points: Points, centres: Points) -> Shape:
    """A rough polygon with its sides on the rims' points; a regular one, if it nearly is."""
    for _ in range(2):
        poses = fit_poses(shape, 0.05 * shape.girth, points, centres)
        local = ((points - poses.centres[:, None]) * np.exp(-1j * poses.angles)[:, None]).ravel()
        local = local[~np.isnan(local)]
        lines = []
        for start, end in sides_of(shape.corners):
            along = (local - start) / (end - start)
            near = (np.abs(along.real - 0.5) < 0.35) & (
                np.abs(along.imag * (end - start)) < 0.15 * shape.girth + 0.5
            )
            if near.sum() < 10:
                return shape
            fit = cv2.fitLine(as_xy(local[near]).astype("f4"), cv2.DIST_HUBER, 0.3, 0.01, 0.01)
            lines.append(as_points(fit.reshape(2, 2)))
        outline = tuple(crossings_of(*np.array(lines).T).tolist())
        if not np.abs(np.array(outline) - shape.corners).max() < 0.5 * shape.girth:
            return shape
        shape = Shape(tuple(corner - centroid(outline) for corner in outline))
    regular = np.array(Shape.regular(len(shape.corners), 1).corners)
    placed = regular * (np.array(shape.corners) / regular).mean()
    nearly = np.abs(placed - shape.corners).max() < REGULAR * shape.reach
    return Shape(tuple((regular * abs(placed[0])).tolist())) if nearly else shape


class Poses(NamedTuple):
    centres: Points  # (sightings,)
    angles: Floats
    doubt: Floats
    """The centre's error over that of a whole, clean rim."""
    agreement: Floats
    """The share of the visible rim that lies on the shape."""


def fit_poses(shape: Shape, roughness: float, points: Points, centres: Points) -> Poses:
    """Where a known shape is in each sighting: Gauss-Newton, with stray points weighted down."""
    seen = ~np.isnan(points)
    if not shape.is_disc:
        centres = _centroids(points)
    points = np.where(seen, points, centres[:, None] + 1)
    angles = _rough_angles(shape, points - centres[:, None], seen)
    tolerance = max(float(rim_tolerance(shape.reach)), 2.5 * roughness)
    for scale in (3.0, 1.5, 1.0, 1.0) if shape.is_disc else (6.0, 4.0, 3.0, 2.0, 1.0, 1.0):
        arms = points - centres[:, None]
        strays, normals = _strays(shape, arms, angles)
        weights = seen / (1 + (strays / (scale * tolerance / 2)) ** 2) ** 2
        slopes = np.stack([normals.real, normals.imag, (arms.conj() * normals).imag], axis=1)
        weighted = slopes * weights[:, None]  # (sightings, 3, RAYS)
        normal = weighted @ slopes.transpose(0, 2, 1) + 1e-3 * np.eye(3)
        move = np.linalg.solve(normal, weighted @ strays[:, :, None])[:, :, 0]
        centres = centres + move[:, 0] + 1j * move[:, 1]
        angles = angles + move[:, 2] * (not shape.is_disc)
    xx, yy, xy = normal[:, 0, 0], normal[:, 1, 1], normal[:, 0, 1]
    weakest = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    agreement = ((np.abs(strays) < 1.5 * tolerance) & seen).sum(axis=1) / seen.sum(axis=1).clip(1)
    return Poses(
        centres, np.unwrap(angles, period=shape.period), np.sqrt(RAYS / 2 / weakest), agreement
    )


def _strays(shape: Shape, arms: Points, angles: Floats) -> tuple[Floats, Points]:
    """How far outside the shape each point is, and the outward normal there."""
    if shape.is_disc:
        distances = np.abs(arms) + 1e-9
        return distances - shape.radius, arms / distances
    corners = np.array(shape.corners)
    normals = -1j * np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    turn = np.exp(1j * angles)[:, None]
    outside = (((arms / turn)[:, :, None] - corners) * normals.conj()).real
    return outside.max(axis=2), normals[outside.argmax(axis=2)] * turn


def _bridged(points: Points) -> Points:
    """Each rim with its hidden points replaced by the last one seen."""
    latest = np.maximum.accumulate(np.where(np.isnan(points), -1, np.arange(RAYS)), axis=1)
    return np.take_along_axis(points, np.where(latest < 0, latest[:, -1:], latest), axis=1)


def _centroids(points: Points) -> Points:
    """The centre of the area within each rim."""
    rim = _bridged(points)
    following = np.roll(rim, -1, axis=1)
    slices = (rim.conj() * following).imag
    centres: Points = ((rim + following) * slices).sum(axis=1) / (3 * slices.sum(axis=1) + 1e-9)
    return centres


def _rough_angles(shape: Shape, arms: Points, seen: np.ndarray) -> Floats:
    if shape.is_disc:
        return np.zeros(len(arms))
    tried = np.linspace(0, math.tau, 24, endpoint=False)
    misfits = [(np.abs(_strays(shape, arms, np.array([a]))[0]) * seen).sum(axis=1) for a in tried]
    return np.asarray(tried[np.argmin(misfits, axis=0)])
