import json

import numpy as np
import pytest
import srsly
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

from spacy_neuralcls.distillation.teachers.fine_tuning import fine_tune
from spacy_neuralcls.distillation.teachers.head import Head
from spacy_neuralcls.distillation.teachers.pool import TrainingBatch
from spacy_neuralcls.distillation.teachers.teacher import TransformerTeacher
from spacy_neuralcls.distillation.teachers.transformer import Transformer
from spacy_neuralcls.workflows.make_vectors import make_vectors
from tests.support.tiny_transformers import SIZES, save_encoder, save_family

TEXTS = ["my parcel", "the late invoice again please", "a </s> b", "help", "new parcel"]
LABELS = ["no", "yes"]


def edit_weights(folder, edit):
    path = folder / "model.safetensors"
    save_file(edit(load_file(path)), path, metadata={"format": "pt"})


def drop_weights(folder, name):
    edit_weights(folder, lambda old: {k: v for k, v in old.items() if name not in k})


def edit_config(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize("labels", [None, LABELS])
def test_weights_under_other_names_are_refused(tmp_path, labels):
    save_encoder(tmp_path, labels=labels)
    edit_weights(tmp_path, lambda old: {f"module.{k}": v for k, v in old.items()})
    with pytest.raises(ValueError, match=r"it lacks \d+ weight.* such as 'module\."):
        Transformer.load(tmp_path, with_head=bool(labels))


@pytest.mark.parametrize("name", ["pooler", "classifier"])
def test_a_missing_weight_is_refused_only_where_it_is_used(tmp_path, name):
    whole = Transformer.load(save_encoder(tmp_path, labels=LABELS)).predict(TEXTS)
    drop_weights(tmp_path, name)
    np.testing.assert_allclose(Transformer.load(tmp_path).predict(TEXTS), whole)
    with pytest.raises(ValueError, match=rf"lacks 2 weight.*{name}"):
        Transformer.load(tmp_path, with_head=True)


def test_one_missing_weight_is_named(tmp_path):
    drop_weights(save_encoder(tmp_path), "query.bias")
    with pytest.raises(ValueError, match=r"lacks 1 weight.*query\.bias"):
        Transformer.load(tmp_path)


def test_weights_of_another_shape_are_named(tmp_path):
    edit_config(save_encoder(tmp_path), intermediate_size=8)
    with pytest.raises(ValueError, match=r"intermediate.*have another shape"):
        Transformer.load(tmp_path)


@pytest.mark.parametrize("family", SIZES)
def test_a_classifier_of_any_family_answers_in_a_batch_as_alone(tmp_path, family):
    folder = save_family(tmp_path / "model", family, labels=LABELS)
    model = hf.AutoModelForSequenceClassification.from_pretrained(folder)
    teacher = Transformer.load(folder, with_head=True)
    with torch.no_grad():
        alone = [model(torch.tensor([x])).logits[0] for x in teacher.split(TEXTS)]
    np.testing.assert_allclose(teacher.predict(TEXTS, fast=False), alone, atol=1e-5)
    assert np.isfinite(teacher.predict(["", *TEXTS])).all()
    assert teacher.encoder.predict(TEXTS).shape == (len(TEXTS), 16)


@pytest.mark.parametrize("family", ["xlnet", "gpt2", "t5", "fnet"])
def test_an_encoder_of_any_family_is_fine_tuned_and_saved(tmp_path, family):
    encoder = Transformer.load(save_family(tmp_path / "model", family))
    truth = np.eye(2)[[0, 1, 0, 1, 0]]
    labelled = TrainingBatch("textcat", TEXTS, truth, np.ones_like(truth))
    head = fine_tune(encoder, labelled, seed=0, progress=False, report=print)
    teacher = TransformerTeacher(encoder, LABELS, "textcat", head)
    teacher.to_disk(tmp_path / "teacher")
    alone = [teacher.logits([text], fast=False)[0] for text in TEXTS]
    found = TransformerTeacher.from_disk(tmp_path / "teacher").logits(TEXTS, fast=False)
    np.testing.assert_allclose(found, alone, atol=1e-4)


def test_a_t5_classifier_gives_vectors(tmp_path):
    folder = save_family(tmp_path / "t5", "t5", labels=LABELS)
    assert make_vectors(folder, tmp_path / "out", width=4)("parcel")[0].has_vector


def test_a_model_that_cannot_run_is_refused_when_it_is_loaded(tmp_path):
    edit_config(save_family(tmp_path, "t5", labels=LABELS), decoder_start_token_id=None)
    with pytest.raises(ValueError, match="decoder_start_token_id"):
        Transformer.load(tmp_path, with_head=True)


@pytest.mark.parametrize(
    ("name", "settings", "prefix"),
    [
        ("e5-small-v2", {}, "query: "),
        ("models--intfloat--multilingual-e5-base/snapshots/0a", {}, "query: "),
        ("multilingual-e5-large-instruct", {}, ""),
        ("e5-small-v2/bert-e5", {}, ""),
        ("e5-small-v2", {"labels": LABELS}, ""),
        ("e5-small-v2", {"text_prefix": ""}, ""),
        ("mine", {"text_prefix": "topic: "}, "topic: "),
    ],
)
def test_a_prefix_goes_before_every_text(tmp_path, name, settings, prefix):
    encoder = Transformer.load(save_encoder(tmp_path / name, **settings))
    assert encoder.split(["help"]) == encoder.tokenizer([f"{prefix}help"])["input_ids"]


def save_sentence_encoder(folder, pooling, **reading):
    """Add the files that sentence-transformers saves."""
    save_encoder(folder)
    kinds = {"": "Transformer", "1_Pooling": "Pooling"}
    modules = [
        {"path": path, "type": f"sentence_transformers.models.{kind}"}
        for path, kind in kinds.items()
    ]
    (folder / "1_Pooling").mkdir()
    srsly.write_json(folder / "modules.json", modules)
    srsly.write_json(folder / "1_Pooling/config.json", pooling)
    srsly.write_json(folder / "sentence_bert_config.json", reading)
    return folder


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True}, lambda x: x[0]),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
        (
            {"pooling_mode": ["mean_sqrt_len_tokens"]},
            lambda x: x.sum(0) / len(x) ** 0.5,
        ),
        (
            {"pooling_mode_weightedmean_tokens": True},
            lambda x: np.average(x, axis=0, weights=range(1, len(x) + 1)),
        ),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True},
            lambda x: np.concatenate([x.max(0), x.mean(0)]),
        ),
    ],
)
def test_a_sentence_encoders_pooling_and_length_are_kept(tmp_path, pooling, pool):
    folder = save_sentence_encoder(tmp_path / "model", pooling, max_seq_length=5)
    model, encoder = hf.AutoModel.from_pretrained(folder), Transformer.load(folder)
    ids = encoder.tokenizer(TEXTS, truncation=True, max_length=5)["input_ids"]
    states = [model(torch.tensor([x]))[0][0].detach().numpy() for x in ids]
    expected = np.array([*map(pool, states)])
    assert encoder.width == expected.shape[1]
    head = Head(encoder.width, 2)
    TransformerTeacher(encoder, LABELS, "textcat", head).to_disk(tmp_path / "t")
    for each in (encoder, TransformerTeacher.from_disk(tmp_path / "t").encoder):
        np.testing.assert_allclose(each.predict(TEXTS, fast=False), expected, atol=1e-5)
    for i, found in enumerate(encoder.embed(TEXTS, fast=False)):
        np.testing.assert_allclose(found.vector, expected[i], atol=1e-5)
        np.testing.assert_allclose(found.states, states[i], atol=1e-5)


