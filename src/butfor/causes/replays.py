"""The world of a physical scene: each trial is a replay, paired with its control."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from butfor.causes.butfor import Removal, Trial
from butfor.causes.chains import chain_from
from butfor.causes.episode import Ensemble, Episode, Member
from butfor.causes.targets import Target
from butfor.core.arrays import as_xy
from butfor.core.events import Event
from butfor.core.views import View
from butfor.physics.record import VELOCITY, Record
from butfor.physics.replay import Replay, replay

ON_TIME = 0.75  # seconds within which a control must reproduce the target
AT_ONCE = 0.08  # seconds; a contact this near an oddity may be its cause, by way of the unseen
NEARBY = 2.0  # times the distance at which two objects touch
CACHED_BYTES = 50e6  # of records kept for later trials


class Arms(NamedTuple):
    """A counterfactual and its control."""

    without: Replay
    control: Replay


class Replays:
    """An ensemble's replays, kept for every question that needs them."""

    def __init__(self, episode: Episode, ensemble: Ensemble, paired: bool = True) -> None:
        """Unless ``paired``, a run's control is its member's own record: half the work, and enough
        for simulated records whose target is known to survive a nudge."""
        self.episode, self.ensemble, self._paired = episode, ensemble, paired
        self._members: dict[int, Member] = {}
        self._replays: dict[object, Replay] = {}
        self._room = CACHED_BYTES / episode.record.states.nbytes

    def member(self, run: int) -> Member:
        member = self._members.get(run) or self.ensemble.member(run)
        if len(self._members) < self._room or member.state_at:  # a twin's members share a record
            self._members[run] = member
        return member

    def forget(self) -> None:
        """Make room, once the replays made so far will not be asked for again."""
        self._replays.clear()

    def arms(self, without: Mapping[int, int], run: int) -> Arms:
        """``without`` gives the step at which each body goes."""
        removed = self._replay(run, without, {})
        # It takes no twin to say that what lies still, and is never touched, stays there.
        idle = (
            not self.member(run).scene.gravity
            and self.ensemble.method == "twin"
            and all(
                not np.nansum(np.abs(removed.record.states[step:, body, VELOCITY])) > 1e-6
                for body, step in removed.handovers.items()
            )
        )
        return Arms(
            removed, self._replay(run, {}, removed.handovers if self._paired and not idle else {})
        )

    def _replay(self, run: int, without: Mapping[int, int], handovers: Mapping[int, int]) -> Replay:
        key = run, frozenset(without.items()), frozenset(handovers.items())
        if key in self._replays:
            return self._replays[key]
        scene, record, state_at, absent = self.member(run)
        if without or handovers:
            gone = {**without, **dict.fromkeys(absent, 0)}
            result = replay(scene, record, gone, handovers=handovers, state_at=state_at)
        else:
            result = Replay(record, {})
        if len(self._replays) < self._room:
            self._replays[key] = result
        return result


class ReplayWorld:
    def __init__(self, replays: Replays, target: Target | None) -> None:
        self.episode, self.ensemble, self.target = replays.episode, replays.ensemble, target
        self.arms = replays.arms
        time = self.time_in(self.episode.record)
        self.seen = time if time is not None and time <= self.episode.end else None
        """When the target happened in the clip."""
        self.coming = None if self.seen is not None else self.time_in(replays.member(0).record)
        """When it is on course to happen, after the clip ends."""

    def trial(self, without: Removal, run: int) -> Trial:
        trial = self.judge(self.arms(dict.fromkeys(without, 0), run))
        suspects = (
            unexplained(oddity, self.episode.cast.view)
            for oddity, near in self._bystanders
            if near & without
        )
        return trial._replace(doubt=next(suspects, trial.doubt))

    @cached_property
    def _bystanders(self) -> list[tuple[Event, Removal]]:
        """For each oddity before the target, the others that may have had a part in it."""
        record, things = self.episode.record, self.episode.cast.things
        reaches = np.array([thing.shape.reach for thing in things])
        at_once, found = AT_ONCE * self.episode.cast.rate, []
        for oddity in self.episode.oddities:
            if self.seen is None or oddity.start < self.seen:
                step = record.step_near(oddity.start)
                lately = record.centres[max(step - round(at_once), 0) : step + round(3 * at_once)]
                away = np.fmin.reduce(np.abs(lately - complex(*oddity.at)))
                near = np.flatnonzero(away < NEARBY * (reaches + reaches.mean())).tolist()
                for contact in record.contacts:
                    if abs(contact.hit - step) < at_once:
                        near += [body for body in (contact.body, contact.other) if body >= 0]
                if oddity.kind != "appear" and self._bears_on_target(oddity):
                    travel = np.fmax.reduce(
                        np.abs(record.centres[: step + 1] - record.centres[step])
                    )
                    near += np.flatnonzero(~(travel < reaches)).tolist()  # its cause may be hidden
                found.append((oddity, frozenset(b for b in near if things[b].name != oddity.main)))
        return found

    def _bears_on_target(self, oddity: Event) -> bool:
        """Whether it befell the target's own object, or one whose contacts lead to that."""
        if self.target is None or self.in_zone(oddity):
            return False
        cast, until = self.episode.cast, self.episode.end if self.seen is None else self.seen
        names, own = (
            {thing.name for thing in cast.things},
            {cast.name(self.target.main), *self.target.partners},
        )
        return chain_from(self.episode.timeline, oddity, own, until, names) is not None

    def judge(self, arms: Arms) -> Trial:
        outcome, control = self.time_in(arms.without.record), self.time_in(arms.control.record)
        if self.seen is None:
            faithful = control is None if self.coming is None else (control or 0) > self.episode.end
            changed = control is None and outcome is not None
        else:
            faithful = control is not None and abs(control - self.seen) <= ON_TIME
            changed = outcome is None
        delay = None if outcome is None or control is None else outcome - control
        doubt = self._doubt(arms.without, outcome) or self._doubt(arms.control, self.seen)
        return Trial(faithful, changed, delay, doubt, frozenset(arms.without.handovers))

    def time_in(self, record: Record) -> float | None:
        return self.target.time_in(record, self.episode.cast) if self.target else None

    def in_zone(self, oddity: Event) -> bool:
        """Whether it is in the target's zone, where whatever happens comes after entering."""
        zones = self.target.zones if self.target else ()
        return any(zone.holds(np.array(complex(*oddity.at))) for zone in zones)

    def _doubt(self, run: Replay, until: float | None) -> str | None:
        """Something unexplained that the engine, which knows nothing of it, would paper over."""
        cast, record = self.episode.cast, run.record
        stop = len(record.times) if until is None else int(np.searchsorted(record.times, until))
        for oddity in self.episode.oddities:
            at = complex(*oddity.at)
            if self.in_zone(oddity):
                continue
            for body, step in run.handovers.items():
                own = (
                    cast.name(body) == oddity.main
                    and (self.seen is None or oddity.start < self.seen)
                    and step <= np.searchsorted(record.times, oddity.start) < stop
                )
                if (
                    own
                    or (
                        np.abs(record.centres[step:stop, body] - at) < cast.things[body].shape.reach
                    ).any()
                ):
                    return unexplained(oddity, cast.view)
        return None


def unexplained(oddity: Event, view: View) -> str:
    x, y = as_xy(view.shown(complex(*oddity.at))).tolist()
    return (
        f"at {oddity.start:.2f} s, near {x:.4g},{y:.4g}, {oddity.text}, so a replay cannot be "
        "trusted; use a stretch without it, or pass corrected tracks as a table"
    )
