"""What `neural_textcat` promises for every encoder, and its settings."""

import functools
import pickle

import numpy as np
import pytest
import spacy
import srsly
from spacy.tokens import Doc, Span
from spacy.training import Example

from tests.support.pipelines import (
    CUES,
    annotated,
    arch,
    blank,
    examples,
    gold_docs,
    network,
    neural,
    scores,
    trained,
    update,
)

pytestmark = pytest.mark.filterwarnings("error")

TEXTS = ["my late invoice", "", " ", "parcel", "new password please " * 100]


def rows(nlp, *args, **kwargs):
    docs = gold_docs(nlp.vocab, *args, **kwargs)
    return annotated(nlp, [(doc.text, doc.cats) for doc in docs])


@functools.cache
def calibrated(encoder):
    """Shared between tests: do not change it."""
    nlp, pipe = neural(encoder)
    trained(nlp, 30, data=rows(nlp, 48))
    pipe.calibrate(rows(nlp, 48, seed=1))
    return nlp, pipe


def test_works_with_no_config():
    nlp = blank("BiLSTM")
    nlp.add_pipe("neural_textcat")
    data = examples(nlp, 72)
    optimizer = nlp.initialize(lambda: data)
    update(nlp, data, 60, optimizer=optimizer)
    assert nlp.evaluate(examples(nlp, seed=1))["cats_accuracy"] > 0.9
    assert sum(nlp("my invoice").cats.values()) == pytest.approx(1)


def test_a_text_scores_the_same_alone_in_a_batch_and_reloaded(encoder, tmp_path):
    nlp, pipe = calibrated(encoder)
    assert pipe.cfg["calibration"]["blend"][1] > 0
    expected = np.vstack([scores(nlp, [text]) for text in TEXTS])
    np.testing.assert_allclose(expected.sum(axis=1), [1, 0, 0, 1, 1])
    nlp.to_disk(tmp_path)
    copy = neural(encoder)[0].from_bytes(nlp.to_bytes())
    for other in (nlp, spacy.load(tmp_path), copy, pickle.loads(pickle.dumps(nlp))):
        np.testing.assert_allclose(scores(other, TEXTS), expected, atol=1e-5)
    np.testing.assert_allclose(scores(nlp, ["", ""]), expected[[1, 1]], atol=1e-5)


def test_the_cue_word_explains_the_label(encoder):
    nlp, pipe = calibrated(encoder)
    for cue, label in CUES.items():
        doc = nlp(f"help my {cue} again today")
        assert pipe.decide(doc).labels == (label,)
        assert np.argmax(pipe.explain(doc)) == 2
    assert np.argmin(pipe.explain(doc, "billing")) == 2
    long = nlp("my late help " * 70 + "parcel " + "the new today " * 20)
    assert np.argmax(pipe.explain(long, "delivery")) == 210
    assert pipe.explain(nlp("")) == []


def test_an_attribution_is_the_fall_in_log_odds():
    nlp, pipe = calibrated("BiLSTM")
    words = ["my", "late", "invoice", "today"]

    def odds(words):
        probability = nlp(" ".join(words)).cats["billing"]
        return np.log(probability / (1 - probability))

    falls = [odds(words) - odds(words[:i] + words[i + 1 :]) for i in range(4)]
    found = pipe.explain(nlp(" ".join(words)), "billing")
    np.testing.assert_allclose(found, falls, atol=1e-4)


def test_a_sentence_scores_as_it_does_alone(encoder):
    nlp, pipe = neural(encoder, spans="sents")
    trained(nlp, 3, data=rows(nlp))
    pipe.calibrate(rows(nlp, seed=1))
    nlp.add_pipe("sentencizer", first=True)
    sentences = ["My parcel is late again.", "Help!", "The new invoice, please."]
    doc = Doc(nlp.vocab).from_bytes(nlp(" ".join(sentences)).to_bytes())
    found = [list(sentence._.cats.values()) for sentence in doc.sents]
    np.testing.assert_allclose(found, scores(nlp, sentences), atol=1e-5)
    last = list(doc.sents)[-1]
    assert pipe.decide(last).labels == pipe.decide(nlp(last.text)).labels
    assert pipe.explain(last) == pytest.approx(pipe.explain(nlp(last.text)), abs=1e-4)


