"""Trees after the tokens have changed, and on part of a Doc."""

import random

import pytest
import spacy
from spacy.tokens import Doc

from spacy_neuralcls.trees import as_doc, format_tree, get_parse, get_trees, set_parse

FIRST = "(S (NP (NP (NNP New) (NNP York)) (POS 's) (NN bus)) (VP (VBD left)))"
SECOND = "(S (VP (VB Wait) (ADVP (RB here))))"
VOCAB = spacy.blank("en").vocab


@pytest.fixture
def doc():
    doc = Doc(VOCAB, ["New", "York", "'s", "bus", "left", "Wait", "here"])
    set_parse(doc, [FIRST, SECOND])
    return doc


def printed(doc):
    return [format_tree(tree) for tree in get_parse(doc)]


def merge(doc, start, end):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[start:end])


def test_a_merged_phrase_keeps_its_tree(doc):
    assert doc[:5]._.parse_string == FIRST
    merge(doc, 0, 2)
    merged = FIRST.replace("(NNP New) (NNP York)", "(NNP New-U+0020-York)")
    assert doc[:4]._.parse_string == merged
    assert printed(doc) == [merged, SECOND]


def test_a_phrase_that_ends_inside_a_token_is_left_out(doc):
    merge(doc, 3, 5)
    assert [node.label for node in get_trees(doc)[0].constituents] == ["S", "NP"]


def test_a_split_word_stays_in_its_phrases(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[3], ["b", "us"], heads=[(doc[3], 1), (doc[3], 1)])
    assert printed(doc) == [FIRST.replace("(NN bus)", "(NN b) (NN us)"), SECOND]


@pytest.mark.parametrize("seed", range(30))
def test_any_merges_leave_trees_over_every_token_with_their_own_words(doc, seed):
    rng = random.Random(seed)
    known = {(span.text, span.label_) for span in doc.spans["constituents"]}
    for _ in range(2):
        start = rng.randrange(len(doc) - 1)
        merge(doc, start, min(start + rng.randint(2, 3), len(doc)))
    trees = get_trees(doc)
    assert [word for tree in trees for word in tree.words] == [t.text for t in doc]
    for tree in trees:
        for start, end, label in tree.constituents:
            is_root = end - start == len(tree.words)
            assert is_root or (" ".join(tree.words[start:end]), label) in known


def test_as_doc_takes_the_trees_along(doc):
    assert printed(as_doc(doc[5:])) == [SECOND]
    assert printed(as_doc(doc[:])) == [FIRST, SECOND]
    assert printed(as_doc(doc[:2])) == ["(NP (NNP New) (NNP York))"]
    assert printed(as_doc(doc[3:4])) == ["(NN bus)"]
    with pytest.raises(ValueError, match="not a constituent"):
        as_doc(doc[1:4])
    with pytest.raises(ValueError, match=r"trees\.as_doc"):
        get_trees(doc[5:].as_doc())


def test_a_doc_of_a_treebanks_own_words_gives_back_its_tree():
    gold = r"(S (`` ``) (-LRB- -LRB-) (CD 1\/2) (-RRB- -RRB-) ('' ''))"
    doc = Doc(VOCAB, ["``", "-LRB-", r"1\/2", "-RRB-", "''"])
    set_parse(doc, gold)
    assert doc[:]._.parse_string == gold
    assert printed(doc) == [gold]
