"""`distill` from end to end, with a teacher that the tests build."""

import ast
import csv
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

import spacy_neuralcls
from spacy_neuralcls.distillation import run, standings, student
from spacy_neuralcls.distillation.teachers.transformer import Transformer
from spacy_neuralcls.training import schedule
from spacy_neuralcls.workflows.distill import distill
from spacy_neuralcls.workflows.train import train
from tests.support.commands import best, neuralcls, write_csv
from tests.support.pipelines import CUES
from tests.support.tiny_transformers import save_encoder

LABELS = sorted(CUES.values())


@pytest.fixture(autouse=True)
def _short(short_runs, monkeypatch):
    monkeypatch.setattr(student, "PASSES", 2)
    monkeypatch.setattr(standings, "ROUNDS", 1)


@pytest.fixture
def quick(tiny_encoder):
    """`distill` of a small file into the folder "out". Returns what it reported too."""

    def call(source=None, **settings):
        lines = []
        if "soft_labels" not in settings:
            settings = {"teacher": tiny_encoder, "augment": 300} | settings
            source = source or write_csv("rows.csv")
        result = distill(source, "out", progress=False, report=lines.append, **settings)
        return result, "\n".join(lines)

    return call


def corpus(side="train"):
    docs = (
        DocBin().from_disk(f"out/stages/student/corpus/{side}.spacy").get_docs(Vocab())
    )
    return {doc.text: doc.cats for doc in docs}


