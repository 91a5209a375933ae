"""Random table scenes and their true outcomes. They run on bare pymunk, at step rates of their
own, so that the truth owes nothing to butfor's engine or replay."""

import math
from dataclasses import dataclass, field

import numpy as np
import pymunk

OVERRUN = 1.5  # seconds past the clip's end in which an entry still counts, as in butfor
SIZES = [(320, 240), (480, 360), (640, 360), (640, 480), (800, 600), (1280, 720), (480, 640)]


@dataclass
class Table:
    size: tuple
    duration: float
    rate: int
    goal: tuple = ()
    walls: list = field(default_factory=list)  # polygons
    obstacles: list = field(default_factory=list)  # polygons
    posts: list = field(default_factory=list)  # (centre, radius)
    balls: list = field(default_factory=list)  # (centre, velocity, radius, mass)
    bounce: float = 1.0
    wall_bounce: float = 1.0
    friction: float = 0.0
    drag: float = 0.0
    braking: float = 0.0


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def random_table(rng):
    width, height = SIZES[rng.integers(len(SIZES))]
    short = min(width, height)
    table = Table((width, height), rng.uniform(3, 6), int(rng.choice([120, 240, 480, 1000])))
    table.bounce = 1.0 if rng.random() < 0.3 else rng.uniform(0.7, 1)
    table.wall_bounce = rng.choice([table.bounce, table.bounce**0.5, rng.uniform(0.7, 1)])
    table.friction = 0.0 if rng.random() < 0.7 else rng.uniform(0.02, 0.2)
    slowing = rng.integers(3)
    table.drag = rng.uniform(0.05, 0.5) if slowing == 1 else 0.0
    table.braking = rng.uniform(0.01, 0.08) * short if slowing == 2 else 0.0
    radius = max(7, short * rng.uniform(0.025, 0.06))
    _add_walls(table, rng, radius)
    _add_obstacles(table, rng, radius)
    _add_balls(table, rng, radius)
    return table


def _add_walls(table, rng, radius):
    (width, height), thick = table.size, min(table.size) * rng.uniform(0.02, 0.05)
    far = 2 * max(table.size)
    table.walls = [box(-far, -far, far, thick), box(-far, height - thick, far, far)]
    middle, half = (
        height * rng.uniform(0.35, 0.65),
        max(2.5 * radius, height * rng.uniform(0.1, 0.2)),
    )
    if rng.random() < 0.75:  # a gate in the left wall
        table.walls += [
            box(-thick, 0, thick, middle - half),
            box(-thick, middle + half, thick, height),
        ]
        table.goal = (0, middle - half, thick, middle + half)
    else:  # a place on the floor
        table.walls.append(box(-far, 0, thick, height))
        table.goal = (width * 0.1, middle - half, width * 0.22, middle + half)
    if rng.random() < 0.5:
        table.walls.append(box(width - thick, 0, far, height))


def _add_obstacles(table, rng, radius):
    for _ in range(rng.choice(3, p=[0.55, 0.3, 0.15])):
        centre = complex(*(rng.uniform(0.3, 0.75, 2) * table.size))
        if rng.random() < 0.25:
            table.posts.append((centre, radius * rng.uniform(1.2, 2.8)))
        else:
            turn = np.exp(1j * rng.uniform(0, math.pi)) if rng.random() < 0.5 else 1
            across, down = radius * rng.uniform(0.5, 1.2), radius * rng.uniform(1.5, 3)
            corners = [
                centre + turn * complex(*corner) for corner in box(-across, -down, across, down)
            ]
            table.obstacles.append([(corner.real, corner.imag) for corner in corners])


