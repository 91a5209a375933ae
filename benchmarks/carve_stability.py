"""How far CARVE's labels depend on chance: python benchmarks/carve_stability.py [VIDEOS [SEED]]"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from butfor.causes.changes import counterparts
from butfor.causes.graph import EventGraph
from butfor.causes.jitter import Jittered
from butfor.datasets.carve import labels
from butfor.datasets.carve.build import CarveBuild, episode_of
from butfor.datasets.carve.layouts import choose_layouts
from butfor.physics.scene_file import parse_scene


def prepared(scene):
    episode = episode_of(scene)
    return scene, episode, EventGraph(episode.timeline, [thing.name for thing in scene.things])


def causes(found):
    return {(label.target, label.cause) for label in found}


def compare(job, id):
    """For each comparison, how many of the first labelling's causes the second has, and of how
    many."""
    given = prepared(parse_scene(job.scene_row(id)["scene"]))
    timeline, counts = given[1].timeline, Counter()

    def tally(name, first, second):
        counts[name, "same"] += len(first & second)
        counts[name, "all"] += len(first)

    def of_third_parties(found):
        return {
            (t, c) for t, c in found if c not in (timeline[t - 1].main, timeline[t - 1].partner)
        }

    first, second = (
        causes(labels.robust_labels(*given, seed << 32 | id)[1])
        for seed in (job.seed, job.seed + 1)
    )
    tally("`robust` causes under fresh jitter seeds", first, second)
    tally("the same, without the target's own partner", of_third_parties(first), second)

    paper = list(labels.paper_labels(*given))
    nudged = prepared(Jittered(given[0], id).member(1).scene)
    same_event = {
        b.id: a.id
        for a, b in counterparts(timeline, nudged[1].timeline)
        if abs(a.start - b.start) <= 0.75
    }
    again = {
        (same_event.get(target), cause) for target, cause in causes(labels.paper_labels(*nudged))
    }
    tally("`paper` causes after one such nudge", causes(paper), again)
    tally("the same, without the target's own objects", of_third_parties(causes(paper)), again)

    rerun = list(labels.paper_labels(*given, labels.by_full_rerun))
    tally(
        "causes on which `--full-rerun` and replay agree",
        causes(paper) | causes(rerun),
        causes(paper) & causes(rerun),
    )
    pairs = [
        {(label.target, label.trigger) for label in found if label.trigger}
        for found in (paper, rerun)
    ]
    tally("pairs on which they agree", pairs[0] | pairs[1], pairs[0] & pairs[1])
    tally("videos on whose every pair they agree", {True}, {pairs[0] == pairs[1]})
    return counts


if __name__ == "__main__":
    videos, seed = [*map(int, sys.argv[1:]), *(400, 0)[len(sys.argv) - 1 :]]
    build = CarveBuild(videos, seed, choose_layouts(), (), False, False)
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(compare, build), range(videos), chunksize=5))
    resamples = np.random.default_rng(0).integers(videos, size=(2000, videos))
    print("| | share | 95% interval over videos | of |\n|---|---|---|---|")
    for title in dict.fromkeys(name for name, _ in results[0]):
        same, total = (
            np.array([result[title, part] for result in results]) for part in ("same", "all")
        )
        low, high = np.quantile(
            same[resamples].sum(axis=1) / total[resamples].sum(axis=1), [0.025, 0.975]
        )
        print(
            f"| {title} | {same.sum() / total.sum():.1%} | {low:.1%} to {high:.1%} | "
            f"{total.sum():,} |"
        )
