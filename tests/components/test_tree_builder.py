import pickle

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example

from spacy_neuralcls.trees import format_tree, get_trees, parse_trees, set_trees

SHAPES = ["balanced", "left", "right"]


def pipeline(**config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("tree_builder", config=config)
    return nlp


def printed(doc, key="constituents"):
    return [format_tree(tree) for tree in get_trees(doc, key)]


def parsed(nlp, words, heads, deps=None):
    return Doc(nlp.vocab, words=words, heads=heads, deps=deps or ["dep"] * len(words))


@pytest.fixture(scope="module")
def projector():
    return pipeline(source="dependencies")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("balanced", "(X (X a b) (X c d))"),
        ("left", "(X (X (X a b) c) d)"),
        ("right", "(X a (X b (X c d)))"),
    ],
)
def test_shapes(source, expected):
    nlp = pipeline(source=source)
    assert printed(nlp("a b c d")) == [expected]
    assert printed(nlp("\na b\n\n c  d\r\n")) == [expected]
    assert printed(nlp("a")) == ["(X a)"]


@pytest.mark.parametrize("source", [*SHAPES, "dependencies"])
@pytest.mark.parametrize("text", ["", "\n\n"])
def test_a_text_without_words_has_no_trees(source, text):
    doc = pipeline(source=source)(text)
    assert (doc.text, get_trees(doc)) == (text, [])


def test_one_tree_for_each_sentence():
    nlp = pipeline()
    nlp.add_pipe("sentencizer", first=True)
    text = "\nThe bus\n\n was  late.\r\nSorry.\n\n"
    doc = nlp(text)
    assert doc.text == text
    assert printed(doc) == ["(X (X (X The bus) was) (X late .))", "(X Sorry .)"]


def test_phrases_take_their_head_words_relation(projector):
    doc = parsed(
        projector,
        ["The", "bus", "missed", "my", "stop", "Typical"],
        [1, 2, 2, 4, 2, 5],
        ["det", "nsubj", "ROOT", "poss", "dobj", "ROOT"],
    )
    before = doc.to_array(["HEAD", "DEP", "SENT_START"]).tolist()
    assert printed(projector(doc)) == [
        "(ROOT (nsubj The bus) missed (dobj my stop))",
        "(X Typical)",
    ]
    assert doc.to_array(["HEAD", "DEP", "SENT_START"]).tolist() == before


def test_a_cut_off_phrase_joins_a_higher_one(projector):
    doc = parsed(
        projector,
        ["A", "letter", "came", "from", "Oslo"],
        [1, 2, 2, 1, 3],
        ["det", "nsubj", "ROOT", "prep", "pobj"],
    )
    assert printed(projector(doc)) == ["(ROOT (nsubj A letter) came (prep from Oslo))"]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["w", "w", "\n"]), min_size=1, max_size=8), st.data())
def test_any_parse_gives_a_root_over_each_sentence(projector, words, data):
    order = data.draw(st.permutations(range(len(words))))
    heads = [0] * len(words)
    for i, word in enumerate(order):
        heads[word] = order[data.draw(st.integers(0, i))]
    doc = projector(parsed(projector, words, heads))
    sentences = [tuple(t.text for t in s if not t.is_space) for s in doc.sents]
    assert [tree.words for tree in get_trees(doc)] == list(filter(None, sentences))
    for span in doc.spans["constituents"]:
        assert not span[0].is_space
        assert not span[-1].is_space


def test_a_long_sentence(projector):
    doc = projector(parsed(projector, ["w"] * 2000, [0, *range(1999)]))
    [tree] = get_trees(doc)
    assert [node[:2] for node in tree.constituents] == [(i, 2000) for i in range(1999)]


@pytest.mark.parametrize(("overwrite", "tree"), [(True, "(X a b)"), (False, "(S a b)")])
def test_overwrite_and_spans_key(overwrite, tree):
    nlp = pipeline(overwrite=overwrite, spans_key="mine")
    doc = nlp.make_doc("a b")
    set_trees(doc, parse_trees("(S a b)"), "mine")
    assert printed(nlp(doc), "mine") == [tree]
    assert printed(nlp("c d"), "mine") == ["(X c d)"]
    assert list(doc.spans) == ["mine"]


def test_saved_pickled_and_parallel_pipelines_agree(tmp_path):
    nlp = pipeline(source="left")
    nlp.to_disk(tmp_path)
    texts = ["a b c", "", "d"]
    expected = [["(X (X a b) c)"], [], ["(X d)"]]
    for docs in (
        spacy.load(tmp_path).pipe(texts),
        pickle.loads(pickle.dumps(nlp)).pipe(texts),
        nlp.pipe(texts, n_process=2, batch_size=1),
    ):
        assert [printed(doc) for doc in docs] == expected


def test_labels_outlive_a_memory_zone():
    nlp = pipeline()
    with nlp.memory_zone():
        nlp("a b")
    assert printed(nlp("c d")) == ["(X c d)"]


def test_an_unknown_source_is_refused():
    with pytest.raises(ValueError, match=r"source must be one of .*'parser'"):
        pipeline(source="parser")


def test_an_unparsed_doc_names_the_setting(projector):
    with pytest.raises(ValueError, match="annotating_components"):
        projector("never parsed")


@pytest.fixture
def listening():
    """An untrained parser that listens to a shared tok2vec."""
    nlp = spacy.blank("xx")
    small = {"width": 8, "depth": 1, "embed_size": 50, "window_size": 1}
    small |= {"maxout_pieces": 2, "subword_features": False, "pretrained_vectors": None}
    model = {"@architectures": "spacy.HashEmbedCNN.v2", **small}
    nlp.add_pipe("tok2vec", config={"model": model})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 8}
    nlp.add_pipe("parser", config={"model": {"tok2vec": listener}})
    nlp.add_pipe("tree_builder", config={"source": "dependencies"})
    gold = parsed(nlp, ["buses", "stop"], [1, 1], ["nsubj", "ROOT"])
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    return nlp


def test_a_parser_with_its_tok2vec_is_accepted(listening):
    trees = get_trees(listening("the buses stop"))
    assert [word for tree in trees for word in tree.words] == ["the", "buses", "stop"]


def test_a_parser_without_its_tok2vec_is_refused(listening):
    listening.disable_pipe("tok2vec")
    with pytest.raises(ValueError, match="replace_listeners"):
        listening("the buses stop")


def test_a_parser_that_annotates_without_its_tok2vec_is_refused(listening):
    annotating = ["parser", "tree_builder"]
    listening.config["training"]["annotating_components"] = annotating
    example = Example.from_dict(listening.make_doc("the buses stop"), {})
    with pytest.raises(ValueError, match="annotating_components"):
        listening.update([example], exclude=["tok2vec", "parser"], annotates=annotating)
