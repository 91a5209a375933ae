"""Fits the default answerer's weights to the causal questions of NExT-QA's 100 tuning videos, and
checks its probabilities and its "cannot tell" on the 470 others.

    python benchmarks/qa_weights.py NEXTQA_FOLDER [KNOWLEDGE_MODEL [--fit-only]]
"""

import sys

import numpy as np
from qa_split import causal, split
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from butfor.api.asking import UNRELATED
from butfor.videoqa.judge import WEIGHTS, Judge
from butfor.videoqa.quizzes import in_parts


def gathered(judge, tuning):
    quizzes, footage = split(sys.argv[1], tuning)
    quizzes, signs, answers, bearings = causal(quizzes), [], [], []
    for part in in_parts(quizzes):
        some = [quizzes[at] for at in part]
        fits = judge.matching.fits(some, footage)
        signs += judge.signs(some, fits)
        answers += [quiz.answer for quiz in some]
        moved = [q._replace(video=some[at - len(some) // 2].video) for at, q in enumerate(some)]
        others = judge.matching.fits(moved, footage)
        bearings += [(own.bearing, other.bearing) for own, other in zip(fits, others, strict=True)]
    return np.array(signs), np.array(answers), np.array(bearings)


signs, answers, bearings = gathered(Judge(knowledge=(sys.argv[2:] or [None])[0]), True)
for count in (2, 3):

    def loss(weights, used=signs[:, :count]):
        return -log_softmax(weights @ used, 1)[np.arange(len(answers)), answers].mean()

    fit = minimize(loss, np.ones(count))
    right = ((fit.x @ signs[:, :count]).argmax(1) == answers).mean()
    weights = dict(zip(WEIGHTS, fit.x.round(2).tolist(), strict=False))
    print(f"tuning: {weights}, loss {fit.fun:.3f}, {right:.1%} right")
print("tuning: the lowest 1% and 2% of cosines:", np.percentile(bearings[:, 0], [1, 2]).round(2))

if "--fit-only" not in sys.argv:
    signs, answers, bearings = gathered(Judge(), False)
    shares = softmax(np.array(list(WEIGHTS.values())) @ signs, 1)
    sure, right = shares.max(1), shares.argmax(1) == answers
    for low, high in ((0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1.01)):
        some = (low <= sure) & (sure < high)
        print(
            f"report: {some.sum()} say {sure[some].mean():.0%}; {right[some].mean():.0%} are right"
        )
    own, other = (bearings < UNRELATED).mean(0)
    print(f"report: cannot tell for {own:.1%} of questions, and {other:.1%} of another video's")
