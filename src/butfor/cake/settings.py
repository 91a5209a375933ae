"""What decides a set of questions. This module loads no library but pydantic."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from butfor.files.schemas import Entry

TEACHER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
"""The filters' and the distractors' thresholds are cosines by this model."""
MATCHER = "google/siglip-base-patch16-224"
STUDENT_BASE = "google/flan-t5-base"
STUDENT = "intention"  # the kind of its checkpoints
STUDENT_SURE = 0.05  # the probability under which a student's reply is too often wrong
BUILT_IN_EXAMPLES = 8


class Recipe(Entry):
    model: str = Field(TEACHER, min_length=1)
    server: str | None = None
    kinds: list[
        Literal["intention", "reason", "result", "counterfactual", "objects", "who", "what"]
    ] = Field(["intention"], min_length=1)
    shots: Annotated[int, Field(ge=0, le=100)] = 5
    examples: list[tuple[str, str]] = Field([], max_length=100)
    """The user's own, which take the place of the shots for intentions."""
    replies: Annotated[int, Field(ge=1, le=20)] = 3
    temperature: Annotated[float, Field(ge=0, le=2)] = 0.7
    top_k: Annotated[int, Field(ge=1, le=1000)] = 5
    max_tokens: Annotated[int, Field(ge=1, le=4096)] = 20
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    filters: bool = True
    min_probability: Annotated[float, Field(ge=0, le=1)] = 0
    cluster_by: str = ENCODER
    videos: str | None = None
    matcher: str = MATCHER
    describer: str | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        self.kinds = list(dict.fromkeys(self.kinds))
        if self.examples and "intention" not in self.kinds:
            raise ValueError("your own examples are for the kind intention")
        if self.shots > BUILT_IN_EXAMPLES:
            raise ValueError(
                f"{self.shots} shots need more than the {BUILT_IN_EXAMPLES} built-in examples"
            )
        if self.min_probability and self.server:
            raise ValueError("min_probability needs a local model")
        if self.describer and not self.videos:
            raise ValueError("a describer needs the videos")
        return self
