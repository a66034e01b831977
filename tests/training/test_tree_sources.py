"""Tree encoders over the shipped parser, and the options that choose other trees."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin

import spacy_neuralcls
from spacy_neuralcls.architectures.base.stored import load_base, shipped_base
from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.encoders import layer
from spacy_neuralcls.components.parser import pretrained
from spacy_neuralcls.components.parser.pipe import ConstituencyParser
from spacy_neuralcls.training import archs
from spacy_neuralcls.trees import get_trees
from spacy_neuralcls.trees.spans import DEFAULT_KEY, read_bounds
from spacy_neuralcls.workflows.init_config import init_config
from spacy_neuralcls.workflows.train import train
from tests.support import pipelines, treebank
from tests.support.commands import neuralcls, write_csv
from tests.support.topics import read_rows

pytestmark = pytest.mark.usefixtures("short_runs")

CONFIG = Path(__file__).parents[2] / "configs/textcat_treelstm_constituents.cfg"
TEXTS = ["My parcel is late. Where is it?", "", " ", "the invoice \ud83d", "ok " * 300]
OVER_PARSER = ["constituency_parser", "neural_textcat"]
BALANCED = ["tree_builder", "neural_textcat"]
LAYER = archs.layer


@pytest.fixture
def parsed(monkeypatch):
    """Count how often each text is parsed."""
    counts, pieces = Counter(), ConstituencyParser._pieces

    def counting(self, docs, sentences):
        counts.update(docs[i].text for i in {i for i, _ in sentences})
        return pieces(self, docs, sentences)

    monkeypatch.setattr(ConstituencyParser, "_pieces", counting)
    return counts


def parser_bytes(nlp):
    return nlp.get_pipe("constituency_parser").to_bytes(exclude=["vocab"])


def test_a_model_carries_the_shipped_parser_by_every_route(monkeypatch, parsed):
    old = train(write_csv("old.csv"), "old", arch="treelstm", base=False).nlp
    assert old.pipe_names == OVER_PARSER
    rows = spacy.training.Corpus("old/corpus/train.spacy")(spacy.blank("en"))
    copies = Counter(row["text"].strip() for row in read_rows("old.csv"))
    assert all(0 < parsed[eg.text] <= copies[eg.text] for eg in rows)
    expected = spacy_neuralcls.load(old).scores(TEXTS)

    monkeypatch.setattr(pretrained, "WEIGHTS", Path("gone"))
    np.testing.assert_array_equal(spacy_neuralcls.load("old").scores(TEXTS), expected)
    nlp = spacy.load("old/model-best")
    assert [*nlp(TEXTS[0]).cats.values()] == pytest.approx(expected[0], abs=1e-6)
    assert [len(tree.words) for tree in get_trees(nlp(TEXTS[0]))] == [5, 4]
    assert "constituency_parser" not in neuralcls("evaluate", "old", "old.csv")
    said = []
    new = train(write_csv("new.csv", 160), "new", start_from="old", report=said.append)
    assert parser_bytes(new.nlp) == parser_bytes(old)
    assert any("without pretrained vectors" in line for line in said)


def test_from_keeps_balanced_trees():
    train(write_csv("old.csv"), "old", trees="balanced")
    assert train(write_csv("new.csv", 160), start_from="old").nlp.pipe_names == BALANCED


def test_a_tagger_is_the_model_and_not_its_parser():
    Path("t.ptb").write_text(treebank.brackets(24))
    train("t.ptb", "out", task="tagger", arch="recursive")
    model = spacy_neuralcls.load("out")
    assert model.nlp.pipe_names == ["constituency_parser", "tagger"]
    assert model.task == "tagger"
    assert spacy_neuralcls.load("out", component="constituency_parser").task == "parser"


def test_rows_keep_their_own_trees_on_the_models_tokens(monkeypatch, parsed):
    tree = "({0} (1 (1 (1 the) (1 well-known)) (1 bus)) (1 number{1}))"
    Path("own.ptb").write_text("\n".join(tree.format(i % 2, i) for i in range(8)))
    rows = "".join(f"the parcel is {'very ' * i}late,{i % 2}\n" for i in range(12))
    Path("bare.csv").write_text(f"text,label\n{rows}")
    Path("dev.ptb").write_text("(0 (1 a) (0 fault))\n(1 (1 a) (1 gift))")
    learned, depths = {}, layer.tree_depths

    def recording(model, doc, is_train):
        if is_train:
            learned[doc.text] = set(read_bounds(doc, DEFAULT_KEY))
        return depths(model, doc, is_train)

    monkeypatch.setattr(layer, "tree_depths", recording)
    train(["own.ptb", "bare.csv"], dev="dev.ptb", trees="parser")
    own = "the well-known bus number3"
    assert learned[own] == {(0, 6), (0, 5), (0, 4), (0, 1), (1, 4), (4, 5), (5, 6)}
    assert (parsed[own], parsed["the parcel is late"]) == (0, 1)
    assert parsed["a fault"]


def test_other_languages_have_balanced_trees():
    assert init_config(arch="recursive")["nlp"]["pipeline"] == OVER_PARSER
    assert init_config(arch="recursive", lang="de")["nlp"]["pipeline"] == BALANCED
    with pytest.raises(ValueError, match="is the English parser, but `lang` is de"):
        train(write_csv("rows.csv"), trees="parser", lang="de")
    rows = [(f"Wo bleibt meine Lieferung{'x' * i}", str(i % 2)) for i in range(20)]
    assert train(rows, arch="treelstm").nlp.pipe_names == BALANCED


def test_a_folder_called_parser_counts_only_if_it_is_a_pipeline():
    Path("parser").mkdir()
    assert train(write_csv("rows.csv"), trees="parser").nlp.pipe_names == OVER_PARSER
    treebank.parser().to_disk("parser")
    nlp = train("rows.csv", trees="parser").nlp
    assert parser_bytes(nlp) == parser_bytes(treebank.parser())


def test_the_leaves_start_from_the_bases_bilstm(monkeypatch):
    monkeypatch.setattr(archs, "layer", LAYER)
    nlp = spacy.util.load_model_from_config(init_config(arch="treelstm"))
    nlp.initialize(lambda: pipelines.examples(nlp))
    module = torch_shim(nlp.get_pipe("neural_textcat").classifier.encode).module
    for name, weights in load_base(shipped_base("en")).encoder.items():
        assert torch.equal(module.context.get_parameter(name), torch.tensor(weights))


def test_the_config_needs_a_parser_for_another_language(capsys):
    overrides = {"paths.train": ".", "paths.dev": ".", "nlp.lang": "de"}
    with pytest.raises(SystemExit):
        spacy_train(CONFIG, overrides=overrides)
    assert "--paths.parser" in capsys.readouterr().out


@pytest.mark.parametrize("source", [None, "mine"])
def test_the_config_takes_either_parser_and_parses_once(source, parsed):
    treebank.parser().to_disk("mine")
    parsed.clear()
    neuralcls("convert", write_csv("rows.csv"), "rows.spacy")
    overrides = {f"paths.{name}": "rows.spacy" for name in ("train", "dev")}
    overrides |= {"training.max_steps": 12, "training.eval_frequency": 3}
    spacy_train(CONFIG, "out", overrides=overrides | {"paths.parser": source})
    # Once by each reader: two of train and two of dev.
    assert parsed.total() <= 4 * len(DocBin().from_disk("rows.spacy"))
    nlp = spacy.load("out/model-best")
    assert nlp.get_pipe_config("constituency_parser")["pretrained"] == (source is None)
    assert (parser_bytes(nlp) == parser_bytes(treebank.parser())) == bool(source)
    assert nlp("the bus left")[1:2]._.cats
