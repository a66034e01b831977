"""Pipelines that earlier releases saved. Never record one again: add a new folder."""

from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly

from tests.saved.record import outputs


@pytest.mark.parametrize("name", ["v1", "v2", "v2_shrunk"])
def test_gives_the_outputs_that_it_was_saved_with(name):
    folder = Path(__file__).parent / name
    expected = srsly.read_json(folder / "outputs.json")
    actual = outputs(spacy.load(folder))
    assert actual.keys() == expected.keys()
    for component, scores in expected.items():
        np.testing.assert_allclose(actual[component], scores, atol=1e-4)
