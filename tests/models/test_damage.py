"""A damaged file in a saved model is found and named."""

import re
import shutil
from pathlib import Path

import pytest
import spacy

from spacy_neuralcls import load
from spacy_neuralcls.models.language import load_pipeline
from spacy_neuralcls.models.saving import shareable
from spacy_neuralcls.workflows.train import train
from tests.support import pipelines, treebank
from tests.support.commands import neuralcls, write_csv

pytestmark = pytest.mark.usefixtures("short_runs")

FILES = [
    "neural_textcat/model",
    "neural_textcat/cfg",
    "vocab/vectors",
    "vocab/key2row",
    "tokenizer",
    "config.cfg",
]


def zero_the_middle(path):
    data = bytearray(path.read_bytes())
    third = len(data) // 3 or 1
    data[third : 2 * third] = bytes(third)
    path.write_bytes(data)


def empty(path):
    path.write_bytes(b"")


def test_each_damaged_file_is_named_and_force_recovers():
    train(write_csv("a.csv"), "whole")
    cases = [(name, empty) for name in [*FILES, "meta.json"]]
    cases += [(FILES[1], Path.unlink), (FILES[0], zero_the_middle)]
    for name, damage in cases:
        shutil.copytree("whole", "model", dirs_exist_ok=True)
        damage(Path("model/model-best", name))
        with pytest.raises(ValueError, match=re.escape(str(Path("model-best", name)))):
            load_pipeline("model")
    neuralcls("train", "a.csv", "--output", "model", "--force")
    assert load("model").predict(["my parcel"])[0].labels == ("delivery",)


@pytest.mark.parametrize("name", ["neural_textcat", "constituency_parser"])
def test_spacy_load_finds_damaged_weights(name):
    if name == "neural_textcat":
        nlp = pipelines.trained(pipelines.neural()[0], 1)
    else:
        nlp = treebank.parser()
    path = Path("model")
    shareable(nlp).to_disk(path)
    assert spacy.load(path).pipe_names == nlp.pipe_names
    zero_the_middle(path / name / "model")
    place = re.escape(str(Path(name, "model")))
    with pytest.raises(ValueError, match=f"{place}: the model is damaged"):
        spacy.load(path)
    nlp.to_disk(path)
    assert spacy.load(path).pipe_names == nlp.pipe_names
    (path / name / "model.crc32").unlink()
    assert spacy.load(path).pipe_names == nlp.pipe_names


def test_without_checksums_the_part_is_still_named():
    path = train(write_csv("a.csv"), "whole").path
    (path / "neural_textcat/model.crc32").unlink()
    shutil.copytree(path, "model")
    Path("model/neural_textcat/model").write_bytes(b"not weights")
    with pytest.raises(ValueError, match="neural_textcat: cannot load"):
        load_pipeline("model")


def test_a_pipeline_may_be_edited_or_saved_again_in_place():
    path = train(write_csv("a.csv"), "model").path
    with (path / "config.cfg").open("a") as file:
        file.write("\n# Mine\n")
    nlp = load_pipeline(path)
    nlp.get_pipe("neural_textcat").add_label("other")
    nlp.to_disk(path)
    assert "other" in load_pipeline(path).get_pipe("neural_textcat").labels


def test_a_damaged_file_does_not_block_the_pipeline_beside_it():
    train(write_csv("a.csv"), "out")
    zero_the_middle(Path("out/model.ncls"))
    with pytest.raises(ValueError, match=r"model\.ncls"):
        load("out")
    with pytest.warns(UserWarning, match="The pipeline is used instead"):
        assert load("out/model-best").predict(["my invoice"])[0].labels == ("billing",)
