"""Pipelines that earlier releases saved. Never record one again: add a new folder."""

from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly

import spacy_neuralcls
from spacy_neuralcls.architectures.base.stored import load_base
from spacy_neuralcls.runtime.drift import Traffic
from spacy_neuralcls.runtime.engine import available_kernels
from tests.runtime.random_models import using
from tests.saved import record_base, record_columns, record_trees
from tests.saved.record import outputs


@pytest.mark.parametrize("name", ["v1", "v2", "v2_shrunk", "v3", "v4", "v5", "v7"])
def test_gives_the_outputs_that_it_was_saved_with(name):
    folder = Path(__file__).parent / name
    expected = srsly.read_json(folder / "outputs.json")
    actual = outputs(spacy.load(folder))
    assert actual.keys() == expected.keys()
    for component, scores in expected.items():
        np.testing.assert_allclose(actual[component], scores, atol=1e-4)


def test_a_parser_and_a_treelstm_give_the_outputs_that_they_were_saved_with():
    folder = Path(__file__).parent / "v6"
    expected = srsly.read_json(folder / "outputs.json")
    actual = record_trees.outputs(spacy.load(folder))
    assert actual["trees"] == expected["trees"]
    np.testing.assert_allclose(actual["cats"], expected["cats"], atol=1e-3)


@pytest.mark.parametrize("kernels", available_kernels())
@pytest.mark.parametrize("name", ["files_v1", "files_v2", "files_v3"])
def test_a_file_gives_the_scores_that_it_was_saved_with(name, kernels):
    folder = Path(__file__).parent / name
    saved = srsly.read_json(folder / "scores.json")
    texts = saved.pop("texts")
    assert saved.keys() == {path.stem for path in folder.glob("*.ncls")}
    for task, scores in saved.items():
        with using(kernels):
            model = spacy_neuralcls.load(folder / f"{task}.ncls")
        np.testing.assert_allclose(model.scores(texts), scores, atol=1e-4)
        assert np.linalg.norm(model.embed(["my parcel"])) == pytest.approx(1)


@pytest.mark.parametrize("name", ["pipeline", "model.ncls"])
def test_feature_columns_and_topics_give_the_scores_that_they_were_saved_with(name):
    folder = Path(__file__).parent / "columns_v1"
    model = spacy_neuralcls.load(folder / name)
    scores = model.scores(record_columns.TEXTS, features=record_columns.FEATURES)
    expected = srsly.read_json(folder / "scores.json")
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_a_base_still_starts_a_network():
    path = Path(__file__).parent / "v7" / "base.npz"
    assert load_base(path).words == record_base.WORDS
    for _, pipe in record_base.build(path).pipeline:
        assert pipe.classifier.embedding.base == path


def test_a_file_keeps_its_label_for_no_class_and_its_known_words():
    model = spacy_neuralcls.load(Path(__file__).parent / "files_v2" / "textcat.ncls")
    assert model.none_label == "billing"
    assert "billing" not in model.labels
    traffic = Traffic(model.labels, model.history)
    traffic.add(["My INVOICE is wrong"])
    assert traffic.unknown_words() == (1 / 4, pytest.approx(4 / 6))


def test_a_component_is_refused_by_another_architecture():
    folder = Path(__file__).parent / "v2" / "neural_textcat_regression"
    pipe = spacy.blank("xx").add_pipe("neural_textcat")
    with pytest.raises(ValueError, match=r"found spacy_neuralcls\.Classifier\.v1"):
        pipe.from_disk(folder, exclude=["vocab"])


def test_a_config_of_the_first_release_may_leave_out_the_encoder():
    model = {"@architectures": "spacy_neuralcls.Classifier.v1", "label_smoothing": 0.0}
    pipe = spacy.blank("xx").add_pipe("neural_textcat", config={"model": model})
    assert pipe.model.get_ref("encode").shims[0].cfg["width"] == 256
