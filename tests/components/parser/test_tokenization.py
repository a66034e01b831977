import pytest
import spacy

from spacy_neuralcls.components.parser.tokenization import (
    describe_differences,
    fit_tokenizer,
)
from spacy_neuralcls.trees import get_trees
from spacy_neuralcls.workflows.train import train
from tests.support import treebank

JOINED = ["a well-known bus", "the so-called Bldg. left", "a half-full Bldg.", "x/y"]


def words(nlp, text):
    return [token.text for token in nlp(text)]


def test_it_keeps_what_the_treebank_keeps_and_says_what_is_left():
    nlp, sentences = spacy.blank("en"), [text.split() for text in JOINED]
    assert "In 100.0% of" in describe_differences(nlp.tokenizer, sentences)
    fit_tokenizer(nlp.tokenizer, sentences)
    nlp = spacy.blank("en").from_bytes(nlp.to_bytes())
    assert words(nlp, "(brand-new Bldg. it's--so a/b)") == [
        *["(", "brand-new", "Bldg.", "it's", "--", "so", "a", "/", "b", ")"]
    ]
    note = describe_differences(nlp.tokenizer, sentences)
    assert "In 25.0% of" in note
    assert "'x/y'" in note


def test_a_treebank_that_splits_at_hyphens_keeps_only_its_exceptions():
    nlp = spacy.blank("en")
    fit_tokenizer(nlp.tokenizer, [["well", "-", "known", "-", "e-mail"]] * 2)
    assert words(nlp, "brand-new e-mail") == ["brand", "-", "new", "e-mail"]


@pytest.mark.usefixtures("short_runs")
def test_a_parser_and_a_classifier_over_it_split_text_as_the_treebank_did(tmp_path):
    trees = treebank.brackets(24).replace("bus", "mini-bus").replace("stop", "bus-stop")
    (tmp_path / "trees.mrg").write_text(trees)
    (tmp_path / "grades.ptb").write_text(treebank.sentiment_brackets(24))
    said, parser = [], tmp_path / "parser"
    train(tmp_path / "trees.mrg", parser, task="parser", report=said.append)
    assert "The tokenizer splits none of the treebank's words." in said
    train(tmp_path / "grades.ptb", tmp_path / "grades", trees=parser)
    for name in ("parser", "grades"):
        doc = spacy.load(tmp_path / name / "model-best")("the night-bus left")
        assert get_trees(doc)[0].words == ("the", "night-bus", "left")
