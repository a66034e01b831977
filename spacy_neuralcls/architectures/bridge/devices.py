"""The devices and threads that the networks run on."""

import os

import torch
from thinc.api import get_current_ops, get_torch_default_device

NO_MPS = (
    "spacy_neuralcls cannot run on Apple's MPS, which has no float64. Use the CPU: "
    "leave out --gpu-id, or call spacy.require_cpu() before making the pipeline."
)

_FIRST_PROCESS = os.getpid()


def check_device() -> None:
    if get_current_ops().name == "mps":
        raise ValueError(NO_MPS)


def current_device() -> torch.device:
    check_device()
    return get_torch_default_device()


def guard_threads() -> None:
    """Put torch on one thread if this process was forked. Call it before torch runs.

    A child hangs if it uses the thread pool that its parent has used.
    """
    if os.getpid() != _FIRST_PROCESS and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