def write_rows(name, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def test_the_command_makes_a_student_that_needs_no_transformers(tiny_encoder):
    flags = "-o", "out", "--teacher", str(tiny_encoder), "--augment", "300"
    said = neuralcls("distill", write_csv("rows.csv"), *flags)
    (answer,) = spacy_neuralcls.load("out/model.ncls").predict(["my late invoice"])
    assert answer.labels == ("billing",)
    rows = dict(line.split()[:2] for line in said.splitlines() if line.endswith("MB"))
    assert rows == dict.fromkeys(["teacher", "student", "undistilled"], "100.0%")
    for folder in ("corpus", "stages"):
        assert Path("out", folder, ".gitignore").read_text() == "*\n"
    Path("out/stages").rename("elsewhere")
    code = (
        "import sys; sys.modules['transformers'] = None; import spacy;"
        "print(spacy.load('out/model-best')('my late invoice').cats)"
    )
    cats = ast.literal_eval(
        subprocess.check_output([sys.executable, "-c", code], text=True)
    )
    assert max(cats, key=cats.get) == "billing"


def test_no_held_out_text_reaches_teacher_or_student(quick, monkeypatch):
    dev = [("parcel", "delivery"), ("invoice", "billing")]
    test = [("the password", "account"), ("MY  Parcel", "delivery")]
    taught, fit_teacher = [], run.fit_teacher

    def spy(name, encoder, pool, *args, **settings):
        taught.extend(pool.texts)
        return fit_teacher(name, encoder, pool, *args, **settings)

    monkeypatch.setattr(run, "fit_teacher", spy)
    result, said = quick(
        write_csv("rows.csv", extra=[("my parcel", "delivery")]),
        dev=dev,
        test=write_rows("test.csv", [("text", "label"), *test]),
        unlabelled=["my parcel", "The password", "an unused invoice"],
    )
    held = {"myparcel", "invoice", "thepassword", "parcel"}
    for texts in (taught, corpus()):
        assert "an unused invoice" in texts
        assert held.isdisjoint("".join(text.lower().split()) for text in texts)
    assert "copies or near copies of test rows" in said
    assert all(standing.test for standing in result.standings)


def test_a_run_resumes_and_redoes_only_what_changed(quick, monkeypatch):
    monkeypatch.setattr(schedule, "NARROW_STEPS_FACTOR", 1)
    quick = partial(quick, augment=10)

    def interrupt(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(run, "student_config", interrupt)
        with pytest.raises(KeyboardInterrupt):
            quick()
    assert not Path("out/model-best").exists()
    said = quick()[1]
    assert said.count("Kept the stage") == 3
    assert "Training the student" in said
    assert "Kept the stage 'student'" in quick()[1]
    with pytest.raises(ValueError, match="force=True"):
        quick(arch="cnn")
    said = quick(arch="cnn", force=True)[1]
    assert "'teacher'" in said
    assert "'transfer'" in said
    assert "'undistilled'" not in said
    assert "Kept" not in quick(write_csv("other.csv", seed=1), force=True)[1]


@pytest.mark.parametrize("teacher", ["first/model.ncls", "copy"])
def test_a_trained_model_teaches_without_transformers(teacher, quick, monkeypatch):
    nlp = train(write_csv("rows.csv"), "first", progress=False).nlp
    nlp.to_disk("copy")
    monkeypatch.setitem(sys.modules, "transformers", None)
    Path("more.txt").write_text("an invoice for a parcel\n")
    result, _ = quick(teacher=teacher, unlabelled="more.txt", start_from="first")
    cats, expected = corpus()["an invoice for a parcel"], nlp("an invoice for a parcel")
    assert sorted(cats, key=cats.get)[-2:] == sorted(LABELS, key=expected.cats.get)[-2:]
    assert best(result.nlp, "my password") == "account"


def test_a_classifier_is_taken_as_it_is_and_matched_by_label(quick, tmp_path):
    names = ["DELIVERY", "other", "Account", "billing"]
    folder = save_encoder(tmp_path / "given", labels=names)
    _, said = quick(teacher=folder)
    assert "Fine-tuning" not in said
    transfer = run.Transfer.from_disk(Path("out/stages/transfer"))
    expected = Transformer.load(folder, with_head=True).predict(transfer.texts)
    np.testing.assert_allclose(transfer.logits[0], expected[:, [2, 3, 0]], atol=1e-3)
    with pytest.raises(ValueError, match="lacks 'account', 'billing', 'delivery'"):
        quick(teacher=save_encoder(tmp_path / "b", labels=["x", "y"]), force=True)


def test_several_labels(quick):
    source = write_csv("rows.csv", 150, multi_label=True)
    result, _ = quick(source, task="multilabel", arch="cnn", balance=True, augment=900)
    cats = result.nlp("my parcel and my invoice").cats
    assert min(cats["billing"], cats["delivery"]) > cats["account"]
    assert result.standings[0].dev.value > 0.8


def test_the_teacher_fills_in_labels_that_were_not_asked(quick):
    rows = [
        (f"{cue} {word}", {label: int(label == own)})
        for cue, own in CUES.items()
        for word, label in zip("abcdefghijkl", [*LABELS] * 4, strict=True)
    ]
    result, _ = quick(rows, task="multilabel", augment=10)
    taught = [cats for text, cats in corpus().items() if text in dict(rows)]
    # As a no, an unknown label would be at most a half.
    assert sum(max(cats.values()) > 0.5 for cats in taught) > len(taught) / 2
    assert result.standings[0].dev.value > 0


def test_a_worse_student_of_soft_labels_alone_is_not_saved(quick, monkeypatch):
    make = run.soft_dataset
    monkeypatch.setattr(
        run, "soft_dataset", lambda docs, x, *args, **kw: make(docs, -x, *args, **kw)
    )
    rows = [
        (f"{cue} {word}", *(0.8 if label == x else 0.1 for x in LABELS))
        for cue, label in CUES.items()
        for word in "abcdefghijkl"
    ]
    scores = write_rows("scores.csv", [("text", *LABELS), *rows])
    with pytest.raises(ValueError, match="only on rows that people labelled"):
        quick(soft_labels=scores, precision=0.9)
    result, said = quick(soft_labels=scores)
    assert "the undistilled model is the one that was saved" in said
    assert best(result.nlp, "parcel") == "delivery"


def test_numbers_in_memory_need_no_folder(tiny_encoder):
    rows = [
        (f"{cue} {x}", 100 * i) for i, cue in enumerate(CUES) for x in "abcdefghijkl"
    ]
    source = [{"text": text, "price": price} for text, price in rows]
    result = distill(
        source, teacher=tiny_encoder, augment=300, task="regression", arch="treelstm"
    )
    assert result.path is None
    assert not [*Path().iterdir()]
    assert result.nlp("password a").cats["price"] > 130
    assert result.nlp("parcel a").cats["price"] < 70


def test_phrases_join_the_transfer_set(quick):
    trees = [
        f"({x} ({x} ({x} {cue}) (none {a})) (none {a}{a}))"
        for cue, x in CUES.items()
        for a in "abcdefgh"
    ]
    Path("trees.ptb").write_text("\n".join(trees))
    quick("trees.ptb", task="textcat", phrases=True, augment=0)
    assert corpus()["parcel"]["delivery"] > 0.5
    assert "aa" in corpus()


@pytest.mark.parametrize("with_gold", [True, False])
def test_soft_labels_train_a_student(quick, with_gold, monkeypatch):
    # With no made-up texts, a short run would have too few steps to learn.
    monkeypatch.setattr(student, "PASSES", 30)
    rows = [
        (f"{cue} {a} {b}", *(0.8 if label == x else 0.1 for x in LABELS))
        for cue, label in (CUES | {"refund": "billing"}).items()
        for a in "abcdef"
        for b in "abcdef"
    ]
    write_rows("scores.csv", [("text", *LABELS), *rows])
    gold = write_csv("rows.csv") if with_gold else None
    result, said = quick(gold, soft_labels="scores.csv")
    assert [each.name for each in result.standings] == ["student", "undistilled"]
    assert best(result.nlp, "refund") == "billing"
    assert ("agreement" in said) != with_gold
    assert "too few to trust" in said
    cats = next(cats for text, cats in corpus().items() if text.startswith("refund"))
    assert cats == pytest.approx({"account": 0.1, "billing": 0.8, "delivery": 0.1})


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "Give labelled rows"),
        ("rows.csv --arch perceptron", "cannot learn from soft labels"),
        ("rows.csv --task tagger", "--task is one of"),
        ("rows.csv --trees gold", "no gold trees"),
        ("rows.csv --augment -1", "--augment must be"),
        ("rows.csv --soft-labels rows.csv --teacher x", "stands in for a teacher"),
        ("rows.csv --test rows.csv", "every text is in the test set"),
        ("rows.csv --unlabelled empty.txt", "no text in it"),
        ("rows.csv --teacher ./no/such/folder", "cannot use this as a Hugging Face"),
    ],
)
def test_misuse_is_named(flags, cause):
    write_csv("rows.csv")
    Path("empty.txt").write_text("\n\n")
    assert cause in neuralcls("distill", *flags.split(), "-o", "out", status=1)
    assert not Path("out").exists()


def test_the_student_never_replaces_its_teacher(quick):
    train(write_csv("rows.csv"), "out", progress=False)
    with pytest.raises(ValueError, match="would replace the input"):
        quick(teacher="out/model-best", force=True)


def test_a_users_own_folder_called_stages_is_left_alone(quick):
    Path("out/stages/teacher").mkdir(parents=True)
    with pytest.raises(ValueError, match="not from an earlier run"):
        quick(force=True)
