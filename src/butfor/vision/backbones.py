"""A pretrained image or video model, as a function from frames to features."""

from __future__ import annotations

import json

import torch
from torch import Tensor, nn
from transformers import AutoModel

from butfor.core.errors import InputError
from butfor.learning.pretrained import file_of, load_weights

IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


class Backbone(nn.Module):
    """``name`` is a model on the Hugging Face hub, or a folder. No code of its own is run."""

    mean: Tensor
    spread: Tensor

    def __init__(self, name: str, pixels: int | None = None) -> None:
        super().__init__()
        self.model = load_weights(AutoModel, name, torch.device("cpu"))
        processor = file_of(name, "preprocessor_config.json")
        if self.model.main_input_name != "pixel_values":
            raise InputError(f"backbone {name!r} is not a model of images or video")
        config = self.model.config
        self.frames: int = getattr(config, "num_frames", 1)
        """How many it takes at once: 1 for an image model."""
        self.pixels: int = pixels or getattr(config, "image_size", 224)
        colours = IMAGENET | (json.loads(processor.read_bytes()) if processor else {})
        for buffer, key in (("mean", "image_mean"), ("spread", "image_std")):
            self.register_buffer(buffer, 255 * torch.tensor(colours[key]), persistent=False)
        try:
            with torch.no_grad():
                self.width: int = self(
                    torch.zeros(1, self.frames, self.pixels, self.pixels, 3)
                ).shape[1]
        except (RuntimeError, ValueError, AttributeError):
            raise InputError(
                f"backbone {name!r} does not take frames of {self.pixels} pixels"
            ) from None

    def train(self, mode: bool = True) -> Backbone:
        """It stays in evaluation mode: batch statistics would let one clip see the others."""
        return super().train(False)

    def forward(self, clips: Tensor) -> Tensor:
        """(clips, frames, pixels, pixels, 3) RGB bytes to (clips, width)."""
        pixels = ((clips.to(self.mean.device) - self.mean) / self.spread).movedim(-1, 2)
        hidden: Tensor = self.model(pixels if self.frames > 1 else pixels[:, 0]).last_hidden_state
        return hidden.mean((2, 3) if hidden.ndim == 4 else 1).float()  # over places, or tokens
