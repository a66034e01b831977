import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit, softmax

from spacy_neuralcls.models import model
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.runtime import engine
from spacy_neuralcls.runtime.forms import is_blank
from tests.runtime import random_models as made

TEXTS = made.texts(0, 60)


@pytest.mark.parametrize(
    ("task", "activate"),
    [
        ("textcat", lambda x: softmax(x, axis=1)),
        ("multilabel", expit),
        ("regression", lambda x: 5 * x + 100),
    ],
)
def test_scores_are_the_calibrated_blend(task, activate):
    loaded = EngineModel(made.contents(4, task))
    network, ngrams = loaded.engine.run_texts(model.check_texts(TEXTS, 10**6))
    expected = activate(0.7 * network + 1.5 * ngrams + 0.1)
    np.testing.assert_allclose(loaded.scores(TEXTS), expected, atol=1e-4)


@pytest.mark.parametrize("task", ["textcat", "multilabel"])
def test_answers_are_the_labels_that_reach_their_thresholds(task, monkeypatch):
    monkeypatch.setattr(model, "BATCH_TEXTS", 7)
    loaded = EngineModel(made.contents(4, task))
    loaded.thresholds = {"a": 0.6, "b": 0.7, "c": 0.8}
    answers = loaded.predict(iter(TEXTS))
    rows = loaded.scores(TEXTS).tolist()
    for text, scores, answer in zip(TEXTS, rows, answers, strict=True):
        ranked = sorted(zip(scores, loaded.labels, strict=True), reverse=True)
        expected = [label for p, label in ranked if p >= loaded.thresholds[label]]
        assert [*answer.labels] == ([] if is_blank(text) else expected)
    assert len({answer.labels for answer in answers}) > 1


def test_threads_change_no_score(monkeypatch):
    monkeypatch.setattr(engine, "MIN_THREAD_CHARS", 10)
    contents = made.contents(5)
    expected = EngineModel(contents).scores(TEXTS)
    shared = EngineModel(contents, threads=3)
    with ThreadPoolExecutor(8) as pool:
        for scores in pool.map(shared.scores, [TEXTS] * 16):
            np.testing.assert_allclose(scores, expected, atol=1e-6)
    assert shared.scores(["late " * 99]).shape == (1, 3)


def test_it_pickles_and_copies():
    loaded = EngineModel(made.contents(5))
    expected = loaded.scores(TEXTS)
    for other in (pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded)):
        np.testing.assert_array_equal(other.scores(TEXTS), expected)


class Frame(list):
    columns = ("text",)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("a", "one string"),
        (["a", None], "must be a string"),
        ([b"a"], "must be a string"),
        (["a" * 1_000_001], "1,000,001 characters"),
        (Frame(["text"]), "a table"),
    ],
    ids=["string", "none", "bytes", "long", "frame"],
)
def test_refuses_what_is_not_a_list_of_texts(texts, cause):
    with pytest.raises(ValueError, match=cause):
        EngineModel(made.contents(0)).predict(texts)


def test_refuses_bad_settings():
    with pytest.raises(ValueError, match="`threads` must be"):
        EngineModel(made.contents(0), threads=0)
    with (
        made.using("sse"),
        pytest.raises(ValueError, match="NEURALCLS_KERNELS is 'sse'"),
    ):
        EngineModel(made.contents(0))
    with pytest.raises(ValueError, match="numbers"):
        EngineModel(made.contents(0, "regression")).predict([])


def test_without_the_compiled_engine_it_works_and_says_so(monkeypatch):
    contents = made.contents(0)
    expected = EngineModel(contents).scores(TEXTS)
    monkeypatch.setattr(engine, "native", None)
    monkeypatch.delenv(engine.KERNELS_VARIABLE, raising=False)
    with pytest.warns(
        RuntimeWarning, match="without its compiled engine.*--force-reinstall"
    ):
        loaded = EngineModel(contents)
    np.testing.assert_allclose(loaded.scores(TEXTS), expected, atol=1e-5)
    assert "without a C compiler" in engine.describe_install()


def test_a_file_imports_only_numpy(tmp_path):
    (path := tmp_path / "model.ncls").write_bytes(made.to_bytes(made.contents(0)))
    code = """if True:
        import sys
        before = set(sys.modules)
        import spacy_neuralcls
        spacy_neuralcls.load(sys.argv[1]).predict(["My parcel"])
        new = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*sorted(x for x in new - sys.stdlib_module_names if "cython" not in x))
    """
    output = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert output.split() == ["numpy", "spacy_neuralcls"]
