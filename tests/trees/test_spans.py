import pytest
from spacy.lang.en import English
from spacy.tokens import Doc, DocBin

from spacy_neuralcls.trees import Tree, format_tree, get_trees, parse_trees, set_trees
from spacy_neuralcls.trees.spans import read_bounds

TREES = parse_trees("(S (NP (NNP New York)) (VP sleeps)) (TOP (S (VP Wake up)))")


@pytest.fixture(scope="module")
def nlp():
    return English()


@pytest.fixture
def doc(nlp):
    doc = nlp("\nNew York  sleeps\n\nWake up\n")
    set_trees(doc, TREES)
    return doc


def test_whitespace_lies_outside_the_trees(doc):
    assert get_trees(doc) == TREES
    assert [(span.text, span.label_) for span in doc.spans["constituents"]][:2] == [
        ("New York  sleeps", "S"),
        ("New York", "NP"),
    ]


def test_trees_survive_saving_into_another_vocab(doc):
    [from_bin] = (
        DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(English().vocab)
    )
    from_bytes = Doc(English().vocab).from_bytes(doc.to_bytes())
    assert get_trees(from_bin) == get_trees(from_bytes) == TREES
    assert get_trees(doc.copy()) == TREES


def test_a_deep_tree_survives_saving(nlp):
    trees = parse_trees("(X w " * 2000 + ")" * 2000)
    doc = Doc(nlp.vocab, words=["w"] * 2000)
    set_trees(doc, trees)
    assert get_trees(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == trees


def test_brackets_in_the_text_survive_printing(nlp):
    doc = nlp("Return the item(s) now :)")
    tree = Tree([token.text for token in doc], [(0, len(doc), "S"), (1, 3, "NP")])
    set_trees(doc, parse_trees(format_tree(tree)))
    assert get_trees(doc) == [tree]


def test_another_key(doc):
    other = parse_trees("(A New York sleeps Wake up)")
    set_trees(doc, other, "other")
    assert (get_trees(doc), get_trees(doc, "other")) == (TREES, other)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("New Jersey sleeps Wake up", "Token 1 is 'Jersey'"),
        ("New York sleeps", "3 words, but the trees have 5"),
        ("New York sleeps Wake up now", "6 words, but the trees have 5"),
    ],
)
def test_trees_over_other_words_are_refused(nlp, text, cause):
    doc = nlp(text)
    with pytest.raises(ValueError, match=cause):
        set_trees(doc, TREES)
    assert "constituents" not in doc.spans


def test_missing_trees_name_the_setting(nlp):
    doc = nlp("No trees")
    with pytest.raises(ValueError, match="annotating_components"):
        get_trees(doc)
    doc.spans["constituents"] = []
    with pytest.raises(ValueError, match="annotating_components"):
        read_bounds(doc, "constituents")


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("change", ["merge", "split", "merge and split"])
def test_changed_tokens_never_give_the_wrong_words(doc, change, saved):
    phrases = {span.text for span in doc.spans["constituents"]}
    with doc.retokenize() as retokenizer:
        if "merge" in change:
            retokenizer.merge(doc[1:3])
        if "split" in change:
            word = doc[4]
            retokenizer.split(word, ["sleep", "s"], heads=[(word, 0), (word, 0)])
    if saved:
        doc = Doc(doc.vocab).from_bytes(doc.to_bytes())
    trees = get_trees(doc)
    words = [token.text for token in doc if not token.is_space]
    assert [word for tree in trees for word in tree.words] == words
    assert {span.text for span in doc.spans["constituents"]} <= phrases


def test_trees_of_another_text_are_refused(doc, nlp):
    other = nlp("a")
    other.spans.from_bytes(doc.spans.to_bytes())
    with pytest.raises(ValueError, match="Build them again"):
        get_trees(other)


def test_a_doc_with_words_outside_every_tree_is_read(nlp):
    doc = nlp("a b c d")
    doc.spans["constituents"] = [doc[1:3]]
    assert [tree.words for tree in get_trees(doc)] == [("b", "c")]
