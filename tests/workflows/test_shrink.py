import shutil

import numpy as np
import pytest
import spacy
from spacy.training.initialize import load_vectors_into_model
from spacy.vectors import Vectors
from typer.testing import CliRunner

from spacy_neuralcls.architectures.embed.small_vectors import prune
from spacy_neuralcls.cli import app
from spacy_neuralcls.runtime.quantize import Quantized
from spacy_neuralcls.training.config import make_config
from spacy_neuralcls.training.recipe import Recipe
from spacy_neuralcls.training.schedule import Size
from spacy_neuralcls.workflows.shrink import shrink
from tests.support import pipelines

WORDS = [*(f"w{i}" for i in range(400)), *pipelines.CUES]
TEXTS = ["my parcel is late", "invoice w1", "", "new password"]


def table(rows=None, width=32):
    return np.random.default_rng(0).normal(size=(rows or len(WORDS), width)).astype("f")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    nlp, _ = pipelines.neural("CNN")
    keys = [nlp.vocab.strings.add(word) for word in WORDS]
    nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=table(), keys=keys)
    pipelines.trained(nlp)
    nlp.get_pipe("neural_textcat").calibrate(pipelines.examples(nlp, seed=1))
    for seed, side in enumerate(("train", "dev")):
        path = pipelines.write_corpus(folder / f"{side}.spacy", seed=seed)
        nlp.config["paths"][side] = str(path)
    nlp.to_disk(folder / "model-best")
    return folder


@pytest.fixture(scope="module")
def small_copy(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shrunk") / "small"
    shrink(model, folder)
    return folder


def test_quantizing_is_off_by_half_a_step_and_then_stays_put():
    array = table() * np.logspace(-6, 6, len(WORDS), dtype="f")[:, None]
    array[3] = 0
    once = Quantized.of(array).restore()
    step = np.abs(array).max(axis=1, keepdims=True) / 127
    assert (np.abs(once - array) <= 0.501 * step).all()
    np.testing.assert_allclose(Quantized.of(once).restore(), once, rtol=1e-6)


def test_pruning_keeps_needed_rows_and_lends_the_nearest():
    data = table(50, 4)
    small = prune(Vectors(data=data, keys=range(1000, 1050)), 5, np.array([1049, 7]))
    kept = [49, 0, 1, 2, 3]
    np.testing.assert_array_equal(small.data, data[kept])
    for i in range(19):
        cosines = [data[i] @ data[k] / np.linalg.norm(data[k]) for k in kept]
        assert small.key2row[1000 + i] == np.argmax(cosines)
    assert 1019 not in small


def test_floret_vectors_are_kept_whole():
    floret = Vectors(data=table(50), mode="floret", minn=2, maxn=3, hash_count=2)
    small = prune(floret, 5, np.array([]))
    np.testing.assert_array_equal(small.get_batch(["ab"]), floret.get_batch(["ab"]))


def test_the_copy_is_smaller_and_answers_alike(model, tmp_path):
    lines = []
    before, after = shrink(model, tmp_path / "s", max_vectors=20, report=lines.append)
    on_disk = sum(p.stat().st_size for p in (tmp_path / "s").rglob("*") if p.is_file())
    assert after.size == on_disk < before.size - 60_000
    assert after.score == before.score == 1
    # The dev texts are drawn from as few words as the training texts, so some recur.
    starts = [line.split()[0] for line in lines]
    assert starts == ["Warning:", "Before:", "After:", "Wrote"]
    large, small = spacy.load(model / "model-best"), spacy.load(tmp_path / "s")
    expected = pipelines.scores(large, TEXTS)
    np.testing.assert_allclose(pipelines.scores(small, TEXTS), expected, atol=0.03)
    # The last rows of the table stay, since training met their words.
    np.testing.assert_allclose(small("invoice").vector, table()[-2], atol=0.02)


def test_saving_the_copy_again_changes_neither_size_nor_scores(small_copy, tmp_path):
    small = spacy.load(small_copy)
    small.to_disk(tmp_path / "b")
    for name in ("vocab/vectors", "neural_textcat/model"):
        size = (small_copy / name).stat().st_size
        assert (tmp_path / "b" / name).stat().st_size == size
    again = pipelines.scores(spacy.load(tmp_path / "b"), TEXTS)
    np.testing.assert_allclose(again, pipelines.scores(small, TEXTS), atol=1e-5)

    pipelines.update(small, pipelines.examples(small))
    small.to_disk(tmp_path / "c")
    again = pipelines.scores(spacy.load(tmp_path / "c"), TEXTS)
    np.testing.assert_allclose(again, pipelines.scores(small, TEXTS), atol=1e-5)


def test_both_are_scored_on_rows_that_can_be_read_once(model, tmp_path):
    rows = [*pipelines.CUES.items(), ("my parcel", "billing")]
    before, after = shrink(model, tmp_path / "a", dev=iter(rows))
    assert before.score == after.score == 0.75


def test_a_new_model_reads_the_copys_vectors(small_copy):
    config = make_config(Recipe(vectors=str(small_copy)), "textcat", Size())
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    load_vectors_into_model(nlp, small_copy)
    np.testing.assert_allclose(nlp.vocab.get_vector("w0"), table()[0], atol=0.02)


def test_without_its_corpus_there_are_sizes_and_a_hint(tmp_path):
    pipelines.trained(pipelines.pipeline("MLP"), 1).to_disk(tmp_path / "a")
    arguments = ["shrink", str(tmp_path / "a"), "-o", str(tmp_path / "b")]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0
    assert "give --dev" in result.stdout
    assert "After: " in result.stdout


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("a/model-best", "would replace the input"),
        ("a", "not a pipeline"),
        ("notes", "not a pipeline"),
    ],
)
def test_nothing_of_the_users_is_replaced(model, tmp_path, output, cause):
    shutil.copytree(model, tmp_path / "a")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").touch()
    with pytest.raises(ValueError, match=cause):
        shrink(tmp_path / "a", tmp_path / output, force=True)
    assert (tmp_path / "notes" / "mine.txt").exists()
