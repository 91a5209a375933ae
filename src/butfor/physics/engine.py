"""pymunk, stepping some of a scene's bodies and recording states and contacts.

A replay is a few hundred steps of a few bodies, so pymunk's Python wrappers would cost more than
the physics. This module, alone, calls the C layer under them; that is why pymunk's minor version
is pinned.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymunk._chipmunk_cffi import ffi, lib

from butfor.core.arrays import Floats, Ints
from butfor.core.shapes import Shape
from butfor.core.things import Fixed
from butfor.physics.record import Contact, Record, joined
from butfor.physics.scene import Body, Scene

SLOP = 0.01  # of the smallest object's reach: the overlap left alone, so resting contacts persist
LAIN = 4  # steps
_STATE = lib.ANGLE | lib.POSITION | lib.VELOCITY | lib.ANGULAR_VELOCITY
_ID_BYTES = ffi.sizeof("uintptr_t")
_SIDES, _STEPS = 2**16, 2**28  # more than there can be
_GET_PAIR = ffi.addressof(lib, "pmSpaceArbiterIteratorFuncBatched")
_GET_STATE = ffi.addressof(lib, "pmSpaceBodyGetIteratorFuncBatched")
_SET_STATE = ffi.addressof(lib, "pmSpaceBodySetIteratorFuncBatched")


class Engine:
    """A space with a scene's fixed parts, and the bodies that have been added to it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._space = space = lib.cpSpaceNew()
        self._floats, self._ints = lib.pmFloatArrayNew(0), lib.pmIntArrayNew(0)
        self._owned: list[tuple[Any, Any]] = []
        self._bodies: list[Any] = []
        self._shapes: list[Any] = []
        self._latest: list[list[float]] = []
        lib.cpSpaceSetGravity(space, (scene.sideways, scene.gravity))
        lib.cpSpaceSetDamping(space, math.exp(-scene.drag))
        lib.cpSpaceSetCollisionSlop(space, SLOP * min(b.thing.shape.reach for b in scene.bodies))
        lib.cpSpaceSetCurrentTimeStep(space, 1 / scene.rate)
        for index, part in enumerate(scene.fixed):
            if part.solidity:
                self._attach(lib.cpBodyNewStatic(), part.shape, part, ~index)
        self._static = np.zeros((len(self._owned) // 2, 6))  # the states of the fixed parts' bodies
        self._states, self._pairs = ffi.new("pmBatchedData *"), ffi.new("pmBatchedData *")
        for batch, fields in ((self._states, _STATE), (self._pairs, lib.BODY_A_ID | lib.BODY_B_ID)):
            batch.fields, batch.floatArray, batch.intArray = fields, self._floats, self._ints

    def __del__(self, lib: Any = lib) -> None:  # the module's names may be gone at exit
        lib.cpSpaceFree(self._space)
        for free, pointer in reversed(self._owned):
            free(pointer)
        lib.pmFloatArrayFree(self._floats)
        lib.pmIntArrayFree(self._ints)

    def add(self, index: int, state: list[float]) -> None:
        """Take over one of the scene's bodies. States come back in the order of adding."""
        source = self._scene.bodies[index]
        shape = source.thing.shape
        body = lib.cpBodyNew(source.mass, source.mass * shape.inertia)
        _place(body, state)
        self._shapes.append(self._attach(body, shape, source, index))
        self._bodies.append(body)
        self._latest.append(state)
        if self._scene.braking:
            brake = lib.cpPivotJointNew2(
                lib.cpSpaceGetStaticBody(self._space), body, (0, 0), (0, 0)
            )
            self._owned.append((lib.cpConstraintFree, brake))
            lib.cpConstraintSetMaxBias(brake, 0)
            lib.cpConstraintSetMaxForce(brake, source.mass * self._scene.braking)
            lib.cpSpaceAddConstraint(self._space, brake)

    def place(self, position: int, state: list[float]) -> None:
        """Move one body, given by its position in the order of adding."""
        self.rewind([*self._latest[:position], state, *self._latest[position + 1 :]])

    def rewind(self, states: list[list[float]]) -> None:
        """Go back to earlier states, forgetting the impulses cached since."""
        self._latest = states
        for body, shape, state in zip(self._bodies, self._shapes, states, strict=True):
            lib.cpSpaceRemoveShape(self._space, shape)
            _place(body, state)
            lib.cpSpaceAddShape(self._space, shape)

    def run(self, first: int, steps: int) -> tuple[Floats, list[Contact]]:
        """The next steps' (steps, bodies, 6) states, and their contacts numbered from ``first``."""
        space, states, pairs, ints = self._space, self._states, self._pairs, self._ints
        step, each_pair = lib.cpSpaceStep, lib.cpSpaceEachCachedArbiter
        get_state, bodies = lib.pmSpaceBodyGetIteratorFuncBatched, self._bodies
        dt, refine = 1 / self._scene.rate, self._scene.substeps > 1
        self._floats.num = ints.num = 0
        ends, touching, lain = [0], 0, 0
        for _ in range(steps):
            step(space, dt)
            each_pair(space, _GET_PAIR, pairs)
            if refine:
                # On a table, things that have lain together for some steps strike nothing.
                lain, touching = (
                    (lain + 1 if ints.num - ends[-1] == touching else 0),
                    ints.num - ends[-1],
                )
                if touching and (lain < LAIN or self._scene.gravity):
                    ints.num = ends[-1]
                    self._redo_finely()
            ends.append(ints.num)
            for body in bodies:
                get_state(body, states)
        recorded = np.frombuffer(ffi.buffer(self._floats.arr, 48 * steps * len(bodies))).copy()
        recorded = recorded.reshape(steps, -1, 6)
        self._latest = recorded[-1].tolist()
        return recorded, self._contacts(first, ends) if ends[-1] else []

    def leap(self, states: Floats, steps: int) -> tuple[Floats, Ints]:
        """Put every body in a state, and run without substeps: the next (steps, bodies, 6) states,
        and (3, touches) rows of the step and the two sides."""
        space, floats, ints = self._space, self._floats, self._ints
        given = ffi.from_buffer("cpFloat[]", np.concatenate([states, self._static]))
        array = ffi.new("pmFloatArray *", {"num": 0, "max": len(given), "arr": given})
        batch = ffi.new(
            "pmBatchedData *", {"fields": _STATE, "floatArray": array, "intArray": ints}
        )
        lib.cpSpaceEachBody(space, _SET_STATE, batch)
        floats.num = ints.num = 0
        ends = [0]
        for _ in range(steps):
            lib.cpSpaceStep(space, 1 / self._scene.rate)
            lib.cpSpaceEachCachedArbiter(space, _GET_PAIR, self._pairs)
            lib.cpSpaceEachBody(space, _GET_STATE, self._states)
            ends.append(ints.num)
        moved = np.frombuffer(ffi.buffer(floats.arr, 8 * floats.num)).reshape(steps, -1, 6)
        return moved[:, : len(states)].copy(), np.array(self._touches(ends))

    def _redo_finely(self) -> None:
        """Take back the step just made, and make it in substeps: pymunk finds a contact only
        after the overlap, and a deep overlap gives the wrong normal."""
        width, floats = 6 * len(self._bodies), self._floats
        if floats.num:
            flat = ffi.unpack(floats.arr + floats.num - width, width)
            self._latest = [flat[at : at + 6] for at in range(0, width, 6)]
        self.rewind(self._latest)
        space, dt, substeps = self._space, 1 / self._scene.rate, self._scene.substeps
        # pymunk scales cached impulses by the ratio of step lengths, but not its count of them.
        lib.cpSpaceSetCurrentTimeStep(space, dt / substeps)
        for _ in range(substeps):
            lib.cpSpaceStep(space, dt / substeps)
            lib.cpSpaceEachCachedArbiter(space, _GET_PAIR, self._pairs)
        lib.cpSpaceSetCurrentTimeStep(space, dt)

    def _contacts(self, first: int, ends: list[int]) -> list[Contact]:
        """Each pair at each step is one number, so a contact is a run of consecutive ones."""
        steps, one, other = self._touches(ends)
        ordered = (other < 0) | ((one >= 0) & (one < other))
        pairs = np.where(ordered, one * _SIDES + other, other * _SIDES + one) + _SIDES // 2
        keys = np.sort(pairs * _STEPS + (steps + first))
        breaks = np.flatnonzero(keys[1:] - keys[:-1] > 1)
        starts, lasts = (
            [keys.item(0), *keys[breaks + 1].tolist()],
            [*keys[breaks].tolist(), keys.item(-1)],
        )
        contacts = []
        for start, last in zip(starts, lasts, strict=True):
            pair, hit = divmod(start, _STEPS)
            body, side = divmod(pair, _SIDES)
            contacts.append(Contact(hit, last % _STEPS, body, side - _SIDES // 2, hit))
        return contacts

    def _touches(self, ends: list[int]) -> tuple[Ints, Ints, Ints]:
        """The step and the two sides of each touch, given the count of ids before each step."""
        ids = np.frombuffer(ffi.buffer(self._ints.arr, _ID_BYTES * ends[-1]), np.intp)
        counts = np.array(ends) // 2
        return np.arange(len(ends) - 1).repeat(counts[1:] - counts[:-1]), ids[::2], ids[1::2]

    def _attach(self, body: Any, shape: Shape, material: Body | Fixed, index: int) -> Any:
        corners = shape.pairs
        if len(corners) == 1:
            made = lib.cpCircleShapeNew(body, shape.radius, corners[0])
        elif len(corners) == 2:
            made = lib.cpSegmentShapeNew(body, *corners, shape.radius)
        else:
            made = lib.cpPolyShapeNewRaw(body, len(corners), corners, shape.radius)
        self._owned += [(lib.cpBodyFree, body), (lib.cpShapeFree, made)]
        # pymunk multiplies the two sides' values.
        lib.cpShapeSetElasticity(made, math.sqrt(material.bounce))
        lib.cpShapeSetFriction(made, math.sqrt(material.friction))
        lib.cpBodySetUserData(body, ffi.cast("void *", index))
        lib.cpSpaceAddBody(self._space, body)
        lib.cpSpaceAddShape(self._space, made)
        return made


def _place(body: Any, state: Sequence[float]) -> None:
    angle, x, y, vx, vy, spin = state
    lib.cpBodyUpdatePosition(body, 0.0)  # forgets any push out of an overlap
    lib.cpBodySetAngle(body, angle)
    lib.cpBodySetPosition(body, (x, y))
    lib.cpBodySetVelocity(body, (vx, vy))
    lib.cpBodySetAngularVelocity(body, spin)


def simulate(scene: Scene, seconds: float | None = None) -> Record:
    """Run a whole scene from its start, for its duration unless ``seconds`` is given."""
    steps = max(1, round((scene.duration if seconds is None else seconds) * scene.rate))
    start, engine = scene.start(), Engine(scene)
    for index, state in enumerate(start.tolist()):
        engine.add(index, state)
    states, contacts = engine.run(1, steps)
    times = np.arange(steps + 1) / scene.rate
    return Record(times, np.concatenate([start[None], states]), joined(contacts))
