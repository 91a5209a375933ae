"""What the words and times of a log say about whether an event led to the last one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.events import Timeline

WINDOW = 10  # events before a target that are weighed; MECD has no more
AT_ONCE = 1.0  # seconds by which two events must overlap
SAME = 0.7  # the cosine from which two events say the same
_SLIGHT = re.compile(
    r"an?|the|and|or|but|then|as|while|to|of|in|on|at|by|for|from|with|into|up|down|out|off|over|"
    r"is|are|was|were|be|been|being|has|have|had|he|she|it|they|his|her|its|their|him|them|we|i|"
    r"this|that|there|who|some|more|again|also|back|around|another|other|one|two|several|see|seen"
)


class Sense(NamedTuple):
    """Unit vectors, each (events, width)."""

    meanings: Floats
    intentions: Floats
    results: Floats


def positions(events: Timeline) -> Floats:
    """(candidates, clues), as for the others. ``events`` end with the target."""
    count = len(events)
    place = np.arange(count - 1)
    back = count - 1 - place
    near = [back == 1, back == 2, back == 3, place == 0, place == 1]
    return np.column_stack([*near, np.log(back), place / (count - 1), np.log(count + 0 * place)])


def times(events: Timeline) -> Floats:
    """As shares of the whole, since logs run from seconds to days."""
    starts, ends = np.array([(event.start, event.end) for event in events]).T
    whole, gaps = max(ends.max() - starts.min(), 1e-9), starts[-1] - ends[:-1]
    shares = [gaps.clip(0), (ends - starts)[:-1], starts[-1] - starts[:-1]]
    shares += [(starts[1:] - ends[:-1]).clip(0), np.full(len(gaps), ends[-1] - starts[-1])]
    overlaps = [gaps < -AT_ONCE, (ends[:-1] >= ends[-1]) & (gaps < 0)]
    return np.column_stack([*(np.array(shares) / whole), *overlaps])


def words(events: Timeline) -> Floats:
    *ours, asked = said = [_stems(event.text) for event in events]
    shares = np.array([len(each & asked) / (1 + min(len(each), len(asked))) for each in ours])
    rows = [
        (
            np.log1p(len(each)),
            np.log1p(len(asked)),
            bool((each & asked).difference(*ours[:at])),  # it brings in something of the target's
            bool((each & asked).difference(*ours[at + 1 :])),
            bool(each & said[at + 1]),
        )
        for at, each in enumerate(ours)
    ]
    return np.column_stack([_against_rivals(shares), shares > 0, rows])


def _stems(text: str) -> set[str]:
    spoken = re.findall(r"[^\W\d_]+", text.casefold())
    return {re.sub(r"(?:ing|ed|es|s|e)$", "", w) for w in spoken if not _SLIGHT.fullmatch(w)}


def meanings(sense: Sense) -> Floats:
    cosines = sense.meanings @ sense.meanings.T
    ours, links, last = cosines[:-1, -1], cosines.diagonal(1), len(cosines) - 2
    rows = [
        (
            own - ours[at + 1 :].max() if at < last else 0,
            own - ours[:at].max() if at else 0,
            links[at],
            links[at - 1] if at else 0,
            links[at:].min(),  # a change of scene on the way to the target
            (cosines[at].sum() - 1) / len(ours),
            cosines[at, at + 1 : -1].max(initial=0),
            cosines[at, :at].max(initial=0),
            ours[at - 1] if at else 0,
            ours[at + 1] if at < last else 0,
        )
        for at, own in enumerate(ours)
    ]
    return np.column_stack([_against_rivals(ours), ours == ours.max(), ours > SAME, rows])


def knowledge(sense: Sense) -> Floats:
    """Whether the target is what an event aims at or leads to, and whether both serve one aim."""
    meant, aims, results = sense
    cosines = aims[:-1] @ meant[-1], results[:-1] @ meant[-1], aims[:-1] @ aims[-1]
    return np.hstack(list(map(_against_rivals, cosines)))


def topics(sense: Sense) -> Floats:
    """How an event's meaning stands out from the other candidates': deeds cause more than views."""
    return np.asarray(sense.meanings[:-1] - sense.meanings[:-1].mean(0))


def _against_rivals(values: Floats) -> Floats:
    return np.column_stack([values, values - values.mean(), values - values.max()])


def clues_of(model: str, events: Timeline, sense: Sense | None) -> Sequence[Floats]:
    """For ``text``, the last part is the ``topics``."""
    parts = [positions(events)]
    parts += [] if model == "position" else [times(events), words(events)]
    return [*parts, meanings(sense), knowledge(sense), topics(sense)] if sense else parts
