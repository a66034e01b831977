"""`model.ncls`: who writes it, who reads it, and that every route gives one answer."""

import functools
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly

import spacy_neuralcls
from spacy_neuralcls.models import language
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.models.pipeline import PipelineModel
from spacy_neuralcls.training import schedule
from spacy_neuralcls.workflows.explain import explain
from spacy_neuralcls.workflows.export import export
from tests.saved.record import TEXTS as RECORDED
from tests.support import pipelines
from tests.support.commands import neuralcls, write_csv

SAVED = Path(__file__).parent.parent / "saved"
PLAIN = 'My parcel can\'t be "late", café (again). 한국'
TEXTS = [PLAIN, "", " ", "invoice  New\nYork", "!" * 600 + "password", "det agent İ"]
FORMS = [
    unicodedata.normalize("NFD", PLAIN),
    "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in PLAIN),
    "".join(chr(ord(c) + 0x1D3B9) if "a" <= c <= "z" else c for c in PLAIN),
    PLAIN.replace("'", "\u2019").replace('"', "\u201d"),
    "\ufeff " + PLAIN.replace(" ", " \xa0").replace("par", "par\xad") + "\r\n",
]


@pytest.fixture
def few_steps(short_runs, monkeypatch):
    """For tests that compare routes, and need no accuracy."""
    monkeypatch.setattr(schedule, "STEPS_FACTOR", 4)


def save_vectors(name="vectors"):
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    for word in [*pipelines.FILLERS, *pipelines.CUES, "café"]:
        nlp.vocab.set_vector(word, rng.normal(size=8).astype("f"))
    nlp.to_disk(name)
    return name


@functools.cache
def saved(folder):
    return spacy.load(SAVED / folder)


def one_by_one(nlp, texts):
    return [[*nlp(text).cats.values()] for text in texts]


@pytest.mark.parametrize(
    ("arch", "task"),
    [("bilstm", "textcat"), ("cnn", "multilabel"), ("mlp", "regression")],
)
def test_one_answer_by_every_route_and_for_every_form(few_steps, arch, task):
    write_csv("data.csv", multi_label=task == "multilabel")
    if task == "regression":
        rows = (
            f"{word} parcel {i},{1000 + i}"
            for i, word in enumerate(pipelines.FILLERS * 5)
        )
        Path("data.csv").write_text("\n".join(["text,label", *rows]))
    flags = "--arch", arch, "--task", task, "--vectors", save_vectors()
    assert "model.ncls" in neuralcls("train", "data.csv", "-o", "model", *flags)
    shutil.rmtree("vectors")
    nlp, texts = spacy.load("model/model-best"), TEXTS + FORMS
    assert not len(nlp.vocab.vectors)
    # Another tokenizer, no vectors, and a component that merges tokens.
    host = spacy.blank("de")
    host.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "My parcel"}])
    host.add_pipe("merge_entities")
    host.add_pipe("neural_textcat", source=spacy.load("model/model-best"))
    neuralcls("export", "model", "-o", "again.ncls")
    export(host, "host.ncls")
    expected = spacy_neuralcls.load("model/model.ncls").scores(texts)
    for scores in (
        one_by_one(nlp, texts),
        pipelines.scores(nlp, texts),
        pipelines.scores(host, texts),
        PipelineModel("model").scores(texts),
        spacy_neuralcls.load("again.ncls").scores(texts),
        spacy_neuralcls.load("host.ncls").scores(texts),
    ):
        np.testing.assert_allclose(scores, expected, atol=1e-4)
    assert expected[len(TEXTS) :].tolist() == [expected[0].tolist()] * len(FORMS)
    assert expected[0].tolist() != expected[3].tolist()
    assert [doc.text for doc in nlp.pipe(texts)] == texts


@pytest.mark.parametrize(
    ("folder", "component"),
    [
        ("v1", "textcat_MLP"),
        ("v1", "textcat_multilabel_CNN"),
        ("v1", "neural_textcat_regression"),
        ("v2", "textcat_BiLSTM"),
        ("v2", "neural_textcat_multilabel"),
        ("v2_shrunk", "neural_textcat_textcat"),
    ],
)
def test_a_pipeline_of_the_first_release_keeps_its_scores(folder, component, tmp_path):
    nlp = saved(folder)
    path = export(nlp, tmp_path / "model.ncls", component=component)
    model = spacy_neuralcls.load(path)
    recorded = srsly.read_json(SAVED / folder / "outputs.json")[component]
    np.testing.assert_allclose(model.scores(RECORDED), recorded, atol=1e-4)
    expected = nlp.get_pipe(component).predict([*map(nlp.make_doc, TEXTS + FORMS)])
    np.testing.assert_allclose(model.scores(TEXTS + FORMS), expected, atol=1e-4)
    with nlp.select_pipes(enable=component):
        weights = explain(nlp, PLAIN).weights
    assert explain(path, PLAIN).weights == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize(
    ("component", "part"),
    [
        ("textcat_multilabel_TreeLSTM", "the encoder TreeLSTM"),
        ("textcat_multilabel_RNN", "the gru cell"),
        ("textcat_multilabel_CharCNN", "the embedding spacy_neuralcls.CharCNN"),
        ("textcat_Features", "the encoder Features"),
        ("textcat_Perceptron", "the model spacy_neuralcls.Perceptron.v1"),
        ("tagger_MLP", "a tagger, and runs only text classifiers"),
    ],
)
def test_export_names_the_part_that_the_engine_lacks(
    component, part, tmp_path, monkeypatch
):
    monkeypatch.setattr(language, "_read", lambda _: saved("v2"))
    output = tmp_path / "model.ncls"
    arguments = str(SAVED / "v2"), "--component", component, "-o", str(output)
    assert f"lacks {part}" in neuralcls("export", *arguments, status=1)
    assert not output.exists()


