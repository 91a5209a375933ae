"""Can the questions be answered without knowing why? python benchmarks/cake_shortcuts.py DIR"""

import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

import butfor
from butfor.cake.lexicon import content_of, words_in
from butfor.cake.settings import ENCODER
from butfor.core.scores import Tally


def options_of(rows):
    return [option for row in rows for option in row["options"]]


def guesses(training, held_out):
    """Each shortcut's score for each option."""

    def each(score):
        return np.array(
            [[score(row["question"], o) for o in row["options"]] for row in held_out], float
        )

    length = each(lambda _, option: len(option))
    yield "chance", 0 * length
    yield "longest", length
    yield "shortest", -length
    for place in range(5):
        yield f"always option {place}", 0 * length + (np.arange(5) == place)

    right = [at == row["answer"] for row in training for at in range(5)]
    words = TfidfVectorizer(ngram_range=(1, 2))
    model = make_pipeline(words, SGDClassifier("log_loss", alpha=1e-6, random_state=0))
    model.fit(options_of(training), right)
    yield "options only: words", model.decision_function(options_of(held_out)).reshape(-1, 5)
    encoder = butfor.LanguageModel(ENCODER)
    vectors = encoder.embed(options_of(held_out)).reshape(len(held_out), 5, -1)
    central = (vectors * vectors.mean(1, keepdims=True)).sum(2)
    yield "options only: most like the others", central
    yield "options only: the odd one out", -central

    yield "words shared with the question", each(lambda q, o: len({*words_in(q)} & {*words_in(o)}))
    yield "content lemmas shared with it", each(lambda q, o: len(content_of(q) & content_of(o)))
    asked = encoder.embed([row["question"] for row in held_out])
    yield "nearest to it in meaning", (vectors * asked[:, None]).sum(2)


def report(training, held_out):
    videos = np.unique([row["video"] for row in held_out], return_inverse=True)[1]
    print(f"{len(held_out):,} questions; in percent, with intervals over videos")
    for name, scores in guesses(training, held_out):
        top = scores == scores.max(1, keepdims=True)
        right = top[np.arange(len(top)), [row["answer"] for row in held_out]] / top.sum(1)
        sums = np.column_stack([np.bincount(videos, right), np.bincount(videos)])
        print(f"{name}: {Tally(('right',), sums[:, None]).cell('right')}")


if __name__ == "__main__":
    cake = butfor.load_dataset(sys.argv[1])
    training, held_out = (cake.table(split=split).to_pylist() for split in ("train", "validation"))
    report(training, held_out)
    report(held_out, training)
