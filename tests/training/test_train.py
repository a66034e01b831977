"""`train`, `compare` and `init-config`, with the recipe's own networks."""

import gc
import multiprocessing
import shutil
import signal
from dataclasses import fields

import numpy as np
import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import train as spacy_train

from spacy_neuralcls.cli.training_options import TrainingFlags
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.training import archs, output, schedule
from spacy_neuralcls.training.config import SCORE_WEIGHTS
from spacy_neuralcls.training.earlier_model import nearest_arch
from spacy_neuralcls.training.options import OPTION_NAMES, TrainingOptions
from spacy_neuralcls.workflows.compare import compare
from spacy_neuralcls.workflows.distill import distill
from spacy_neuralcls.workflows.train import train
from tests.support.commands import best, neuralcls, write_csv
from tests.support.pipelines import CUES, scores, write_corpus

pytestmark = pytest.mark.usefixtures("short_runs")

ODD = {"parcel": "${paths.train}", "invoice": "[bold]", "password": "=SUM(A1)"}


def test_code_is_imported_before_the_command(tmp_path):
    (tmp_path / "mine.py").write_text("open('imported', 'w').close()")
    neuralcls("--code", "mine.py", "init-config", "--help")
    assert (tmp_path / "imported").exists()


def test_a_csv_goes_through_every_command(tmp_path):
    write_csv("all.csv", cues=ODD, extra=[("parcel 4417123456789113", "once")])
    said = neuralcls("train", "all.csv", "--output", "my $model")
    assert "always guessing" in said
    assert "neuralcls evaluate 'my $model/model-best'" in said
    neuralcls(
        "evaluate", "my $model", "all.csv", "--json", "a.json", "--report", "a.html"
    )
    assert srsly.read_json("a.json")["cats_micro_f"] > 0.95
    assert "Learning curve" in (tmp_path / "a.html").read_text("utf-8")
    neuralcls("predict", "my $model", "all.csv", "--output", "out.jsonl")
    rows = list(srsly.read_jsonl("out.jsonl"))
    assert sum(row["label"] == row["predicted_label"] for row in rows) >= 87
    assert "[bold]" in neuralcls("explain", "my $model", "my invoice")
    saved = (tmp_path / "my $model/model-best").rglob("*")
    assert not [f for f in saved if f.is_file() and b"44171234" in f.read_bytes()]


@pytest.mark.parametrize("arch", ["perceptron", "features", "charcnn", "treelstm"])
def test_the_saved_config_trains_the_same_model(arch, tmp_path):
    precision = None if arch == "perceptron" else 0.95
    result = train(write_csv("a.csv"), "out", arch=arch, precision=precision, seed=3)
    nlp = spacy.load(result.path)
    reported = nlp.meta["performance"]["cats_accuracy" if precision else "cats_micro_f"]
    assert result.evaluation.scores["cats_accuracy"] == pytest.approx(reported)
    (tmp_path / "again").mkdir()
    config = spacy.util.load_config(result.path / "config.cfg")
    spacy_train(init_nlp(config), tmp_path / "again")
    texts = ["late parcel", "help", "new invoice password"]
    expected = scores(spacy.load("again/model-best"), texts)
    np.testing.assert_allclose(scores(nlp, texts), expected, atol=1e-6)


def test_a_model_needs_neither_its_data_nor_its_vectors_folder(tmp_path):
    source = spacy.blank("en")
    for cue, row in zip(CUES, np.eye(3, dtype="f"), strict=True):
        source.vocab.set_vector(cue, row)
    source.to_disk("vectors")
    with pytest.raises(ValueError, match="Give lang='en'"):
        train(write_csv("a.csv"), vectors="vectors", lang="de")
    result = train("a.csv", "out", vectors="vectors", all_vectors=True)
    shutil.move(result.path, "moved")
    for folder in ("out", "vectors"):
        shutil.rmtree(folder)
    nlp = spacy.load("moved")
    assert nlp("invoice")[0].vector.tolist() == [0, 1, 0]
    np.testing.assert_allclose(
        scores(nlp, ["invoice"]), scores(result.nlp, ["invoice"])
    )
    later = train(
        write_csv("b.csv", seed=1), "later", start_from="moved", only_new=True
    )
    assert spacy.load(later.path).vocab.vectors.shape[1] == 3


