"""`calibrate`, on each kind of saved model."""

import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import spacy

from spacy_neuralcls import calibrate, evaluate, load
from spacy_neuralcls.messages import silent
from spacy_neuralcls.models.corpus import read_corpus
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.models.location import digest
from tests.support.commands import neuralcls
from tests.support.topics import topic_rows, write_rows

SAVED = Path(__file__).parent.parent / "saved"
FOLDER, FILE = SAVED / "folders_v1" / "with_folds", SAVED / "files_v1" / "textcat.ncls"
TEXTS = [text for text, _ in topic_rows(400, seed=7)]

pytestmark = pytest.mark.usefixtures("short_runs")


def noisy_rows(model):
    """Rows with the model's own labels, but wrong for half of its least sure third."""
    scores, rng = model.scores(TEXTS), random.Random(0)
    is_unsure = scores.max(axis=1) < np.quantile(scores.max(axis=1), 1 / 3)
    columns = scores.argmax(axis=1) - (is_unsure & [rng.random() < 0.5 for _ in TEXTS])
    return [(text, model.labels[i]) for text, i in zip(TEXTS, columns, strict=True)]


def precision_on(rows, model):
    pairs = zip(model.predict([text for text, _ in rows]), rows, strict=True)
    right = [x.labels == (label,) for x, (_, label) in pairs if x.labels]
    assert len(right) > len(rows) / 3
    return np.mean(right)


@pytest.mark.parametrize(
    ("name", "output"),
    [
        (FOLDER, "new"),
        (FOLDER, "new.ncls"),
        (FOLDER / "model-best", "new"),
        (FILE, "new.ncls"),
        (FILE, "new"),
    ],
)
def test_the_copy_keeps_the_precision_and_the_scores(name, output):
    old, before = load(name), digest(name)
    rows = noisy_rows(old)
    returned = calibrate(name, rows, output, precision=0.95, report=silent)
    new = load(output)
    assert precision_on(rows, old) < 0.9 < 0.95 <= precision_on(rows, new)
    assert new.precision == pytest.approx(0.95)
    assert new.thresholds == pytest.approx(returned.thresholds)
    np.testing.assert_allclose(new.scores(TEXTS), old.scores(TEXTS), atol=1e-5)
    assert digest(name) == before
    if name.name == "model-best":
        assert spacy.load(output).pipeline[-1][1].thresholds == new.thresholds
    elif (name, output) == (FOLDER, "new"):
        assert new.find_rows("train")
        nlp = spacy.load("new/model-best")
        assert nlp.pipeline[-1][1].thresholds == pytest.approx(new.thresholds)
        again = calibrate(nlp, threshold=0.25, report=silent)
        assert (again.precision, {*again.thresholds.values()}) == (None, {0.25})
        assert nlp.pipeline[-1][1].precision == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("name", "component"),
    [
        (SAVED / "files_v2" / "multilabel.ncls", None),
        (SAVED / "v1", "neural_textcat_textcat"),
        (SAVED / "v1", "textcat_multilabel_CNN"),
    ],
)
def test_a_threshold_needs_no_rows(name, component):
    flags = [f"--component={component}"] if component else []
    neuralcls("calibrate", str(name), "--threshold=0.7", "-o", "new", *flags)
    old, new = (load(each, component=component) for each in (name, "new"))
    assert new.predict(TEXTS[:20]) == old.predict(TEXTS[:20], threshold=0.7)
    assert [*new.thresholds.values()] == pytest.approx([0.7] * len(new.labels))


def test_each_of_several_labels_keeps_the_precision():
    old = load(SAVED / "files_v2" / "multilabel.ncls")
    scores = old.scores(TEXTS)
    truth = scores > np.quantile(scores, 0.75, axis=0)
    rows = [
        {"text": text, "label": [*np.compress(row, old.labels).tolist()]}
        for text, row in zip(TEXTS, truth, strict=True)
    ]
    new = calibrate(old, rows, precision=0.9, assume_new=True, report=silent)
    chosen = scores >= [*new.thresholds.values()]
    assert ((chosen & truth).sum(axis=0) / chosen.sum(axis=0) >= 0.9).all()


@pytest.mark.parametrize("part", ["", "model-best", "model.ncls"])
def test_training_rows_back_no_promise_even_without_the_corpus(part):
    docs = read_corpus(load(FOLDER), "train", spacy.blank("en").vocab)
    learned = [(x.text.upper(), max(x.cats, key=x.cats.get)) for x in docs]
    shutil.copytree(FOLDER, "old")
    if part:
        Path("old", part).rename(part)
    name = part or "old"
    with pytest.raises(ValueError, match="only on new rows"):
        calibrate(name, learned, "new", precision=0.5, report=silent)
    assert not Path("new").exists()
    rows = noisy_rows(load(name))
    mixed, alone = (
        calibrate(name, each, precision=0.95, report=silent).thresholds
        for each in (learned + rows, rows)
    )
    assert mixed == pytest.approx(alone)


def test_labelled_rows_measure_a_model_from_names():
    contents = load(FILE).contents
    readout = replace(contents.readout, blend=[9 * x for x in contents.readout.blend])
    old = EngineModel(replace(contents, readout=readout, history={"unmeasured": True}))
    rows = noisy_rows(old)
    assert calibrate(old, threshold=0.5, report=silent).history["unmeasured"]
    new = calibrate(old, rows, threshold=0.5, report=silent)
    assert (new.history, old.history) == ({}, {"unmeasured": True})
    before, after = (evaluate(x, rows, report=silent).scores for x in (old, new))
    assert after["cats_likelihood"] > before["cats_likelihood"]


def test_a_threshold_on_the_reports_curve_gives_its_point():
    rows = noisy_rows(load(FILE))
    page = evaluate(FILE, rows, report=silent).to_html()
    points = re.findall(r"Threshold ([\d.]+): answers (\S+), precision ([^<]+)", page)
    assert len(points) > 2
    file = write_rows("a.csv", rows)
    for level, coverage, precision in points[-2:]:
        flags = f"--threshold={level}", "-o", "new.ncls", "--force"
        said = neuralcls("calibrate", str(FILE), file, *flags)
        assert f"{coverage} of the texts, with a precision of {precision}" in said


@pytest.mark.parametrize(
    ("name", "rows", "asked", "message"),
    [
        (FILE, None, {}, "either"),
        (FILE, None, {"precision": 0.9, "threshold": 0.5}, "either"),
        (FILE, None, {"precision": 95}, "between 0 and 1"),
        (FILE, None, {"precision": 0.9}, "needs labelled rows"),
        (FILE, None, {"threshold": 2}, "probability"),
        (FILE, [(x, "billing") for x in TEXTS[1::3]], {"precision": 0.9}, "promise"),
        (FILE.with_stem("regression"), None, {"threshold": 0.5}, "classifiers"),
    ],
)
def test_bad_input_writes_nothing(name, rows, asked, message):
    with pytest.raises(ValueError, match=message):
        calibrate(name, rows, "new", **asked, report=silent)
    assert not Path("new").exists()
