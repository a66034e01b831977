import copy
import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.trees import BracketError, Tree, format_tree, parse_trees
from spacy_neuralcls.trees.brackets import parse_numbered_trees

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

# Pieces of the notation's own escapes, which a word may hold too.
PIECES = [*"()a \t\n\xa0\\/*-`'\"", "-LRB-", "LRB", "-U+0020-", "U+0041", "``", "''"]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
LABELS = st.sampled_from(["S", "NP-SBJ", "0", "-LRB-", "PRP$"])


def nested(words):
    def node(children):
        return st.tuples(LABELS, st.lists(children, min_size=1, max_size=3))

    return node(st.recursive(words, node, max_leaves=8))


def flatten(node, words, nodes):
    if isinstance(node, str):
        words.append(node)
        return
    label, children = node
    at, start = len(nodes), len(words)
    for child in children:
        flatten(child, words, nodes)
    if len(words) > start:
        nodes.insert(at, (start, len(words), label))


def as_tree(node):
    words, nodes = [], []
    flatten(node, words, nodes)
    return Tree(words, nodes)


def recursive_descent(text):
    """Raises IndexError or ValueError where the text is not trees."""
    tokens = re.findall(r"[()]|[^ \n()]+", text)[::-1]

    def node():
        if tokens.pop() != "(":
            raise ValueError
        label = "" if tokens[-1] in "()" else tokens.pop()
        children = []
        while tokens[-1] != ")":
            children.append(node() if tokens[-1] == "(" else tokens.pop())
        tokens.pop()
        return label, children

    trees = []
    while tokens:
        trees.append(as_tree(node()))
    return trees


def write(node, gap):
    if isinstance(node, str):
        return node
    return f"({node[0]}{gap}{gap.join(write(child, gap) for child in node[1])})"


@seeded
@given(
    st.lists(nested(st.sampled_from(["rain", "é", "1\xa0000"])), max_size=3),
    st.sampled_from([" ", "\t", "\r\n   "]),
)
def test_reads_trees_however_they_are_laid_out(nodes, gap):
    text = gap.join(write(node, gap) for node in nodes)
    assert parse_trees(text) == [as_tree(node) for node in nodes]


@seeded
@given(nested(WORDS | st.text(min_size=1, max_size=3)))
def test_any_words_survive_printing(node):
    tree = as_tree(node)
    printed = format_tree(tree)
    assert "\n" not in printed
    raw = [raw_spelling(word) for word in tree.words]
    assert parse_trees(printed) == [Tree(raw, tree.constituents)]


def raw_spelling(word):
    names = {"-LRB-": "(", "\\/": "/", "\\*": "*"}
    if word in ("``", "''"):
        return '"'
    return re.sub("|".join(map(re.escape, names)), lambda m: names[m[0]], word)


def test_words_with_a_treebanks_escapes_are_written_as_they_are():
    words = ["``", "-LRB-", "1\\/2", "-RCB-", "''"]
    assert format_tree(Tree(words, [(0, 5, "S")])) == f"(S {' '.join(words)})"


@pytest.mark.parametrize(
    "text",
    [
        r"(S ('' '') (`` ``) (`` `) (CD 1\/2) (-LRB- -LCB-) (SYM \*) ('' '))",
        "(S `` a '' `` -LSB- '')",
    ],
)
def test_the_penn_treebanks_spelling_comes_back_on_request(text):
    [tree] = parse_trees(text)
    assert '"' in tree.words
    assert format_tree(tree, ptb=True) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("he said ' no ' \u2014 twice \u2026", "he said ` no ' -- twice ..."),
        ("\u2018 a \u2019 ' b ' 1\u20132", "` a ' ` b ' 1--2"),
        ("the boys ' toys", "the boys ' toys"),
        ('\u201cHi \u201d " there "', "``Hi '' `` there ''"),
    ],
)
def test_raw_quotes_and_dashes_take_the_penn_treebanks_spelling(text, expected):
    words = tuple(text.split())
    tree = Tree(words, [(0, len(words), "S")])
    assert format_tree(tree, ptb=True) == f"(S {expected})"


