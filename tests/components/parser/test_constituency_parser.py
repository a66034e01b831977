import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_neuralcls.components.parser import inputs as parser_inputs
from spacy_neuralcls.components.parser.labels import MIN_BRACKET_PROBABILITY, Labels
from spacy_neuralcls.nn.span_scorer import WIDTH_STEPS, SpanScorer
from spacy_neuralcls.trees import format_tree, get_parse, get_trees, set_parse
from tests.support import pipelines, treebank
from tests.support.treebank import KEY, add_parser, examples, train

LEFT = "(ROOT (S (NP (DT the) (NN bus)) (VP (VBD left)) (. .)))"
WAIT = "(ROOT (S (VP (VB Wait))))"


@pytest.fixture(params=[1, 2])
def nlp(request):
    return treebank.parser(request.param)


def printed(doc):
    return [format_tree(tree) for tree in get_parse(doc)]


def bracket_f(nlp):
    return nlp.evaluate(examples(nlp, treebank.brackets(24, seed=1)))["bracket_f"]


def test_it_learns_phrases_unary_chains_and_tags(nlp):
    assert bracket_f(nlp) > 0.99
    assert printed(nlp("the bus left. Wait")) == [LEFT, WAIT]
    assert nlp.get_pipe("constituency_parser").labels == ("NP", "PP", "PRN", "S", "VP")


def test_whitespace_and_empty_texts(nlp):
    texts = ["\nthe bus\n\n  left.\r\n", "", "\n\n", "Wait"]
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    assert [printed(doc) for doc in docs] == [[LEFT], [], [], [WAIT]]
    assert [printed(doc) for doc in nlp.pipe(["", " "])] == [[], []]


def test_a_sentence_parses_the_same_in_any_company(nlp, monkeypatch):
    texts = ["stop at ticket the left missed .", "the (bus) .", "left " * 40 + "."]
    alone = [tree for text in texts for tree in printed(nlp(text))]
    assert printed(nlp(" ".join(texts))) == alone
    monkeypatch.setattr(parser_inputs, "BATCH_SPANS", 7)
    assert [tree for doc in nlp.pipe(texts) for tree in printed(doc)] == alone


def test_raw_text_looks_like_the_treebank(nlp):
    quoted = [
        '"the bus" left.',
        "“the bus” left.",
        Doc(nlp.vocab, ["``", "the", "bus", "''", "left", "."]),
    ]
    shapes = {get_trees(doc)[0].constituents for doc in nlp.pipe(quoted)}
    assert [[node.label for node in shape] for shape in shapes] == [
        ["ROOT", "S", "NP", "VP"]
    ]
    assert "(PRN (-LRB- -LRB-) (NP" in printed(nlp("the bus (the stop) left."))[0]


def test_a_long_sentence_is_parsed_in_pieces_and_says_so(nlp):
    doc = nlp.make_doc("the bus left ; " * 500)
    with pytest.warns(UserWarning, match="max_length = 200"):
        [tree] = get_trees(nlp.get_pipe("constituency_parser")(doc))
    assert len(tree.words) == 2000
    assert max(end - start for start, end, _ in tree.constituents[1:]) <= 200


def test_pieces_end_at_the_strongest_pause_nearby(nlp):
    doc = nlp.make_doc("a ; b c d ; e , f g h i j k l m n")
    with pytest.warns(UserWarning, match="pieces"):
        pieces = list(parser_inputs.cut(doc, list(range(len(doc))), 8))
    assert [(first, len(words)) for first, words in pieces] == [(0, 6), (6, 8), (14, 3)]


@pytest.mark.filterwarnings("ignore:.*pieces")
def test_it_trains_on_a_very_deep_tree_and_on_texts_without_trees():
    nlp = spacy.blank("en")
    add_parser(nlp, max_length=40)
    data = examples(nlp, "(X (T w) " * 2000 + ")" * 2000)
    data += [
        Example(nlp.make_doc(text), nlp.make_doc(text)) for text in ("", "no tree")
    ]
    nlp.initialize(lambda: data)
    assert 0 < nlp.update(data)["constituency_parser"] < np.inf
    assert nlp.update(data[1:]) == {"constituency_parser": 0}


def test_it_learns_from_several_sentences_with_other_tokens():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    add_parser(nlp)
    words = ["\n", "the", "mini-bus", "left", ".", "Wait"]
    gold = Doc(nlp.vocab, words, [False, True, True, False, True, False])
    set_parse(gold, [LEFT.replace("bus", "mini-bus"), WAIT])
    data = [Example(nlp.make_doc(gold.text), gold)]
    assert len(data[0].predicted) > len(gold)
    assert train(nlp, data, steps=30).evaluate(data)["bracket_f"] == 1


