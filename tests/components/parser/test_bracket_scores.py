import random
from collections import Counter

import nltk
import pytest
from spacy.lang.en import English
from spacy.training import Example

from spacy_neuralcls.components.parser.bracket_scores import score_brackets
from spacy_neuralcls.trees import set_parse
from tests.support.treebank import gold_docs

NLP = English()
TAGS = {"a": "NN", "%": "NN", ",": ",", ".": ".", "-": "HYPH", "--": ":", "``": "``"}


def score(pairs):
    docs = [gold_docs(NLP.vocab, f"{found} {gold}") for found, gold in pairs]
    return score_brackets(Example(*pair) for pair in docs)


def random_tree(rng, words):
    if len(words) == 1 and rng.random() < 0.6:
        return f"({TAGS[words[0]]} {words[0]})"
    cut = rng.randrange(len(words))
    parts = [random_tree(rng, part) for part in (words[:cut], words[cut:]) if part]
    return f"({rng.choice(['NP', 'NP-SBJ', 'ADVP', 'PRT'])} {' '.join(parts)})"


def naive_brackets(text):
    """Delete the punctuation from the tree, and list what is left."""
    tree, found = nltk.Tree.fromstring(text), Counter()

    def visit(node, start):
        if node.height() == 2:
            return start + (node.label() not in (",", ".", ":", "``", "''"))
        end = start
        for child in node:
            end = visit(child, end)
        if end > start and node.label() != "ROOT":
            found[node.label().split("-")[0].replace("PRT", "ADVP"), start, end] += 1
        return end

    visit(tree, 0)
    return found


def test_scores_agree_with_a_naive_count():
    rng = random.Random(0)
    sentences = [rng.choices(list(TAGS), k=rng.randint(1, 7)) for _ in range(150)]
    pairs = [[f"(ROOT {random_tree(rng, words)})" for _ in "fg"] for words in sentences]
    counted = [tuple(map(naive_brackets, pair)) for pair in pairs]
    right = sum((found & gold).total() for found, gold in counted)
    said, true = (sum(pair[i].total() for pair in counted) for i in (0, 1))
    scores = score(pairs)
    assert scores["bracket_p"] == pytest.approx(right / said)
    assert scores["bracket_r"] == pytest.approx(right / true)
    assert scores["bracket_f"] == pytest.approx(2 * right / (said + true))
    assert scores["bracket_exact"] == sum(a == b for a, b in counted) / len(pairs)


def test_other_tokens_are_scored_by_their_characters():
    [gold] = gold_docs(NLP.vocab, "(S (NP (J well-made) (N film)) (VP (V ends)) (. .))")
    doc = NLP("well-made\nfilm ends.")
    set_parse(doc, "(S (NP (X well -) made film) (VP ends .))")
    scores = score_brackets([Example(doc, gold)])
    assert (scores["bracket_p"], scores["bracket_r"]) == pytest.approx((3 / 4, 1))
    assert scores["bracket_per_type"]["X"]["f"] == 0


def test_missing_trees():
    [gold] = gold_docs(NLP.vocab, "(S (NP (N rain)))")
    assert score_brackets([Example(NLP("rain"), gold)])["bracket_f"] == 0
    assert score_brackets([Example(gold, NLP("rain"))])["bracket_f"] is None
