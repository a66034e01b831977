"""Bracketed files, and the reader that passes their trees to a model."""

import pytest
import spacy
from spacy.util import registry

from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.trees import format_tree, get_trees

CLASSES = "(4 (2 a) (3 (3 warm) (2 welcome)))\n(0 (1 cold) (2 soup))\n"


def printed(doc, key="constituents"):
    [tree] = get_trees(doc, key)
    return format_tree(tree)


def corpus(path, **settings):
    return registry.readers.get("spacy_neuralcls.TreeCorpus.v1")(path, **settings)


def test_syntax_puts_tags_on_tokens_and_phrases_in_spans(read):
    content = (
        "( (S (NP-SBJ=2 (NN rain))\n (VP (VBD fell) (NP (-NONE- *T*-1)))) )\n(UH oh)"
    )
    first, second = read("a.mrg", content).docs
    assert printed(first) == "(ROOT (S (NP rain) (VP fell)))"
    assert [token.tag_ for token in first] == ["NN", "VBD"]
    assert first.cats == {}
    assert (printed(second), second[0].tag_) == ("(UH oh)", "UH")


def test_numbers_are_classes(read):
    result = read("a.txt", CLASSES)
    assert [doc.cats for doc in result.docs] == [{"0": 0, "4": 1}, {"0": 1, "4": 0}]
    assert [printed(doc) for doc in result.docs] == CLASSES.splitlines()
    assert "as classes" in result.said
    assert "Found 2 label(s)" in result.said


def test_the_user_can_say_what_the_labels_are(read):
    content = "( (very-good (ok a) (good treat)) )"
    assert read("a.ptb", content, tree_labels="classes").rows == [
        ("a treat", "very-good")
    ]
    assert read("a.ptb", CLASSES, tree_labels="syntax").docs[0].cats == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLASSES + "(1 (2 a)\n(2 b)", "line 3: .*lacks 1 closing"),
        (CLASSES + "( (2 a) (2 b))", "line 3: .*has no label"),
    ],
)
def test_errors(read, content, message):
    with pytest.raises(ValueError, match=r"a\.ptb, " + message):
        read("a.ptb", content)


def test_the_model_sees_the_tokens_of_raw_text(read, english):
    path = read("a.ptb", "(1 `` Fine '' -LRB- mostly -RRB-)").path
    [example] = corpus(path)(english)
    raw = english('"Fine" (mostly)')
    assert [t.text for t in example.predicted] == [t.text for t in raw]


def test_the_reader_keeps_tokens_that_the_tokenizer_would_split(read, english):
    [example] = corpus(read("a.ptb", "(1 (2 well-made) (3 toy box))").path)(english)
    assert printed(example.predicted) == "(X (X well-made) (X toy box))"
    assert printed(example.reference) == "(1 (2 well-made) (3 toy box))"


@pytest.mark.parametrize(
    "content",
    [
        "(4 (3 a) (4 (1 b) (4 c)))\n(0 (0 (1 a)) (2 (0 b) (0 c)))",
        "(S (DT a) (NP (JJ b) (NN c)))\n(FRAG (UH a) (VP (RB b) (VB c)))",
    ],
)
def test_labels_cannot_leak(read, english, content):
    first, second = corpus(read("a.ptb", content).path)(english)
    assert first.reference.to_bytes() != second.reference.to_bytes()
    assert first.predicted.to_bytes() == second.predicted.to_bytes()


def test_a_deep_tree_reaches_the_model(read, english):
    [example] = corpus(read("a.ptb", "(1 w " * 2000 + ")" * 2000).path)(english)
    assert printed(example.predicted) == " ".join(["(X w"] * 2000) + ")" * 2000


def test_limit_and_rereading(read, english):
    reader = corpus(read("a.ptb", CLASSES).path, limit=1)
    for _ in range(2):
        assert [example.text for example in reader(english)] == ["a warm welcome"]


def test_missing_trees_or_path_are_named(read, english):
    reader = corpus(read("a.ptb", CLASSES).path, spans_key="other")
    with pytest.raises(ValueError, match=r'a\.spacy: .*doc.spans\["other"\]'):
        list(reader(english))
    with pytest.raises(ValueError, match=r"paths\.train"):
        corpus(None)


def test_function_tags_are_kept_on_request_without_their_indices(read):
    content = "( (S-TPC-1 (NP-SBJ=2 (NN rain)) (VP-3 (VBD fell))) )"
    [doc] = read("a.mrg", content, function_tags=True).docs
    assert printed(doc) == "(ROOT (S-TPC (NP-SBJ rain) (VP fell)))"


def test_a_new_function_tag_is_not_reported_as_an_unseen_label(load):
    content = "(S (NP-LOC (NN here)) (FRAG (NN rain)))"
    settings = {"task": "parser", "known_labels": ["S", "NP-SBJ"]}
    result = load("a.mrg", content, {"function_tags": True}, **settings)
    assert "counted as errors: 'FRAG'." in result.said


LEMMAS = "(S (NP (DT The the) (NNS buses bus)) (VP (VBD went go)) (. .))"


def test_leaves_may_have_lemmas(read):
    result = read("a.mrg", LEMMAS.replace("went", "goes"))
    [doc] = result.docs
    assert printed(doc) == "(S (NP The buses) (VP goes) .)"
    assert [token.lemma_ for token in doc] == ["the", "bus", "go", ""]
    assert [token.tag_ for token in doc] == ["DT", "NNS", "VBD", "."]
    assert "its lemma" in result.said


def test_a_leaf_with_more_than_a_lemma_is_refused(read):
    content = LEMMAS.replace("went", "goes") * 2 + "\n(S (NN a b c))"
    with pytest.raises(ValueError, match=r"line 2: .*3 items"):
        read("a.mrg", content)


def test_a_folder_of_files_says_little(tmp_path):
    for i in range(9):
        (tmp_path / f"{i}.mrg").write_text("*x*x*\n( (S (NN rain) (VBD fell)) )")
    (tmp_path / "README").write_text("Notes")
    said = []
    data = read_dataset(tmp_path, spacy.blank("en"), report=said.append)
    assert [doc.text for doc in data.docs] == ["rain fell"] * 9
    assert sum("as syntax" in line for line in said) == 4
    assert "6 more file(s): Read the node labels as syntax." in said
