"""Count the labelled balls that are found in filmed pool shots: python benchmarks/pool.py FOLDER

Beside each NAME.mp4 lie NAME_first.txt and NAME_last.txt, with a line `x y width height class` a
ball.
"""

import sys
from pathlib import Path

import numpy as np
from billiards import matched
from scoring import share

import butfor


def count(path):
    """For the first frame and the last: the balls found, those labelled, and the false objects."""
    objects = butfor.events(path).objects
    for end, pick in (("first", min), ("last", max)):
        boxes = np.loadtxt(path.with_name(f"{path.stem}_{end}.txt"))
        balls = [{"centre": box[:2] + box[2:4] / 2, "radius": box[2] / 2} for box in boxes]
        time = pick(getattr(seen, f"{end}_time") for seen in objects)
        found, false = matched(objects, {"time": time, "balls": balls}, end)
        yield len(found), len(balls), false


if __name__ == "__main__":
    totals = np.zeros(3, int)
    for clip in sorted(Path(sys.argv[1]).glob("*.mp4")):
        counts = list(count(clip))
        print(clip.stem, *(f"{found} of {true}, {false} false;" for found, true, false in counts))
        totals += np.sum(counts, axis=0)
    print(f"found: {share(*totals[:2])}; false: {totals[2]}")
