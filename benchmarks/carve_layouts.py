"""Print 30 random CARVE layouts: python benchmarks/carve_layouts.py [SEED] > FILE.toml

Seeds below 100 are for development; the default one is for the reported figures alone.
"""

import random
import sys

CELLS = [(x, y) for x in (11, 25, 39) for y in (19, 28, 37)]


def tables(entries):
    """Inline tables of TOML."""
    inner = (", ".join(f"{key} = {value!r}" for key, value in each.items()) for each in entries)
    return "[" + ", ".join(f"{{ {each} }}" for each in inner) + "]"


def layout(chance):
    """One to four fixed parts, mostly a basket, and objects that fall, fly, slide or lie."""

    def around(low, high, width):
        middle = chance.randint(low, high)
        return [middle - width, middle + width]

    parts, groups = {"ramp": [], "platform": [], "button": [], "basket": []}, []
    for x, y in chance.sample(CELLS, chance.randint(1, 4)):
        kind = chance.choice(["ramp", "ramp", "platform", "button"])
        parts[kind].append({"x": around(x - 1, x + 1, 1), "y": around(y - 1, y + 1, 1)})
        if kind == "ramp":
            parts[kind][-1]["angle"] = around(*chance.choice([(15, 40), (-40, -15)]), 4)
    if chance.random() < 0.9:
        parts["basket"].append({"x": around(8, 42, 2)})
    groups.append({"count": [2, 4], "x": around(13, 37, 9), "y": [3, 13], "vx": around(-5, 5, 3)})
    if parts["platform"]:
        on = "platform 1" if len(parts["platform"]) > 1 else "platform"
        groups.append({"count": [1, 3], "on": on, "vx": chance.choice([0, [-8, 8]])})
    if chance.random() < 0.7 or len(groups) == 1:
        row = {"count": [1, 3], "on": "ground", "x": around(17, 33, 13)}
        groups.append(row | {"vx": chance.choice([0, [-9, 9]])})
    if chance.random() < 0.4:
        x, vx = chance.choice([([4, 9], [7, 16]), ([41, 46], [-16, -7])])
        groups.append({"count": [1, 2], "x": x, "y": [6, 44], "vx": vx, "vy": [-14, 0]})
    return {kind: entries for kind, entries in parts.items() if entries} | {"objects": groups}


if __name__ == "__main__":
    chance = random.Random(int(sys.argv[1]) if sys.argv[1:] else 100)
    for number in range(30):
        print(f"[random-{number}]")
        for key, entries in layout(chance).items():
            print(f"{key} = {tables(entries)}")
