import functools

import pytest
import torch

from tests import pipelines

# Tiny models gain nothing from threads, and lose much when the cores are busy.
torch.set_num_threads(1)


@pytest.fixture(params=pipelines.ENCODERS)
def encoder(request):
    return request.param


@functools.cache
def _classifier(encoder):
    return pipelines.trained(pipelines.pipeline(encoder))


@pytest.fixture
def classifier(encoder):
    """A trained textcat pipeline, shared between tests: do not change it."""
    return _classifier(encoder)
