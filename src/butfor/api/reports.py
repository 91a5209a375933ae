"""An answer's page: written where ``report`` says, and shown in a notebook."""

from __future__ import annotations

import math
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from butfor.core.answers import Displays, Explanation, Happenings
from butfor.core.errors import InputError
from butfor.core.events import Timeline
from butfor.files.paths import Where, check_new, new_file

if TYPE_CHECKING:
    from butfor.api.inputs import Clip
    from butfor.causes.replays import ReplayWorld
    from butfor.core.replies import Answer
    from butfor.report.page import Page
    from butfor.report.stage import Setting, Stage
    from butfor.twin.shots import Shot

Shown = TypeVar("Shown", bound=Displays)
WORDS_WIDEST, WORDS_RATE = 560, 10  # of the video beside captions or a log
EXCERPT = 180.0  # seconds of it, at most
NEARBY = 20  # events of a log, up to the target, whose own causes are weighed


def check_report(report: Where | None) -> None:
    if report is not None:
        check_new(Path(report), (".html", ".htm"))


def reported(
    answer: Shown, report: Where | None, page: Callable[[], Page], afresh: Callable[[], Page]
) -> Shown:
    """The page is made only if it is wanted: its libraries would slow every other answer. For a
    notebook it is made ``afresh``, or a list of answers would keep all their replays in memory."""
    answer.show_by(lambda: afresh().html())
    if report is not None:
        with new_file(Path(report)) as scratch:
            scratch.write_text(page().html(), "utf-8", "replace")
    return answer


def setting_of(clip: Clip, shot: Shot | None, world: ReplayWorld | None = None) -> Setting:
    from butfor.report.stage import Setting

    if shot is None:
        return Setting(video=clip.video)
    backdrop = shot.picture.image if shot.picture else None
    return Setting(world.episode if world else shot.episode, shot.tracks, clip.video, backdrop)


def _command(words: Iterable[str], options: Iterable[str]) -> str:
    """An option is ``--name=value``, and stays so only where its value could pass for another."""
    parts = (each.split("=", 0 if "=-" in each else 1) for each in options)
    return shlex.join(["butfor", *words, *(word for part in parts for word in part)])


def _page(
    clip: Clip, setting: Setting, words: Iterable[str], events: Timeline, target: int | None
) -> Page:
    from butfor.report.page import Page
    from butfor.report.stage import Stage

    command, *options = words
    line = _command([command, clip.name], [*clip.options, *options])
    page = Page(clip.name, "", "", line, takes_zones=not clip.log)
    if setting.episode or (clip.video and (clip.shots or not events)):
        page.stage = Stage(setting)
    elif clip.video:
        page.stage = _beside_words(clip.video, events, target)
    return page


def _beside_words(video: Path, events: Timeline, target: int | None) -> Stage:
    """Of a long video, only what leads up to the target."""
    from butfor.report.stage import Setting, Stage

    span = (0.0, math.inf)
    if target and events[-1].end > EXCERPT:
        start = max(0.0, min(events[target - 1].end, events[target - 1].start + 10) - EXCERPT)
        span = (start, start + EXCERPT)
    return Stage(Setting(video=video), WORDS_WIDEST, WORDS_RATE, span)


def events_page(clip: Clip, found: Happenings) -> Page:
    from butfor.report.wording import tell_events

    # Of several shots in a video, the page shows all and draws on none.
    shot = clip.shots[0] if len(clip.shots) == 1 or (clip.shots and not clip.video) else None
    page = _page(clip, setting_of(clip, shot), ["events"], found.events, None)
    tell_events(page, found)
    return page


def why_page(
    clip: Clip,
    shot: Shot | None,
    answer: Explanation,
    world: ReplayWorld | None,
    target: object,
    method: object,
    again: Callable[[int], Explanation],
) -> Page:
    from butfor.report.wording import guesses_of, show_replays, tell_why

    options = [] if target is None else [f"--target={target}"]
    options += [f"--method={Path(answer.method).name}"] if method else []
    page = _page(
        clip, setting_of(clip, shot, world), ["why", *options], answer.events, answer.target.event
    )
    tell_why(page, answer)
    if world and answer.verdict != "cannot-tell":
        show_replays(page, answer, world)
    elif not shot and (id := answer.target.event):
        page.causes |= {n: guesses_of(again(n)) for n in range(max(1, id - NEARBY), id)}
    return page


def ask_page(video: Path, answer: Answer, options: Iterable[str]) -> Page:
    from butfor.report.page import Page
    from butfor.report.wording import tell_ask

    listed = [f"--option={option}" for option in answer.options]
    line = _command(["ask", video.name, answer.question], [*listed, *options])
    page = Page(video.name, "", "", line, asks=False)
    tell_ask(page, answer)
    try:
        page.stage = _beside_words(video, page.events, None)
    except InputError as error:  # with captions of your own, the video need not be there
        page.notes = (
            *page.notes,
            f"the video is not shown: {str(error).removeprefix(f'{video}: ')}",
        )
    return page