def test_multi_label_regression_and_weights(tmp_path):
    result = train(write_csv("multi.csv", 150, multi_label=True), "multi")
    assert result.evaluation.scores["cats_macro_f"] > 0.9
    rows = [
        {"text": f"{w} {i}", "stars": len(w), "n": 1} for i in range(30) for w in CUES
    ]
    rows += [{"text": f"parcel x{i}", "stars": 90, "n": 0} for i in range(3)]
    srsly.write_jsonl("stars.jsonl", rows)
    options = ReadOptions(label_columns=("stars",), weight_column="n")
    nlp = train("stars.jsonl", "stars", task="regression", options=options).nlp
    assert nlp("parcel").cats["stars"] == pytest.approx(6, abs=0.5)
    assert nlp("password").cats["stars"] == pytest.approx(8, abs=0.5)


def test_from_keeps_old_labels_and_learns_a_new_one():
    train(write_csv("old.csv", cues=ODD), "old")
    said = []
    new = write_csv("new.csv", 30, cues={"broken": "repairs"})
    nlp = spacy.load(train(new, "new", start_from="old", report=said.append).path)
    assert any("of the earlier model's rows again" in line for line in said)
    assert not any("same label" in line for line in said)
    for cue, label in (ODD | {"broken": "repairs"}).items():
        assert best(nlp, f"my {cue}") == label


def test_from_starts_at_the_earlier_weights_and_keeps_dev_unseen(tmp_path):
    old = train(write_csv("old.csv"), "old", arch="treelstm").nlp
    new = train(
        write_csv("new.csv", 160, cues={"x": "a"} | CUES), "new", start_from="old"
    )
    start = init_nlp(spacy.util.load_config(new.path / "config.cfg"))
    logits = [
        n.get_pipe("neural_textcat").model.predict([n("my parcel")])
        for n in (old, start)
    ]
    np.testing.assert_allclose(logits[1][:, 1:], logits[0], atol=1e-6)
    learned, dev = (
        {doc.text for doc in DocBin().from_disk(path).get_docs(old.vocab)}
        for path in ("old/corpus/train.spacy", "new/corpus/dev.spacy")
    )
    assert dev
    assert not dev & learned


def test_a_tagger_trains_and_continues_with_a_new_tag(tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "STEPS_FACTOR", 60)
    write_corpus(tmp_path / "a.spacy", count=90)
    write_corpus(tmp_path / "b.spacy", count=90, cues=CUES | {"broken": "repairs"})
    first = train("a.spacy", "a", task="tagger", arch="cnn")
    assert first.evaluation.scores["tag_acc"] > 0.95
    nlp = spacy.load(train("b.spacy", "b", start_from="a").path)
    assert [t.tag_ for t in nlp("my broken parcel")] == ["other", "repairs", "delivery"]


