"""`ask`, writing questions, and training and scoring what answers them."""

import random

from butfor.cake.kinds import KINDS
from butfor.cake.settings import ENCODER
from timings import baselines, videos
from timings.cases import LANGUAGE, Bare, Case, Use
from timings.inputs import DOES, WHAT, WHERE, kept, sentences, write_csv

# Smaller than the defaults, so that a whole run takes minutes.
DESCRIBER, JUDGE = "HuggingFaceTB/SmolVLM-256M-Instruct", "google/flan-t5-small"
TEACHER, BACKBONE = "HuggingFaceTB/SmolLM2-135M-Instruct", "microsoft/resnet-18"
SMALL = "in place of the default"
SEEN = ["balls roll", "a dog runs", "a man cooks", "it rains", "nothing moves"]
TOLD = 4  # captions of a video, and questions about it
PICTURES = 16  # that a backbone sees of a video: two for each of 8 segments


@kept("captions-{}.csv")
def captions(path, count):
    rows = [(f"v{at // TOLD}", text) for at, text in enumerate(sentences(count))]
    write_csv(path, "video,caption", rows)


def quizzes(count):
    """For each caption, its video's captions, a question and five options."""
    chance, texts = random.Random(0), sentences(count)
    aims = [f"to {verb[:-1]} {thing} {at}" for verb in DOES for thing in WHAT for at in WHERE]
    for at, text in enumerate(texts):
        told = texts[at // TOLD * TOLD :][:TOLD]
        yield told, f"why is it that {text.lower()}", chance.sample(aims, 5)


@kept("questions-{}.csv")
def questions(path, count):
    rows = [
        (f"v{at // TOLD}", at % TOLD, "CW", question, at % 5, *options)
        for at, (_, question, options) in enumerate(quizzes(count))
    ]
    write_csv(path, "video,qid,type,question,answer,a0,a1,a2,a3,a4", rows)


def chats(count):
    kind = KINDS["intention"]
    return [kind.prompt(text.lower(), kind.examples(5)).messages() for text in sentences(count)]


def every_text(count):
    return [text for told, asked, options in quizzes(count) for text in (*told, asked, *options)]


def choices(count):
    return [
        (f"Video: {'. '.join(told)}.\nQuestion: {question}?", options)
        for told, question, options in quizzes(count)
    ]


def clip(seconds):
    return videos.discs_clip(seconds, 640, 480)


CASES = [
    Case(
        "ask",
        (3, 30),
        f"{{}} s; SmolVLM-256M and flan-t5-small {SMALL}s",
        lambda seconds: Use(
            "ask", clip(seconds), "what happens?", options=SEEN, describer=DESCRIBER, model=JUDGE
        ),
        lambda seconds: Bare(baselines.a_caption_a_second, DESCRIBER, clip(seconds)),
        "a caption a second, in batches",
        needs=LANGUAGE,
    ),
    Case(
        "build-cake",
        (3, 30),
        f"{{}} captions, one reply each; SmolLM2-135M {SMALL}",
        lambda count: Use("build cake", captions(count), out="out", model=TEACHER, replies=1),
        lambda count: Bare(baselines.one_at_a_time, TEACHER, chats(count)),
        "transformers' pipeline, one caption at a time",
        needs=LANGUAGE,
    ),
    Case(
        "build-features",
        (2, 20),
        f"{{}} videos of 4 s; ResNet-18 {SMALL}",
        lambda count: Use("build features", videos.clips(count), out="out", appearance=BACKBONE),
        lambda count: Bare(
            baselines.decoding_and_looking,
            BACKBONE,
            sorted(videos.clips(count).iterdir()),
            PICTURES,
        ),
        f"decoding, and the model's forward pass on {PICTURES} pictures a video",
        needs=LANGUAGE,
    ),
    Case(
        "train-answerer",
        (100, 1000),
        "{:,} questions with captions, HGA, one epoch",
        lambda n: Use("train", "hga", data=questions(n), captions=captions(n), out="out", epochs=1),
        lambda count: Bare(baselines.encoding, ENCODER, every_text(count)),
        "the text encoder's forward pass on each distinct text",
        needs=LANGUAGE,
    ),
    Case(
        "evaluate-nextqa",
        (12, 120),
        f"{{}} questions with captions; flan-t5-small {SMALL}",
        lambda n: Use("evaluate", "nextqa", questions(n), captions=captions(n), model=JUDGE),
        lambda count: Bare(baselines.choosing, JUDGE, choices(count)),
        "the model's forward pass, on one question's options at a time",
        needs=LANGUAGE,
    ),
]
