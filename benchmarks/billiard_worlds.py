"""One billiard stroke, in metres, and its true outcomes. The physics owes nothing to butfor's.

Places are complex numbers, measured from the middle of the table. Ball 0 is the white."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

RATE = 300
OVERRUN = 1.5  # seconds past the clip's end in which an entry still counts, as in butfor
BEDS = [(1.98, 0.0286), (2.24, 0.0286), (2.54, 0.0286), (2.54, 0.0286), (3.2, 0.0262)]
CUSHION = 1.8  # its width, in ball radii


@dataclass
class Table:
    length: float
    radius: float
    duration: float
    strike: float  # when the cue meets the white
    sliding: float  # decelerations
    rolling: float
    bounce: float
    cushion_bounce: float
    places: list = field(default_factory=list)
    velocity: complex = 0j
    follow: float = 0.0  # the white's spin: 1 rolls at once, and below 0 draws back


def mirrored(point):
    return [point, point.conjugate(), -point, -point.conjugate()]


def pockets(table):
    """Each hole's centre and radius."""
    r, corner = table.radius, table.length * (0.5 + 0.25j)
    side = 1j * (corner.imag + 2.1 * r)
    corners = [(at, 2.3 * r) for at in mirrored(corner + r * (0.9 + 0.9j))]
    return [*corners, (side, 2.1 * r), (-side, 2.1 * r)]


def cushions(table):
    """Each cushion's outline: a jaw, the nose, and the other jaw."""
    r, corner = table.radius, table.length * (0.5 + 0.25j)
    back, side = CUSHION * r, 1j * corner.imag
    long = [side + 1.9 * r + 1j * back, side + 2.3 * r, corner - 3 * r, corner - r + 1j * back]
    end = np.array([corner - 1j * r + back, corner - 3j * r])
    end = np.r_[end, end[::-1].conjugate()]
    return [outline.tolist() for outline in [*mirrored(np.array(long)), end, -end]]


def dot(a, b):
    return a.real * b.real + a.imag * b.imag


def _rub(table, velocity, spin):
    """A step of friction. `spin` is the velocity at which the ball would roll without slipping."""
    slip, grip = velocity - spin, table.sliding / RATE
    if abs(slip) > 3.5 * grip:
        return velocity - grip * slip / abs(slip), spin + 2.5 * grip * slip / abs(slip)
    velocity -= slip / 3.5
    velocity *= max(0, 1 - table.rolling / RATE / (abs(velocity) or 1))
    return velocity, velocity


def _collide(table, at, velocity, a, b):
    """Bounce two overlapping balls from the moment that they met, unless they are parting."""
    gap, closing = at[b] - at[a], velocity[a] - velocity[b]
    if (along := dot(gap, closing)) <= 1e-9:
        return False
    square = abs(closing) ** 2
    ago = ((along**2 + square * (4 * table.radius**2 - abs(gap) ** 2)) ** 0.5 - along) / square
    ago = min(ago, 1 / RATE)
    normal = (gap + ago * closing) / abs(gap + ago * closing)
    push = normal * dot(closing, normal) * (1 + table.bounce) / 2
    for ball, change in ((a, -push), (b, push)):
        velocity[ball] += change
        at[ball] += change * ago
    return True


def _rebound(table, edges, at, velocity, spin):
    for start, span in edges:
        away = at - start - span * min(1, max(0, dot(at - start, span) / abs(span) ** 2))
        if abs(away) < table.radius and dot(velocity, away) < 0:
            normal = away / abs(away)
            at += normal * (table.radius - abs(away)) * (1 + table.cushion_bounce)
            velocity = normal * complex(
                -table.cushion_bounce * dot(velocity, normal), 0.92 * (velocity / normal).imag
            )
            spin -= 1.1 * normal * dot(spin, normal)  # the nose is above the ball's centre
    return at, velocity, spin


