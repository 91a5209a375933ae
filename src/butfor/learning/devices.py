"""Where a network runs, and in what precision."""

import torch

from butfor.core.errors import InputError


def choose_device(name: str | None) -> torch.device:
    """The named device; by default a CUDA GPU if there is one."""
    choices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name is None:
        return torch.device(choices[:2][-1])
    name = {"cuda": "cuda:0", "gpu": "cuda:0"}.get(name.lower(), name.lower())
    if name not in choices:
        raise InputError(f"there is no device {name!r} here; choose from: {', '.join(choices)}")
    return torch.device(name)


def computing_in(precision: str, device: torch.device) -> torch.autocast:
    """bfloat16 has the range of float32, so mixed precision needs no loss scaling."""
    suits = device.type == "cuda" and fastest_type(device) == torch.bfloat16
    mixed = precision == "mixed" or (precision == "auto" and suits)
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)


def fastest_type(device: torch.device) -> torch.dtype:
    """For running a pretrained model: bfloat16 where the hardware computes in it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if native else torch.float32
