"""Models that look at pictures: one says what is in them, and one matches them with text."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from transformers import AutoModel, AutoModelForImageTextToText, AutoProcessor

from butfor.core.arrays import Floats, Image
from butfor.core.errors import InputError
from butfor.files.cache import cached
from butfor.language.models import LanguageModel
from butfor.language.prompts import Sampling
from butfor.learning.devices import choose_device, fastest_type
from butfor.learning.pretrained import load_part, load_weights, revision_of

AT_ONCE = 8  # pictures
PIXELS = 512**2  # of a picture, past which these models see no more
LONGEST = 40  # tokens of a description


class _Looker:
    kind: Any

    def __init__(self, name: str, device: str | None = None) -> None:
        self.name, self.device = name, choose_device(device)
        self.identity = {"model": name, "revision": revision_of(name)}

    @cached_property
    def model(self) -> Any:
        return load_weights(self.kind, self.name, self.device, fastest_type(self.device))

    @cached_property
    def processor(self) -> Any:
        return load_part(AutoProcessor, self.name, backend="pil")

    def _prepared(self, **given: Any) -> Any:
        return self.processor(**given, return_tensors="pt").to(self.device, self.model.dtype)

    def _cached(self, kind: str, key: object, pictures: Sequence[Image], work: Any) -> list[bytes]:
        """``work`` gives the bytes for each of some pictures."""
        names = [hashlib.sha256(repr(p.shape).encode() + p.tobytes()).hexdigest() for p in pictures]
        by_name = dict(zip(names, pictures, strict=True))

        def make(missing: list[str]) -> Iterator[tuple[int, bytes]]:
            for first in range(0, len(missing), AT_ONCE):
                with torch.no_grad():
                    results = work([by_name[name] for name in missing[first : first + AT_ONCE]])
                yield from enumerate(results, first)

        return cached(kind, [self.identity, key], names, make)


class Describer(_Looker):
    """A vision-language model that chats."""

    kind = AutoModelForImageTextToText

    def describe(self, pictures: Sequence[Image], request: str) -> list[str]:
        """The first sentence of its reply about each."""

        def work(some: list[Image]) -> list[bytes]:
            turn = {
                "role": "user",
                "content": [{"type": "image"}, {"type": "text", "text": request}],
            }
            text = self.processor.apply_chat_template([turn], add_generation_prompt=True)
            # Tiles would show more detail, at many times the cost.
            whole = (
                {"do_image_splitting": False}
                if hasattr(self.processor.image_processor, "do_image_splitting")
                else {}
            )
            given = self._prepared(text=[text] * len(some), images=[[p] for p in some], **whole)
            written = self.model.generate(**given, max_new_tokens=LONGEST, do_sample=False)
            texts = self.processor.batch_decode(
                written[:, given["input_ids"].shape[1] :], skip_special_tokens=True
            )
            return [" ".join(text.split()).split(". ")[0].rstrip(".").encode() for text in texts]

        return [text.decode() for text in self._cached("descriptions", request, pictures, work)]


class ServedDescriber:
    """One on a server, to which the pictures go as JPEG."""

    def __init__(self, name: str, server: str) -> None:
        self.model = LanguageModel(name, server)

    def describe(self, pictures: Sequence[Image], request: str) -> list[str]:
        packed = (cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes() for picture in pictures)
        prompts = [Pictured(request, base64.b64encode(each).decode()) for each in packed]
        replies = self.model.generate(prompts, Sampling(temperature=0, max_tokens=LONGEST))  # type: ignore[arg-type]
        return [reply.text for (reply,) in replies]


class Pictured(NamedTuple):
    text: str
    jpeg: str

    def messages(self) -> list[dict[str, Any]]:
        picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{self.jpeg}"}}
        return [{"role": "user", "content": [picture, {"type": "text", "text": self.text}]}]


class Matcher(_Looker):
    """A model like CLIP or SigLIP. Its vectors have length 1."""

    kind = AutoModel

    def pictures(self, pictures: Sequence[Image]) -> Floats:
        def work(some: list[Image]) -> list[bytes]:
            return [row.tobytes() for row in self._vectors("get_image_features", images=some)]

        return np.array(
            [
                np.frombuffer(row, np.float32)
                for row in self._cached("pictures", None, pictures, work)
            ]
        )

    @torch.no_grad()
    def texts(self, texts: Sequence[str]) -> Floats:
        # SigLIP was trained with every text padded to full length.
        parts = (
            list(texts[first : first + 8 * AT_ONCE]) for first in range(0, len(texts), 8 * AT_ONCE)
        )
        return np.concatenate(
            [
                self._vectors("get_text_features", text=part, padding="max_length", truncation=True)
                for part in parts
            ]
        )

    def _vectors(self, method: str, **given: Any) -> Floats:
        if not hasattr(self.model, method):
            raise InputError(
                f"model {self.name!r} does not match pictures with text, as CLIP and SigLIP do"
            )
        vectors = getattr(self.model, method)(**self._prepared(**given)).pooler_output
        return np.asarray(torch.nn.functional.normalize(vectors.float()).cpu().numpy())
