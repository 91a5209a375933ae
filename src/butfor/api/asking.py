"""``ask``: a question in words about one video."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from butfor.api.reports import ask_page, check_report, reported
from butfor.core.errors import InputError
from butfor.core.replies import Answer, Moment
from butfor.datasets.quizzes.footage import from_captions, from_pixels
from butfor.files.captions import Caption, timed
from butfor.files.logs import read_log
from butfor.files.paths import Where, open_input
from butfor.files.tables import NoHeaderError
from butfor.files.text import one_line
from butfor.videoqa.choice import Choice
from butfor.videoqa.quizzes import Footage, Quiz, flaw_of

# The cosine with the closest caption: of a question or any of its options, and of a lone question.
UNRELATED, UNRELATED_ALONE = 0.2, 0.1
SMALL_EYES = "a model captioned single frames, and may have missed or misread things; check them"
_ANY_VIDEO = re.compile(
    r"(?:\W|\b(?:what|why|how|who|where|when|is|are|was|were|do|does|doing|did|happen\w*|going|on|in|at|of|"
    r"about|the|this|that|it|they|he|she|there|here|video|clip|scene|start|end|beginning|first|"
    r"last|next|can|you|i|we|seen?|show\w?|describe|s|and|people|person)\b)*",
    re.IGNORECASE,
)
"""A question of these words alone has to do with every caption."""


def ask(
    video: Where,
    question: str,
    options: Iterable[str] = (),
    *,
    model: Where | None = None,
    server: str | None = None,
    knowledge: Where | None = None,
    captions: Where | None = None,
    describer: str | None = None,
    frames: int | None = None,
    device: str | None = None,
    report: Where | None = None,
) -> Answer:
    """Answer in the model's own words, or pick one of ``options``, from captions of the video.

    The captions are cached, so a second question is quick. A file of your own ``captions`` takes
    their place. ``report`` gets a page with the evidence.
    """
    check_report(report)
    if isinstance(options, str):
        raise InputError("give the options as a list")
    path, listed = Path(video), tuple(map(one_line, options))
    quiz = Quiz(path.stem or "video", one_line(question), listed)
    if flaw := flaw_of(quiz, free=True):
        raise InputError(flaw)
    if not all(listed) or len({option.casefold() for option in listed}) < len(listed):
        raise InputError("the options must differ, and none may be empty")
    if captions and (describer or frames is not None):
        raise InputError("describer and frames do not apply to your own captions")
    choice = Choice.of(model, server, knowledge, device, brief=True)
    answer = _answer(choice, quiz, path, captions, describer, frames)
    given = {"model": model, "knowledge": knowledge, "captions": captions, "describer": describer}
    # A page may be mailed, so it has no path of this machine's, and no server's address.
    words = [f"--{k}={Path(v).name if Path(v).exists() else v}" for k, v in given.items() if v]
    words += ["--server=URL"] * bool(server) + [f"--frames={frames}"] * bool(frames)
    page = partial(ask_page, path, answer, words)
    return reported(answer, report, page, page)


def _answer(
    choice: Choice,
    quiz: Quiz,
    path: Path,
    captions: Where | None,
    describer: str | None,
    frames: int | None,
) -> Answer:
    listed, device = quiz.options, choice.device
    if not (listed or choice.is_judge):
        raise InputError(f"{choice.model} can only choose; give it options")
    if choice.source or not captions:
        open_input(path).close()  # before any model is loaded
    name, paths = choice.answerer.name, {quiz.video: path}
    if choice.source:
        footage = from_pixels(paths, choice.source, None, None, device, False, strict=True)
    elif captions:
        footage = _own(Path(captions), quiz.video)
    else:
        footage = from_pixels(paths, None, describer, frames, device, False, strict=True)
    evidence: tuple[Moment, ...] = ()
    if not choice.source:
        footage = Footage({quiz.video: timed(footage.captions[quiz.video])})
        (fit,) = choice.matching.fits([quiz], footage)
        evidence = tuple(Moment(m.start or 0.0, m.end or 0.0, m.text) for m in fit.moments)
    notes = () if captions or choice.source else (SMALL_EYES,)
    asked = Answer(quiz.question, name, evidence, listed, notes=notes)
    if (
        not choice.source
        and fit.bearing < (UNRELATED if listed else UNRELATED_ALONE)
        and not _ANY_VIDEO.fullmatch(quiz.question)
    ):
        advice = "" if captions else "; more --frames, or your own --captions, may show it"
        return replace(asked, reason=f"no caption has to do with the question{advice}")
    if not listed:
        if reply := choice.judge.reply(quiz.question, fit.moments):
            return replace(asked, answer=reply)
        return replace(asked, reason="the model finds no answer in the captions; try --option")
    (scores,) = (
        choice.judge.scores([quiz], [fit])
        if choice.is_judge
        else choice.answerer.scores([quiz], footage)
    )
    shares, best = np.exp(scores - scores.max()), int(scores.argmax())
    if (shares == 1).sum() > 1:
        return replace(asked, reason="the model does not tell the best options apart")
    # The weights were fitted with this judge and with good captions. Elsewhere they are too sure.
    fitted = captions and choice.is_judge and choice.judge.calibrated
    probabilities = tuple((shares / shares.sum()).round(3).tolist()) if fitted else None
    return replace(asked, answer=listed[best], option=best, probabilities=probabilities)


def _own(captions: Path, video: str) -> Footage:
    """A log, or else captions with no times."""
    try:
        events = read_log(captions, video, only=True)
        return Footage({video: [Caption(video, e.text, e.start, e.end) for e in events]})
    except NoHeaderError:
        every = from_captions(captions).captions
    found = {video: next(iter(every.values()))} if len(every) == 1 else None
    footage = Footage(found) if found else from_captions(captions, [video])
    if not footage.captions:
        raise InputError(f"{captions}: has captions of {len(every):,} videos, but none of {video}")
    return footage
