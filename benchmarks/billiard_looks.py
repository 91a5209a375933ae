"""Films a billiard stroke through a pinhole camera, with a random view, cloth, player and noise."""

from functools import lru_cache, partial
from itertools import pairwise, product

import av
import cv2
import numpy as np
from billiard_worlds import CUSHION, RATE, cushions, mirrored, pockets, run

COLOURS = {
    "white": (240, 236, 218),
    "black": (22, 22, 25),
    "yellow": (240, 195, 30),
    "blue": (25, 55, 165),
    "red": (205, 35, 30),
    "purple": (90, 40, 130),
    "orange": (240, 115, 25),
    "green": (15, 110, 65),
    "brown": (115, 45, 30),
}
CLOTHS = {"green": (35, 130, 75), "blue": (50, 135, 200), "red": (150, 35, 45), "gray": (130,) * 3}
RAILS = [(110, 62, 32), (160, 110, 62), (62, 32, 24), (32, 32, 36)]
FLOORS = [(70, 70, 78), (135, 100, 70), (40, 50, 90), (110, 40, 40), (165, 160, 150)]
SKINS = [(228, 180, 150), (195, 140, 105), (115, 75, 55)]
VIEWS = {  # the ranges of the bearing and of the tilt, in degrees
    "overhead": ((88, 92), (0, 6)),
    "end": ((-4, 4), (42, 60)),
    "side": ((85, 95), (25, 55)),
    "corner": ((25, 65), (35, 60)),
}
SIZES = [(1024, 576)] * 3 + [(960, 540), (1280, 720)]
NOSE, RAIL = 1.3, 6.5  # the cushions' height, and how far out the rails reach, in ball radii
FALL = 0.2  # seconds in which a pocketed ball sinks from view


def lift(at, height):
    return np.stack(np.broadcast_arrays(np.real(at), np.imag(at), height), -1)


def outline(table, radii):
    return np.array(mirrored(table.length * (0.5 + 0.25j) + radii * table.radius * (1 + 1j)))


class Camera:
    """Framed so that the table takes up `fill` of the picture. Pixel centres are whole numbers."""

    def __init__(self, table, look):
        turn, tilt = np.exp(1j * np.radians(look["bearing"])), np.radians(look["tilt"])
        forward, right = -lift(turn * np.sin(tilt), np.cos(tilt)), lift(1j * turn, 0)
        self.axes = np.array([right, np.cross(forward, right), forward])
        self.eye = -forward * look["distance"] * table.length
        self.focal, self.middle = 1, 0
        corners, _ = self.project(lift(outline(table, RAIL), 0))
        self.focal = look["fill"] * min(look["size"] / np.ptp(corners, axis=0))
        self.middle = (look["size"] - self.focal * (corners.min(0) + corners.max(0))) / 2

    def project(self, points):
        """Their pixels, and the pixels to a metre at each."""
        seen = (points - self.eye) @ self.axes.T
        return self.middle + self.focal * seen[..., :2] / seen[..., 2:], self.focal / seen[..., 2]

    def rays(self, left, top, right, bottom):
        x = (np.arange(left, right) - self.middle[0]) / self.focal
        y = (np.arange(top, bottom) - self.middle[1]) / self.focal
        rays = lift(x + 1j * y[:, None], 1) @ self.axes
        return rays / np.sqrt(np.einsum("...i,...i", rays, rays))[..., None]

    def meet(self, rays, height):
        """Where rays meet a level plane."""
        far = (height - self.eye[2]) / np.minimum(rays[..., 2], -0.02)
        return complex(*self.eye[:2]) + far * (rays[..., 0] + 1j * rays[..., 1])


