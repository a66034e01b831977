import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from scipy import stats
from sklearn import metrics
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_neuralcls.messages import InputError
from spacy_neuralcls.models.pipeline import PipelineModel
from spacy_neuralcls.workflows.evaluate import evaluate
from tests.support import pipelines

ROWS = [
    ("my parcel is late", "delivery"),
    ("the invoice again", "billing"),
    ("new password please", "account"),
    ("help parcel", "billing"),
    ("invoice today", "billing"),
]


@functools.cache
def model(factory, task=None, **settings):
    """A trained pipeline, shared between tests: do not change it."""
    if factory == "neural_textcat":
        nlp = pipelines.blank("MLP")
        network = pipelines.network("Classifier", "MLP")
        nlp.add_pipe(factory, config={"model": network, "task": task, **settings})
    else:
        nlp = pipelines.pipeline("MLP", factory)
    data = pipelines.examples(nlp, 120, multi_label="multilabel" in f"{factory}{task}")
    for gold in (example.reference for example in data):
        if task == "regression":
            gold.cats = {"stars": 1 + 4 * gold.cats["billing"]}
        gold.cats = {settings.get("prefix", "") + k: v for k, v in gold.cats.items()}
    pipelines.trained(nlp, data=data)
    if "precision" in settings:
        # Texts with no cue cannot all be right, which sets the threshold above them.
        vague = [pipelines.labelled(nlp, ["help"], n) for n in pipelines.CUES.values()]
        nlp.get_pipe(factory).calibrate([*data, *(e for es in vague * 10 for e in es)])
    return nlp


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(rows, header="text,label"):
    Path("test.csv").write_text("\n".join([header, *map(",".join, rows)]))
    return "test.csv"


def run(nlp, source, **options):
    """The evaluation, its JSON, its page and its lines."""
    lines = []
    outputs = {"json_path": "out.json", "report_path": "out.html"}
    evaluation = evaluate(nlp, source, report=lines.append, **outputs | options)
    saved = json.loads(Path("out.json").read_text(), parse_constant=pytest.fail)
    page = Path(__file__).parents[2] / "docs/reference/components.md"
    docs = page.read_text("utf-8")
    assert [name for name in saved if f"`{name}`" not in docs] == []
    return evaluation, saved, Path("out.html").read_text(), "\n".join(lines)


@pytest.mark.parametrize(
    ("factory", "prefix"), [("textcat", ""), ("neural_textcat", "topic:")]
)
def test_exclusive_labels_with_one_unseen(factory, prefix):
    nlp = model(factory, **{"prefix": prefix} if prefix else {})
    rows = [*ROWS, ("invoice please", "legal")]
    _, saved, page, lines = run(nlp, write(rows))
    texts, true = zip(*rows, strict=True)
    cats = [doc.cats for doc in nlp.pipe(texts)]
    said = [max(one, key=one.get).removeprefix(prefix) for one in cats]
    assert saved["cats_accuracy"] == metrics.accuracy_score(true, said) == 4 / 6
    macro_f = metrics.f1_score(true, said, average="macro")
    assert saved["cats_score"] == saved["cats_macro_f"] == pytest.approx(macro_f)
    assert saved["cats_f_per_type"]["legal"]["f"] == 0
    assert saved["unseen_labels"] == ["legal"]
    assert saved["baseline"]["cats_accuracy"] == saved["headline"]["baseline"] == 0.5
    assert saved["speed"] / saved["texts_per_second"] == pytest.approx(16 / 6)
    assert "'legal'" in lines
    assert "Accuracy: 66.7%" in lines
    assert "Training never saw these labels" in page
    assert 'data-heading="Line">5</td>' in page


def test_rows_in_memory_score_as_their_file_does():
    nlp = model("textcat")
    expected = evaluate(nlp, write(ROWS)).scores
    frame = pd.DataFrame(ROWS, columns=["text", "label"])
    for rows in (ROWS, iter(ROWS), frame, frame.to_dict("records")):
        evaluation, _, page, _ = run(nlp, rows, force=True)
        assert evaluation.scores | {"speed": 0} == expected | {"speed": 0}
        assert 'data-heading="Row">3</td>' in page


def test_abstention():
    nlp = model("neural_textcat", precision=0.95)
    evaluation, saved, page, lines = run(nlp, write([*ROWS[:3], ("help", "billing")]))
    assert (saved["cats_coverage"], saved["cats_answered_p"]) == (0.75, 1)
    assert "answers 75.0% of the texts, with a precision of 100.0% (asked for" in lines
    threshold = nlp.get_pipe("neural_textcat").thresholds["billing"]
    assert f"at its threshold of {threshold:.3f}" in page
    assert evaluation.results.precision == 0.95


