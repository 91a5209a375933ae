"""The steps of `build cake`, on real captions and with the default models."""

import resource
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from timing import afresh, timed, whole

import butfor
from butfor.cake.clauses import clause_of
from butfor.cake.distractors import Answers, Dealer
from butfor.cake.grammar import statement
from butfor.cake.kinds import KINDS
from butfor.cake.settings import ENCODER, TEACHER
from butfor.files.captions import read_captions
from butfor.files.paths import lasting
from timings.baselines import one_at_a_time
from timings.cases import Bare, Use

ANSWERS = 140_000
KIND = KINDS["intention"]


def distractors(folder):
    rows = (
        butfor.load_dataset(folder)
        .table("replies")
        .select(["event", "question", "reply"])
        .to_pylist()
    )
    rows = list(islice(cycle(row for row in rows if row["reply"]), ANSWERS))
    texts, encoder = [row["reply"] for row in rows], butfor.LanguageModel(ENCODER)
    with afresh():
        embedding, vectors = timed(lambda: encoder.embed(texts), 1)
    events = np.unique([row["event"] for row in rows], return_inverse=True)[1]
    answers = Answers(texts, [row["question"] for row in rows], events, vectors, vectors)
    dealing, options = timed(
        lambda: Dealer(answers, np.random.default_rng(0)).deal(np.arange(ANSWERS)), 1
    )
    every, _ = timed(lambda: encoder.backend.embed(texts), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{ANSWERS:,} answers, {len(set(texts)):,} distinct; {len(options):,} got distractors. "
        f"Embedding all: {every:.1f} s; the distinct ones: {embedding:.1f} s; dealing: "
        f"{dealing:.1f} s; peak {peak:,.0f} MB",
        flush=True,
    )


@afresh()
def rate(name, events, shots):
    model = butfor.LanguageModel(name)
    model.generate(["warm up"], butfor.Sampling(max_tokens=2))
    prompts = [KIND.prompt(event, KIND.examples(shots)) for event in events]
    ours = len(events) / timed(lambda: model.generate(prompts), 1)[0]
    print(f"{name}, {shots} shots, {len(events)} captions: {ours:.2f} a second", flush=True)
    return ours, prompts


def against_pipeline(name, events, shots):
    ours, prompts = rate(name, events, shots)
    some = [prompt.messages() for prompt in prompts[:: max(1, len(prompts) // 12)]]
    theirs = len(some) / Bare(one_at_a_time, name, some).measure().api
    print(
        f"  the pipeline, one at a time: {theirs:.2f} a second; ours is {ours / theirs:.1f} "
        "times that",
        flush=True,
    )
    return ours


def models(captions, student, teacher=TEACHER):
    captions, (student, teacher) = Path(captions).resolve(), map(lasting, (student, teacher))
    print(f"{torch.get_num_threads()} threads")
    clauses = (clause_of(caption.text) for caption in read_captions(captions)[-2000:])
    events = list(dict.fromkeys(map(statement, filter(None, clauses))))
    taught = against_pipeline(teacher, events[:96], 5)
    against_pipeline(teacher, events[:48], 0)
    print(f"  the student is {rate(student, events[:1024], 0)[0] / taught:.1f} times its teacher")
    for limit in (100, 1000):
        use = Use("build cake", captions, model=student, limit=limit, out="out")
        with afresh():
            seconds, peak = whole(*use.words())
        print(
            f"the command, with the student, on {limit} captions: {seconds:.1f} s, {peak:,.0f} MB"
        )
