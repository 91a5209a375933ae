"""Section 4.1's label embeddings: an event described by its words."""

from collections.abc import Iterator, Sequence

import numpy as np

from butfor.core.arrays import Floats
from butfor.files.cache import cached
from butfor.language.models import LanguageModel

PAST = 18  # events before a target in EpicKitchen-AR: its random guess is right once in 18
LABELLER = "distilbert/distilbert-base-uncased"


def label_features(texts: Sequence[str], encoder: str, device: str | None) -> Floats:
    """(texts, width) unit vectors."""
    model = LanguageModel(encoder, device=device)
    distinct, rows = np.unique(np.array(texts, object), return_inverse=True)

    def make(missing: list[str]) -> Iterator[tuple[int, bytes]]:
        return enumerate(row.tobytes() for row in model.embed(missing))

    found = cached("labels", model.backend.identity, distinct.tolist(), make)
    return np.array([np.frombuffer(row, np.float32) for row in found])[rows]
