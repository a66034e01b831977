"""The devices that the networks run on."""

import torch
from thinc.api import get_current_ops, get_torch_default_device

NO_MPS = (
    "spacy_neuralcls cannot run on Apple's MPS, which has no float64. Use the CPU: "
    "leave out --gpu-id, or call spacy.require_cpu() before making the pipeline."
)


def check_device() -> None:
    if get_current_ops().name == "mps":
        raise ValueError(NO_MPS)


def current_device() -> torch.device:
    check_device()
    return get_torch_default_device()