@pytest.mark.parametrize("kind", ["listener", "stock", "trees"])
def test_it_runs_over_any_tok2vec(kind):
    nlp = spacy.blank("en")
    tok2vec = {"@architectures": "spacy.HashEmbedCNN.v2", "width": 32, "depth": 3}
    tok2vec |= {"embed_size": 100, "window_size": 1, "maxout_pieces": 2}
    tok2vec |= {"subword_features": False, "pretrained_vectors": False}
    if kind == "listener":
        nlp.add_pipe("tok2vec", config={"model": tok2vec})
        tok2vec = {
            "@architectures": "spacy.Tok2VecListener.v1",
            "width": 32,
            "upstream": "*",
        }
    elif kind == "trees":
        nlp.add_pipe("tree_builder", config={"spans_key": "shape"})
        encode = {"spans_key": "shape", "width": 32}
        tok2vec = pipelines.network("Tok2Vec", "TreeLSTM", encode=encode)
    add_parser(nlp, tok2vec)
    train(nlp, steps=30, annotates=["tree_builder"])
    assert bracket_f(nlp) > 0.9
    assert get_trees(nlp(" the\nbus left"))[0].words == ("the", "bus", "left")


def test_the_rest_of_a_pipeline_is_untouched(nlp):
    stock = spacy.blank("en")
    for name in ("tagger", "parser", "ner"):
        stock.add_pipe(name, config={"min_action_freq": 1} if name == "parser" else {})
    gold = {"tags": ["A", "B"], "heads": [1, 1], "deps": ["x", "ROOT"]}
    gold["entities"] = ["U-E", "O"]
    stock.initialize(lambda: [Example.from_dict(stock.make_doc("a b"), gold)])
    attrs = ["TAG", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE", "NORM"]
    text = "the bus didn't leave. Wait"
    expected = stock(text).to_array(attrs)
    for place in ("first", "last"):
        stock.add_pipe("constituency_parser", source=nlp, **{place: True})
        doc = stock(text)
        np.testing.assert_array_equal(doc.to_array(attrs), expected)
        stock.remove_pipe("constituency_parser")
    assert len(get_trees(doc)) == len(list(doc.sents))


def test_trees_survive_saving_workers_and_memory_zones(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    with loaded.memory_zone():
        assert printed(loaded("the bus left.")) == [LEFT]
    docs = list(loaded.pipe(["the bus left.", "", "Wait"], n_process=2, batch_size=1))
    vocab = spacy.blank("en").vocab
    saved = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(vocab)
    assert [printed(doc) for doc in saved] == [[LEFT], [], [WAIT]]

    path = tmp_path / "constituency_parser" / "cfg"
    srsly.write_json(path, srsly.read_json(path) | {"version": 2})
    with pytest.raises(ValueError, match="format 2"):
        spacy.load(tmp_path)


def test_overwrite_and_spans_key():
    nlp, other = treebank.parser(), spacy.blank("en")
    parser = add_parser(other, overwrite=False, spans_key="mine")
    parser.from_bytes(nlp.get_pipe("constituency_parser").to_bytes())
    kept, parsed = other.make_doc("Wait"), other.make_doc("Wait")
    set_parse(kept, "(A (B Wait))", "mine")
    strings = [doc[:]._.parse_string for doc in other.pipe([kept, parsed])]
    assert strings == ["(A (B Wait))", "(S (VP (VB Wait)))"]
    assert KEY not in parsed.spans


def test_bad_settings_and_data_are_named():
    with pytest.raises(ValueError, match="max_length"):
        add_parser(spacy.blank("en"), max_length=0)
    with pytest.raises(ValueError, match="is an encoder"):
        add_parser(spacy.blank("en"), pipelines.arch("CNN"))
    nlp = spacy.blank("en")
    add_parser(nlp)
    with pytest.raises(ValueError, match="initialize"):
        nlp("Wait")
    with pytest.raises(ValueError, match="gold_preproc"):
        nlp.initialize(lambda: pipelines.examples(nlp))
    train(nlp, steps=0)
    with pytest.warns(UserWarning, match="not initialised with"):
        nlp.update(examples(nlp, "(S (NEW (T a) (T b)) (T c))"))


def test_span_scores_follow_their_equation():
    torch.manual_seed(0)
    scorer = SpanScorer(input_width=3, hidden_width=4, labels=5)
    torch.nn.init.normal_(scorer.widths)
    lengths = [1, 12, 3]
    x = torch.randn(sum(lengths), 3)
    expected = []
    for words in x.split(lengths):
        padded = [scorer.outside[0], *words, scorer.outside[1]]
        edges = [
            scorer.edges(torch.cat(padded[i : i + 2])) for i in range(len(words) + 1)
        ]
        for end in range(1, len(words) + 1):
            for start in range(end):
                width = scorer.widths[sum(end - start >= WIDTH_STEPS)]
                hidden = (edges[start][:4] + edges[end][4:] + width).relu()
                expected.append(scorer.output(hidden))
    torch.testing.assert_close(scorer(x, np.array(lengths)), torch.stack(expected))


def test_a_chain_gains_what_its_brackets_are_expected_to():
    labels = Labels([[], ["S"], ["S", "VP"], ["VP"], ["VP", "VP"]], [])
    likely = [[0.3, 0.25, 0.25, 0.15, 0.05], [0.4, 0.3, 0.01, 0.28, 0.01]]
    chains, gains = labels.choose(np.array(likely), np.array([False, False]))
    assert chains.tolist() == [2, 0]
    assert gains == pytest.approx([0.5 + 0.45 - 2 * MIN_BRACKET_PROBABILITY, 0])
    assert labels.choose(np.array(likely), np.array([False, True]))[0].tolist() == [
        2,
        1,
    ]
