"""`TextClassifier` and `TextRegressor`, as scikit-learn and its users call them."""

import pickle
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import spacy
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from spacy_neuralcls import TextClassifier, TextRegressor, load
from spacy_neuralcls.data.arrays import LabelCodec
from spacy_neuralcls.estimator.stored import _infer_codec
from tests.support.commands import neuralcls
from tests.support.pipelines import CUES, FILLERS

pytestmark = pytest.mark.usefixtures("short_runs")

NEW = [f"my {cue}" for cue in CUES]


def sample(count=60):
    """Texts, and the position in `CUES` of the word that each holds."""
    rng = random.Random(0)
    kinds = np.arange(count) % len(CUES)
    texts = [" ".join([*rng.sample(FILLERS, 3), [*CUES][kind]]) for kind in kinds]
    return texts, kinds


TEXTS, KINDS = sample()
LABELS = np.array([*CUES.values()])[KINDS].tolist()


def test_it_trains_the_commands_model_and_saves_the_same_files():
    weights = np.linspace(0.5, 2, len(TEXTS))
    frame = pd.DataFrame({"title": "Hi", "body": TEXTS, "label": LABELS, "n": weights})
    frame.to_csv("a.csv", index=False)
    columns = "--text-column=title", "--text-column=body", "--weight-column=n"
    neuralcls("train", "a.csv", "-o", "command", "--seed=3", *columns)
    X = frame[["title", "body"]]
    model = TextClassifier(random_state=3).fit(X, frame["label"], weights)
    texts = [f"Hi\n{text}" for text in TEXTS]
    expected = load("command").scores(texts)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert model.feature_names_in_.tolist() == ["title", "body"]

    copied = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copied.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="no training rows"):
        copied.save("saved", rows=True)
    copied.save("bare")
    assert not Path("bare/corpus").exists()
    model.save("saved", rows=True)
    saved, written = (
        {path.relative_to(folder) for path in Path(folder).rglob("*")}
        for folder in ("saved", "command")
    )
    assert saved == written
    np.testing.assert_array_equal(load("saved/model.ncls").scores(texts), expected)
    cats = spacy.load("saved/model-best")(texts[0]).cats
    assert cats == pytest.approx(model.nlp_(texts[0]).cats, abs=1e-9)
    assert "'title', 'body'" in neuralcls("evaluate", "saved", "a.csv")
    with pytest.raises(ValueError, match="force=True"):
        model.save("saved")
    with pytest.raises(ValueError, match="but fit had 'title', 'body'"):
        model.predict(frame[["body", "title"]])
    with pytest.raises(ValueError, match="1 column"):
        model.predict(TEXTS)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_scorers_rank_both_of_two_labels(form):
    y = form(np.stack([KINDS == 0, KINDS < 2], axis=1).astype(int))
    if form is pd.DataFrame:
        y.columns = ["urgent", "open"]
    model = make_pipeline(TextClassifier(arch="mlp")).fit(TEXTS, y)
    expected = roc_auc_score(y, model.predict_proba(TEXTS[::-1]))
    assert get_scorer("roc_auc")(model, TEXTS[::-1], y) == pytest.approx(expected)


def test_one_weight_stands_for_every_row():
    one, each = (
        TextClassifier(arch="mlp").fit(TEXTS, LABELS, weight).predict_proba(["", *NEW])
        for weight in (2, [2] * len(TEXTS))
    )
    np.testing.assert_array_equal(one, each)


@pytest.mark.parametrize("arch", ["mlp", "rnn"])
def test_threads_share_a_fitted_estimator(arch):
    model = TextClassifier(arch=arch).fit(TEXTS, LABELS)
    batches = [[f"{text} new{i}" for text in TEXTS[i::8]] for i in range(8)] * 3
    with ThreadPoolExecutor(4) as threads:
        found = [*threads.map(model.predict_proba, batches)]
    for texts, scores in zip(batches, found, strict=True):
        np.testing.assert_allclose(scores, model.predict_proba(texts), atol=1e-6)


