import json
import random
from collections import Counter

import numpy as np
import pytest
import safetensors.numpy

import spacy_neuralcls
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.runtime.migrations import VERSION
from tests.runtime import damage
from tests.runtime import random_models as made

WHOLE = made.to_bytes(made.contents(2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ncls"


@pytest.mark.parametrize("seed", range(6))
def test_a_saved_model_gives_the_same_scores(seed, path):
    task = ["textcat", "multilabel", "regression"][seed % 3]
    contents, texts = made.contents(seed, task, int8=seed < 3), made.texts(seed)
    path.write_bytes(made.to_bytes(contents))
    model = spacy_neuralcls.load(path)
    assert (model.labels, model.task, model.history) == (
        tuple("abc"),
        task,
        {"rows": 9},
    )
    np.testing.assert_array_equal(
        model.scores(texts), EngineModel(contents).scores(texts)
    )


def test_the_safetensors_library_reads_it():
    arrays = safetensors.numpy.load(WHOLE)
    expected = made.contents(2).network.embedding.table
    np.testing.assert_array_equal(arrays["model.network.embedding.table"], expected)


def test_any_changed_byte_or_cut_is_refused(path):
    rng = random.Random(0)
    places = [*range(60), *rng.sample(range(len(WHOLE)), 200), len(WHOLE) - 1]
    for at in places:
        changed = (
            WHOLE[:at] + bytes([WHOLE[at] ^ 1 << rng.randrange(8)]) + WHOLE[at + 1 :]
        )
        for data in (changed, WHOLE[:at]):
            path.write_bytes(data)
            with pytest.raises(ValueError, match=r"model\.ncls: .*(damaged|Upgrade)"):
                spacy_neuralcls.load(path)


@pytest.mark.parametrize("seed", range(8))
def test_a_wrong_file_with_the_right_checksum_does_not_crash(seed, path):
    outcomes = Counter(damage.try_damage(seed, path, 60))
    assert outcomes["refused"] > 10
    assert outcomes["ran"] > 0


def test_a_later_format_is_named(path):
    text, data = damage.split(WHOLE)
    header = json.loads(text)
    header["__metadata__"]["version"] = str(VERSION + 1)
    path.write_bytes(damage.join(header, data))
    with pytest.raises(ValueError, match=f"saved in format {VERSION + 1}.*Upgrade"):
        spacy_neuralcls.load(path)


@pytest.mark.parametrize(
    "data",
    [b"", b"text,label\na,b\n", safetensors.numpy.save({"a": np.ones(3)})],
    ids=["empty", "csv", "safetensors"],
)
def test_another_kind_of_file_is_named(data, path):
    path.write_bytes(data)
    with pytest.raises(ValueError, match="not a model file"):
        spacy_neuralcls.load(path)


def test_a_missing_file_is_named(path):
    with pytest.raises(ValueError, match="no such file"):
        spacy_neuralcls.load(path)
