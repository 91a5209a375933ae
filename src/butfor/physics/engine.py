"""pymunk, stepping some of a scene's bodies and recording states and contacts.

The loop calls pymunk's C layer itself, which costs a third of the Python wrappers. This is the
only module that does, and the reason why pymunk's minor version is pinned.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymunk
from pymunk._chipmunk_cffi import ffi, lib

from butfor.core.arrays import Floats
from butfor.core.shapes import Shape
from butfor.core.things import Fixed
from butfor.physics.record import Contact, Record, joined
from butfor.physics.scene import Body, Scene

SLOP = 0.01  # of the smallest object's reach: the overlap left alone, so resting contacts persist
_STATE = lib.ANGLE | lib.POSITION | lib.VELOCITY | lib.ANGULAR_VELOCITY
_GET_PAIR = ffi.addressof(lib, "pmSpaceArbiterIteratorFuncBatched")


class Engine:
    """A space that holds the ``active`` bodies, starting from (active, 6) ``states``."""

    def __init__(self, scene: Scene, active: Sequence[int], states: Floats) -> None:
        self._scene = scene
        self._space = space = pymunk.Space()
        space.gravity = (0, scene.gravity)
        space.damping = math.exp(-scene.drag)
        space.collision_slop = SLOP * min(body.thing.shape.reach for body in scene.bodies)
        self._index: dict[int, int] = {}
        for index, part in enumerate(scene.fixed):
            if part.solidity:
                self._add(pymunk.Body(body_type=pymunk.Body.STATIC), part.shape, part, ~index)
        self._bodies = [self._add_body(scene.bodies[index], index) for index in active]
        self._place(states.tolist())
        self._floats = ffi.gc(lib.pmFloatArrayNew(0), lib.pmFloatArrayFree)
        self._ints = ffi.gc(lib.pmIntArrayNew(0), lib.pmIntArrayFree)
        self._states, self._pairs = ffi.new("pmBatchedData *"), ffi.new("pmBatchedData *")
        for batch, fields in ((self._states, _STATE), (self._pairs, lib.BODY_A_ID | lib.BODY_B_ID)):
            batch.fields, batch.floatArray, batch.intArray = fields, self._floats, self._ints
        self._latest = states

    def run(self, first: int, steps: int) -> tuple[Floats, list[Contact]]:
        """The (steps, active, 6) states and the contacts of the next steps, numbered from
        ``first``."""
        space, states, pairs, ints = self._space._space, self._states, self._pairs, self._ints
        step, each_pair = lib.cpSpaceStep, lib.cpSpaceEachCachedArbiter
        get_state, bodies = (
            lib.pmSpaceBodyGetIteratorFuncBatched,
            [body._body for body, _ in self._bodies],
        )
        dt, refine = 1 / self._scene.rate, self._scene.substeps > 1
        self._floats.num = ints.num = found = 0
        ends = []
        for _ in range(steps):
            step(space, dt)
            each_pair(space, _GET_PAIR, pairs)
            if refine and ints.num > found:
                ints.num = found
                self._redo_finely()
            found = ints.num
            ends.append(found)
            for body in bodies:
                get_state(body, states)
        recorded = _copy(self._floats, np.float64).reshape(steps, -1, 6)
        self._latest = recorded[-1]
        return recorded, self._contacts(first, ends) if found else []

    def _redo_finely(self) -> None:
        """Take back the step just made, and make it in substeps: pymunk finds a contact only
        after the overlap, and a deep overlap gives the wrong normal."""
        width, floats = 6 * len(self._bodies), self._floats
        if floats.num:
            flat = ffi.unpack(floats.arr + floats.num - width, width)
            self._place([flat[at : at + 6] for at in range(0, width, 6)])
        else:
            self._place(self._latest.tolist())
        space, dt, substeps = self._space._space, 1 / self._scene.rate, self._scene.substeps
        for _, shape in self._bodies:  # drops the impulses cached from the step taken back
            lib.cpSpaceRemoveShape(space, shape._shape)
            lib.cpSpaceAddShape(space, shape._shape)
        # pymunk scales cached impulses by the ratio of step lengths, but not its count of them.
        lib.cpSpaceSetCurrentTimeStep(space, dt / substeps)
        for _ in range(substeps):
            lib.cpSpaceStep(space, dt / substeps)
            lib.cpSpaceEachCachedArbiter(space, _GET_PAIR, self._pairs)
        lib.cpSpaceSetCurrentTimeStep(space, dt)

    def _place(self, states: list[list[float]]) -> None:
        for (body, _), (angle, x, y, vx, vy, spin) in zip(self._bodies, states, strict=True):
            raw = body._body
            lib.cpBodyUpdatePosition(raw, 0.0)  # forgets any push out of an overlap
            lib.cpBodySetAngle(raw, angle)
            lib.cpBodySetPosition(raw, (x, y))
            lib.cpBodySetVelocity(raw, (vx, vy))
            lib.cpBodySetAngularVelocity(raw, spin)

    def _contacts(self, first: int, ends: list[int]) -> list[Contact]:
        ids = sorted(self._index)
        sides = np.searchsorted(np.array(ids, np.uintp), _copy(self._ints, np.uintp))
        steps = np.searchsorted(ends, np.arange(0, len(sides), 2), side="right")
        keys = sides[::2] * len(ids) + sides[1::2]
        order = np.argsort(keys, kind="stable")
        keys, steps = keys[order], steps[order] + first
        breaks = np.ones(len(keys) + 1, bool)
        breaks[1:-1] = (keys[1:] != keys[:-1]) | (steps[1:] - steps[:-1] > 1)
        starts, stops = breaks[:-1], breaks[1:]
        contacts = []
        for key, hit, last in zip(
            keys[starts].tolist(), steps[starts].tolist(), steps[stops].tolist(), strict=True
        ):
            low, high = sorted(self._index[ids[side]] for side in divmod(key, len(ids)))
            body, other = (low, high) if low >= 0 else (high, low)
            contacts.append(Contact(hit, last, body, other, hit))
        return contacts

    def _add_body(self, source: Body, index: int) -> tuple[pymunk.Body, pymunk.Shape]:
        shape = source.thing.shape
        if shape.is_disc:
            moment = source.mass * shape.radius**2 / 2
        else:
            moment = pymunk.moment_for_poly(source.mass, _pairs(shape), radius=shape.radius)
        body = pymunk.Body(source.mass, moment)
        added = self._add(body, shape, source, index)
        if self._scene.braking:
            brake = pymunk.PivotJoint(self._space.static_body, body, (0, 0), (0, 0))
            brake.max_bias, brake.max_force = 0, source.mass * self._scene.braking
            self._space.add(brake)
        return added

    def _add(
        self, body: pymunk.Body, shape: Shape, material: Body | Fixed, index: int
    ) -> tuple[pymunk.Body, pymunk.Shape]:
        corners = _pairs(shape)
        made: pymunk.Shape
        if shape.is_disc:
            made = pymunk.Circle(body, shape.radius, corners[0])
        elif len(corners) == 2:
            made = pymunk.Segment(body, corners[0], corners[1], shape.radius)
        else:
            made = pymunk.Poly(body, corners, radius=shape.radius)
        # pymunk multiplies the two sides' values.
        made.elasticity, made.friction = math.sqrt(material.bounce), math.sqrt(material.friction)
        self._space.add(body, made)
        self._index[body.id] = index
        return body, made


def _pairs(shape: Shape) -> list[tuple[float, float]]:
    return [(corner.real, corner.imag) for corner in shape.corners]


def _copy(array: Any, dtype: Any) -> Any:
    return np.frombuffer(ffi.buffer(array.arr, array.num * np.dtype(dtype).itemsize), dtype).copy()


def simulate(scene: Scene, seconds: float | None = None) -> Record:
    """Run a whole scene from its start, for its duration unless ``seconds`` is given."""
    steps = max(1, round((scene.duration if seconds is None else seconds) * scene.rate))
    start = scene.start()
    states, contacts = Engine(scene, range(len(start)), start).run(1, steps)
    return Record(
        np.arange(steps + 1) / scene.rate, np.concatenate([start[None], states]), joined(contacts)
    )
