"""`why` on a log of 100 events and of 10,000, by the command and the API, with no cache."""

import os
import random
import tempfile
from pathlib import Path

from timing import BUTFOR, in_turn, timed

import butfor

WHO = ["A man", "The cook", "A child", "The dog", "She"]
DOES = ["drops", "lifts", "washes", "opens", "throws", "finds", "carries"]
WHAT = ["a cup", "the box", "a ball", "the gate", "a ladder", "some bread"]

with tempfile.TemporaryDirectory() as scratch:
    for method in ("text", "words"):
        figures = []
        for count in (100, 10_000):
            chance, path = random.Random(count), Path(scratch) / f"{count}.csv"
            texts = (" ".join(map(chance.choice, (WHO, DOES, WHAT))) for _ in range(count))
            rows = (f"{3 * at},{3 * at + 2.5},{text}\n" for at, text in enumerate(texts))
            path.write_text("start,end,text\n" + "".join(rows))

            def afresh(path=path, method=method):
                os.environ["BUTFOR_CACHE"] = tempfile.mkdtemp(dir=scratch)
                return butfor.why(path, method=method)

            api, _ = timed(afresh, 3)
            os.environ["BUTFOR_CACHE"] = tempfile.mkdtemp(dir=scratch)
            command = [BUTFOR, "why", path, "--method", method, "--json"]
            ((seconds, peak),) = in_turn(command, runs=1, warm=0)
            figures.append((seconds, api))
            print(f"{method}, {count:,} events: {seconds:.2f} s, {peak:.0f} MB; API {api:.3f} s")
        ratios = (large / small for small, large in zip(*figures, strict=True))
        print("  {:.1f} times as long by the command, {:.1f} by the API".format(*ratios))
