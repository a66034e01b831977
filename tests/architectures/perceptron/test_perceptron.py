"""The perceptron against its rule, and through spaCy's pipes and training."""

import itertools
import multiprocessing
import pickle
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from spacy.cli.train import train
from spacy.training import Corpus
from thinc.api import SGD, Adam, Linear, fix_random_seed

from spacy_neuralcls.architectures.perceptron.layer import activations, build_perceptron
from spacy_neuralcls.nn import perceptron as rule
from spacy_neuralcls.workflows.evaluate import evaluate
from tests.support.pipelines import (
    CUES,
    FILLERS,
    annotated,
    arch,
    examples,
    labelled,
    pipeline,
    scores,
    trained,
    update,
    write_corpus,
)

CONFIG = Path(__file__).parents[3] / "configs" / "textcat_perceptron.cfg"
FACTORIES = ["textcat", "textcat_multilabel"]
WORDS_ONLY = {"ngram_size": 1, "char_sizes": []}
TEXTS = ["late parcel", "my invoice", "new password"]


def plain(rate=1.0):
    return SGD(rate, L2=0.0, grad_clip=0.0, use_averages=False)


def blank(factory="textcat", **settings):
    fix_random_seed(0)
    # The multilingual tokenizer is the same for these texts, and starts sooner.
    nlp = spacy.blank("xx")
    model = arch("Perceptron", **{"buckets": 2**18} | settings)
    nlp.add_pipe(factory, "textcat", config={"model": model})
    return nlp


def fit(nlp, steps=5, rate=1.0, **kwargs):
    return trained(nlp, steps, optimizer=plain(rate), **kwargs)


def untrained(nlp):
    nlp.initialize(lambda: examples(nlp))
    return nlp


def sums(nlp, texts=TEXTS):
    return activations(nlp.get_pipe("textcat").model, [*map(nlp.make_doc, texts)])


@pytest.fixture(scope="module")
def model():
    return fit(blank())


class Naive:
    """The rule as a textbook has it, with a copy of the weights after every text."""

    def __init__(self, exclusive):
        self.exclusive, self.weights, self.past = exclusive, Counter(), []

    def sums(self, text, weights):
        x = {"the bias", *text.split()}
        return {y: sum(weights[y, word] for word in x) for y in CUES.values()}

    def learn(self, text, cats, rate):
        sums = self.sums(text, self.weights)
        for label, y in cats.items():
            said = label == max(sums, key=sums.get)
            said = said if self.exclusive else sums[label] >= 0
            for word in {"the bias", *text.split()}:
                self.weights[label, word] += rate * (y - said)
        self.past.append(self.weights.copy())


@pytest.mark.parametrize("factory", FACTORIES)
@pytest.mark.parametrize(("averaged", "batch"), [(False, 1), (True, 3)])
def test_each_step_is_that_of_the_naive_rule(factory, averaged, batch):
    nlp = blank(factory, averaged=averaged, **WORDS_ONLY)
    naive = Naive(exclusive=factory == "textcat")
    data = examples(nlp, 42, multi_label=not naive.exclusive)
    nlp.initialize(lambda: data)
    if not naive.exclusive:
        for example in data[::2]:
            del example.reference.cats["billing"]
    probes = ["", *CUES, *FILLERS, "my late late parcel"]
    rates = [2.0 ** -(i % 3) for i in range(len(data))]
    optimizer = plain(rates)
    for rate, start in zip(rates, range(0, len(data), batch), strict=False):
        update(nlp, data[start : start + batch], optimizer=optimizer)
        for example in data[start : start + batch]:
            naive.learn(example.text, example.reference.cats, rate)
        past = naive.past if averaged else naive.past[-1:]
        expected = [[[*naive.sums(t, w).values()] for t in probes] for w in past]
        np.testing.assert_allclose(sums(nlp, probes), np.mean(expected, 0), atol=1e-12)
    expected = np.mean(expected, 0)
    said = np.eye(3)[expected.argmax(1)] if naive.exclusive else expected >= 0
    # The first probe is blank, and a blank text has no label.
    said[0] = 0
    np.testing.assert_array_equal(scores(nlp, probes), said)


