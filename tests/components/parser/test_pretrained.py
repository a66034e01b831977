import pickle

import pytest
import spacy
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from spacy_neuralcls.components.parser import pretrained
from spacy_neuralcls.trees import format_tree, get_parse
from tests.support import treebank
from tests.support.commands import neuralcls

NAME = "constituency_parser"
TREES = {
    "The bus missed my stop.": "(S (NP (DT The) (NN bus)) "
    "(VP (VBD missed) (NP (PRP$ my) (NN stop))) (. .))",
    "She said that they would leave in the morning.": "(S (NP (PRP She)) "
    "(VP (VBD said) (SBAR (IN that) (S (NP (PRP they)) (VP (MD would) (VP (VB leave) "
    "(PP (IN in) (NP (DT the) (NN morning)))))))) (. .))",
}
TEXT, EXPECTED = " ".join(TREES), [f"(ROOT {tree})" for tree in TREES.values()]


def english(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, config={"pretrained": True, **config})
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return english()


def printed(doc):
    return [format_tree(tree) for tree in get_parse(doc)]


def test_it_finds_and_parses_each_sentence(nlp):
    assert [span._.parse_string for span in nlp(TEXT).sents] == [*TREES.values()]
    assert [printed(doc) for doc in nlp.pipe(["", "\n"])] == [[], []]


def test_it_keeps_the_sentences_that_a_doc_has(nlp):
    words = ["Go", "!", "he", "said", "."]
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[True] + 4 * [False]))
    assert len(get_parse(doc)) == 1


@pytest.mark.parametrize("gap", [" ", "  ", "\n\n", " \u200b "])
def test_a_sentence_keeps_its_quotes_however_it_is_spaced(nlp, gap):
    trees = get_parse(nlp(gap.join(["He left.", '"Wait!"', "(Nobody did.)"])))
    found = ["".join(tree.words).replace("\u200b", "") for tree in trees]
    assert found == ["Heleft.", '"Wait!"', "(Nobodydid.)"]


def test_a_saved_pipeline_needs_no_installed_weights(nlp, tmp_path, monkeypatch):
    nlp.to_disk(tmp_path / "saved")
    monkeypatch.setattr(pretrained, "WEIGHTS", tmp_path / "gone")
    monkeypatch.setattr(pretrained, "shipped_base", lambda lang: None)
    assert printed(spacy.load(tmp_path / "saved")(TEXT)) == EXPECTED
    assert printed(pickle.loads(pickle.dumps(nlp))(TEXT)) == EXPECTED
    with pytest.raises(ValueError, match="cannot load the pretrained parser"):
        english()(TEXT)


def test_training_goes_on_from_its_weights():
    nlp = english()
    data = treebank.examples(nlp, "(S (NP (NNS Dogs)) (VP (VBP bark)))")
    nlp.initialize(lambda: data)
    assert printed(nlp(TEXT)) == EXPECTED
    losses = [nlp.update(data)[NAME] for _ in range(3)]
    assert losses[2] < losses[0]


def test_another_language_or_network_is_refused():
    with pytest.raises(ValueError, match="is for English"):
        spacy.blank("de").add_pipe(NAME, config={"pretrained": True})
    encode = {"@architectures": "spacy_neuralcls.CNN.v1"}
    with pytest.raises(ValueError, match="needs the default `model`"):
        english(model={"tok2vec": {"encode": encode}})(TEXT)


def test_packing_it_again_gives_the_same_trees(tmp_path, monkeypatch):
    (tmp_path / "new").write_bytes(pretrained.pack_weights(english().get_pipe(NAME)))
    assert (tmp_path / "new").stat().st_size < 5e6
    monkeypatch.setattr(pretrained, "WEIGHTS", tmp_path / "new")
    assert printed(english()(TEXT)) == EXPECTED


def test_the_command_uses_it_when_given_no_model(tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text(TEXT, "utf-8")
    piped = CliRunner().invoke(app, ["parse"], input=TEXT)
    assert piped.stdout.splitlines() == EXPECTED
    assert neuralcls("parse", TEXT).splitlines() == EXPECTED
    assert neuralcls("parse", f"--file={path}").splitlines() == EXPECTED
