"""`why` on tracks, scenes and logs, and scoring the ranker for logs."""

import json
import random

import butfor
from butfor.cake.kinds import KINDS
from butfor.cake.settings import STUDENT_BASE
from butfor.physics.scene_file import parse_scene
from butfor.rankers.clues import WINDOW
from timings import videos
from timings.baselines import generating, plain, reading_arrow, reading_csv, stepping
from timings.cases import LANGUAGE, Bare, Case, Use
from timings.inputs import kept, sentences, write_csv

TOLD = 5  # events of a timeline


@kept("tracks-{}.csv")
def tracks(path, seconds):
    butfor.events(videos.discs(seconds)[0], tracks=path)


def tracked(seconds):
    return tracks(seconds), *videos.discs(seconds)[1:]


@kept("scene-{}.json")
def scene(path, seconds):
    path.write_text(json.dumps(videos.room(seconds)))


@kept("log-{}.csv")
def log(path, count):
    rows = [(3 * at, 3 * at + 2.5, text) for at, text in enumerate(sentences(count))]
    write_csv(path, "start,end,text", rows)


@kept("mecd-{}.json")
def timelines(path, count):
    texts, chance = sentences(count * TOLD), random.Random(0)
    told = {
        f"generated {number}": {
            "timestamps": [(3 * at, 3 * at + 2.5) for at in range(TOLD)],
            "sentences": texts[number::count],
            "relation": "".join(chance.choices("01", k=TOLD - 1)),
        }
        for number in range(count)
    }
    path.write_text(json.dumps([told]))


def guessing(texts):
    """The language model's part of the `text` ranker: an intention and a result for each event."""
    from butfor.rankers.senses import GUESSING

    forms = KINDS["intention"].asking, "{} What happens next?"
    prompts = [form.format(text) for form in forms for text in texts]
    return Bare(generating, STUDENT_BASE, prompts, GUESSING.max_tokens)


GUESSES = "transformers' `generate` on the same prompts, in batches"
LOGS = [
    Case(
        "why-log-words",
        (1000, 10_000),
        "{:,} events",
        lambda count: Use("why", log(count), method="words"),
        lambda count: Bare(reading_csv, log(count)),
        "reading it with the csv module",
    ),
    Case(
        "why-log-text",
        (1000, 10_000),
        "{:,} events",
        lambda count: Use("why", log(count), method="text"),
        lambda count: guessing(sentences(count)[-WINDOW - 1 :]),
        GUESSES,
        needs=LANGUAGE,
    ),
]
CASES = [
    Case(
        "why-tracks",
        videos.DISCS[0],
        "{} s, 3 discs",
        videos.asked("why", tracked),
        lambda seconds: Bare(reading_arrow, tracks(seconds)),
        "reading it with pyarrow",
    ),
    Case(
        "why-scene",
        (3, 30),
        "{} s, 3 objects, falling",
        lambda seconds: Use("why", scene(seconds), target="red hits right wall"),
        lambda seconds: Bare(stepping, [plain(parse_scene(scene(seconds).read_text()))]),
        "bare pymunk: one run, and one without each object",
    ),
    *LOGS,
    Case(
        "evaluate-mecd",
        (2, 20),
        f"{{}} timelines of {TOLD} events",
        lambda count: Use("evaluate", "mecd", timelines(count)),
        lambda count: guessing(sentences(count * TOLD)),
        GUESSES,
        needs=LANGUAGE,
    ),
]