def test_the_step_of_zero_is_one():
    nlp = untrained(blank("textcat_multilabel"))
    assert (sums(nlp) == 0).all()
    assert (scores(nlp, TEXTS) == 1).all()


def right_answers(nlp, truths, steps, optimizer):
    # Every text has two words, so that a mean of embeddings is linear in them too.
    texts = [f"{a} {b}" for a, b in itertools.product(["a0", "a1"], ["b0", "b1"])]
    rows = [(text, {"on": float(y)}) for text, y in zip(texts, truths, strict=True)]
    data = annotated(nlp, rows)
    nlp.initialize(lambda: data)
    for _ in range(steps):
        update(nlp, data, optimizer=optimizer)
        yield int(((scores(nlp, texts)[:, 0] >= 0.5) == truths).sum())


def test_xor_needs_a_hidden_layer():
    def perceptron(truths, **settings):
        nlp = blank("textcat_multilabel", **WORDS_ONLY | settings)
        return [*right_answers(nlp, truths, 25, plain())]

    xor = [0, 1, 1, 0]
    assert perceptron([0, 0, 0, 1])[-1] == 4
    assert max(perceptron(xor) + perceptron(xor, averaged=False)) < 4
    assert perceptron(xor, ngram_size=2)[-1] == 4
    embed = arch("Embed", learned_width=16, rows=500, word_dropout=0.0)
    for depth in (0, 1):
        encode = {"width": 64, "depth": depth}
        nlp = pipeline("MLP", FACTORIES[1], embed=embed, encode=encode)
        assert (4 in right_answers(nlp, xor, 25, Adam(0.01))) == bool(depth)


def test_texts_score_as_they_do_alone(model, monkeypatch):
    texts = ["late parcel", "", " ", "my invoice " * 150, "", "x" * 200_000]
    alone = np.vstack([sums(model, [text]) for text in texts])
    monkeypatch.setattr(rule, "PART_WEIGHTS", 7)
    np.testing.assert_array_equal(sums(model, texts), alone)
    expected = np.eye(3)[alone.argmax(1)] * [[bool(text.strip())] for text in texts]
    np.testing.assert_array_equal(scores(model, texts), expected)
    assert scores(model, ["", ""]).tolist() == [[0, 0, 0]] * 2


def test_empty_texts_train_the_bias_and_unlabelled_ones_nothing():
    nlp = untrained(blank())
    update(nlp, labelled(nlp, ["", ""]), optimizer=plain())
    update(nlp, labelled(nlp, TEXTS, label=None), optimizer=plain())
    assert not sums(nlp).any()
    update(nlp, labelled(nlp, ["", "parcel", " "]), optimizer=plain())
    assert sums(nlp).tolist() == [[-1, 1, 0]] * 3


def test_many_labels_and_a_long_text_take_bounded_memory():
    nlp = blank()
    rows = [(f"w{i}", {str(i): 1.0}) for i in range(2000)]
    data = annotated(nlp, rows)
    long = nlp.make_doc(" ".join(f"w{i % 2000} w{i % 1999}" for i in range(10_000)))
    nlp.initialize(lambda: data)
    tracemalloc.start()
    try:
        fit(nlp, 3, data=data[-10:])
        assert sum(nlp(long).cats.values()) == 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # A weight for each of this text's n-grams and each label would take 300 MB.
    assert peak < 30e6
    assert nlp("w1995").cats["1995"] == 1


def test_the_end_of_a_long_text_counts(model):
    short, long = sums(model, ["my my invoice", "my " * 100_000 + "invoice"])
    np.testing.assert_array_equal(short, long)


def test_a_reloaded_model_goes_on_as_before_and_takes_new_labels(tmp_path):
    nlp = fit(blank(), 1)
    nlp.to_disk(tmp_path)
    loaded, copied = spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))
    for each in (nlp, loaded, copied):
        update(each, examples(each, seed=1), optimizer=plain())
        np.testing.assert_array_equal(sums(each), sums(nlp))
    loaded.get_pipe("textcat").add_label("staff")
    np.testing.assert_array_equal(sums(loaded)[:, :3], sums(nlp))
    data = examples(loaded, cues=CUES | {"rude": "staff"})
    update(loaded, data, 10, optimizer=plain())
    assert scores(loaded, [*TEXTS, "rude again"]).argmax(1).tolist() == [0, 1, 2, 3]


