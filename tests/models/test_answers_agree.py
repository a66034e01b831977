"""A component, `Predictor`, the commands and the model's file give one answer."""

import copy
import json
import pickle

import numpy as np
import pytest
import spacy

import spacy_neuralcls
from spacy_neuralcls.models.pipeline import PipelineModel
from spacy_neuralcls.workflows.evaluate import evaluate
from spacy_neuralcls.workflows.explain import explain
from spacy_neuralcls.workflows.export import export
from tests.support import pipelines
from tests.support.pipelines import arch

MODEL = arch(
    "Classifier", 2, embed=arch("Embed", 2, rows=99), encode=arch("MLP", 2, width=8)
)
BLANKS = ["", " ", " \n\t", "\u200b"]
SWAPPED = {"parcel": "billing", "invoice": "account", "password": "delivery"}


def classifier(factory="neural_textcat", cues=pipelines.CUES, **settings):
    nlp = pipelines.blank("MLP")
    nlp.add_pipe(factory, config={"model": MODEL, **settings})
    return pipelines.trained(nlp, data=pipelines.examples(nlp, cues=cues))


def routes(nlp, folder):
    return PipelineModel(nlp), spacy_neuralcls.load(export(nlp, folder / "model.ncls"))


def joined(first, second):
    nlp = spacy.blank("en")
    for name, source in {"first": first, "second": second}.items():
        nlp.add_pipe(source.pipe_names[0], name, source=source)
    return nlp


class Frame:
    columns = ("text",)

    def __iter__(self):
        return iter(self.columns)


def test_only_a_column_of_texts_is_taken(tmp_path):
    texts = ["my parcel", "invoice"]
    wrong = Frame(), {"text": texts}, np.c_[texts], np.array("a"), set(texts), None
    for model in routes(classifier(), tmp_path):
        for method in (model.predict, model.scores):
            assert len(method(np.array(texts))) == len(method(iter(texts))) == 2
            for value in wrong:
                with pytest.raises(ValueError, match="Expected a list of texts"):
                    method(value)


@pytest.mark.parametrize(
    ("factory", "settings"),
    [
        ("textcat", {}),
        ("textcat_multilabel", {"threshold": 0.0}),
        ("neural_textcat", {}),
        ("neural_textcat", {"task": "multilabel", "thresholds": {"billing": 0.0}}),
    ],
)
def test_a_blank_text_has_zeros_and_no_label(factory, settings, tmp_path):
    nlp = classifier(factory, **settings)
    models, pipe = routes(nlp, tmp_path), nlp.get_pipe(factory)
    for texts in ([""], [" "], [*BLANKS, "parcel"]):
        expected = [text == "parcel" for text in texts]
        assert pipelines.scores(nlp, texts).any(axis=1).tolist() == expected
        for model in models:
            assert model.scores(texts).any(axis=1).tolist() == expected
            assert [a != ((), 0.0) for a in model.predict(texts)] == expected
    if factory == "neural_textcat":
        assert {pipe.decide(doc) for doc in nlp.pipe(BLANKS)} == {((), 0.0)}


def test_a_perceptron_has_no_label_for_a_blank_text():
    nlp = spacy.blank("en")
    nlp.add_pipe("textcat", config={"model": arch("Perceptron", buckets=99)})
    nlp.initialize(lambda: pipelines.examples(nlp))
    assert pipelines.scores(nlp, [*BLANKS, "a"]).sum(axis=1).tolist() == [0] * 4 + [1]


