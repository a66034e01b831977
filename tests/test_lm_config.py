"""configs/lm.cfg through spaCy's own training, and the uses of what it saves."""

from pathlib import Path

import numpy as np
import pytest
import spacy
from sklearn.preprocessing import normalize
from spacy.cli.train import train
from spacy.training import PlainTextCorpus

from spacy_neuralcls.architectures.embed.own_vectors import look_up
from spacy_neuralcls.architectures.embed.state import Embedding
from spacy_neuralcls.training.vectors import find_vectors
from tests.architectures.test_processes import python
from tests.support.language_models import LINES, surprisals
from tests.support.pipelines import write_corpus

CONFIGS = Path(__file__).parent.parent / "configs"
# Learning the training text by heart makes the second line ever less likely.
DEV = ["the cat eats meat", "the van sleeps fuel outside"]

RELOAD = """
import json, sys
import spacy

nlp = spacy.load(sys.argv[1])
for n_process in (1, 2):
    docs = nlp.pipe(sys.argv[2:], n_process=n_process, batch_size=1)
    print(json.dumps([token._.surprisal for doc in docs for token in doc]))
"""


def run(folder, **overrides):
    settings = {"nlp.lang": "xx", "training.max_steps": 0, "training.max_epochs": 1}
    for name, lines in (("train", LINES), ("dev", DEV)):
        (folder / f"{name}.txt").write_text("\n".join(lines), "utf-8")
        settings[f"paths.{name}"] = str(folder / f"{name}.txt")
    train(CONFIGS / "lm.cfg", folder, overrides=settings | overrides)
    return folder / "model-best"


@pytest.fixture(scope="module")
def best(tmp_path_factory):
    overrides = {"training.max_epochs": 30, "training.eval_frequency": 5}
    return run(tmp_path_factory.mktemp("lm"), **overrides)


def test_model_best_has_the_lowest_perplexity(best):
    nlp = spacy.load(best)
    last = spacy.util.load_meta(best.parent / "model-last" / "meta.json")
    curve = [point["score"] for point in last["neuralcls"]["curve"]]
    scores = nlp.evaluate(PlainTextCorpus(best.parent / "dev.txt")(nlp))
    assert scores["lm_perplexity"] == pytest.approx(min(curve), rel=1e-5)
    assert nlp.meta["performance"]["lm_perplexity"] == pytest.approx(min(curve))
    assert curve[0] > min(curve) < curve[-1]


def test_a_new_process_and_its_workers_give_the_same_surprisal(best):
    expected = pytest.approx(surprisals(spacy.load(best), DEV), abs=1e-5)
    assert python(RELOAD, best, *DEV, PYTHONHASHSEED="1") == [expected, expected]


def test_the_saved_embeddings_are_a_classifiers_vectors(best, tmp_path):
    corpus = str(write_corpus(tmp_path / "train.spacy"))
    overrides = {
        "paths.train": corpus,
        "paths.dev": corpus,
        "paths.vectors": find_vectors(best, "xx"),
        "nlp.lang": "xx",
        "training.max_steps": 1,
        "components.textcat.model.embed.rows": 100,
    }
    train(CONFIGS / "textcat_mlp.cfg", tmp_path, overrides=overrides)
    classifier = spacy.load(tmp_path / "model-best").get_pipe("textcat")
    own = Embedding(classifier.model.get_ref("embed")).own_vectors
    model = spacy.load(best)
    pipe = model.get_pipe("neural_lm")
    rows = pipe.model.get_param("E")[-len(pipe.words) :]
    rows = rows - rows.mean(0)
    for text in (" ".join(pipe.words), " ".join(pipe.words).lower()):
        doc = model.make_doc(text)
        np.testing.assert_allclose([token.vector for token in doc], rows, atol=1e-6)
        copied = look_up(own, *doc.to_array(["ORTH", "LOWER"]).T)
        np.testing.assert_allclose(normalize(copied), normalize(rows), atol=0.01)


def test_pretrained_vectors_start_the_embeddings_and_are_not_kept(tmp_path):
    source = spacy.blank("xx")
    for word, axis in {"meat": 0, "anna": 0, "fuel": 1, "day": 2}.items():
        source.vocab.set_vector(word, np.eye(200, dtype="f")[axis])
    source.to_disk(tmp_path / "vectors")
    nlp = spacy.load(run(tmp_path, **{"paths.vectors": str(tmp_path / "vectors")}))
    meat, anna, fuel = nlp("meat Anna fuel")
    assert meat.similarity(anna) > meat.similarity(fuel) + 0.3
    assert nlp.vocab.vectors_length == 96
    with pytest.raises(ValueError, match="would replace the pipeline's vectors"):
        run(tmp_path, **{"initialize.vectors": str(tmp_path / "vectors")})
    spacy.blank("xx").to_disk(tmp_path / "none")
    with pytest.raises(ValueError, match="has no vector"):
        run(tmp_path, **{"paths.vectors": str(tmp_path / "none")})


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"training.optimizer.learn_rate": 1e6}, "Lower learn_rate"),
        ({"training.max_epochs": -1}, "max_epochs"),
    ],
)
def test_a_run_that_cannot_work_leaves_no_best_model(tmp_path, overrides, cause):
    with pytest.raises(ValueError, match=cause):
        run(tmp_path, **overrides)
    assert not (tmp_path / "model-best").exists()