def test_fitting_prints_nothing_and_leaves_no_trace(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = random.getstate(), np.random.get_state()[1].tolist()
    model = TextClassifier(arch="mlp").fit(TEXTS, LABELS)
    assert model.predict(NEW).tolist() == [*CUES.values()]
    assert model._model.makes_docs is False
    assert capfd.readouterr() == ("", "")
    assert not [*tmp_path.iterdir()]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before

    expected = model.predict_proba(NEW)
    for X in (np.array(NEW), pd.Series(NEW, [7, 7, 1]), pd.DataFrame(NEW), tuple(NEW)):
        np.testing.assert_array_equal(model.predict_proba(X), expected)
    blank = model.predict_proba(["", None, np.nan, pd.NA])
    np.testing.assert_allclose(blank, 1 / 3)
    assert model.predict_proba([]).shape == (0, 3)


@pytest.mark.parametrize(
    "classes", [[10, 9, -1], ["a|b", "A|b", "[1]"], ["x", " x", ""]]
)
def test_labels_stay_apart_and_columns_follow_the_classes(classes):
    y = np.array(classes)[KINDS].tolist()
    model = TextClassifier(arch="mlp").fit(TEXTS, y)
    assert model.classes_.tolist() == sorted(classes)
    assert model.predict(NEW).tolist() == classes
    assert model.classes_[model.predict_proba(NEW).argmax(axis=1)].tolist() == classes
    assert model.score(NEW, [classes[0]] * 3, [2, 1, 1]) == 0.5


@pytest.mark.parametrize(
    "y",
    [
        [True, False],
        [2.0, 1.0],
        np.array([3, 1], np.uint8),
        pd.Series([3, 1], dtype="Int64"),
        pd.Series([3, 1], dtype=object),
        pd.Series(["b", "a"], [5, 5], dtype="category"),
        [["b", "a"], []],
        [["b", "a"], ["a", "c"]],
        [{1}, {0, 1}],
        [(2,), (0, 1)],
        pd.Series([["a"], ["b"]]),
        [[0, 1, 1], [1, 0, 0]],
        np.array([[True, False], [False, False]]),
    ],
)
def test_targets_come_back_as_they_came(y):
    codec = LabelCodec.of(y)
    decoded, given = (
        each.tolist() if hasattr(each, "tolist") else each
        for each in (codec.decode(codec.encode(y)), y)
    )
    for a, b in zip(decoded, given, strict=True):
        assert type(a) is type(b)
        assert a == b or sorted(a) == sorted(b)


def test_several_labels_as_lists_or_as_a_matrix_give_one_model():
    texts = [f"{text} {cue}" for text in TEXTS[:36] for cue in ("now", "parcel")]
    lists = [sorted({CUES[w] for w in text.split() if w in CUES}) for text in texts]
    names = sorted(CUES.values())
    frame = pd.DataFrame([{name: int(name in x) for name in names} for x in lists])
    by_lists, by_frame, by_matrix = (
        TextClassifier(arch="mlp").fit(texts, y)
        for y in (lists, frame, sparse.csr_matrix(frame.to_numpy()))
    )
    assert by_lists.classes_.tolist() == by_frame.classes_.tolist() == names
    for other in (by_frame, by_matrix):
        np.testing.assert_array_equal(
            other.predict_proba(NEW), by_lists.predict_proba(NEW)
        )
    assert by_lists.predict([""]) == [[]]
    with pytest.raises(ValueError, match="y has the columns"):
        by_frame.score(texts, frame[names[::-1]])
    assert by_lists.score(texts, lists) == by_frame.score(texts, frame) > 0.9
    np.testing.assert_array_equal(
        by_matrix.predict(NEW).toarray(), by_frame.predict(NEW)
    )


def test_numbers_keep_their_shape_and_order_and_weightless_rows_do_not_count():
    y = pd.DataFrame({"text": 10.0 * KINDS, "a": -1.0 * KINDS})
    model = TextRegressor(arch="mlp").fit(TEXTS, y)
    assert model.score(TEXTS, y) > 0.9
    noise = [f"parcel {i}" for i in range(5)]
    weights = [1] * len(TEXTS) + [0] * len(noise)
    model.fit(TEXTS + noise, [*KINDS, *[90] * len(noise)], sample_weight=weights)
    # A text that is shorter than any row would be given a number beyond theirs.
    new = [f"please help {text} again" for text in NEW]
    np.testing.assert_allclose(model.predict(new), [0, 1, 2], atol=0.4)


def test_it_serves_in_a_pipeline_and_a_search():
    lower = FunctionTransformer(np.char.lower)
    pipeline = make_pipeline(lower, TextClassifier(arch="mlp"))
    scores = cross_val_score(pipeline, TEXTS, KINDS, cv=2, scoring="roc_auc_ovr")
    assert min(scores) > 0.9
    grid = {"arch": ["perceptron", "mlp"]}
    search = GridSearchCV(TextClassifier(), grid, cv=2, n_jobs=2, error_score="raise")
    # Where its workers are forked, they need not import torch again.
    with joblib.parallel_config("multiprocessing"):
        assert search.fit(TEXTS, KINDS).predict(NEW).tolist() == [0, 1, 2]


@pytest.mark.parametrize("estimator", [TextClassifier(), TextRegressor()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_estimators_unfitted",
        "check_get_params_invariance",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_requires_y_none",
        "check_set_params",
        "check_valid_tag_types",
    ],
)
def test_the_checks_of_scikit_learn_that_need_no_numeric_features(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, clone(estimator))


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        ("one text", LABELS, None, "but is one string"),
        (pd.DataFrame({"a": [7, *TEXTS[1:]]}), LABELS, None, "row 0 of column 'a'"),
        (KINDS, LABELS, None, "holds only texts"),
        (TEXTS[1:], LABELS, None, "inconsistent numbers"),
        ([], [], None, "two or more classes"),
        (TEXTS, ["a"] * 60, None, "two or more classes"),
        (TEXTS, KINDS / 7, None, "continuous"),
        (TEXTS, [None, *LABELS[1:]], None, r"missing value in row\(s\) 0"),
        (TEXTS, [1, *LABELS[1:]], None, "mixes strings"),
        (TEXTS, np.c_[KINDS, KINDS], None, "only 0s and 1s"),
        (TEXTS, LABELS, [-1] * 60, "0 or more"),
        (TEXTS, LABELS, [np.nan] * 60, "NaN"),
        (TEXTS, LABELS, np.ones((60, 2)), "sample_weight"),
    ],
)
def test_bad_input_is_named_and_fits_nothing(X, y, weights, message):
    model = TextClassifier()
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)
    with pytest.raises(NotFittedError):
        model.predict(NEW)


