"""What `--report` adds to `why`, and how smoothly a long timeline scrubs in Chromium.

python benchmarks/report_speed.py CLIP [OPTION...]
"""

import shutil
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import BUTFOR, in_turn, timed

import butfor

SCRUB = """async () => {
  const gaps = [];
  let before = await new Promise(requestAnimationFrame);
  for (let step = 0; step < 240; step++) {
    scrubber.value = (step / 240) * scrubber.max;
    scrubber.dispatchEvent(new Event("input"));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps;
}"""

with tempfile.TemporaryDirectory() as scratch:
    page, why = Path(scratch) / "page.html", [BUTFOR, "why", *sys.argv[1:]]
    clear = [shutil.which("rm"), "-f", page]
    (plain, _), _, (whole, peak) = in_turn(why, clear, [*why, "--report", page])
    print(f"why takes {plain:.2f} s, and a report adds {whole / plain - 1:.2f} times that")
    print(f"the page has {page.stat().st_size / 1e6:.2f} MB; peak memory is {peak:.0f} MB")
    names = (Path(scratch) / f"{number}.html" for number in count())
    asking, _ = timed(lambda: butfor.why(sys.argv[1]))
    both, _ = timed(lambda: butfor.why(sys.argv[1], report=next(names)))
    print(f"by the API, {asking:.2f} s, and a report adds {both / asking - 1:.2f} times that")

    rows = "".join(f"{n},{n + 1},someone does thing {n}\n" for n in range(2000))
    (log := Path(scratch) / "log.csv").write_text("start,end,text\n" + rows)
    butfor.why(log, method="words", report=(long := Path(scratch) / "log.html"))
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        tab = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page()
        for name, path in (("2,000 events", long), ("the clip", page)):
            tab.goto(path.as_uri())
            tab.wait_for_selector("body[data-ready]")
            middle, slow = np.percentile(tab.evaluate(SCRUB), [50, 95])
            print(
                f"scrubbing {name}: {middle:.0f} ms a frame, and {slow:.0f} ms at the 95th centile"
            )
