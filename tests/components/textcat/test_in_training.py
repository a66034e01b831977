"""When `neural_textcat` calibrates itself, in spaCy's loop and in a user's own."""

import io
import pickle

import pytest
import spacy
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Adam

from tests.support.pipelines import (
    examples,
    network,
    neural,
    trained,
    update,
    write_corpus,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def training_config(tmp_path):
    nlp, _ = neural()
    for seed, name in enumerate(["train", "dev"]):
        path = write_corpus(tmp_path / f"{name}.spacy", seed=seed)
        nlp.config["paths"][name] = str(path)
    # The last step is not evaluated, so calibrating after it would change the blend.
    nlp.config["training"].update(max_steps=5, eval_frequency=2)
    return nlp.config


@pytest.mark.parametrize("use_averages", [False, True])
def test_only_training_calibrates(training_config, use_averages, tmp_path):
    training_config["training"]["optimizer"]["use_averages"] = use_averages
    nlp, _ = train(init_nlp(training_config), tmp_path, stdout=io.StringIO())
    best = spacy.load(tmp_path / "model-best")
    for each in (nlp, best):
        before = each.to_bytes(exclude=["vocab"])
        each.evaluate(examples(each, seed=1))
        assert each.to_bytes(exclude=["vocab"]) == before
    pipe = best.get_pipe("neural_textcat")
    saved = pipe.cfg["calibration"]["blend"]
    pipe.calibrate(examples(best, seed=1))
    assert saved == pytest.approx(pipe.cfg["calibration"]["blend"], abs=1e-6)


def test_scoring_never_calibrates_even_in_spacys_loop(training_config):
    training_config["initialize"]["components"] = {
        "neural_textcat": {"calibrate": False}
    }
    nlp, _ = train(init_nlp(training_config), stdout=io.StringIO())
    assert nlp.get_pipe("neural_textcat").cfg["calibration"] is None


def test_a_users_own_loop_calibrates_on_the_configs_dev_corpus(training_config):
    nlp, optimizer = init_nlp(training_config), Adam(0.03, use_averages=False)
    pipe = nlp.get_pipe("neural_textcat")
    update(nlp, examples(nlp), 3, optimizer=optimizer)
    found = pipe.cfg["calibration"]["blend"]
    scored = pipe.calibrate(examples(nlp, seed=1))
    assert found == pytest.approx(pipe.cfg["calibration"]["blend"], abs=1e-6)
    assert scored["cats_ece"] == nlp.evaluate(examples(nlp, seed=1))["cats_ece"]
    assert pickle.loads(pickle.dumps(pipe))._dev_schedule is None


def test_calibration_sees_the_averages_of_a_shared_tok2vec(training_config, tmp_path):
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 17}
    components = training_config["components"]
    components["tok2vec"] = {"factory": "tok2vec", "model": network("Tok2Vec", "CNN")}
    components["neural_textcat"]["model"] = network("Classifier", "MLP", embed=listener)
    training_config["nlp"]["pipeline"] = ["tok2vec", "neural_textcat"]
    training_config["training"]["optimizer"].update(use_averages=True, learn_rate=0.03)
    train(init_nlp(training_config), tmp_path, stdout=io.StringIO())
    best = spacy.load(tmp_path / "model-best")
    pipe, dev = best.get_pipe("neural_textcat"), examples(best, seed=1)
    saved = pipe.cfg["calibration"]["blend"]
    for example in dev:
        best.get_pipe("tok2vec")(example.predicted)
    pipe.calibrate(dev)
    assert saved == pytest.approx(pipe.cfg["calibration"]["blend"], abs=1e-5)


def test_training_leaves_a_frozen_classifier_alone(training_config, tmp_path):
    trained(neural()[0], 1).to_disk(tmp_path / "old")
    training_config["components"]["neural_textcat"] = {"source": str(tmp_path / "old")}
    training_config["training"]["frozen_components"] = ["neural_textcat"]
    nlp, _ = train(init_nlp(training_config), stdout=io.StringIO())
    assert nlp.get_pipe("neural_textcat").cfg["calibration"] is None