def test_learns_from_labelled_spans(encoder):
    nlp, pipe = neural(encoder, spans="parts")

    def joined(seed):
        parts = gold_docs(nlp.vocab, 24, seed=seed)
        for group in (parts[i : i + 3] for i in range(0, len(parts), 3)):
            gold, spans = Doc.from_docs(group), []
            for part in group:
                start = spans[-1].end if spans else 0
                label = max(part.cats, key=part.cats.get)
                spans.append(Span(gold, start, start + len(part), label))
            gold.spans["parts"] = spans
            doc = nlp.make_doc(gold.text)
            doc.spans["parts"] = [doc[span.start : span.end] for span in spans]
            yield Example(doc, gold)

    trained(nlp, 40, data=list(joined(0)))
    assert nlp.evaluate(list(joined(1)))["cats_accuracy"] > 0.85
    example = next(joined(2))
    found = [pipe.decide(span).labels for span in nlp(example.x).spans["parts"]]
    assert found == [(span.label_,) for span in example.y.spans["parts"]]
    with pytest.raises(ValueError, match=r'needs doc.spans\["parts"\]'):
        nlp("no spans here")


def test_regression_predicts_on_the_labels_scale(encoder):
    nlp, _ = neural(encoder, task="regression")
    price = {"delivery": 1000, "billing": 2000, "account": 5000}

    def priced(seed):
        docs = gold_docs(nlp.vocab, 48, seed=seed)
        cats = ({"price": price[max(d.cats, key=d.cats.get)]} for d in docs)
        return annotated(nlp, list(zip((d.text for d in docs), cats, strict=True)))

    trained(nlp, 25, data=priced(0))
    nlp.get_pipe("neural_textcat").calibrate(priced(1))
    result = nlp.evaluate(priced(2))
    assert result["cats_score"] == result["cats_pearson"] > 0.95
    assert result["cats_mae"] < 400


def test_multi_label_data_is_recognised_from_positives_alone():
    nlp, pipe = neural()
    data = rows(nlp, 48, multi_label=True)
    for example in data:
        example.y.cats = {name: 1.0 for name, true in example.y.cats.items() if true}
    trained(nlp, 40, data=data)
    pipe.calibrate(rows(nlp, 48, seed=1, multi_label=True))
    assert pipe.task == "multilabel"
    assert set(pipe.decide(nlp("my parcel invoice")).labels) == {"billing", "delivery"}
    assert pipe.decide(nlp("help please")).labels == ()


@pytest.mark.parametrize(
    ("settings", "rare_weight", "expected"),
    [
        ({}, 1, 0.2),
        ({}, 16, 0.8),
        ({"class_weights": "balanced"}, 1, 0.5),
        ({"class_weights": {"rare": 6}}, 1, 0.6),
        ({"class_weights": "balanced", "task": "multilabel"}, 1, 0.5),
    ],
)
def test_weights_set_the_share_of_a_label(settings, rare_weight, expected):
    nlp, pipe = neural(**settings)
    pipe.model.get_ref("output_layer").attrs["label_smoothing"] = 0.0
    data = annotated(nlp, [("same", {"rare": 1.0})] + [("same", {"usual": 1.0})] * 4)
    data[0].reference.user_data["weight"] = rare_weight
    trained(nlp, 100, data=data)
    assert nlp("same").cats["rare"] == pytest.approx(expected, abs=0.05)


def test_abstains_below_the_precision_and_obeys_given_thresholds():
    nlp, pipe = neural(precision=0.95)
    vague = [("please help", {label: 1.0}) for label in CUES.values()] * 6
    trained(nlp, 30, data=rows(nlp) + annotated(nlp, vague))
    with pytest.raises(ValueError, match="not calibrated for precision"):
        pipe.decide(nlp("parcel"))
    dev = rows(nlp, seed=1) + annotated(nlp, vague)
    pipe.calibrate(dev)
    assert pipe.decide(nlp("please help")).labels == ()
    assert pipe.decide(nlp("my parcel")).labels == ("delivery",)
    result = nlp.evaluate(dev)
    assert result["cats_answered_p"] >= 0.95 > result["cats_accuracy"]
    pipe.settings.thresholds["delivery"] = 1.0
    assert pipe.decide(nlp("my parcel")).labels == ()