def test_an_untrained_pipeline_saves_and_says_so(tmp_path):
    blank().to_disk(tmp_path)
    with pytest.raises(ValueError, match="initialize"):
        spacy.load(tmp_path)("late parcel")


def test_a_damaged_or_foreign_file_is_refused(model):
    whole = model.get_pipe("textcat").model.to_bytes()
    later = srsly.msgpack_loads(whole)
    shim = srsly.msgpack_loads(later["shims"][0][0])
    later["shims"] = [[srsly.msgpack_dumps(shim | {"version": 2})]]
    foreign = [pickle.dumps(shim), Linear(3, 2).to_bytes(), srsly.msgpack_dumps(later)]
    for data in (b"", whole[: len(whole) // 2], *foreign):
        with pytest.raises(ValueError, match="Cannot load the weights"):
            build_perceptron().from_bytes(data)


def test_threads_and_workers_agree_with_a_serial_run(model):
    expected = scores(model, TEXTS)
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lambda _: scores(model, TEXTS), range(16)):
            np.testing.assert_array_equal(result, expected)
    if multiprocessing.get_start_method() == "fork":
        workers = scores(model, TEXTS, n_process=2, batch_size=1)
        np.testing.assert_array_equal(workers, expected)


@pytest.mark.parametrize(
    "settings",
    [{"ngram_size": 1}, {"char_sizes": [2]}, {"buckets": 9}, {"averaged": False}],
)
def test_each_setting_has_an_effect(model, settings):
    assert (sums(fit(blank(**settings))) != sums(model)).any()


def test_dropout_has_an_effect_that_follows_the_seed(model):
    first, second = (sums(fit(blank(), drop=0.5)) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert (first != sums(model)).any()


@pytest.mark.parametrize(
    "settings",
    [
        {"ngram_size": 0},
        {"char_sizes": ["3"]},
        {"buckets": 0},
        {"buckets": 2**32},
        {"averaged": "no"},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        build_perceptron(**settings)


def test_what_cannot_apply_is_refused_or_named(model):
    nlp = blank()
    with pytest.raises(ValueError, match="learn_rate"):
        fit(nlp, rate=float("nan"))
    with pytest.raises(ValueError, match="dropout"):
        fit(nlp, drop=1.0)
    with pytest.raises(ValueError, match="model must be"):
        nlp.add_pipe("neural_textcat", config={"model": arch("Perceptron")})
    with pytest.warns(UserWarning, match="do not apply to it: Adam, L2, grad_clip"):
        trained(nlp, 5, optimizer=Adam(1.0, L2=0.1))
    np.testing.assert_array_equal(sums(nlp), sums(model))
    nlp.vocab.set_vector("late", np.ones(4, dtype="float32"))
    with pytest.warns(UserWarning, match="vectors"):
        untrained(nlp)


@pytest.mark.filterwarnings("error:.*Perceptron")
@pytest.mark.parametrize("factory", FACTORIES)
def test_model_best_gives_the_score_that_training_reported(factory, tmp_path):
    multi_label = factory != "textcat"
    data = write_corpus(tmp_path / "train.spacy", count=96, multi_label=multi_label)
    dev = write_corpus(tmp_path / "dev.spacy", seed=1, multi_label=multi_label)
    overrides = {"paths.train": str(data), "paths.dev": str(dev), "nlp.lang": "xx"}
    overrides |= {"components.textcat.factory": factory, "training.eval_frequency": 20}
    train(CONFIG, tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    score = nlp.evaluate(list(Corpus(dev)(nlp)))["cats_micro_f"]
    assert score == nlp.meta["performance"]["cats_micro_f"] > 0.9
    page = tmp_path / "report.html"
    assert evaluate(nlp, dev, report_path=page).scores["cats_micro_f"] == score
