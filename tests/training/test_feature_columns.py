"""Feature columns, from training through every route that reads a model."""

import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy

import spacy_neuralcls
from spacy_neuralcls import ReadOptions, TextClassifier, TextRegressor, load, train
from spacy_neuralcls.estimator.columns import find_features
from spacy_neuralcls.messages import silent
from tests.support.commands import neuralcls
from tests.support.topics import topic_rows

pytestmark = pytest.mark.usefixtures("short_runs")

COLUMNS = ["plan", "amount", "customer"]
OPTIONS = ReadOptions(feature_columns=COLUMNS)
QUIET = {"progress": False, "report": silent}


def tickets(count=240, seed=0):
    """The text tells chat from billing, where a gold plan or a large sum is urgent."""
    rng, rows = random.Random(seed), []
    for text, topic in topic_rows(count, ("billing", "billing", "chat"), seed):
        plan = rng.choice(["gold", "basic", "basic", "basic", None])
        amount = rng.choice([9, 9, 9, 9000]) * rng.uniform(1, 3)
        label = "urgent" if plan == "gold" or amount > 1000 else "billing"
        customer = f"zq{rng.randrange(10**6)}"
        rows.append(
            [text, plan, amount, customer, "chat" if topic == "chat" else label]
        )
    return pd.DataFrame(rows, columns=["text", *COLUMNS, "label"])


def test_the_columns_reach_every_command_and_every_form_of_the_model(folds):
    tickets().to_csv("a.csv", index=False)
    (new := tickets(90, seed=1)).to_csv("new.csv", index=False)
    flags = [f"--feature-column={name}" for name in COLUMNS]
    assert "'amount' as a number" in neuralcls("train", "a.csv", "-o", "v1", *flags)
    model = load("v1/model.ncls")
    scores = model.scores(new.text, features=new)
    answers = np.array(model.labels)[scores.argmax(axis=1)]
    assert (answers == new.label).mean() > 0.9

    nlp, rows = spacy.load("v1/model-best"), new[COLUMNS].to_dict("records")
    doc = nlp.make_doc(new.text[0])
    doc.user_data["features"] = rows[0]
    np.testing.assert_allclose([*nlp(doc).cats.values()], scores[0], atol=1e-5)
    nlp.add_pipe("sentencizer")
    found = load(nlp).scores(new.text, features=rows)
    np.testing.assert_allclose(found, scores, atol=1e-5)
    neuralcls("predict", "v1", "new.csv", "-o", "out.csv")
    assert pd.read_csv("out.csv").predicted_label.tolist() == answers.tolist()
    scored = spacy_neuralcls.evaluate("v1", "new.csv", report_path="a.html").scores
    assert scored["cats_accuracy"] == pytest.approx((answers == new.label).mean())
    for each in spacy_neuralcls.select("v1", new, "s.xlsx", count=9, **QUIET):
        assert each.suggested == (answers[each.line],)
    assert spacy_neuralcls.explain("v1", "my football").label == "chat"

    saved = [*Path("v1/model-best").rglob("*"), Path("v1/model.ncls")]
    stored = b"".join(path.read_bytes() for path in saved if path.is_file())
    assert not any(name.encode() in stored for name in tickets().customer)

    train("new.csv", "v2", start_from="v1", **QUIET)
    assert load("v2").feature_columns == (*COLUMNS,)
    train(new[["text", "label"]], "plain", arch="mlp", **QUIET)
    for source in ("a.csv", "v1/corpus/dev.spacy"):
        assert spacy_neuralcls.diff("v2", "plain", source, **QUIET).is_worse


def test_an_absent_column_or_a_word_for_a_number_is_named():
    frame = tickets(60)
    model = load(train(frame, options=OPTIONS, arch="mlp", **QUIET).nlp)
    wrong = frame.astype({"amount": object})
    wrong.loc[3, "amount"] = "lots"
    wrong.to_csv("wrong.csv", index=False)
    frame.drop(columns="plan").to_csv("short.csv", index=False)
    for file, message in {
        "wrong.csv": "line 5: the column 'amount' holds numbers, but here has 'lots'",
        "short.csv": "no feature column 'plan'",
    }.items():
        with pytest.raises(ValueError, match=message):
            train(file, options=OPTIONS, **QUIET)
        with pytest.raises(ValueError, match=message):
            spacy_neuralcls.predict(model, file, "out.csv", **QUIET)
        with pytest.raises(ValueError, match=message):
            spacy_neuralcls.evaluate(model, file)
    for features, message in [
        (None, "Give them as `features`"),
        (wrong, "row 3 .* 'lots'"),
        (frame[:5], "has 5 row"),
        ({"plan": [None] * 60}, "no 'amount'"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(frame.text, features=features)


def test_audit_does_not_doubt_a_label_that_the_columns_explain():
    frame = tickets()
    wrong = frame.index[(frame.plan == "gold") & (frame.label == "urgent")][0]
    frame.loc[wrong, "label"] = "billing"
    alone = spacy_neuralcls.audit(frame, **QUIET)
    found = spacy_neuralcls.audit(frame, options=OPTIONS, **QUIET)
    assert wrong in [row.line for row in found.rows[:3]]
    assert wrong not in [row.line for row in alone.rows[:3]]


def test_rows_of_one_text_stay_apart_where_their_columns_differ():
    rows = [{"text": "Hi", "label": [x], "plan": x} for x in ("a", "b")]
    options = {"feature_columns": "plan", "task": "multilabel", "report": silent}
    path = spacy_neuralcls.convert(rows, "rows.spacy", **options)
    docs = spacy.tokens.DocBin().from_disk(path).get_docs(spacy.vocab.Vocab())
    found = [(doc.user_data["features"], doc.cats["a"]) for doc in docs]
    assert found == [({"plan": "a"}, 1), ({"plan": "b"}, 0)]


def test_an_estimator_reads_the_numbers_and_categories_of_a_frame():
    order = ["amount", "text", "plan"]
    frame, new = tickets(), tickets(90, seed=1)
    fitted = TextClassifier(arch="mlp").fit(frame[order], frame.label)
    assert fitted.score(new[order], new.label) > 0.85
    scores = pickle.loads(pickle.dumps(fitted)).predict_proba(new[order].to_numpy())
    fitted.save("saved")
    found = load("saved").scores(new.text, features=new)
    np.testing.assert_allclose(found, scores, atol=1e-5)
    frame, new = (
        x.assign(y=np.log(x.amount) + 5 * (x.label == "chat")) for x in (frame, new)
    )
    assert (
        TextRegressor(arch="mlp").fit(frame[order], frame.y).score(new[order], new.y)
        > 0.9
    )


def test_a_frame_of_strings_is_all_text_unless_columns_are_named():
    frame = tickets(40).astype({"plan": "category"}).assign(empty=np.nan)
    strings = frame[["text", "plan", "empty"]]
    assert find_features(strings, None) == []
    assert find_features(strings, "plan") == [1]
    assert find_features(frame[["text", *COLUMNS]], None) == [1, 2]
