import random
from collections import Counter
from pathlib import Path

import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_neuralcls.data import split as module
from spacy_neuralcls.data.dataset import Dataset
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.messages import InputError

VOCAB = Vocab()


def dataset(labels, task="textcat", texts=None):
    """Each row's labels are the letters of a string, or a number."""
    docs = [Doc(VOCAB, [str(text)]) for text in texts or range(len(labels))]
    for doc, row in zip(docs, labels, strict=True):
        if task == "tagger":
            doc[0].tag_ = row
        else:
            doc.cats = {"n": row} if task == "regression" else dict.fromkeys(row, 1.0)
    names = ["n"] if task == "regression" else sorted(set("".join(labels)))
    return Dataset(Path("a.csv"), task, docs, names, [*range(len(docs))], ReadOptions())


def split(data, seed=0):
    return module.split_dataset(data, seed=seed, report=lambda _: None)


def counts(data):
    return Counter(label for doc in data.docs for label in doc.cats)


def test_a_sorted_file_is_split_in_proportion():
    train, dev = split(dataset("a" * 950 + "b" * 50 + "c"))
    assert counts(dev) == {"a": 95, "b": 5}
    assert counts(train)["c"] == 1
    assert train.labels == dev.labels == ["a", "b", "c"]


def test_the_seed_decides():
    data = dataset("ab" * 50)
    assert split(data, 1)[1].lines == split(data, 1)[1].lines != split(data, 2)[1].lines


def test_the_size_of_dev(monkeypatch):
    data = dataset("ab" * 100)
    assert len(split(data)[1].docs) == 30
    monkeypatch.setattr(module, "MAX_DEV_ROWS", 10)
    assert counts(split(data)[1]) == {"a": 5, "b": 5}


def test_multi_label_rows_go_by_their_rarest_label():
    _, dev = split(dataset(["a"] * 160 + ["ab"] * 20 + [""] * 20, "multilabel"))
    assert (counts(dev), len(dev.docs)) == ({"a": 27, "b": 3}, 30)


def test_numbers_are_held_out_across_their_range():
    values = random.Random(0).sample(range(1000), 1000)
    _, dev = split(dataset(values, "regression"))
    assert sorted(doc.cats["n"] // 10 for doc in dev.docs) == list(range(100))


@pytest.mark.parametrize("task", ["textcat", "multilabel", "tagger"])
def test_any_split_keeps_every_label_in_training_and_every_text_on_one_side(task):
    rng = random.Random(0)
    for seed in range(40):
        size, most = rng.randint(2, 60), 3 if task == "multilabel" else 1
        labels = [
            "".join(rng.choices("abcdefgh", range(8), k=rng.randint(1, most)))
            for _ in range(size)
        ]
        texts = [rng.randrange(size) for _ in range(size)]
        train, dev = split(dataset([*labels, "z", "z"], task, [*texts, -1, -2]), seed)
        assert dev.docs
        assert sorted(train.lines + dev.lines) == list(range(size + 2))
        assert {doc.text for doc in train.docs}.isdisjoint(doc.text for doc in dev.docs)
        seen = (
            {doc[0].tag_ for doc in train.docs} if task == "tagger" else counts(train)
        )
        assert sorted(seen) == train.labels


@pytest.mark.parametrize(("labels", "texts"), [("abc", "pqr"), ("aabb", "ppqq")])
def test_too_few_rows(labels, texts):
    with pytest.raises(InputError, match=r"too few.*a dev set"):
        split(dataset(labels, texts=texts))
