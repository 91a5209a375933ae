"""Score generated billiard clips from pixels: python benchmarks/billiards.py FOLDER [FIRST COUNT]

Clips are kept in FOLDER and reused. Seeds below 30,000 are for development; the default ones are
for the reported figures alone.
"""

import json
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from billiard_looks import film, random_look
from billiard_worlds import posed_table, run
from scoring import ask, is_right, report, share

import butfor


def pointer(shown, ball):
    """X,Y@T in the first of these frames in which the player does not cover the ball."""
    frame = min(shown, key=lambda frame: frame["balls"][ball]["covered"])
    x, y = frame["balls"][ball]["centre"]
    return f"{x:.0f},{y:.0f}@{frame['time']:.3f}"


def prepare(folder, seed):
    """The clip's name, and what is true of it. Balls go by their index, and the white is 0."""
    facts = folder / f"{seed}.json"
    if not facts.exists():
        rng = np.random.default_rng(seed)
        table, subject, truths = posed_table(rng)
        look = random_look(rng, table)
        shown = film(rng, table, look, folder / f"{seed}.mp4")
        _, _, contacts, drops = run(table)
        before = [frame for frame in shown if frame["time"] < table.strike]
        names = [pointer(before, ball) for ball in range(len(table.places))]
        known = {
            "clip": f"{seed}.mp4",
            "look": look,
            "length": table.length,
            "strike": table.strike,
            "first": shown[0],
            "last": shown[-1],
            "contacts": [contact for contact in contacts if contact[0] < table.duration],
            "pocketings": [(time, ball) for ball, time in drops.items()],
            "names": names,
            "subject": names[subject],
            "questions": [([] if b is None else [names[b]], truth) for b, truth in truths.items()],
        }
        facts.write_text(json.dumps(known))
    return json.loads(facts.read_text())


def matched(objects, frame, end):
    """The ball of each object found at that end of the clip, and how many objects are false."""
    there = [o for o in objects if abs(getattr(o, f"{end}_time") - frame["time"]) <= 0.2]
    pairs = sorted(
        (math.dist(getattr(o, end), ball["centre"]) / ball["radius"], o.name, index)
        for o in there
        for index, ball in enumerate(frame["balls"])
        if ball
    )
    found = {}
    for radii, name, index in pairs:
        if radii <= 1 and name not in found and index not in found.values():
            found[name] = index
    return found, len(there) - len(found)


def score(folder, seed):
    """The clip's `rows` for scoring.report, its (found, true, false) objects in the `first` and
    `last` frames, and whether a `twin` explained it and `blamed` a ball that took no part."""
    facts = prepare(folder, seed)
    clip, target = butfor.Clip(folder / facts["clip"]), f"{facts['subject']} enters pocket"
    objects, balls = butfor.events(clip).objects, {}
    result = {"twin": False, "blamed": False, "rows": []}
    for end in ("last", "first"):
        found, false = matched(objects, facts[end], end)
        result[end] = len(found), sum(map(bool, facts[end]["balls"])), false
        balls |= found
    try:
        answer = butfor.why(clip, target, method="twin")
    except butfor.InputError:
        pass
    else:
        idle = set(balls.values()) - {ball for _, *pair in facts["contacts"] for ball in pair}
        result["twin"] = answer.method == "twin" and answer.verdict != "cannot-tell"
        result["blamed"] = any(balls.get(n) in idle for c in answer.causes for n in c.objects)
    for without, truth in facts["questions"]:
        if clip.is_everyday:  # captions would be asked, and they test nothing
            probability, reason = None, "taken for an everyday video"
        else:
            probability, reason = ask(clip, target, without)
        row = {"clip": facts["clip"], "without": without, "truth": truth}
        result["rows"].append(
            row
            | {"happened": facts["questions"][0][1], "probability": probability, "reason": reason}
        )
    return result


if __name__ == "__main__":
    where = Path(sys.argv[1])
    where.mkdir(parents=True, exist_ok=True)
    first, count = map(int, sys.argv[2:4] or (30_000, 100))
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(score, where), range(first, first + count)))
    rows = [row for result in results for row in result["rows"]]
    for row in rows:
        if not is_right(row):
            print(*row.values())
    for end in ("first", "last"):
        found, true, false = np.sum([result[end] for result in results], axis=0)
        print(f"balls found in the {end} frame: {share(found, true)}")
        print(f"  false objects a clip: {false / count:.2f}")
    print("answered by a twin:", share(sum(result["twin"] for result in results), count))
    print("an untouched ball named as a cause:", share(sum(r["blamed"] for r in results), count))
    report(rows)