def test_the_spans_of_pieces_are_in_the_text_without_its_prefix(tmp_path):
    text = "  late parcel"
    (found,) = Transformer.load(save_encoder(tmp_path / "e5-small")).embed([text])
    assert [text[a:b] for a, b in found.spans if a >= 0 and b > 2] == text.split()


def test_a_saved_teacher_keeps_its_prefix(tmp_path):
    encoder = Transformer.load(save_encoder(tmp_path / "e5-small"))
    TransformerTeacher(encoder, LABELS, "textcat", Head(32, 2)).to_disk(tmp_path / "t")
    assert TransformerTeacher.from_disk(tmp_path / "t").transformer.prefix == "query: "


def test_a_teacher_of_format_1_has_no_prefix_and_a_damaged_one_is_named(tmp_path):
    folder = save_encoder(tmp_path / "e5-small")
    weights = {"weight": np.ones((2, 32), "f"), "bias": np.zeros(2, "f")}
    saved = {"labels": LABELS, "task": "textcat", "weights": weights, "version": 1}
    srsly.write_msgpack(folder / "head.msgpack", saved)
    assert TransformerTeacher.from_disk(folder).transformer.prefix == ""
    (folder / "head.msgpack").write_bytes(b"")
    with pytest.raises(ValueError, match=r"head\.msgpack: cannot read"):
        TransformerTeacher.from_disk(folder)
