"""``why`` over a folder of videos, as a job for the shard runner."""

from __future__ import annotations

import os
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from butfor.api.guesses import Guesser
from butfor.api.inputs import Clip
from butfor.api.questions import BY_WORDS, REPLAYED, answer_why
from butfor.api.reading import Reading, Scale, as_options, check_rate, span_of, zones_of
from butfor.core.errors import InputError
from butfor.core.limits import MAX_VIDEOS, within
from butfor.datasets import answers
from butfor.datasets.answers import Answers, Row
from butfor.datasets.manifest import write_manifest
from butfor.files.paths import Where, lasting
from butfor.files.video_folders import VideoFolder, listing_of
from butfor.jobs.executors import Executor
from butfor.jobs.shards import Counts, Job, run_job, sizes_of
from butfor.jobs.workers import versions
from butfor.rankers.choice import Named

SHARD = 50  # videos, at most
FEWEST_SHARDS = 200  # where there are that many videos, so that no worker is left idle
NAMED = 5  # files that were passed over
FATAL = 2  # workers that must die at a video before it is blamed


@dataclass(frozen=True)
class Explaining(Job):
    folder: Path
    videos: Sequence[str]
    listing: str
    """A digest of their names and sizes."""
    target: str | int | None
    method: Named | None
    reading: Reading
    out: Path
    others: Sequence[str]
    """The first few of the files that are not named as videos."""

    @cached_property
    def guesser(self) -> Guesser | None:
        return None if self.method in (*REPLAYED, *BY_WORDS) else Guesser(self.method)

    @property
    def settings(self) -> dict[str, Any]:
        choice = self.guesser and self.guesser.choice
        return {
            "dataset": answers.NAME,
            "format": answers.FORMAT,
            **versions(),
            "target": None if self.target is None else str(self.target),
            "method": choice.name if choice else self.method,
            "method_sha256": choice.digest if choice else None,
            "options": sorted(as_options(self.reading)),
            "videos_sha256": self.listing,
        }

    @property
    def _shard(self) -> int:
        return min(max(1, len(self.videos) // FEWEST_SHARDS), SHARD)

    @property
    def sizes(self) -> list[int]:
        return sizes_of(len(self.videos), self._shard)

    def run(self, shard: int, folder: Path) -> Counts:
        rows = []
        for at, name in enumerate(self.videos[shard * self._shard : (shard + 1) * self._shard]):
            # A mark that is still there is of a worker that died at this video.
            if len(list(folder.parent.glob(f"{at}-*"))) >= FATAL:
                row = _failed("it ended the process that read it, perhaps for lack of memory")
            else:
                (mark := folder.with_name(f"{at}-{folder.name}")).touch()
                row = self._row(self.folder / name)
                mark.unlink()
            rows.append(row | {"video": _printable(name)})
        answers.write_part(folder, shard, rows)
        return Counts(row["verdict"] for row in rows)

    def _row(self, path: Path) -> Row:
        guesser = self.guesser
        try:
            clip = Clip(path, **self.reading)
            # Captions take gigabytes in every worker, so they are made only when asked for.
            clip.is_everyday &= self.method is not None
            method = None if self.method in BY_WORDS and not clip.is_everyday else self.method
            return answers.row_of(answer_why(clip, self.target, method, guesser)[0])
        except Exception as error:
            if not self.folder.is_dir():
                raise InputError(f"{self.folder}: is gone; run again to resume") from None
            if isinstance(error, InputError):
                return _failed(str(error).removeprefix(f"{path}: "))
            last = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(last.filename).name}, line {last.lineno}"
            return _failed(f"{type(error).__name__} in {where}: {error}")

    def finish(self, counts: Counts, folder: Path) -> None:
        shards = len(self.sizes)
        answers.write_sheet(folder, (answers.part_of(self.out, shard) for shard in range(shards)))
        summed = {verdict: counts[verdict] for verdict in answers.VERDICTS}
        write_manifest(
            folder, self.settings, summed | {"shards": shards, "passed_over": self.others}
        )


def _failed(reason: str) -> Row:
    return {"verdict": "error", "reason": " ".join(_printable(reason).split())}


def _printable(text: str) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(text).decode(errors="backslashreplace")


def _checked(reading: Reading) -> Reading:
    """A mistake in an option is the user's, and not every video's."""
    usable = Reading.__annotations__.keys() - {"fps", "video", "columns"}
    if stray := [
        name for name, value in reading.items() if value is not None and name not in usable
    ]:
        raise InputError(f"{stray[0]} does not apply to a folder of videos")
    span_of(reading.get("start"), reading.get("end"))
    check_rate("capture-fps", reading.get("capture_fps"))
    if (scale := reading.get("scale")) is not None:
        Scale.of(scale)
    return reading | {"zones": zones_of(reading.get("zones"))}


def why_folder(
    folder: Where,
    out: Where,
    target: str | int | None = None,
    *,
    method: Named | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> Answers:
    """Ask ``why`` of every video in a folder and those within it, and write a row for each in
    ``out``; or resume. A video that cannot be read, or lacks the target's objects, gets the verdict
    ``error``."""
    executor = Executor(workers, ray, method in BY_WORDS[1:], crashes=FATAL * SHARD)
    reading = _checked(reading)
    found = VideoFolder(Path(folder))
    home, videos = found.folder.absolute(), found.some()
    within(len(videos), MAX_VIDEOS, "videos", folder)
    names = [path.relative_to(folder).as_posix() for path in videos]
    method = lasting(method) if isinstance(method, os.PathLike) else method
    ours = Path(out).absolute()
    strays = (path for path in found.others if not path.absolute().is_relative_to(ours))
    others = [_printable(path.relative_to(folder).as_posix()) for path in islice(strays, NAMED)]
    job = Explaining(
        home, names, listing_of(names, videos), target, method, reading, Path(out), others
    )
    run_job(job, Path(out), executor, "videos" if progress else None, [home])
    return Answers(Path(out))
