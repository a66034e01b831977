"""Training on rows that are too few to spare a dev set."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from spacy.training.initialize import init_nlp
from spacy.training.loop import train as spacy_train

from spacy_neuralcls import evaluate, load, train
from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.split import make_folds
from spacy_neuralcls.messages import silent
from tests.support.commands import best, neuralcls, write_csv
from tests.support.pipelines import CUES, scores

TEXTS = ["late parcel", "help", "new invoice password", "package"]

pytestmark = pytest.mark.usefixtures("folds")


def write_vectors():
    """ "package" is in no training text, and has the vector of "parcel"."""
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    for word in [*CUES, *(f"w{i}" for i in range(40))]:
        nlp.vocab.set_vector(word, rng.normal(size=30).astype("f"))
    nlp.vocab.set_vector("package", nlp.vocab["parcel"].vector)
    nlp.to_disk("vectors")
    return "vectors"


def test_every_row_is_learned_and_the_scores_are_of_unseen_rows():
    rng = random.Random(0)
    rows = [(f"w{rng.random()} w{rng.random()}", "ab"[i % 2]) for i in range(120)]
    said = []
    result = train(rows, "out", report=said.append)
    assert len(result.evaluation.results.texts) == load("out").history["rows"] == 120
    assert result.evaluation.headline.value < 0.62
    assert load("out").history["dev_score"] == result.evaluation.headline.value
    assert "By cross-validation" in "".join(said)
    assert "of these texts" not in "".join(said)
    # The calibration has learned that the model knows nothing.
    assert abs(load("out").scores(["w0.5 w0.25"]) - 0.5).max() < 0.2


def test_folds_are_stratified_and_keep_equal_texts_together():
    rows = [(f"text {i // 2}", "abbb"[i // 2 % 4]) for i in range(72)]
    data = read_dataset(rows, spacy.blank("en"), report=silent)
    found = make_folds(data, 3, seed=0)
    assert sorted(i for fold in found for i in fold) == [*range(72)]
    for fold in found:
        assert sorted(rows[i][1] for i in fold) == [*"a" * 6, *"b" * 18]
        assert all(i ^ 1 in fold for i in fold)


@pytest.mark.parametrize("dev", [None, "dev.csv"])
def test_the_saved_config_trains_the_same_model(dev):
    write_csv("dev.csv", 30, seed=1)
    settings = {"vectors": write_vectors(), "precision": 0.9, "dev": dev}
    result = train(write_csv("a.csv"), "out", **settings)
    Path("again").mkdir()
    config = spacy.util.load_config(result.path / "config.cfg")
    spacy_train(init_nlp(config), Path("again"))
    expected = scores(spacy.load("again/model-best"), TEXTS)
    np.testing.assert_allclose(scores(result.nlp, TEXTS), expected, atol=1e-6)
    assert best(result.nlp, "my package") == "delivery"


def test_more_threads_give_the_same_model_and_are_kept():
    alone = train(write_csv("a.csv"))
    torch.set_num_threads(2)
    try:
        shared = train("a.csv")
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    np.testing.assert_array_equal(*(scores(x.nlp, TEXTS) for x in (alone, shared)))
    np.testing.assert_array_equal(
        *(x.evaluation.results.predicted for x in (alone, shared))
    )


def test_several_labels_and_numbers():
    result = train(write_csv("multi.csv", 120, multi_label=True))
    assert result.evaluation.scores["cats_macro_f"] > 0.9
    rows = [
        {"text": f"{w} {i}", "label": 100 * len(w)} for i in range(20) for w in CUES
    ]
    result = train(rows, task="regression")
    assert result.evaluation.scores["cats_mae"] < 20
    assert result.nlp("password 21").cats["label"] == pytest.approx(800, abs=40)


def test_continuing_starts_afresh_with_the_earlier_rows_and_vectors():
    train(write_csv("old.csv"), "old", vectors=write_vectors())
    shutil.rmtree("vectors")
    write_csv("new.csv", 30, cues={"broken": "repairs"})
    said = neuralcls("train", "new.csv", "--from", "old", "-o", "new")
    assert "starts afresh" in said
    assert "dev.spacy" not in said
    assert load("new").history["rows"] == 120
    nlp = spacy.load("new/model-best")
    assert [best(nlp, f"my {x}") for x in ("broken", "package")] == [
        "repairs",
        "delivery",
    ]
    assert evaluate("new", "old.csv", report=silent).headline.value > 0.95
    assert "training accuracy" in neuralcls("shrink", "new", "-o", "small")
