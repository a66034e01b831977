from itertools import groupby, pairwise
from xml.etree import ElementTree

from spacy.lang.en import English

from spacy_neuralcls.trees import Tree, draw, parse_trees, set_parse
from spacy_neuralcls.trees.colours import choose_colours
from spacy_neuralcls.trees.svg import CHAR_WIDTH
from tests.support import treebank


def elements(svg, name):
    return ElementTree.fromstring(svg).findall(f"{{*}}{name}")


def test_a_tree_draws_itself_with_no_text_over_another():
    long_labels = "(SENTENCE (A-VERY-LONG-LABEL a b) (ANOTHER-LONG-LABEL (X c)))"
    for tree in parse_trees(treebank.brackets(12) + long_labels):
        svg = tree._repr_svg_()
        texts = sorted(
            (float(e.get("y")), float(e.get("x")), e.text)
            for e in elements(svg, "text")
        )
        assert tuple(text for y, _, text in texts if y == texts[-1][0]) == tree.words
        assert len(texts) == len(tree.words) + len(tree.constituents)
        assert len(elements(svg, "path")) == len(texts) - 1
        for _, row in groupby(texts, lambda text: text[0]):
            for (_, left, a), (_, right, b) in pairwise(row):
                assert right - left >= CHAR_WIDTH * (len(a) + len(b)) / 2


def test_words_stay_text():
    words = ("<script>", "&amp;", "a\x00\x1b\ud800", "]]>")
    svg = Tree(words, [(0, 4, '"><x')])._repr_svg_()
    shown = [element.text for element in elements(svg, "text")]
    assert shown == ['"><x', "<script>", "&amp;", "a\ufffd\ufffd\ufffd", "]]>"]


def test_only_grades_are_coloured():
    graded, syntax = parse_trees("(4 (0 a) (2 b)) (S (A a) (B b))")
    fills = [box.get("fill") for box in elements(graded._repr_svg_(), "rect")[1:]]
    assert fills == ["#6eaae6", "#f0806c", "#e8e8e8"]
    assert not elements(syntax._repr_svg_(), "rect")[1:]


def test_sentiments_keep_their_side_and_other_classes_differ():
    both = choose_colours({"Negative", "positive"})
    assert choose_colours({"neutral", "positive"})["positive"] == both["positive"]
    assert len(set(choose_colours({"joy", "fear", "0"}).values())) == 3


def test_a_doc_draws_every_sentence_however_deep():
    doc = English()("Wait " + "w " * 2000)
    set_parse(doc, "(S Wait)" + "(X w " * 2000 + ")" * 2000)
    assert len(elements(draw(doc)._repr_svg_(), "text")) == 2 + 4000
