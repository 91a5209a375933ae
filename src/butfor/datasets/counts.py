"""What is read back from each kind of dataset's manifest."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from butfor.core.limits import MAX_VIDEOS
from butfor.files.schemas import Count, Pixels, Width, Widths, Written

Videos = Annotated[int, Field(ge=0, le=MAX_VIDEOS)]


class _AnswersCounts(Written):
    explained: Count
    no_cause: Count = Field(alias="no-cause")
    cannot_tell: Count = Field(alias="cannot-tell")
    error: Count
    passed_over: list[str]
    shards: Annotated[Videos, Field(ge=1)]


class _Answers(Written):
    counts: _AnswersCounts


class _Labels(Written):
    pairs: dict[str, Count]


class _CarveCounts(Written):
    videos: dict[str, Count]
    events: dict[str, Count]
    dropped: Count
    paper: _Labels | None = None
    robust: _Labels | None = None


class _Carve(Written):
    videos: Videos
    seed: int
    video: bool
    labels: Annotated[list[Literal["paper", "robust"]], Field(min_length=1)]
    counts: _CarveCounts

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not all(getattr(self.counts, name) for name in self.labels):
            raise ValueError("counts needs the pairs of each set of labels")
        return self


class _CakeCounts(Written):
    captions: Count
    captions_without_video: Count
    replies: Count
    questions: Count
    dropped: dict[str, Count]


class _Cake(Written):
    counts: _CakeCounts


class _FeaturesCounts(Written):
    videos: Count
    broken: Count
    shards: Annotated[Videos, Field(ge=1)]


class _Features(Written):
    appearance: str
    motion: str
    pixels: Pixels | None
    segments: Annotated[Width, Field(ge=1)]
    widths: Widths
    counts: _FeaturesCounts


class _EpicCounts(Written):
    videos: Count
    targets: Count
    unforeseen: Count
    no_trigger: Count
    videos_seen_by_every_oracle: Count
    train: Count
    validation: Count
    test: Count


class _Epic(Written):
    seed: int
    visual: Width
    counts: _EpicCounts


MANIFESTS: dict[str, type[Written]] = {
    "answers": _Answers,
    "cake": _Cake,
    "carve": _Carve,
    "epic-ar": _Epic,
    "features": _Features,
}