def random_look(rng, table):
    def pick(options):
        return list(options)[rng.integers(len(options))]

    words = list(COLOURS)
    rack = [("black", False), *product(words[2:], (False, True))]
    rack = [rack[index] for index in rng.permutation(15)] + [("red", False)] * 4
    look = {
        "balls": [("white", False), *rack][: len(table.places)],  # (colour, is striped)
        "cloth": pick([*CLOTHS, "green", "blue"]),
        "rail": pick(RAILS),
        "floor": pick(FLOORS),
        "skin": pick(SKINS),
        "sleeve": pick([(28, 28, 32), (220, 220, 225), (45, 65, 120), (140, 35, 40)]),
        "arrives": rng.uniform(-0.6, table.strike - 0.3),
        "lingers": rng.uniform(0.3, 1.3),
        "fps": pick([25, 30]),
        "shutter": rng.uniform(0.15, 0.5),
        "noise": rng.uniform(1, 4),
        "quality": int(rng.integers(19, 29)),
        "scoreboard": rng.random() < 0.4,
        "title_frames": int(rng.integers(2, 8)) if rng.random() < 0.15 else 0,
        "shake": rng.uniform(2, 5) if rng.random() < 0.25 else 0,
    }
    while True:
        look["view"], look["size"] = pick(VIEWS), pick(SIZES)
        look["bearing"], look["tilt"] = (rng.uniform(*span) for span in VIEWS[look["view"]])
        look["distance"], look["fill"] = rng.uniform(1, 2), rng.uniform(0.78, 0.93)
        _, scales = Camera(table, look).project(lift(outline(table, 0), 0))
        if 2 * table.radius * scales.min() >= 10:
            return look


