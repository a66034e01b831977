import random
import re

import pytest

from spacy_neuralcls.runtime import drift
from spacy_neuralcls.runtime.decisions import NO_TEXT, Decision
from spacy_neuralcls.runtime.drift import DRIFT_KEY, Traffic, record_training
from spacy_neuralcls.runtime.vocabulary import Vocabulary, learn_vocabulary

A, B, NEITHER = Decision(("a",), 1), Decision(("b",), 1), Decision((), 0.4)


def random_texts(rng, count):
    words = ["".join(rng.choices("abcdé", k=3)) for _ in range(300)]
    return [f"{' '.join(rng.choices(words, k=4))}, 42!" for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_unknown_words_equal_those_found_with_sets(seed):
    rng = random.Random(seed)
    texts, others = random_texts(rng, 30), random_texts(rng, 30)
    words = [re.findall("[a-dé]+", text) for text in texts]
    vocabulary, expected = learn_vocabulary(texts + texts[:5])
    left_out = [
        not any(word in other for other in words if other is not own)
        for own in words
        for word in own
    ]
    assert expected == pytest.approx(sum(left_out) / 120)
    known = {word for own in words for word in own}
    unknown = [x not in known for text in others for x in re.findall("[a-dé]+", text)]
    saved = Vocabulary.from_text(vocabulary.to_text())
    assert saved.count(text.upper() for text in others) == (120, sum(unknown))


def test_the_letters_of_a_rare_address_are_not_kept():
    texts = [f"{verb} to help@shop.com" for verb in ("write", "wrote", "send")]
    vocabulary, _ = learn_vocabulary([*texts, "write to ann.lee@mail.org"] * 3)
    assert vocabulary.count(["write to help shop"]) == (4, 0)
    assert vocabulary.count(["ann lee mail"]) == (3, 3)


def test_texts_without_spaces_or_without_words():
    assert learn_vocabulary(["我的包裹"])[0].count(["包裹丢了\ud83d"]) == (4, 2)
    vocabulary, share = learn_vocabulary(["123", "..."])
    assert (Vocabulary.from_text(vocabulary.to_text()).count(["word"]), share) == (
        (1, 1),
        0,
    )


def test_shares_stand_beside_those_of_training(monkeypatch):
    monkeypatch.setattr(drift, "PENDING_TEXTS", 2)
    record = record_training(["one two", "two three"], "ab", [A, A, B, NEITHER])
    traffic, other = (Traffic("ab", {DRIFT_KEY: record}) for _ in range(2))
    assert traffic.describe() is None
    traffic.add(["two", " ", "four five"], [B, NO_TEXT, NEITHER])
    other.add(["one"], [B])
    other.add(["..."], [B])
    traffic.merge(other)
    assert traffic.labels() == {"a": (0, 0.5), "b": (0.75, 0.25)}
    assert (traffic.unanswered(), traffic.unknown_words()) == ((0.25, 0.25), (0.5, 0.5))
    assert traffic.describe() is None
    monkeypatch.setattr(drift, "MIN_COMPARED_TEXTS", 4)
    assert re.search(r"'b' +75.0% +25.0%", traffic.describe())


def test_a_model_of_an_earlier_release_has_only_its_labels_to_compare(monkeypatch):
    monkeypatch.setattr(drift, "MIN_COMPARED_TEXTS", 0)
    traffic = Traffic("ab", {"rows": 4, "label_counts": {"a": 3, "b": 1}})
    traffic.add(["text"], [A])
    assert traffic.labels()["a"] == (1, 0.75)
    assert (traffic.unanswered(), traffic.unknown_words()) == ((0, None), (None, None))
    assert Traffic("ab", {}).describe() is None