def run(table, without=None):
    """From the stroke on: places and spins (steps, balls), contacts, and when each ball drops."""
    at, holes = list(table.places), pockets(table)
    edges = [(a, b - a) for outline in cushions(table) for a, b in pairwise(outline)]
    velocity, spin = [0j] * len(at), [0j] * len(at)
    velocity[0], spin[0] = table.velocity, table.velocity * table.follow
    live = [ball for ball in range(len(at)) if ball != without]
    places, spins, contacts, drops = [at[:]], [spin[:]], [], {}
    reach, edge = 2 * table.radius, table.length / 4 - table.radius
    for time in np.arange(table.strike, table.duration + OVERRUN, 1 / RATE) + 1 / RATE:
        if not (moving := [ball for ball in live if velocity[ball] or spin[ball]]):
            break
        for a in moving:
            velocity[a], spin[a] = _rub(table, velocity[a], spin[a])
            at[a] += velocity[a] / RATE
        for a in moving:
            for b in live:
                if abs(at[a] - at[b]) < reach and a != b and _collide(table, at, velocity, a, b):
                    contacts.append((time, a, b))
            if abs(at[a].imag) > edge or abs(at[a].real) > edge + table.length / 4:
                at[a], velocity[a], spin[a] = _rebound(table, edges, at[a], velocity[a], spin[a])
                if any(abs(at[a] - centre) < size for centre, size in holes):
                    live.remove(a)
                    drops[a] = time
        places.append(at[:])
        spins.append(spin[:])
    return np.array(places), np.array(spins), contacts, drops


def random_table(rng):
    """A stroke aimed, not always well, to send ball 1 to a pocket, at times by way of ball 2."""
    ranges = [(3, 5), (0.5, 1), (1.7, 2.4), (0.09, 0.2), (0.93, 0.97), (0.7, 0.88)]
    table = Table(*BEDS[rng.integers(len(BEDS))], *(rng.uniform(*span) for span in ranges))
    r, half = table.radius, np.array([0.5, 0.25]) * table.length - 1.02 * table.radius

    def fits(at, others, margin=0):
        inside = abs(at.real) <= half[0] - margin and abs(at.imag) <= half[1] - margin
        clear = all(abs(at - centre) > size + 2 * r for centre, size in pockets(table))
        return inside and clear and all(abs(at - other) > 2.05 * r for other in others)

    hole, links = pockets(table)[rng.integers(6)][0], rng.choice([1, 2], p=[0.75, 0.25])
    while True:
        line = [complex(*rng.uniform(-half, half))]
        heading = np.angle(hole - line[0])
        for _ in range(links):
            ghost = line[0] - 2 * r * np.exp(1j * heading)
            heading += rng.uniform(-0.9, 0.9)
            line.insert(0, complex(ghost - rng.uniform(0.2, 1.1) * np.exp(1j * heading)))
        if fits(line[0], [], 0.08) and all(fits(at, line[:i]) for i, at in enumerate(line)):
            break
    aim = complex(np.exp(1j * (heading + rng.normal(0, 0.006))))
    table.places, count = [line[0], *line[:0:-1]], rng.integers(6, 21)
    table.velocity, table.follow = aim * rng.uniform(1.2, 3.6), rng.uniform(-0.7, 1)
    bridge = [line[0] - aim * back for back in np.arange(0.05, 0.45, 0.04)]
    while len(table.places) < count:
        at, kind = complex(*rng.uniform(-half, half)), rng.random()
        if kind < 0.15:  # against a cushion
            x, y = half * rng.choice([-1, 1])
            at = complex(x, at.imag) if kind < 0.05 else complex(at.real, y)
        elif kind < 0.35:  # beside another ball
            turn = np.exp(2j * np.pi * rng.random())
            at = complex(rng.choice(table.places[1:]) + r * rng.uniform(2.05, 3.5) * turn)
        if fits(at, table.places + bridge):
            table.places.append(at)
    return table


def jittered(rng, table):
    return replace(
        table,
        places=[at + complex(*rng.normal(0, 0.0002, 2)) for at in table.places],
        velocity=table.velocity * complex(rng.normal(1, 0.02), rng.normal(0, 0.0005)),
        rolling=table.rolling * rng.normal(1, 0.05),
    )


def posed_table(rng):
    """A table, the ball asked about, and whether it is pocketed without each of some others (None
    stands for no removal). Answers that a small jitter changes are left out."""
    wanted = rng.random() < 2 / 3
    while True:
        table = random_table(rng)
        _, _, contacts, drops = run(table)
        potted = [ball for ball in drops if ball]
        late = any(time > table.duration - 0.4 for time in drops.values())
        if not contacts or late or bool(potted) != wanted:
            continue
        touched = list(dict.fromkeys(ball for _, *pair in contacts for ball in pair))
        subject = potted[0] if potted else touched[1]
        idle = [int(ball) for ball in rng.permutation(len(table.places)) if ball not in touched]
        tables, truths = [table] + [jittered(rng, table) for _ in range(4)], {}
        for without in [None, *[ball for ball in touched if ball != subject][:4], *idle[:2]]:
            answers = {subject in run(each, without)[3] for each in tables}
            if len(answers) == 1:
                truths[without] = answers.pop()
            elif without is None:
                break
        if truths:
            return table, subject, truths
