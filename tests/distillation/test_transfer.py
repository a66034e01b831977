from pathlib import Path

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.data.dataset import Dataset
from spacy_neuralcls.data.options import NO_OPTIONS
from spacy_neuralcls.distillation import augment, transfer
from spacy_neuralcls.distillation.texts import Deduplicator, gather

NLP = spacy.blank("en")
WORDS = st.sampled_from(["a", "B", "cc", "7", "?", "é"])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=5).map(" ".join), min_size=1)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(TEXTS, TEXTS, st.integers(0, 40))
def test_augmented_texts_are_new_and_of_the_users_words(texts, held_out, count):
    def make():
        is_new = Deduplicator(texts + held_out).is_new
        found = augment.augment([*NLP.pipe(texts)], count, seed=1, is_new=is_new)
        return [each.text for each in found]

    made = make()
    assert made == make()
    assert len(set(made)) == len(made) <= count
    assert set(made).isdisjoint(["", *texts, *held_out])
    assert set(" ".join(made).split()) <= {*" ".join(texts).split(), augment.MASK}


def test_there_are_masks_replacements_and_ngrams():
    docs = [*NLP.pipe(["a b c d e", "v w x y z"])]
    made = augment.augment(docs, 500, seed=0, is_new=Deduplicator([]).is_new)
    assert len(made) == 500
    made = dict(made)
    assert (made["b c d"], made["a b y z"]) == ((0, 0), (0, 1))
    assert {"a b _ d e", "b c d", "a b y z"} <= set(made)
    assert any(f"a b {word} d e" in made for word in "vwxyz")


def test_rarer_words_give_way_to_similar_ones_and_long_texts_are_cut():
    docs = [*NLP.pipe([f"the {word} is a b c d e f" for word in ("Cat", "x", "y")])]
    assert augment.rarer_words(docs) == ["cat", "x", "y"]
    settings = {"similar": {"cat": ["lynx"]}, "max_tokens": 4}
    made = augment.augment(docs, 200, seed=0, is_new=lambda _: True, **settings)
    assert "the Lynx is" in dict(made)
    assert max(len(text.split()) for text, _ in made) == 4


def test_a_fold_is_scored_by_its_own_teacher_and_lacks_what_its_rows_made():
    sources = np.array([[0, 0], [1, 1], [2, 2], [0, 2], [1, 1]])
    logits = np.arange(15).reshape(3, 5, 1)
    found = transfer.Transfer([*"abcde"], logits, sources)
    assert found.held_out_logits([[0, 2], [1]]).ravel().tolist() == [5, 11, 7]
    assert (found.apart_from([0]), found.apart_from([1])) == ([1, 2, 4], [0, 2, 3])


def targets(logits, *, balance=False, has_gold=False, soften=False):
    docs = [*NLP.pipe(["a", "b", "c", "d"])]
    for doc, label in zip(docs, "xxxy", strict=True):
        doc.cats = {label: 1.0}
    data = Dataset(Path(), "textcat", docs, ["x", "y"], [1, 2, 3, 4], NO_OPTIONS)
    pool = gather(data, data.labels, ["e", "A"], [], phrases=False)
    docs, logits = [*NLP.pipe(pool.texts)], np.array([logits] * 5)
    soft = transfer.soft_dataset(
        docs, logits, pool, data, balance=balance, has_gold=has_gold, soften=soften
    )
    return [doc.cats.get("x", 0) for doc in soft.docs]


def test_a_labelled_row_is_half_its_label_and_half_the_teachers():
    found = targets([0.0, 0.0], has_gold=True)
    assert found == pytest.approx([0.75, 0.75, 0.75, 0.25, 0.5])


def test_balance_takes_the_labels_frequencies_out_of_the_teachers_odds():
    assert targets([np.log(3), 0], balance=True) == [0.5] * 5


def test_softening_takes_the_root_of_the_odds():
    assert targets([np.log(9), 0], soften=True) == pytest.approx([0.75] * 5)
