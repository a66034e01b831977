"""Other parsers' trees, NLTK's trees, and benepar's attributes."""

import random
import sys

import nltk
import pytest
from spacy.lang.en import English
from spacy.tokens import Doc, DocBin, Span, Token
from spacy.tokens.underscore import Underscore

from spacy_neuralcls.trees import (
    add_extensions,
    format_tree,
    from_nltk,
    get_parse,
    parse_trees,
    set_parse,
    to_nltk,
)
from tests.support import treebank

FIRST = "(S (NP (DT The) (NN bus)) (VP (VBD left)) (. .))"
SECOND = "(S (VP (VB Wait)))"
PARSE = f"(ROOT {FIRST})\n( {SECOND})"
NLP = English()
NLP.add_pipe("sentencizer")


@pytest.fixture
def doc():
    doc = NLP("\nThe bus\n\n left.  Wait\r\n")
    set_parse(doc, PARSE)
    return doc


@pytest.fixture
def no_extensions(monkeypatch):
    for kind in ("span", "token"):
        monkeypatch.setattr(Underscore, f"{kind}_extensions", {})


def test_the_attributes_answer_as_benepar_does(doc):
    first, second = doc.sents
    assert [first._.parse_string, second._.parse_string] == [FIRST, SECOND]
    assert (first._.labels, second._.labels) == (("S",), ("S", "VP"))
    assert [child.text for child in first._.children] == ["The bus", "left", "."]
    below = [span.text for span in first._.constituents][1:]
    assert below == ["The bus", "The", "bus", "left", "."]
    assert first._.parent is None
    assert doc[1]._.parent.text == "The bus"
    assert (doc[1]._.labels, doc[1]._.parse_string) == ((), "(DT The)")
    assert doc[4]._.parse_string == "(VP (VBD left))"
    assert (doc[0]._.parse_string, doc[0]._.parent, doc[0]._.labels) == ("", None, ())
    with pytest.raises(ValueError, match="not a constituent"):
        _ = doc[2:5]._.labels
    assert not doc.user_data
    assert not doc.has_annotation("TAG")


def test_children_and_labels_agree_with_nltk():
    for line in treebank.brackets(30).splitlines():
        reference = nltk.Tree.fromstring(line)[0]
        doc = Doc(NLP.vocab, list(parse_trees(line)[0].words))
        set_parse(doc, reference)
        pending = [(doc[:], reference)]
        for span, node in pending:
            labels = []
            while node.height() > 2 and len(node) == 1:
                labels, node = [*labels, node.label()], node[0]
            if node.height() > 2:
                labels.append(node.label())
                pending += zip(span._.children, node, strict=True)
            assert span._.labels == tuple(labels)
            assert all(child._.parent == span for child in span._.children)


def test_tags_and_attributes_survive_saving(doc):
    [loaded] = (
        DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(English().vocab)
    )
    for copy in (loaded, doc.copy(), Doc(English().vocab).from_bytes(doc.to_bytes())):
        assert next(copy.sents)._.parse_string == FIRST


def test_the_attributes_follow_changes_to_the_doc(doc):
    assert doc[1]._.parent.text == "The bus"
    set_parse(doc, "(S The (X bus left) . Wait)")
    assert doc[2]._.parent.text.split() == ["bus", "left"]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])
    assert doc[1]._.parent.text == doc.text.strip()


def test_every_form_of_a_parse_gives_the_same_trees(doc):
    lines = PARSE.splitlines()
    forms = [
        lines,
        parse_trees(PARSE),
        map(nltk.Tree.fromstring, lines),
        get_parse(doc),
    ]
    for form in forms:
        other = NLP(doc.text)
        set_parse(other, form)
        printed = [format_tree(tree) for tree in get_parse(other)]
        assert printed == [f"(ROOT {FIRST})", f"(ROOT {SECOND})"]


def test_the_words_may_be_cut_and_spelt_otherwise():
    doc = NLP("“well-made” (ok)")
    set_parse(doc, "(S (Q ``) (A (J well-made)) (Q '') (B -LRB-) (U ok) (B -RRB-))")
    assert doc[1:4]._.parse_string == "(A (J well) (J -) (J made))"


@pytest.mark.parametrize(
    ("parse", "message"),
    [
        ("(S the car left)", "'busleft' where they have 'carleft'"),
        ("(S the bus)", "'left' where they have ''"),
        ("(S (NP the b) us left)", "inside token 1, 'bus'"),
        ("(S the bus left", "closing bracket"),
        (3, "Expected an nltk.Tree"),
    ],
)
def test_a_parse_that_does_not_fit_is_refused(parse, message):
    doc = NLP("the bus left")
    with pytest.raises(ValueError, match=message):
        set_parse(doc, parse)
    assert not doc.spans


def random_brackets(rng, depth=0):
    if depth > 3 or (depth and rng.random() < 0.4):
        return rng.choice(["a", "-LRB-", ":-RRB-", "é"])
    children = (random_brackets(rng, depth + 1) for _ in range(rng.randint(1, 3)))
    return f"({rng.choice('ABC')} {' '.join(children)})"


def test_conversion_agrees_with_nltks_own_reader():
    rng = random.Random(0)
    for text in (random_brackets(rng) for _ in range(200)):
        [ours], theirs = parse_trees(text), nltk.Tree.fromstring(text)
        assert to_nltk(ours) == theirs
        assert from_nltk(theirs) == ours
    traced = "(S (NP (-NONE- *)) (VP go))"
    assert [from_nltk(nltk.Tree.fromstring(traced))] == parse_trees(traced)


def test_a_deep_tree_needs_no_recursion():
    text = " ".join(["(X (T w)"] * 2000) + ")" * 2000
    [tree] = parse_trees(text)
    assert from_nltk(to_nltk(tree)) == tree
    doc = Doc(NLP.vocab, ["w"] * 2000)
    set_parse(doc, text)
    assert doc[:]._.parse_string == text
    assert sum(span._.parent is None for span in doc[:]._.constituents) == 1


@pytest.mark.parametrize("benepar_first", [False, True])
@pytest.mark.usefixtures("no_extensions")
def test_benepar_keeps_its_own_docs(benepar_first, tmp_path, monkeypatch):
    # Like benepar, this takes the names at import, and fails if they are taken.
    (tmp_path / "benepar.py").write_text(
        "from spacy.tokens import Span, Token\n"
        "for kind in (Span, Token):\n"
        "    for name in ('labels', 'parse_string', 'parent'):\n"
        "        kind.set_extension(name, getter=lambda _: 'theirs')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    ours, theirs = NLP("Wait"), NLP("Wait")
    try:
        if benepar_first:
            __import__("benepar")
        set_parse(ours, SECOND)
        __import__("benepar")
    finally:
        del sys.modules["benepar"]
    assert (ours[:]._.parse_string, ours[0]._.labels) == (SECOND, ("S", "VP"))
    assert (theirs[:]._.parse_string, theirs[0]._.labels) == ("theirs", "theirs")


@pytest.mark.usefixtures("no_extensions")
def test_a_users_own_attribute_is_left_alone():
    Span.set_extension("labels", default="mine")
    Token.set_extension("parent", getter=lambda _: "mine")
    doc = NLP("Wait")
    set_parse(doc, SECOND)
    add_extensions()
    assert (doc[:]._.labels, doc[0]._.parent) == ("mine", "mine")
    assert doc[:]._.parse_string == SECOND
