"""Score generated table scenes from their pixels: python benchmarks/tables.py FOLDER [FIRST COUNT]

Clips are kept in FOLDER and reused. Seeds below 30,000 are for development; the default ones are
for the reported figures alone.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scoring import ask, is_right, report
from table_looks import COLOURS, film, random_look
from table_worlds import posed_table

import butfor


def prepare(folder, seed):
    """The clip's path, and what is true of it."""
    facts = folder / f"{seed}.json"
    if not facts.exists():
        rng = np.random.default_rng(seed)
        table, happened, truths = posed_table(rng)
        look = random_look(rng, table)
        clip = f"{seed}.{look['codec'][1]}"
        centres = film(rng, table, look, folder / clip)
        names = []
        for ball, colour in enumerate(look["colours"]):
            name = next(name for name, rgb in COLOURS.items() if rgb == colour)
            if look["colours"].count(colour) > 1:
                frame = int((centres[:, ball].real < table.size[0] * 0.95).argmax())
                at = centres[frame, ball]
                name = f"{at.real:.0f},{at.imag:.0f}@{frame / look['fps']:.3f}"
            names.append(name)
        questions = [([], happened)] + [([names[ball]], truth) for ball, truth in truths.items()]
        known = {"clip": clip, "goal": table.goal, "subject": names[0], "questions": questions}
        np.save(folder / f"{seed}.npy", centres)
        facts.write_text(json.dumps(known | {"look": look}))
    return json.loads(facts.read_text())


def score(folder, seed):
    facts = prepare(folder, seed)
    clip = butfor.Clip(folder / facts["clip"], {"goal": facts["goal"]})
    rows = []
    for without, truth in facts["questions"]:
        probability, reason = ask(clip, f"{facts['subject']} enters goal", without)
        row = {"clip": facts["clip"], "without": without, "truth": truth}
        rows.append(
            row
            | {"happened": facts["questions"][0][1], "probability": probability, "reason": reason}
        )
    return rows


if __name__ == "__main__":
    where = Path(sys.argv[1])
    where.mkdir(parents=True, exist_ok=True)
    first, count = map(int, sys.argv[2:4] or (30_000, 200))
    with ProcessPoolExecutor() as pool:
        results = [
            row
            for rows in pool.map(partial(score, where), range(first, first + count))
            for row in rows
        ]
    for result in results:
        if not is_right(result):
            print(*result.values())
    report(results)