@pytest.mark.parametrize("needs_docs", [False, True])
def test_models_pickle_and_copy_before_and_after_use(needs_docs, tmp_path):
    nlp, texts = classifier(), ["my parcel", "!" * 300]
    if needs_docs:
        nlp.add_pipe("sentencizer")
    nlp.get_pipe("neural_textcat").thresholds["delivery"] = 1.0
    for model in routes(nlp, tmp_path):
        copies = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
        expected = model.predict(texts)
        copies += [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
        assert [each.predict(texts) for each in copies] == [expected] * 4


@pytest.mark.parametrize("task", ["textcat", "multilabel"])
def test_a_threshold_for_one_call(task, tmp_path):
    nlp = classifier(task=task, thresholds={"delivery": 1.0, "billing": 0.0})
    cats = nlp("help parcel").cats
    for model in routes(nlp, tmp_path):
        before = model.predict(["help parcel"])
        for threshold in (0, 0.5, 1):
            [answer, blank] = model.predict(["help parcel", ""], threshold=threshold)
            ranked = sorted(cats, key=cats.get, reverse=True)
            reached = tuple(label for label in ranked if cats[label] >= threshold)
            assert answer.labels == (reached[:1] if task == "textcat" else reached)
            assert blank.labels == ()
        assert model.predict(["help parcel"]) == before
        with pytest.raises(ValueError, match="`threshold` must be a probability"):
            model.predict([], threshold=float("nan"))


def test_evaluate_and_explain_take_what_load_returns(tmp_path):
    nlp = classifier()
    (data := tmp_path / "data.csv").write_text(
        "text,label\nparcel,delivery\nmy,billing"
    )
    scores, weights = evaluate(nlp, data).scores, explain(nlp, "my parcel").weights
    for model in routes(nlp, tmp_path):
        likelihood = evaluate(model, data).scores["cats_likelihood"]
        assert likelihood == pytest.approx(scores["cats_likelihood"], abs=1e-4)
        assert explain(model, "my parcel").weights == pytest.approx(weights, abs=1e-3)
        with pytest.raises(ValueError, match="Leave out `component` and `gpu_id`"):
            evaluate(model, data, gpu_id=0)
    with pytest.raises(ValueError, match="must be a path"):
        explain(None, "my parcel")


def test_an_assigned_threshold_takes_effect_and_is_saved(tmp_path):
    nlp = classifier()
    pipe, predictor = nlp.get_pipe("neural_textcat"), PipelineModel(nlp)
    assert predictor.predict(["parcel"])[0].labels == ("delivery",)
    pipe.thresholds["delivery"] = 1.0
    pipe.thresholds |= {"billing": 0.3}
    assert pipe.decide(nlp("parcel")).labels == ()
    nlp.to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    expected = {"account": 0.0, "billing": 0.3, "delivery": 1.0}
    assert loaded.get_pipe("neural_textcat").thresholds == expected
    for model in (predictor, *routes(loaded, tmp_path)):
        assert model.predict(["parcel"])[0].labels == ()
    pipe.thresholds = {}
    assert pipe.decide(nlp("parcel")).labels == ("delivery",)
    for label, value, cause in [("x", 0.5, "names 'x'"), ("billing", 20, "probabil")]:
        with pytest.raises(ValueError, match=cause):
            pipe.thresholds[label] = value


@pytest.mark.parametrize(
    "config",
    [
        {"components.neural_textcat.thresholds.delivery": 1.0},
        {"components.neural_textcat.thresholds": {"delivery": 1.0}},
    ],
)
def test_the_later_of_an_override_and_an_assignment_wins(config, tmp_path):
    nlp = classifier()
    nlp.get_pipe("neural_textcat").thresholds["delivery"] = 0.1
    nlp.to_disk(folder := tmp_path / "saved")
    nlp = spacy.load(folder, config=config)
    for model in routes(nlp, tmp_path):
        assert model.predict(["parcel"])[0].labels == ()
    nlp.get_pipe("neural_textcat").thresholds["delivery"] = 0.2
    nlp.to_disk(folder)
    assert spacy.load(folder).get_pipe("neural_textcat").thresholds["delivery"] == 0.2
    with pytest.raises(ValueError, match="names 'x'"):
        spacy.load(folder, config={"components.neural_textcat.thresholds.x": 0.5})


@pytest.mark.parametrize(
    "factories",
    [
        ("neural_textcat", "neural_textcat"),
        ("neural_textcat", "textcat"),
        ("textcat", "neural_textcat"),
    ],
)
def test_classifiers_that_share_labels(factories, tmp_path):
    nlp = joined(classifier(factories[0]), classifier(factories[1], SWAPPED))
    rows = [{"text": cue, "label": label} for cue, label in pipelines.CUES.items()]
    (data := tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for name, label, score in (("first", "delivery", 1), ("second", "billing", 0)):
        assert PipelineModel(nlp, component=name).predict(["parcel"])[0].labels == (
            label,
        )
        assert explain(nlp, "parcel", component=name).label == label
        assert evaluate(nlp, data, component=name).scores["cats_accuracy"] == score


def test_the_chosen_tagger_writes_the_tags(tmp_path):
    taggers = [pipelines.trained(pipelines.pipeline("MLP", "tagger"), 1)] * 2
    joined(*taggers).to_disk(tmp_path)
    assert PipelineModel(tmp_path, component="second").nlp.pipe_names == ["second"]
