import sys

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.distillation.teachers.head import Head
from spacy_neuralcls.distillation.teachers.teacher import TransformerTeacher
from spacy_neuralcls.distillation.teachers.transformer import Transformer, like_lengths
from tests.support.tiny_transformers import save_encoder

TEXTS = ["my parcel", "", "the late invoice again please help", "zq", "help"]


def test_a_batch_gives_what_each_text_gives_alone(tiny_encoder):
    model = hf.AutoModel.from_pretrained(tiny_encoder)
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_encoder)
    with torch.no_grad():
        alone = [
            model(**tokenizer(x, return_tensors="pt"))[0][0].mean(0) for x in TEXTS
        ]
    encoder = Transformer.load(tiny_encoder)
    np.testing.assert_allclose(encoder.predict(TEXTS, fast=False), alone, atol=1e-5)
    np.testing.assert_allclose(encoder.predict(TEXTS), alone, atol=0.05)


def test_a_classifier_gives_its_own_logits(tmp_path):
    folder = save_encoder(tmp_path, labels=["no", "yes"])
    classify = hf.pipeline("text-classification", str(folder), function_to_apply="none")
    found = classify(TEXTS, top_k=None)
    expected = [
        [x["score"] for x in sorted(r, key=lambda x: x["label"])] for r in found
    ]
    assert Transformer.classifies(folder)
    teacher = TransformerTeacher.of_classifier(Transformer.load(folder, with_head=True))
    assert teacher.labels == ["no", "yes"]
    np.testing.assert_allclose(teacher.logits(TEXTS, fast=False), expected, atol=1e-5)


def test_a_text_past_the_models_length_loses_its_end(tiny_encoder):
    long = "my parcel " * 100
    first, second = Transformer.load(tiny_encoder).predict([long, long + "invoice"])
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_a_teacher_survives_saving(tiny_encoder, tmp_path):
    teacher = TransformerTeacher(
        Transformer.load(tiny_encoder), ["a", "b", "c"], "textcat", Head(32, 3)
    )
    teacher.to_disk(tmp_path)
    loaded = TransformerTeacher.from_disk(tmp_path)
    assert (loaded.labels, loaded.task) == (teacher.labels, "textcat")
    np.testing.assert_allclose(
        *(x.logits(TEXTS, fast=False) for x in (loaded, teacher))
    )


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ValueError, match=r'pip install "spacy_neuralcls\[distill\]"'):
        Transformer.load("any")


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer*"])
def test_a_folder_that_lacks_a_file_is_named(tmp_path, lost):
    for path in save_encoder(tmp_path).glob(lost):
        path.unlink()
    with pytest.raises(ValueError, match="cannot use this as a Hugging Face model"):
        Transformer.load(tmp_path)


def test_damaged_weights_are_named(tmp_path):
    (save_encoder(tmp_path) / "model.safetensors").write_bytes(b"half")
    with pytest.raises(ValueError, match="cannot use this as a Hugging Face model"):
        Transformer.load(tmp_path)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(0, 60), max_size=40))
def test_batches_hold_each_text_once_and_keep_to_their_size(lengths):
    groups = like_lengths(lengths, lambda length: 50 // length)
    assert sorted(i for group in groups for i in group) == [*range(len(lengths))]
    for group in groups:
        assert len(group) == 1 or len(group) * max(lengths[i] for i in group) <= 50
