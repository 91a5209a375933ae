"""Building EpicKitchen-AR, and scoring on it."""

import random

import butfor
from timings.baselines import reading_arrow
from timings.cases import LANGUAGE, Bare, Case, Use
from timings.inputs import kept, write_csv

HEADER = "narration_id,video_id,start_timestamp,stop_timestamp,verb,verb_class,noun,noun_class"
VERBS = ["take", "wash", "dry", "put-down"]
NOUNS = ["cup", "pan", "knife", "lid", "jar", "bowl", "plate", "fork", "spoon", "pot"]
ACTIONS = 40  # of a video
SIZES, INPUT = (15, 150), f"{{}} videos of {ACTIONS} actions"


@kept("kitchen-{}.csv")
def annotations(path, count):
    """Half of the time, a cook returns to the thing of three actions ago."""
    chance, rows = random.Random(0), []
    for number in range(count):
        video, nouns = f"P00_{number:03}", []
        for at in range(ACTIONS):
            back = at >= 3 and chance.random() < 0.5
            nouns.append(noun := nouns[-3] if back else chance.randrange(len(NOUNS)))
            span, verb = (f"00:00:{at:02}.00", f"00:00:{at:02}.40"), at % len(VERBS)
            rows.append([f"{video}_{at}", video, *span, VERBS[verb], verb, NOUNS[noun], noun])
    write_csv(path, HEADER, rows)


@kept("epic-{}")
def dataset(folder, count):
    butfor.build_epic_ar(annotations(count), folder)


CASES = [
    Case(
        "build-epic-ar",
        SIZES,
        INPUT,
        lambda count: Use("build epic-ar", annotations(count), out="out"),
        lambda count: Use("train", "oracle", data=annotations(count), out="out"),
        "`train oracle` on the same videos, which labels nothing",
        needs=LANGUAGE,
    ),
    Case(
        "evaluate-epic-ar",
        SIZES,
        f"{INPUT}, a rule",
        lambda count: Use("evaluate", "epic-ar", dataset(count)),
        lambda count: Bare(reading_arrow, dataset(count)),
        "reading the events and pairs with pyarrow",
        needs=LANGUAGE,
    ),
]