def test_export_refuses_tokens_that_it_cannot_repeat(tmp_path):
    nlp = pipelines.trained(pipelines.pipeline("MLP"), 1)
    nlp.add_pipe("merge_entities", first=True)
    with pytest.raises(ValueError, match="'merge_entities', which may change tokens"):
        export(nlp, tmp_path / "model.ncls")
    nlp.remove_pipe("merge_entities")
    nlp.tokenizer.token_match = str.isdigit
    with pytest.raises(ValueError, match="Tokenizer, whose rules"):
        export(nlp, tmp_path / "model.ncls")


@pytest.fixture
def trained_folder(short_runs, tmp_path_factory):
    """A copy of "data.csv" and "model", which is trained once for all these tests."""
    shared = tmp_path_factory.getbasetemp() / "exported"
    if shared.exists():
        shutil.copytree(shared, ".", dirs_exist_ok=True)
    else:
        neuralcls("train", write_csv("data.csv"), "-o", "model", "--precision", "0.9")
        shutil.copytree(".", shared)


def test_the_commands_take_the_file_as_they_do_the_pipeline(trained_folder):
    shutil.copy("model/model.ncls", "alone.ncls")
    shutil.copytree("model/model-best", "pipeline")
    Path("parts").mkdir()
    shutil.copy("data.csv", "parts")

    def run(model):
        neuralcls(
            "evaluate",
            model,
            "data.csv",
            "--json",
            "s.json",
            "--report",
            "r.html",
            "--force",
        )
        neuralcls("predict", model, "parts", "-o", "out", "--force", "--threads", "2")
        scores = srsly.read_json("s.json")
        return (
            [
                scores[key]
                for key in ("cats_accuracy", "cats_coverage", "baseline_label")
            ],
            Path("out/data.csv").read_text(),
            neuralcls("explain", model, FORMS[3]),
        )

    assert run("alone.ncls") == run("pipeline")
    assert "already exists" in neuralcls(
        "export", "model", "-o", "alone.ncls", status=1
    )
    assert "--component" in neuralcls(
        "predict", "alone.ncls", "data.csv", "--component", "x", status=1
    )
    assert "pipeline's folder" in neuralcls(
        "shrink", "alone.ncls", "-o", "small", status=1
    )
    arguments = "alone.ncls", "data.csv", "--json", "alone.ncls", "--force"
    assert "replace the input" in neuralcls("evaluate", *arguments, status=1)


def test_predict_and_help_import_neither_torch_nor_spacy(trained_folder):
    code = """if True:
        import sys
        from spacy_neuralcls.cli import app
        models = "model", "model/model-best", "model/model.ncls"
        calls = [["--help"], ["--version"], ["train", "--help"]]
        flags = ["--top-k=2", "--probabilities", "--threshold=0.5"]
        for call in calls + [["predict", m, "data.csv", *flags] for m in models]:
            app(call, standalone_mode=False)
        print({"spacy", "thinc", "torch", "scipy"} & set(sys.modules))
    """
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.count("predicted_label") == output.count("top_2_label") == 3
    assert "Engine: " in output
    assert output.endswith("set()\n")


def test_a_file_never_stands_in_for_another_pipeline(trained_folder):
    assert isinstance(spacy_neuralcls.load("model"), EngineModel)
    never = dict.fromkeys(pipelines.CUES.values(), 2.0)
    nlp = spacy.load("model/model-best")
    nlp.get_pipe("neural_textcat").cfg["calibration"]["thresholds"] = never
    nlp.to_disk("model/model-best")
    texts = [doc.text for doc in pipelines.gold_docs(nlp.vocab, 9)]
    with pytest.warns(UserWarning, match="model.ncls is not used"):
        assert not any(x.labels for x in spacy_neuralcls.load("model").predict(texts))
    from_file = spacy_neuralcls.load("model/model.ncls").predict(texts)
    assert any(x.labels for x in from_file)
    output = neuralcls("train", "data.csv", "-o", "model", "--arch", "rnn", "--force")
    assert "no model.ncls, because the engine lacks the gru cell" in output
    assert not Path("model/model.ncls").exists()


def test_vectors_are_kept_on_request_and_through_continuing(few_steps):
    flags = "--vectors", save_vectors()
    neuralcls("train", write_csv("data.csv"), "-o", "all", *flags, "--all-vectors")
    assert spacy.load("all/model-best").vocab["café"].has_vector
    neuralcls("train", "data.csv", "-o", "small", *flags)
    shutil.rmtree("vectors")
    assert "with pretrained" in neuralcls(
        "train", "data.csv", "--from", "small", "-o", "next"
    )
    first, second = (
        spacy_neuralcls.load(name).contents.network.embedding.vectors
        for name in ("small", "next")
    )
    assert len(first.keys) == 12
    np.testing.assert_array_equal(first.keys, second.keys)
    neuralcls("shrink", "small", "-o", "tiny", "--max-vectors", "3")
    path = export("tiny", "tiny.ncls")
    assert len(spacy_neuralcls.load(path).contents.network.embedding.vectors.keys) == 3
