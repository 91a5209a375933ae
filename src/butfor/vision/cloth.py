"""A table's cloth without what lies on it, and the size of the balls there."""

from __future__ import annotations

import cv2
import numpy as np

from butfor.core.arrays import Flags, Floats, Image, Points, as_points, as_xy
from butfor.core.shapes import centroid, signed_area
from butfor.vision.blobs import changed
from butfor.vision.floor import shade_and_tint
from butfor.vision.outlines import fit_circles
from butfor.vision.rims import DIRECTIONS, Rims, sample
from butfor.vision.spheres import (
    FREE,
    TINTED,
    TOLERANCE,
    Cloth,
    SphereFinder,
    edges_of,
    foreign,
    without_shadows,
)
from butfor.vision.surface import Surface, like_cloth

SMALLEST = 3.0  # pixels of radius
OVAL = 1.1  # the ratio of axes from which a round thing looks foreshortened


def lying_on(surface: Surface, background: Image, frames: list[Image]) -> Cloth | Surface:
    """The cloth, if balls of one size lie on it. Or else the surface, with the proportions that
    make flat discs on it round."""
    inside = surface.mask(background.shape)
    image = np.where(inside[..., None] > 0, _smoothed(background, inside), background)
    islands = [
        (frame, outline)
        for frame in frames[:: len(frames) // 2 or 1]
        for outline in _islands(frame, image, inside)
    ]
    if not len(surface.pockets):
        shown = [np.linalg.eigvalsh(_spread(outline)) for _, outline in islands]
        if shown and np.median([np.sqrt(long / short) for short, long in shown]) > OVAL:
            flat = [np.diag(_spread(surface.view.flat(outline))) for _, outline in islands]
            return surface._replace(
                aspect=surface.aspect * float(np.median([np.sqrt(y / x) for x, y in flat]))
            )
    radius = _ball_radius(islands, image, surface)
    if not radius:
        return surface
    # What is neither cloth nor a ball, and never shows cloth, is part of the table: a pocket.
    rows, columns = np.nonzero(changed(background, image, TOLERANCE))
    stays = np.ones(len(rows), bool)
    for frame in frames:
        pixels, cloth = frame[rows, columns], image[rows, columns]
        stays &= np.abs(pixels.astype(np.int16) - cloth).max(axis=1) > TOLERANCE / 2
    fixture = np.zeros(inside.shape, np.uint8)
    fixture[rows[stays], columns[stays]] = 1
    finder = SphereFinder(Cloth(surface, image, radius))
    resting = finder.rims(background, finder.change(background))
    resting = resting.take(np.flatnonzero(~_table_parts(resting, Cloth(surface, image, radius))))
    for seed, depth in zip(resting.seeds.tolist(), resting.depths.tolist(), strict=True):
        cv2.circle(
            fixture, (round(seed.real), round(seed.imag)), round(1.25 * depth + 1), 0, cv2.FILLED
        )
    image[fixture > 0] = background[fixture > 0]
    return Cloth(surface, image, radius)


def _table_parts(found: Rims, cloth: Cloth) -> Flags:
    """Which roundish things are rather a pocket, its lining or a cushion's shadow: those that lie
    where such things do, have no colour of their own, and are not round all round."""
    size, pockets, at = (
        cloth.surface.size,
        cloth.surface.pockets,
        cloth.surface.view.flat(found.seeds),
    )
    sites = pockets.real * size.real + 1j * pockets.imag * size.imag
    room = np.min([at.real, at.imag, (size - at).real, (size - at).imag], axis=0) / cloth.radius
    away = np.abs(at[:, None] - sites).min(axis=1, initial=np.inf) / cloth.radius
    usual = sample(cloth.image, cloth.surface.corners.mean(keepdims=True)[None])[0, 0]
    own = np.cross(usual, [1.0, 1.0, 1.0]) + 1e-6  # neither the cloth's colour nor grey
    drab = np.abs(found.colours @ own) < TINTED / 2 * np.linalg.norm(own)
    drab &= found.colours @ (usual - usual.mean()) > 0
    whole = ((~np.isnan(found.lengths)).mean(axis=1) > 0.75) & (found.attached <= FREE / 2)
    drab &= (room < 2.2) | (away < 4) | ((room < 4) & (found.attached > FREE / 3))
    return np.asarray(~whole & ((room < 1.3) | (away < 2.8) | drab))


def _smoothed(background: Image, inside: Image) -> Image:
    """The cloth's colour at every place, whatever lies there."""
    shrink = max(2, background.shape[1] // 256)
    small, within = (
        np.ascontiguousarray(each[shrink // 2 :: shrink, shrink // 2 :: shrink])
        for each in (background, inside)
    )
    smooth = np.broadcast_to(np.median(small[within > 0], axis=0), small.shape).astype("f4")
    for width, strict in ((41, False), (15, True), (7, True)):
        known = (within > 0) & (
            foreign(small, smooth) == 0 if strict else like_cloth(small, smooth)
        )
        known &= shade_and_tint(small, smooth)[0] > (0.8 if strict else 0.6)
        weights = known[..., None].astype("f4") + np.float32(1e-3)
        total = cv2.blur(np.where(known[..., None], small, smooth) * weights, (width, width))
        smooth = total / cv2.blur(weights, (width, width))[..., None]
    return cv2.resize(smooth.round().astype(np.uint8), background.shape[1::-1])


def _islands(frame: Image, cloth: Image, inside: Image) -> list[Points]:
    """The outlines of the small, compact things on the cloth."""
    mask, found = without_shadows(frame, cloth, changed(frame, cloth, TOLERANCE) & inside), []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull, reach = cv2.convexHull(contour), cv2.minEnclosingCircle(contour)[1]
        if (
            SMALLEST < reach < min(mask.shape) / 10
            and cv2.contourArea(hull) > 0.4 * np.pi * reach**2
        ):
            found.append(as_points(hull[:, 0]))
    return found


def _spread(outline: Points) -> Floats:
    """(2, 2) the second moments of the area within it."""
    moments = cv2.moments(as_xy(outline).astype("f4"))
    return np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])


def _ball_radius(islands: list[tuple[Image, Points]], cloth: Image, surface: Surface) -> float:
    """The commonest size, in the plane, of the round things on the cloth."""
    view, pocketed, sizes, weights = surface.view, len(surface.pockets) > 0, [], []
    for frame, outline in islands[:60]:
        middle, area = centroid(tuple(outline)), abs(signed_area(tuple(outline)))
        radii: Floats = np.sqrt([area / np.pi]) + 0.5
        centres, at = np.array([middle]), complex(view.flat(middle))
        if (
            pocketed
            and min(at.real, at.imag, (surface.size - at).real, (surface.size - at).imag)
            < 2 * radii[0]
        ):
            continue
        for _ in range(2):
            centres, radii, support = fit_circles(
                centres[:, None] + edges_of(frame, cloth, centres, radii) * DIRECTIONS
            )
            if support[0] < 0.5:
                break
        else:
            sizes.append(float(radii[0] / view.zoom(at)))
            weights.append(float(support[0] ** 2 * radii[0]))
    if not sizes:
        return 0.0
    alike = np.abs(np.log(np.divide.outer(sizes, sizes))) < 0.15
    usual = alike[(alike @ weights).argmax()]
    return (
        float(np.median(np.array(sizes)[usual]))
        if pocketed or usual @ np.array(weights) > 0.8 * sum(weights)
        else 0.0
    )