def test_a_banner_is_skipped_and_its_lines_counted():
    banner = "*x*x*x*x*\r\n*x*  Copyright (C) 1995  *x*\n*x*x*x*x*\n"
    [(line, tree)] = parse_numbered_trees(banner + "(A *x*)")
    assert (line, tree.words) == (4, ("*x*",))


@seeded
@given(nested(st.just("w")), st.data())
def test_damaged_text_is_read_or_refused_as_by_recursive_descent(node, data):
    text = write(node, " ")
    at = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.sampled_from(["", "(", ")", "\n", "()", ")(", " b "]))
    text = text[:at] + patch + text[at + data.draw(st.integers(0, 2)) :]
    try:
        expected = recursive_descent(text)
    except (IndexError, ValueError):
        with pytest.raises(BracketError) as caught:
            parse_trees(text)
        assert 1 <= caught.value.line <= text.count("\n") + 1
    else:
        assert parse_trees(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("( (NP (NN rain)) (VP (VBD fell)) )", "( (NP (NN rain)) (VP (VBD fell)))"),
        ("(S(NP(NN rain))(VP fell))", "(S (NP (NN rain)) (VP fell))"),
        ("(S (NP-SBJ (-NONE- *T*-1)) (VP (VB go)))", "(S (VP (VB go)))"),
        ("(C (A (B go)))", "(C (A (B go)))"),
    ],
)
def test_treebank_conventions(text, expected):
    assert [format_tree(tree) for tree in parse_trees(text)] == [expected]


def test_treebank_escapes_become_raw_spellings():
    [tree] = parse_trees(r"(S `` -LRB- 1\/2 -RRB- -LSB- -RCB- \* '')")
    assert tree.words == ('"', "(", "1/2", ")", "[", "}", "*", '"')


def test_awkward_labels_keep_the_words_and_shape():
    tree = Tree(("a", "b"), ((0, 2, "very (good)"), (1, 2, "")))
    [read] = parse_trees(format_tree(tree))
    assert read.words == tree.words
    assert [node[:2] for node in read.constituents] == [(0, 2), (1, 2)]


def test_each_tree_has_its_first_line():
    text = "\n(A\n a) (B b)\n\n(C c)"
    assert [line for line, _ in parse_numbered_trees(text)] == [2, 3, 5]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("(A a)\n(B (C\n c)\n(D d)", 2, "lacks 1 closing"),
        ("(A a)\n(B\n b))", 3, "closes nothing"),
        ("(A a)\n\nstray (B b)", 3, "'stray' stands outside"),
        ("(A a)\n(B (-NONE- *))", 2, "no words"),
    ],
)
def test_errors_give_the_line_and_cause(text, line, cause):
    with pytest.raises(BracketError, match=f"^line {line}: .*{cause}"):
        parse_trees(text)


def test_a_deep_tree_needs_no_recursion():
    text = " ".join(["(X w"] * 2000) + ")" * 2000
    [tree] = parse_trees(text)
    assert format_tree(tree) == text
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree


@pytest.mark.parametrize(
    ("words", "nodes", "cause"),
    [
        ("abc", [], "root"),
        ("abc", [(0, 2, "A")], "root"),
        ("abc", [(0, 3, "A"), (0, 2, "B"), (1, 3, "C")], "crosses"),
        ("abc", [(0, 3, "A"), (1, 1, "B")], "empty"),
        ("abc", [(0, 3, "A"), (3, 4, "B")], "crosses"),
        ("", [(0, 0, "A")], "empty"),
        (["a", ""], [(0, 2, "A")], "empty strings"),
    ],
)
def test_a_tree_must_be_well_formed(words, nodes, cause):
    with pytest.raises(ValueError, match=cause):
        Tree(tuple(words), nodes)
