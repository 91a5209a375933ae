"""Films a table scene with a random floor, ball style, frame rate, noise and codec."""

from fractions import Fraction

import av
import cv2
import numpy as np
from table_worlds import box, run

COLOURS = {
    "red": (205, 40, 35),
    "green": (40, 170, 60),
    "blue": (40, 80, 220),
    "yellow": (245, 220, 40),
    "orange": (245, 135, 25),
    "purple": (140, 50, 190),
    "cyan": (50, 205, 215),
    "black": (20, 20, 22),
    "white": (245, 245, 240),
    "gray": (125, 125, 128),
}
FLOORS = [
    (250, 250, 250),
    (30, 110, 60),
    (190, 150, 100),
    (45, 50, 60),
    (170, 200, 225),
    (205, 205, 195),
]
WALLS = [(0, 0, 0), (95, 55, 25), (200, 200, 205), (70, 70, 80), (130, 20, 40)]
PATTERNS = ["plain", "vignette", "felt", "wood", "checks", "grid"]
STYLES = ["flat", "outlined", "shaded", "lettered", "striped"]
CODECS = [
    ("libx264", "mp4"),
    ("libx264", "mkv"),
    ("libx264", "mov"),
    ("mpeg4", "avi"),
    ("libvpx", "webm"),
]


def contrasting(rng, options, against, count=1):
    fits = [o for o in options if all(np.abs(np.subtract(o, a)).max() > 70 for a in against)]
    return [fits[index] for index in rng.permutation(len(fits))[:count]]


def random_look(rng, table):
    floor = FLOORS[rng.integers(len(FLOORS))]
    colours = contrasting(rng, COLOURS.values(), [floor], len(table.balls))
    if rng.random() < 0.2:  # lookalikes
        colours[-1] = colours[rng.integers(len(colours) - 1)]
    wall = contrasting(rng, WALLS, [floor])[0]
    return {
        "floor": floor,
        "pattern": str(rng.choice(PATTERNS)),
        "wall": wall,
        "obstacle": wall if rng.random() < 0.7 else contrasting(rng, WALLS, [floor])[0],
        "marking": contrasting(
            rng, [(255, 140, 140), (250, 230, 120), (90, 200, 200)], [floor, wall]
        )[0]
        if rng.random() < 0.6
        else None,
        "colours": colours,
        "style": str(rng.choice(STYLES)),
        "shadow": rng.random() < 0.25,
        "blur": rng.random() < 0.25,
        "fps": int(rng.choice([15, 24, 25, 30, 30, 50, 60])),
        "noise": float(rng.choice([0, 0, 2, 4, 7])),
        "quality": int(rng.integers(16, 33)),
        "codec": CODECS[rng.integers(len(CODECS))],
    }