def test_a_class_with_only_blank_texts_is_never_predicted():
    with pytest.warns(UserWarning, match="no text: 60, 61"):
        model = TextClassifier(arch="mlp").fit([*TEXTS, None, " "], [*KINDS, -1, -1])
    assert model.predict(NEW).tolist() == [0, 1, 2]
    assert not model.predict_proba(NEW)[:, 0].any()


SAVED = Path(__file__).parent / "saved" / "folders_v1"
QUICK = {"arch": "mlp", "max_steps": 4}


@pytest.mark.parametrize(
    ("kind", "y"),
    [
        (TextClassifier, KINDS.astype(np.uint8)),
        (
            TextClassifier,
            [{str(kind), "7"} - {"0"} for kind in KINDS[:-6]] + [{"0"}] * 6,
        ),
        (TextRegressor, KINDS[:, None]),
    ],
)
def test_load_gives_the_estimator_that_was_saved(kind, y):
    X = pd.DataFrame({"body": TEXTS})
    model = kind(**QUICK, dropout=0.35, learn_rate=0.01, inner_folds=False).fit(X, y)
    training = model.nlp_.config["training"]
    assert (training["dropout"], training["optimizer"]["learn_rate"]) == (0.35, 0.01)
    assert training["max_steps"] == 4
    model.save("saved", rows=True)
    loaded = pickle.loads(pickle.dumps(kind.load("saved")))
    assert loaded.get_params() == model.get_params()
    assert loaded.feature_names_in_.tolist() == ["body"]
    found, expected = (np.array(each.predict(X)) for each in (loaded, model))
    if kind is TextRegressor:
        np.testing.assert_allclose(found, expected, atol=1e-6, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
    kind.load("saved").save("again", rows=True)
    assert load("again").find_rows("train")


def test_load_takes_a_folder_of_an_earlier_release():
    model, plain = TextClassifier.load(SAVED / "with_dev"), load(SAVED / "with_dev")
    assert model.base is False
    columns = [model.classes_.tolist().index(label) for label in plain.labels]
    found = model.predict_proba([[x] * model.n_features_in_ for x in NEW])
    texts = ["\n".join([x] * model.n_features_in_) for x in NEW]
    np.testing.assert_allclose(found[:, columns], plain.scores(texts), atol=1e-5)
    with pytest.raises(ValueError, match="TextRegressor does not do"):
        TextRegressor.load(SAVED / "with_dev")


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        (["10", "-1", "9"], [-1, 9, 10]),
        (["true", "false"], [False, True]),
        (["1", "01"], ["01", "1"]),
    ],
)
def test_labels_with_no_record_take_the_type_that_spells_them(names, classes):
    assert repr(_infer_codec(names, is_single=True).classes.tolist()) == repr(classes)


@pytest.mark.parametrize(("none_label", "mark"), [(None, -1), (2, 2)])
def test_it_abstains_where_its_pipeline_does(none_label, mark):
    texts, y = sample(300)
    model = TextClassifier(**QUICK, precision=0.7, none_label=none_label).fit(texts, y)
    new = [*NEW, *texts[:9], "zebra", ""]
    answers = load(model.nlp_).predict(new)
    expected = [int(labels[0]) if labels else mark for labels, _ in answers]
    assert model.predict(new).tolist() == expected
    assert {*expected} >= {0, 1, mark}
    assert model.predict_proba(texts[:3]).argmax(axis=1).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="none_label is '2'"):
        model.set_params(none_label="2").fit(texts, y)


def test_without_inner_folds_one_run_learns_every_row(folds):
    model = TextClassifier(inner_folds=False, max_steps=3).fit(TEXTS, LABELS)
    history = load(model.nlp_).history
    assert (history["rows"], history["dev_rows"]) == (len(TEXTS), 0)
    assert not {"folds", "dev_score", "unmeasured"} & {*history}
    assert model.predict(NEW).tolist() == [*CUES.values()]