def background(rng, table, look, camera):
    """The empty table, and how much of each pixel is the top of a rail or cushion, or a hole."""
    (width, height), r = look["size"], table.radius
    ring, rays = np.exp(2j * np.pi * np.arange(40) / 40), camera.rays(0, 0, width, height)
    cloth, rail, top = np.array(CLOTHS[look["cloth"]]), np.array(look["rail"]), NOSE * r
    canvas = np.zeros((2 * height, 2 * width, 3), np.uint8)
    kinds = np.zeros_like(canvas)  # table, top, hole

    def fill(points, heights, colour, kind=(255, 0, 0)):
        pixels, _ = camera.project(np.vstack([lift(np.array(points), z) for z in heights]))
        hull = cv2.convexHull(np.int32((2 * pixels + 0.5) * 16))
        for image, paint in ((canvas, colour), (kinds, kind)):
            cv2.fillConvexPoly(image, hull, [float(value) for value in paint], shift=4)

    def grain(at, across, down):
        x, y = np.float32([at.real / across + 128, at.imag / down + 128]) % 255
        return cv2.remap(rng.standard_normal((256, 256), np.float32), x, y, cv2.INTER_LINEAR)

    inner, outer, raised = outline(table, CUSHION), outline(table, RAIL), (255, 255, 0)
    fill(0.85 * outer, [-0.75, -0.2], (18, 16, 16))
    fill(outer, [-0.2, top], 0.5 * rail)
    fill(inner, [0, top], cloth)
    fill(0.006 * ring - table.length / 4, [0], rng.choice([30, 215]) * np.ones(3))
    for cushion in cushions(table):
        fill(cushion, [0, top], 0.55 * cloth)
        fill(cushion, [top], 1.08 * cloth, raised)
    for a, b in pairwise([0, 1, 2, 3, 0]):
        fill([inner[a], inner[b], outer[a], outer[b]], [top], rail, raised)
    step, out = table.length / 8, 4 * r
    marks = [step * (i + 2j) + 1j * out for i in (1, 2, 3)]
    for mark in [*marks, 4 * step + out, step * (4 + 1j) + out]:
        for at in mirrored(mark):
            fill(at + 0.009 * ring[::10], [top], (225, 220, 200), raised)
    for at, size in pockets(table):
        fill(at + size * ring, [0.4 * top, top], (12, 11, 11), (255, 0, 255))
    canvas, kinds = (
        cv2.resize(image, look["size"], interpolation=cv2.INTER_AREA) / np.float32(255)
        for image in (canvas, kinds)
    )
    bed, ground, tile = camera.meet(rays, top), camera.meet(rays, -0.75), rng.uniform(0.3, 0.7)
    wood = (abs(bed.real) > inner[0].real) | (abs(bed.imag) > inner[0].imag)
    lamp = complex(*rng.normal(0, 0.15, 2))
    light = 1.05 - rng.uniform(0.3, 0.8) * abs(bed / table.length - lamp) ** 2
    light += 0.015 * (grain(bed, 0.4, 0.4) + grain(bed, 0.005, 0.005))
    light += 0.07 * wood * grain(bed, 0.2, 0.008)
    floor = 0.85 + 0.06 * (grain(ground, 0.02, 0.02) + grain(ground, 0.7, 0.12))
    floor -= rng.uniform(0, 0.3) * ((ground.real // tile + ground.imag // tile) % 2)
    image = 255 * canvas * light.clip(0.4)[..., None]
    image += (1 - kinds[..., :1]) * floor[..., None] * look["floor"]
    return image.clip(0, 255).astype(np.uint8), kinds[..., 1], kinds[..., 2]


def poses(rng, table):
    """From the stroke on, each ball's centre (steps, balls, 3) and axes (steps, balls, 3, 3)."""
    places, spins, _, drops = run(table)
    steps = round((table.duration - table.strike + 0.1) * RATE)
    places, spins = (rows[np.arange(steps).clip(max=len(rows) - 1)] for rows in (places, spins))
    centres, clock = lift(places, table.radius), table.strike + np.arange(steps) / RATE
    for ball, time in drops.items():
        hole = min((at for at, _ in pockets(table)), key=lambda at: abs(at - places[-1, ball]))
        fallen = ((clock - time) / FALL).clip(0, 1)[:, None]
        centres[:, ball] += (2 * fallen).clip(0, 1) * lift(hole - places[-1, ball], 0)
        centres[:, ball, 2:] -= 4 * table.radius * fallen**2
    turned = np.linalg.qr(rng.normal(size=(len(table.places), 3, 3)))[0]
    axes = []
    for row in lift(1j * spins / table.radius / RATE, 0):
        axes.append(turned.copy())
        for ball in np.flatnonzero(row.any(axis=1)):
            turned[ball] = cv2.Rodrigues(row[ball])[0] @ turned[ball]
    return centres, np.array(axes)


def sprite(table, camera, masks, ball, centres, axes):
    """A window, and in it the shadow and the ball as (what shows through, what is added).
    `centres` and `axes` are the ball's while the shutter is open."""
    r, (colour, is_striped) = table.radius, ball
    pixels, scales = camera.project(centres)
    reach, size = 2.4 * r * scales[0], masks[0].shape[::-1]
    left, top = np.int32(pixels.min(0) - reach).clip(0, size)
    right, bottom = np.int32(pixels.max(0) + reach).clip(0, size)
    window, rays = np.s_[top:bottom, left:right], camera.rays(left, top, right, bottom)
    raised, hole = (mask[window] for mask in masks)
    cover, paint = np.zeros(raised.shape), np.zeros(rays.shape)
    for centre, turned in zip(centres, axes, strict=True):
        offset = (centre - camera.eye) / r
        along = rays @ offset
        miss = offset @ offset - along**2
        on = miss < 1.4
        normal = rays[on] * (along[on] - np.sqrt((1 - miss[on]).clip(0)))[:, None] - offset
        alpha, height = (1 - np.sqrt(abs(miss[on]))) * r * scales[0], centre[2] / r + normal[:, 2]
        alpha = (alpha + 0.5).clip(0, 1) * (1 - raised[on] * (height < NOSE))
        alpha *= np.where(height < 0, hole[on], 1) * min(1, 1 + centre[2] / r / 3)
        local = abs(normal @ turned)
        pale = np.maximum(local[:, 0] - 0.91, is_striped * local[:, 2] - 0.56) * 20 + 0.5
        pale = np.where(local[:, 0] > 0.985, 0.3, pale.clip(0, 1))[:, None]
        tint = (1 - pale) * COLOURS[colour] + pale * COLOURS["white"]
        lamp = np.array([0.2, -0.25, 0.95])
        gleam = lamp - offset / np.linalg.norm(offset)
        gleam = (normal @ gleam / np.linalg.norm(gleam)).clip(0, 1) ** 70
        tint = tint * (0.45 + 0.58 * (normal @ lamp).clip(0))[:, None] + 170 * gleam[:, None]
        cover[on] += alpha / len(centres)
        paint[on] += alpha[:, None] * tint.clip(0, 255) / len(centres)
    x, y, z = centres.mean(0)
    away = abs(camera.meet(rays, 0) - complex(x, y) + r * (0.2 - 0.25j)) / r
    shadow = 0.5 * ((1.4 - away) / 0.8).clip(0, 1) * (1 - raised) * max(0, z / r)
    return window, (1 - shadow[..., None], 0), (1 - cover[..., None], paint)


def player(table, look, time):
    """The cue and the player as rods: (both ends, both radii, colour)."""
    since, aim = time - table.strike, table.velocity / abs(table.velocity)
    tip = np.interp(since, [-0.5, -0.12, 0, 0.08], [-0.02, -0.12, 0, 0.07]) - table.radius
    away = np.clip(max((look["arrives"] - time) / 0.7, (since - look["lingers"]) / 1.1), 0, 1)
    away = away**2 * (3 - 2 * away)

    def rod(start, end, radii, colour):
        ahead, aside, up = np.transpose([start, end])
        at = table.places[0] + aim * (ahead - 1.1 * table.length * away + 1j * (aside + away / 3))
        return lift(at, up + 0.25 * away**0.5), radii, colour

    def cue(back):
        return tip - back, 0, table.radius + 0.13 * back

    wrist, elbow, neck = (-0.34, 0.04, 0.04), (-0.6, 0.15, 0.12), (-0.85, 0.1, 0.3)
    knuckle, skin, sleeve = (-0.27, 0.025, 0.04), look["skin"], look["sleeve"]
    return [
        rod(cue(0), cue(0.02), (0.006, 0.006), (225, 225, 230)),
        rod(cue(0.02), cue(0.2), (0.006, 0.007), (220, 185, 130)),
        rod(cue(0.2), cue(0.8), (0.007, 0.01), (220, 185, 130)),
        rod(cue(0.8), cue(1.45), (0.01, 0.015), (50, 28, 22)),
        *(rod(knuckle, (-0.19, y, 0.01), (0.012, 0.009), skin) for y in (-0.02, 0.02, 0.05, 0.08)),
        rod(wrist, knuckle, (0.028, 0.038), skin),
        rod(elbow, wrist, (0.043, 0.028), skin),
        rod(neck, elbow, (0.06, 0.048), sleeve),
        rod((-1.4, 0.2, 0.25), (-0.98, 0.12, 0.32), (0.16, 0.15), sleeve),
        rod((-1.15, 0, 0.45), cue(1.2), (0.048, 0.035), skin),
        rod((-1.45, 0.2, 0.2), (-1.6, 0.2, -0.7), (0.15, 0.09), (35, 35, 45)),
    ]


def paint_rod(frame, pixels, radii, colour):
    ends = pixels @ [1, 1j]
    turn = np.exp(2j * np.pi * np.arange(16) / 16)
    for width, shade in ((1, 0.72), (0.8, 0.87), (0.5, 1)):
        rim = (ends[:, None] + width * radii[:, None] * turn).ravel()
        hull = cv2.convexHull(np.int32(16 * lift(rim, 0)[:, :2]))
        cv2.fillConvexPoly(frame, hull, [shade * value for value in colour], cv2.LINE_AA, 4)


def paint_layer(frame, window, layer):
    frame[window] = (frame[window] * layer[0] + layer[1] + 0.5).clip(0, 255)


def caption(frame, words, box, scale):
    cv2.rectangle(frame, box[:2], box[2:], (18, 24, 60), -1)
    start = (box[0] + int(20 * scale), (box[1] + box[3]) // 2 + int(10 * scale))
    cv2.putText(frame, words, start, cv2.FONT_HERSHEY_DUPLEX, scale, (240,) * 3, 1, cv2.LINE_AA)


def frames(rng, table, look):
    """Each frame, with what is true of it. A pocketed ball is None."""
    camera, (width, height), r = Camera(table, look), look["size"], table.radius
    empty, *masks = background(rng, table, look, camera)
    centres, axes = poses(rng, table)
    noise = np.int16((look["noise"] * rng.standard_normal((height + 64, width, 3), "f")).round())
    pitches, phases = rng.uniform(1.5, 9, (3, 4)), rng.uniform(0, 7, (3, 4))
    corners, _ = camera.project(lift(outline(table, CUSHION), NOSE * r))
    changes = np.diff(centres, axis=0, prepend=centres[:1]).any(2)
    steps = np.maximum.accumulate(changes * np.arange(len(centres))[:, None])  # of the last move

    @lru_cache(64)
    def drawn(ball, open_at):
        states = centres[open_at, ball], axes[open_at, ball]
        return sprite(table, camera, masks, look["balls"][ball], *states)

    for index in range(round(table.duration * look["fps"])):
        frame, time, layers, rods = empty.copy(), index / look["fps"], [], []
        shutter = time + np.linspace(-0.5, 0.5, 5) * look["shutter"] / look["fps"]
        open_at = np.int32(((shutter - table.strike) * RATE).round()).clip(0)
        now = centres[open_at[2]]
        pixels, scales = camera.project(now)
        for ball in np.flatnonzero(now[:, 2] > -2.5 * r):
            moments = steps[open_at, ball].tolist()
            window, shadow, body = drawn(ball, tuple(moments[: 1 if np.ptp(moments) == 0 else 5]))
            paint_layer(frame, window, shadow)
            layers.append((scales[ball], partial(paint_layer, frame, window, body)))
        hands = np.zeros((height, width), np.uint8)
        for ends, radii, colour in player(table, look, time):
            places, sizes = camera.project(ends)
            if sizes.min() > 0 and sizes.max() < 3 * camera.focal:  # not at or behind the lens
                rods.append((places, sizes * radii))
                layers.append((sizes.mean(), partial(paint_rod, frame, *rods[-1], colour)))
                paint_rod(hands, *rods[-1], [255])
        for _, paint in sorted(layers, key=lambda layer: layer[0]):
            paint()
        x, y, roll = look["shake"] * (np.sin(pitches * time + phases) * 2.5 / pitches).sum(1) / 1.5
        shake = cv2.getRotationMatrix2D((width / 2, height / 2), roll / 12, 1)
        shake[:, 2] += x, y
        if look["shake"]:
            frame = cv2.warpAffine(frame, shake, look["size"], borderMode=cv2.BORDER_REFLECT)
        frame = cv2.add(frame, noise[rng.integers(64) :][:height], dtype=cv2.CV_8U)
        if look["scoreboard"]:
            box = (width // 2 - 170, height - 28, width // 2 + 170, height - 4)
            caption(frame, f"HOME 3 - 2 AWAY     0:{27 - int(time)}", box, 0.6)
        if index < look["title_frames"]:
            caption(frame, "SHOT OF THE DAY", (0, 0, width, height), 2.5)
        across, down = np.int32(pixels.round()).T
        balls = [
            {
                "centre": (shake @ [*pixels[ball], 1]).round(2).tolist(),
                "radius": round(r * scales[ball], 2),
                "colour": look["balls"][ball][0],
                "covered": bool(hands[down[ball], across[ball]]),
            }
            if now[ball, 2] >= r
            else None
            for ball in range(len(now))
        ]
        cloth = (corners @ shake[:, :2].T + shake[:, 2]).round(2).tolist()
        yield frame, {"time": time, "cloth": cloth, "balls": balls}


def film(rng, table, look, path):
    """Write the clip, and return what is true of each frame that shows the table."""
    truths = []
    with av.open(str(path), "w") as container:
        options = {"crf": str(look["quality"]), "preset": "superfast"}
        stream = container.add_stream("libx264", look["fps"], options)
        stream.width, stream.height = look["size"]
        stream.codec_context.thread_count = 1
        for frame, truth in frames(rng, table, look):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            truths.append(truth)
        container.mux(stream.encode())
    return truths[look["title_frames"] :]