def _add_balls(table, rng, radius):
    space, short = _space(table), min(table.size)
    varied, masses, count = (
        rng.random() < 0.4,
        rng.choice(3, p=[0.6, 0.25, 0.15]),
        rng.integers(2, 6),
    )
    while len(table.balls) < count:
        size = radius * (rng.uniform(0.75, 1.35) if varied else 1)
        late = rng.random() < 0.25 and table.balls
        x = (
            table.size[0] * rng.uniform(1.05, 1.25)
            if late
            else rng.uniform(0.25, 0.95) * table.size[0]
        )
        centre = complex(x, rng.uniform(0, table.size[1]))
        if space.point_query_nearest((centre.real, centre.imag), 1.3 * size, pymunk.ShapeFilter()):
            continue
        if any(abs(centre - other) < 1.3 * (size + r) for other, _, r, _ in table.balls):
            continue
        aim = complex(*(rng.uniform(0.1, 0.8, 2) * table.size))
        if table.balls and rng.random() < 0.7:
            other, velocity, *_ = table.balls[rng.integers(len(table.balls))]
            aim = other + velocity * rng.uniform(0.3, 1) + radius * complex(*rng.normal(size=2))
        speed = 0 if rng.random() < 0.35 and not late else short * rng.uniform(0.2, 0.6)
        mass = [size**2, 1, size**2 * rng.uniform(0.5, 2)][masses]
        table.balls.append((centre, speed * np.exp(1j * np.angle(aim - centre)), size, mass))


def _space(table):
    space = pymunk.Space()
    space.damping = math.exp(-table.drag)
    shapes = [pymunk.Poly(space.static_body, corners) for corners in table.walls + table.obstacles]
    shapes += [pymunk.Circle(space.static_body, r, (at.real, at.imag)) for at, r in table.posts]
    for shape in shapes:
        shape.elasticity, shape.friction = (
            table.wall_bounce / table.bounce**0.5,
            table.friction**0.5,
        )
    space.add(*shapes)
    return space


def run(table, without=(), seconds=None):
    """Each ball's centre and angle at every step: (steps, balls), NaN for one that is left out."""
    space, bodies = _space(table), {}
    for index, (centre, velocity, radius, mass) in enumerate(table.balls):
        if index not in without:
            body = bodies[index] = pymunk.Body(mass, mass * radius**2 / 2)
            body.position, body.velocity = (
                (centre.real, centre.imag),
                (velocity.real, velocity.imag),
            )
            shape = pymunk.Circle(body, radius)
            shape.elasticity, shape.friction = table.bounce**0.5, table.friction**0.5
            brake = pymunk.PivotJoint(space.static_body, body, (0, 0), (0, 0))
            brake.max_bias, brake.max_force = 0, mass * table.braking
            space.add(body, shape, brake)
    steps = round((seconds or table.duration + OVERRUN) * table.rate)
    rows = []
    for _ in range(steps + 1):
        rows.append([(*body.position, body.angle) for body in bodies.values()])
        space.step(1 / table.rate)
    states = np.full((steps + 1, len(table.balls), 3), np.nan)
    states[:, list(bodies)] = rows
    return states[..., 0] + 1j * states[..., 1], states[..., 2]


def entry_time(table, path):
    left, top, right, bottom = table.goal
    inside = (path.real >= left) & (path.real <= right) & (path.imag >= top) & (path.imag <= bottom)
    return inside.argmax() / table.rate if inside.any() else None


def posed_table(rng):
    """A table on which removing some ball changes whether ball 0 enters the goal, and the truth
    for each removal. Close calls are kept: only what no clip could show is left out."""
    while True:
        table = random_table(rng)
        centres, _ = run(table)
        entry = entry_time(table, centres[:, 0])
        shown = centres[: round(table.duration * table.rate)]
        in_view = (shown.real > 0) & (shown.real < table.size[0])
        if (entry or 0) > table.duration - 0.1 or (in_view.mean(axis=0) < 0.15).any():
            continue
        others = range(1, len(table.balls))
        truths = {
            ball: entry_time(table, run(table, [ball])[0][:, 0]) is not None for ball in others
        }
        if any(truth != (entry is not None) for truth in truths.values()):
            return table, entry is not None, truths