def test_an_interrupted_run_leaves_the_earlier_model(tmp_path, monkeypatch):
    train(write_csv("a.csv"), "out")
    (tmp_path / "out/notes.txt").write_text("mine")

    def contents():
        return {f: f.read_bytes() for f in (tmp_path / "out").rglob("*") if f.is_file()}

    def interrupt(*args):
        raise KeyboardInterrupt

    before = contents()
    assert "--force" in neuralcls("train", "a.csv", "-o", "out", status=1)
    with monkeypatch.context() as patch:
        patch.setattr(output, "shareable", interrupt)
        with pytest.raises(KeyboardInterrupt):
            train("a.csv", "out", seed=1, force=True)
    assert contents() == before
    train("a.csv", "out", seed=1, force=True)
    assert contents() != before
    assert contents().keys() == before.keys()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--precision", "95"], "such as 0.95"),
        (["--vectors", "en_missing_lg"], "spacy download en_missing_lg"),
        (["--vectors", "a.csv"], "spacy init vectors"),
        (["--lang", "nolang"], "--lang nolang"),
        (["--from", "nowhere"], "neither a trained pipeline"),
        (["--label-column", "lable"], "no column 'lable'"),
        (["--output", "a.csv"], "must be a folder"),
        (["--output", "${paths.dev}"], "cannot hold a path"),
        (["--dev", "other.csv"], "shares no label"),
        (["--arch", "perceptron", "--balance"], "not apply to the perceptron"),
        (["--arch", "perceptron", "--weight-column", "n"], "not apply to the"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(args, message, tmp_path):
    write_csv("other.csv", cues=ODD)
    assert message in neuralcls(
        "train", write_csv("a.csv"), "-o", "out", *args, status=1
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "mistake",
    [
        {"output": ["a", "b"]},
        {"options": {"text_columns": "text"}},
        {"report": "report.html"},
        {"seed": None},
        {"start_from": spacy.blank("xx")},
    ],
    ids=lambda mistake: next(iter(mistake)),
)
def test_an_argument_of_the_wrong_type_is_named(mistake):
    with pytest.raises(ValueError, match=f"`{next(iter(mistake))}` must be"):
        train([("a", "x"), ("b", "y")], **mistake)


@pytest.mark.parametrize(
    ("function", "keyword", "message"),
    [
        (train, "vector", "train.. has no argument 'vector'. Did you mean 'vectors'"),
        (train, "forse", "Did you mean 'force'"),
        (train, "text_column", r"options=ReadOptions\(text_columns="),
        (distill, "teachers", "Did you mean 'teacher'"),
        (compare, "arch", "Did you mean 'archs'"),
        (compare, "precision", "compare.. has no argument 'precision'"),
    ],
)
def test_a_misspelt_keyword_is_named(function, keyword, message):
    with pytest.raises(TypeError, match=message):
        function([("a", "x"), ("b", "y")], **{keyword: None})


def test_each_option_has_a_flag_and_is_documented():
    flags = {field.name for field in fields(TrainingFlags)}
    assert set(OPTION_NAMES) - flags == {"options"}
    for name in OPTION_NAMES:
        assert f" {name}: " in TrainingOptions.__doc__


@pytest.mark.usefixtures("folds")
def test_training_leaves_the_process_alone(monkeypatch):
    def refuse(*args):
        pytest.fail("a library call changed the process")

    for name in ("freeze", "unfreeze", "set_threshold"):
        monkeypatch.setattr(gc, name, refuse)
    monkeypatch.setattr(signal, "signal", refuse)
    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", refuse)
    before = np.random.get_state()[1].tolist()
    assert train(write_csv("a.csv"), "out").nlp.meta["neuralcls"]["folds"]
    assert np.random.get_state()[1].tolist() == before


@pytest.mark.parametrize(
    ("labels", "options", "advice"),
    [
        (["a", "b"], {}, "Warning: 6 held-out text(s) are too few"),
        (["a", "b"], {"precision": 0.9}, "too few to show a precision of 90.0%"),
        (["a"] * 19 + ["b"], {}, "balance=True"),
        (["1", "2", "3", "4"], {}, "task='regression'"),
    ],
)
def test_training_ends_with_advice_that_fits(labels, options, advice):
    rows = [{"text": f"row {i}", "label": labels[i % len(labels)]} for i in range(40)]
    srsly.write_jsonl("a.jsonl", rows)
    said = []
    train("a.jsonl", "out", arch="mlp", report=said.append, **options)
    ending = "".join(said).split("On the dev set")[1]
    assert advice in ending
    assert ("balance" in ending) == (advice == "balance=True")


@pytest.mark.parametrize(
    "text",
    [
        'text,label\n"broken,a\nlate,b\nit is 55",a\nok,b\n',
        'label,text\na,"broken\nb,late\na,it is 55"\nb,ok\n',
    ],
)
def test_a_quote_that_would_merge_rows_is_refused(text, tmp_path):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    said = neuralcls("convert", "a.csv", "corpus", status=1)
    assert "line 2: a quote opens here and closes on line 4" in said


def test_a_column_that_may_hold_text_is_reported(tmp_path):
    (tmp_path / "a.csv").write_text("subject,body,label\nHi,late,a\nYo,ok,b\n", "utf-8")
    assert "'subject' may hold text too" in neuralcls("convert", "a.csv", "corpus")


def test_compare_scores_every_model_on_rows_it_never_saw():
    said = []
    results = compare(write_csv("a.csv", 150), report=said.append)
    assert [result.name for result in results] == [*archs.TUNING, "stock"]
    assert sum("Held out" in line for line in said) == 2
    for _, score, *costs in results:
        assert score.baseline < score.value
        assert score.low < score.value <= score.high
        assert min(costs) > 0
    table = neuralcls("compare", "a.csv", "--arch", "mlp").splitlines()[-3:]
    assert [line.split()[0] for line in table] == ["Test", "mlp", "baseline"]


@pytest.mark.parametrize("arch", [*archs.TUNING][1:])
def test_from_recognises_every_network(arch):
    block = archs.network("Classifier", archs.TUNING[arch])
    assert nearest_arch(block) == arch


def test_a_network_that_cannot_do_the_task_is_refused_or_left_out(tmp_path):
    corpus = str(write_corpus(tmp_path / "a.spacy"))
    flags = corpus, "--task=tagger", "--arch=features"
    assert "not tagger" in neuralcls("train", *flags, "-o", "out", status=1)
    assert "Left out features" in neuralcls("compare", *flags)


@pytest.mark.parametrize("task", [t for t in SCORE_WEIGHTS if t != "parser"])
def test_init_config_is_whole_and_trains(task, tmp_path):
    corpus = str(write_corpus(tmp_path / "a.spacy"))
    neuralcls(
        "init-config", "a.cfg", "--task", task, "--arch", "cnn", "--train", corpus
    )
    assert "filter_widths" in (tmp_path / "a.cfg").read_text("utf-8")
    config = spacy.util.load_config("a.cfg", {"paths.dev": corpus})
    nlp, _ = spacy_train(init_nlp(config))
    assert nlp.meta["neuralcls"]["curve"][-1]["score"] > 0.5


@pytest.mark.parametrize("length", [1, 12, 1000, 100_000])
def test_more_data_never_means_less_reading_or_less_than_two_passes(
    length, monkeypatch
):
    monkeypatch.undo()
    sizes = [schedule.Size(10**n, length * 10**n) for n in range(7)]
    for plan in (schedule.schedule, schedule.narrow_schedule):
        read = [x.batch_tokens * x.steps for x in (plan(size, 1) for size in sizes)]
        assert read == sorted(read)
        assert all(x >= 2 * size.tokens for x, size in zip(read, sizes, strict=True))


def test_training_stops_when_dev_no_longer_improves(monkeypatch):
    monkeypatch.setattr(schedule, "EVALUATIONS", 20)
    monkeypatch.setattr(schedule, "NARROW_STEPS_FACTOR", 200)
    wrong = dict(zip(CUES, np.roll([*CUES.values()], 1).tolist(), strict=True))
    nlp = train(write_csv("a.csv"), dev=write_csv("b.csv", cues=wrong, seed=1)).nlp
    record, settings = nlp.meta["neuralcls"], nlp.config["training"]
    last = record["curve"][-1]["step"]
    assert last == record["best_step"] + settings["patience"] < settings["max_steps"]
