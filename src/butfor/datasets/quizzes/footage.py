"""What is known of a benchmark's videos: from a file of captions, features, or the videos."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from butfor.core.errors import BadVideoError, InputError
from butfor.core.extras import optional_imports
from butfor.datasets.features import extractor
from butfor.files.captions import Caption, read_captions
from butfor.files.video_folders import stems_of
from butfor.videoqa.quizzes import Footage, Quiz

Seen = TypeVar("Seen")


def from_captions(path: Path, videos: Collection[str] | None = None) -> Footage:
    told: dict[str, list[Caption]] = {}
    for caption in read_captions(path):
        told.setdefault(caption.video, []).append(caption)
    if videos is None:
        return Footage(told)
    named = {stem: each for name, each in told.items() for stem in stems_of(name)} | told
    found = {v: named[stem] for v in videos for stem in reversed(stems_of(v)) if stem in named}
    return Footage(found)


def from_pixels(
    paths: Mapping[str, Path],
    source: Mapping[str, Any] | None,
    describer: str | None,
    frames: int | None,
    device: str | None,
    progress: bool,
    strict: bool = False,
) -> Footage:
    """Captions, or features like the ``source``'s. Unless ``strict``, a broken video is left
    out."""

    def each(look: Callable[[Path], Seen]) -> dict[str, Seen]:
        found, hidden = {}, None if progress and len(paths) > 1 else True
        for name, path in tqdm(paths.items(), "videos", leave=False, disable=hidden):
            try:
                found[name] = look(path)
            except BadVideoError:
                if strict:
                    raise
        return found

    if source is None:
        with optional_imports("language"):
            from butfor.vision.narration import Narrator
        return Footage(each(Narrator(describer, frames, device)))
    if source.get("published"):
        raise InputError("this model learned from published features, which only their file has")
    made = extractor(source["appearance"], source["motion"], source["pixels"], device)
    return Footage({}, each(made), source)


def with_footage(
    quizzes: Sequence[Quiz], footage: Footage, where: object
) -> tuple[list[Quiz], list[str]]:
    """The questions whose video is there, and a note that counts the others."""
    there = footage.features or footage.captions
    kept = [quiz for quiz in quizzes if there.get(quiz.video)]
    if not kept:
        raise InputError(f"{where}: has none of the questions' videos, such as {quizzes[0].video}")
    missing = sorted({quiz.video for quiz in quizzes if not there.get(quiz.video)})
    note = (
        f"{len(quizzes) - len(kept):,} questions were skipped, since {len(missing):,} videos are "
        f"missing or broken: {', '.join(missing[:3])}{', ...' * (len(missing) > 3)}"
    )
    return kept, [note] if missing else []