def background(rng, table, look):
    width, height = table.size
    y, x = np.mgrid[:height, :width].astype(np.float32)
    cell = min(table.size) / rng.uniform(5, 12)

    def grain(across, down):
        coarse = rng.standard_normal((int(height / down) + 2, int(width / across) + 2))
        return cv2.resize(coarse.astype(np.float32), table.size, interpolation=cv2.INTER_CUBIC)

    shade = {
        "plain": lambda: 0 * x,
        "vignette": lambda: -70 * ((x / width - 0.5) ** 2 + (y / height - 0.5) ** 2),
        "felt": lambda: 6 * grain(2, 2) + 5 * grain(40, 40),
        "wood": lambda: 10 * grain(120, 4) + 4 * grain(10, 2),
        "checks": lambda: -30 * ((x // cell + y // cell) % 2),
        "grid": lambda: -35.0 * ((x % cell < 1.5) | (y % cell < 1.5)),
    }[look["pattern"]]()
    image = np.float32(look["floor"]) + shade[..., None]
    turn = np.exp(2j * np.pi * np.arange(90) / 90)
    posts = [np.column_stack([(at + r * turn).real, (at + r * turn).imag]) for at, r in table.posts]
    layers = [
        ([box(*table.goal)], look["marking"]),
        (table.walls, look["wall"]),
        (table.obstacles + posts, look["obstacle"]),
    ]
    for polygons, colour in layers:
        cover = np.zeros((4 * height, 4 * width), np.uint8)
        for polygon in polygons if colour else ():
            cv2.fillConvexPoly(cover, np.int32(np.multiply(polygon, 4)), 255)
        alpha = cv2.resize(cover, table.size, interpolation=cv2.INTER_AREA)[..., None] / 255
        image += alpha * (np.float32(colour or 0) - image)
    return image.clip(0, 255).astype(np.uint8)


def paint_ball(frame, centres, angle, radius, colour, look):
    """`centres` are the ball's places while the shutter is open."""
    reach = 1.6 * radius + abs(centres[0] - centres[-1]) + 2
    left, top = (max(0, int(v - reach)) for v in (centres[0].real, centres[0].imag))
    crop = frame[
        top : max(0, int(centres[0].imag + reach)), left : max(0, int(centres[0].real + reach))
    ]
    if not crop.size:
        return
    y, x = np.mgrid[: crop.shape[0], : crop.shape[1]]
    grid = (x + left + 0.5 + 1j * (y + top + 0.5)).astype(np.complex64)
    total = 0
    for centre in centres:
        local = (grid - np.complex64(centre)) / np.float32(radius)
        away, turned = np.abs(local), local * np.exp(-1j * angle)
        paint = np.zeros(crop.shape, np.float32) + np.float32(colour)
        ink = 255 * (sum(colour) < 300)
        if look["style"] == "outlined":
            paint *= 1 - 0.85 * np.clip((away - 0.9) * radius + 0.5, 0, 1)[..., None]
        elif look["style"] == "shaded":
            paint *= (1.05 - 0.25 * np.abs(local + 0.3 + 0.3j) ** 2)[..., None]
            paint += 150 * np.exp(-(np.abs(local + 0.35 + 0.35j) ** 2) / 0.04)[..., None]
        elif look["style"] == "lettered":
            paint[(np.minimum(abs(turned.real), abs(turned.imag + 0.3)) < 0.1) & (away < 0.5)] = ink
        elif look["style"] == "striped":
            paint[abs(turned.real) < 0.15] = ink
        under = crop.astype(np.float32)
        if look["shadow"]:
            under *= (
                1 - 0.25 * np.clip((1.15 - np.abs(local - 0.12 - 0.15j)) / 0.3, 0, 1)[..., None]
            )
        total = (
            total + under + np.clip((1 - away) * radius + 0.5, 0, 1)[..., None] * (paint - under)
        )
    crop[:] = np.clip(total / len(centres), 0, 255)


def frames(rng, table, look):
    """Each frame, with the balls' true centres."""
    centres, angles = run(table, seconds=table.duration + 0.1)
    clock = np.arange(len(centres)) / table.rate
    empty = background(rng, table, look)
    grains = [
        (look["noise"] * rng.standard_normal((empty.shape[0] + 64, *empty.shape[1:]), np.float32))
        .round()
        .astype(np.int16)
        for _ in range(3)
    ]
    shutter = np.linspace(-0.2, 0.2, 3) / look["fps"] if look["blur"] else np.zeros(1)
    for index, time in enumerate(np.arange(0, table.duration, 1 / look["fps"])):
        frame, truth = empty.copy(), []
        for ball, colour in enumerate(look["colours"]):
            places = np.interp(time + shutter, clock, centres[:, ball])
            paint_ball(
                frame,
                places,
                np.interp(time, clock, angles[:, ball]),
                table.balls[ball][2],
                colour,
                look,
            )
            truth.append(places[len(places) // 2])
        if look["noise"]:
            frame = cv2.add(
                frame, grains[index % 3][rng.integers(64) :][: len(frame)], dtype=cv2.CV_8U
            )
        yield frame, truth


def film(rng, table, look, path):
    """Write the clip, and return the true centres: (frames, balls)."""
    codec, truths = look["codec"][0], []
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, Fraction(look["fps"]))
        settings = stream.codec_context
        settings.width, settings.height = table.size
        if codec == "libx264":
            settings.options = {"crf": str(look["quality"]), "preset": "veryfast"}
        else:
            settings.bit_rate = int(
                table.size[0] * table.size[1] * look["fps"] * 4 / look["quality"]
            )
            settings.options = (
                {"deadline": "realtime", "cpu-used": "8"} if codec == "libvpx" else {}
            )
        settings.thread_count = 1
        for frame, truth in frames(rng, table, look):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            truths.append(truth)
        container.mux(stream.encode())
    return np.array(truths)