@pytest.mark.parametrize(
    "arguments", [("textcat_multilabel",), ("neural_textcat", "multilabel")]
)
def test_multilabel(arguments):
    nlp = model(*arguments)
    rows = {"parcel invoice": ["delivery"], "help": [], "invoice": ["billing", "tax"]}
    records = (json.dumps({"text": t, "label": names}) for t, names in rows.items())
    Path("test.jsonl").write_text("\n".join(records))
    _, saved, _, _ = run(nlp, "test.jsonl")
    labels = [*pipelines.CUES.values(), "tax"]
    true = [[label in names for label in labels] for names in rows.values()]
    said = [[doc.cats.get(n, 0) >= 0.5 for n in labels] for doc in nlp.pipe(rows)]
    for mean in ("micro", "macro"):
        expected = metrics.f1_score(true, said, average=mean, zero_division=np.nan)
        assert 0 < saved[f"cats_{mean}_f"] == pytest.approx(expected)


def test_regression():
    nlp = model("neural_textcat", "regression")
    true = [1, 5, 1.5, 2, 4]
    texts = [text for text, _ in ROWS]
    _, saved, page, lines = run(nlp, write(zip(texts, map(str, true), strict=True)))
    said = [doc.cats["stars"] for doc in nlp.pipe(texts)]
    assert saved["cats_pearson"] == pytest.approx(stats.pearsonr(true, said).statistic)
    assert saved["cats_mae"] == pytest.approx(metrics.mean_absolute_error(true, said))
    assert "Mean error" in lines
    assert "Largest errors" in page


def test_a_tagger_is_scored_on_gold_tokens_as_spacy_would():
    nlp = model("tagger")
    words = ["my", "parcel", "can't", "invoice", "today"]
    gold = Doc(nlp.vocab, words, tags=["other", "delivery", "verb", "billing", ""])
    DocBin(docs=[gold]).to_disk("test.spacy")
    _, saved, page, lines = run(nlp, "test.spacy")
    expected = nlp.evaluate([Example(Doc(nlp.vocab, words), gold)])["tag_acc"]
    assert saved["tag_acc"] == pytest.approx(expected) == 0.75
    assert saved["unseen_labels"] == ["verb"]
    assert "Scored 4 token(s) in 1 text(s)." in lines
    assert "parcel <mark>can&#39;t</mark> invoice" in page


def test_it_uses_what_training_recorded(monkeypatch):
    nlp = model("textcat")
    history = {
        "read_options": {"text_columns": ["a"], "label_columns": ["b"]},
        "label_counts": {"account": 9, "billing": 2},
    }
    monkeypatch.setitem(nlp.meta, "neuralcls", history)
    _, saved, _, _ = run(nlp, write(ROWS, header="a,b"))
    assert (saved["baseline_label"], saved["headline"]["baseline"]) == ("account", 0.2)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"report_path": "old.html"}, "already exists"),
        ({"json_path": "test.csv", "force": True}, "would replace the input"),
        ({"json_path": "new", "report_path": "./new"}, "must be different"),
    ],
)
def test_outputs_are_checked_before_the_rows_are_read(outputs, message):
    Path("old.html").write_text("old")
    with pytest.raises(InputError, match=message):
        evaluate(model("textcat"), write([]), **outputs)
    assert Path("old.html").read_text() == "old"


def test_a_diverged_model_is_refused(monkeypatch):
    nlp = model("textcat")
    scores = np.full((len(ROWS), 3), np.nan)
    monkeypatch.setattr(PipelineModel, "scores", lambda *_: scores)
    with pytest.raises(InputError, match=r"line 2: .* not finite"):
        run(nlp, write(ROWS))
    assert not Path("out.json").exists()


def test_every_component_is_scored_that_the_data_has_labels_for():
    nlp = spacy.blank("en")
    for factory in ("tagger", "textcat"):
        nlp.add_pipe(factory, source=model(factory))
    golds = [example.reference for example in pipelines.examples(nlp, 20)]
    DocBin(docs=golds).to_disk("both.spacy")
    _, saved, _, lines = run(nlp, "both.spacy")
    for name, key in (("textcat", "cats_accuracy"), ("tagger", "tag_acc")):
        alone = evaluate(nlp, "both.spacy", component=name).scores
        assert saved[key] == alone[key]
        assert len({"cats_accuracy", "tag_acc"} & {*alone}) == 1
    assert "Tag accuracy" in lines
    assert "'tagger' was not scored" in run(nlp, write(ROWS), force=True)[3]
    for gold in golds:
        gold.cats = {}
    assert evaluate(nlp, iter(golds)).headline.name == "tag accuracy"
