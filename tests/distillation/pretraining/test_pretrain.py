import random
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from sklearn.linear_model import Ridge

from spacy_neuralcls import load, pretrain
from spacy_neuralcls.architectures.base.stored import load_base
from spacy_neuralcls.distillation.pretraining import axes, passages, targets
from spacy_neuralcls.distillation.pretraining.passages import read_passages
from spacy_neuralcls.distillation.teachers.transformer import Transformer
from tests.support.commands import neuralcls, write_csv
from tests.support.pipelines import CUES, FILLERS

pytestmark = pytest.mark.usefixtures("short_runs")


def texts(count=200):
    rng, words = random.Random(0), [*CUES, *FILLERS]
    return [" ".join(rng.choices(words, k=rng.randint(2, 9))) for _ in range(count)]


def cosines(lines):
    return [float(line.split()[-1][:-1]) for line in lines if line.startswith("Epoch")]


def test_long_texts_are_cut_after_sentences_and_lose_no_word(monkeypatch):
    monkeypatch.setattr(passages, "MAX_TOKENS", 6)
    text = "One two three. Four five six seven. A b c d e f g h"
    found = read_passages(spacy.blank("en"), [text, text, " "])
    expected = ["A b c d e f", "Four five six seven.", "One two three.", "g h"]
    assert sorted(each.text for each in found) == expected
    for each in found:
        for word, start in zip(each.words, each.starts, strict=True):
            assert each.text.startswith(word, start)


def test_a_words_target_is_the_mean_of_its_pieces(tiny_encoder, tmp_path):
    teacher, cue = Transformer.load(tiny_encoder), next(iter(CUES))
    given = read_passages(spacy.blank("en"), [f"{cue} xyz", *texts(30)])
    place = [each.text for each in given].index(f"{cue} xyz")
    found = targets.teach(teacher, [given], tmp_path, "")
    ids = torch.tensor(teacher.split([f"{cue} xyz"]))
    states = teacher.model(input_ids=ids).last_hidden_state[0].detach().numpy()
    mean = axes.unit(states.mean(0))
    np.testing.assert_allclose(found.passages[place], mean, atol=0.02)
    # After the opening mark, the cue has one piece and the other word three.
    expected = axes.unit(np.stack([states[1], states[2:5].mean(0)]))
    with np.load(next(tmp_path.glob("*.npz"))) as shard:
        expected = axes.Axes(*list(shard.values())[2:]).project(expected)
    first = sum(len(each.words) for each in given[:place])
    words = axes.unit(found.words[first : first + 2].astype(float))
    np.testing.assert_allclose(words, expected, atol=0.05)


def test_stressed_scores_are_those_of_ridge_regression():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(60, 5)).astype("f")
    labels = ["a" if row[0] + row[1] > 0 else "b" for row in vectors[:40]]
    penalty = axes.PENALTY * 40 * vectors[:40].var(0).mean()
    ridge = Ridge(alpha=penalty).fit(vectors[:40], np.equal(labels, "a"))
    scores = axes.stress(vectors, vectors[:40], labels)
    assert np.corrcoef(scores[:, 0], ridge.predict(vectors))[0, 1] > 0.9999
    assert scores.var(0).sum() == pytest.approx(axes.STRESS**2, rel=1e-3)


def test_a_base_learns_its_teacher_and_starts_a_classifier(tiny_encoder):
    Path("a.txt").write_text("\n".join([*texts(), *["pin 48213 a"] * 3]))
    Path("b.txt").write_text("\n".join(f"{text} 48213" for text in texts(20)))
    rows = write_csv("rows.csv")
    command = "pretrain", "a.txt", "b.txt", "--teacher", str(tiny_encoder)
    flags = "--lang", "de", "--stress", rows, "--epochs", "5"
    first, *_, last = cosines(neuralcls(*command, "-o", "de", *flags).splitlines())
    assert last > max(first + 0.2, 0.5)
    assert sorted(load_base(Path("de")).words) == sorted({*CUES, *FILLERS})
    neuralcls("train", rows, "-o", "model", "--lang", "de", "--base", "de")
    assert load("model").predict(["my invoice"])[0].labels == ("billing",)


def test_an_interrupted_run_resumes_to_the_same_base(tiny_encoder, monkeypatch):
    def interrupt(line):
        if line.startswith("Epoch 2"):
            raise KeyboardInterrupt

    pretrain(texts(), tiny_encoder, "whole", epochs=3)
    with pytest.raises(KeyboardInterrupt):
        pretrain(texts(), tiny_encoder, "resumed", epochs=3, report=interrupt)
    assert not Path("resumed").exists()
    monkeypatch.delattr(targets, "_run")
    lines = []
    pretrain(texts(), tiny_encoder, "resumed", epochs=3, report=lines.append)
    assert len(cosines(lines)) == 1
    whole, resumed = load_base(Path("whole")), load_base(Path("resumed"))
    assert np.array_equal(whole.lexicon, resumed.lexicon)
    assert np.array_equal(whole.head["weight"], resumed.head["weight"])


def test_word_vectors_bring_their_words(tiny_encoder):
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    for word in ("Zebra", "zebra", "12345", *CUES):
        nlp.vocab.set_vector(word, rng.normal(size=8).astype("f"))
    nlp.to_disk("vectors")
    path = pretrain(texts(), tiny_encoder, "base", vectors="vectors", epochs=1)
    assert set(load_base(path).words) == {"zebra", *CUES, *FILLERS}


@pytest.mark.parametrize(
    ("count", "flags", "cause"),
    [
        (3, [], "at least 10 distinct texts"),
        (200, ["--epochs", "0"], "--epochs"),
        (200, ["--force", "-o", "texts.txt"], "would replace the input"),
    ],
)
def test_bad_input_is_refused_before_the_teacher_loads(count, flags, cause):
    Path("texts.txt").write_text("\n".join(texts(count)))
    command = "pretrain", "texts.txt", "--teacher", "nowhere", "-o", "base"
    assert cause in neuralcls(*command, *flags, status=1)
