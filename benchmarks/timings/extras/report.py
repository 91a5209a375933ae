"""What `--report` adds to `why` on your clip, and how smoothly a page scrubs in Chromium."""

import shutil
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import RUNS, afresh

import butfor
from timings.cases import Use
from timings.records import log
from timings.table import show
from timings.videos import REPORT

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


def main(clip):
    clip = Path(clip).resolve()
    case = REPORT._replace(
        sizes=(clip.name,),
        input="{}",
        ours=lambda _: Use("why", clip, report="page.html"),
        baseline=lambda _: Use("why", clip),
    )
    if status := show([case], RUNS):
        return status
    with afresh():
        butfor.why(clip, report=(page := Path("page.html").resolve()))
        print(f"The page has {page.stat().st_size / 1e6:.2f} MB.")
        butfor.why(log(2000), method="words", report=(long := Path("log.html").resolve()))
        scrub(long, page)
    return 0


def scrub(long, page):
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