def test_a_label_added_after_loading_is_learned(encoder, tmp_path):
    calibrated(encoder)[0].to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    pipe = nlp.get_pipe("neural_textcat")
    data = rows(nlp, 32, cues=CUES | {"broken": "repairs"})
    with pytest.raises(ValueError, match="'repairs', which is not among"):
        update(nlp, data)
    assert nlp.evaluate(data)["cats_f_per_type"]["repairs"]["r"] == 0
    pipe.add_label("repairs")
    assert pipe.decide(nlp("my invoice")).labels == ("billing",)
    update(nlp, data, 20)
    assert pipe.decide(nlp("my broken")).labels == ("repairs",)


def test_prefixes_keep_two_classifiers_apart():
    nlp, topic = neural(name="topic", prefix="topic/")
    _, mood = neural(name="mood", prefix="mood/", nlp=nlp)
    data = [
        ("parcel now", {"topic/delivery": 1.0, "mood/other": 1.0}),
        ("hello thanks", {"topic/other": 1.0, "mood/glad": 1.0}),
        ("parcel thanks", {"topic/delivery": 1.0}),
        ("hello now", {"mood/other": 1.0}),
    ]
    trained(nlp, 40, data=annotated(nlp, data))
    doc = nlp("parcel now")
    assert doc.cats["mood/other"] > 0.5 > doc.cats["topic/other"]
    assert (topic.decide(doc).labels, mood.decide(doc).labels) == (
        ("delivery",),
        ("other",),
    )
    result = nlp.evaluate(annotated(nlp, data))
    assert result["topic_score"] == result["mood_score"] == 1


def test_listens_to_a_shared_tok2vec():
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec", config={"model": network("Tok2Vec", "CNN")})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 17}
    model = network("Classifier", "MLP", embed=listener)
    pipe = nlp.add_pipe("neural_textcat", config={"model": model})
    trained(nlp, 30, data=rows(nlp) + annotated(nlp, [("unlabelled", {})]))
    assert nlp.evaluate(examples(nlp, seed=1))["cats_accuracy"] > 0.9
    assert len(pipe.explain(nlp("my late parcel"))) == 3
    with pytest.raises(ValueError, match="listener"):
        nlp.add_pipe("neural_textcat", "two", config={"model": model, "spans": "sents"})


def test_words_seen_in_a_memory_zone_are_forgotten():
    nlp, _ = calibrated("MLP")
    before = len(nlp.vocab.strings)
    with nlp.memory_zone():
        assert len(scores(nlp, [f"parcel zone{i}" for i in range(50)])) == 50
    assert len(nlp.vocab.strings) == before


@pytest.mark.parametrize(
    ("settings", "cats", "message"),
    [
        ({"task": "sorting"}, {}, "task must be one of"),
        ({"precision": 95}, {}, "precision must be"),
        ({"class_weights": "even"}, {}, "class_weights must be"),
        ({"class_weights": {"c": 2}}, {"a": 1, "b": 0}, "class_weights names 'c'"),
        ({"thresholds": {"c": 0.5}}, {"a": 1, "b": 0}, "thresholds names 'c'"),
        ({"task": "regression", "precision": 0.9}, {}, "do not apply to regression"),
        ({"task": "textcat"}, {"a": 1, "b": 1}, 'set task = "multilabel"'),
        ({"task": "textcat"}, {"a": 1}, "two or more"),
        ({}, {"stars": 4}, 'set task = "regression"'),
        ({"model": arch("Embed")}, {}, "model must be"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(settings, cats, message):
    def start():
        nlp, _ = neural(**settings)
        nlp.initialize(lambda: annotated(nlp, [("text", cats)]))

    with pytest.raises(ValueError, match=message):
        start()


def test_a_later_or_damaged_save_is_refused(tmp_path):
    calibrated("MLP")[0].to_disk(tmp_path)
    cfg, model = tmp_path / "neural_textcat/cfg", tmp_path / "neural_textcat/model"
    srsly.write_json(cfg, srsly.read_json(cfg) | {"version": 2})
    with pytest.raises(ValueError, match="saved in format 2"):
        spacy.load(tmp_path)
    model.write_bytes(model.read_bytes()[:-999])
    with pytest.raises(ValueError, match="damaged"):
        spacy.load(tmp_path)
