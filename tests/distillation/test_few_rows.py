"""`distill` where no row can be spared, and where the teacher is no help."""

import random
from pathlib import Path

import numpy as np
import pytest
import spacy

from spacy_neuralcls import defaults, distill, evaluate, load, train
from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.distillation import budget, standings, student
from spacy_neuralcls.distillation.teachers.choosing import default_encoder
from spacy_neuralcls.distillation.teachers.lexicon import similar_words
from spacy_neuralcls.distillation.teachers.mixing import Mix
from spacy_neuralcls.distillation.teachers.pool import TrainingBatch
from spacy_neuralcls.distillation.teachers.transformer import Transformer
from spacy_neuralcls.distillation.texts import gather
from spacy_neuralcls.messages import silent
from tests.support.commands import best, write_csv
from tests.support.pipelines import CUES
from tests.support.tiny_transformers import WORDS


@pytest.fixture(autouse=True)
def _short(short_runs, monkeypatch):
    monkeypatch.setattr(student, "PASSES", 2)
    monkeypatch.setattr(standings, "ROUNDS", 1)


def run(source, **settings):
    lines = []
    result = distill(source, "out", progress=False, report=lines.append, **settings)
    return result, "\n".join(lines)


def pool_of(rows, unlabelled=()):
    data = read_dataset(rows, spacy.blank("en"), report=silent)
    return gather(data, data.labels, [*unlabelled], [], phrases=False)


def test_every_row_is_learned_and_a_second_run_gives_the_same(folds, tiny_encoder):
    settings = {"teacher": tiny_encoder, "augment": 200, "unlabelled": ["a parcel b"]}
    result, said = run(write_csv("rows.csv"), **settings)
    assert said.index("Expect about") < said.index("The teacher labels")
    assert "by cross-validation" in said
    assert "Fine-tuning" not in said
    assert load("out/model.ncls").history["rows"] == 90
    assert min(each.dev.value for each in result.standings) > 0.9
    again, said = run("rows.csv", **settings)
    assert "Training" not in said
    assert [x.dev for x in again.standings] == [x.dev for x in result.standings]
    later = train(write_csv("new.csv", 30, seed=1), start_from="out", report=silent)
    assert best(later.nlp, "my invoice") == "billing"


def test_random_labels_score_no_better_than_chance(folds, tiny_encoder):
    rng = random.Random(0)
    rows = [(" ".join(rng.sample(WORDS, 4)), "ab"[i % 2]) for i in range(90)]
    result, _ = run(rows, teacher=tiny_encoder, augment=600)
    assert max(each.dev.value for each in result.standings) < 0.66
    assert evaluate("out", rows, report=silent).headline.value > 0.66


def test_a_student_that_is_worse_is_not_saved(monkeypatch):
    monkeypatch.setattr(student, "NGRAM_TEXTS", 10**6)
    wrong = dict(zip(CUES, np.roll([*CUES.values()], 1).tolist(), strict=True))
    train(write_csv("wrong.csv", cues=wrong), "liar", report=silent)
    unlabelled = [
        f"{cue} {a} {b}" for cue in CUES for a in WORDS[3:13] for b in "abcdefgh"
    ]
    result, said = run(
        write_csv("rows.csv"), teacher="liar", unlabelled=unlabelled, augment=0
    )
    assert "Distilling did not help" in said
    assert "undistilled model is the one that was saved" in said
    assert result.standings[1].dev == result.standings[2].dev
    assert load("out").predict(["my invoice"])[0].labels == ("billing",)
    config = spacy.util.load_config("out/model-best/config.cfg")
    assert Path(config["paths"]["train"]) == Path("out/corpus/train.spacy")


def test_the_mix_follows_the_model_that_knows():
    rng = np.random.default_rng(0)
    truth = rng.normal(5000, 100, (300, 1))
    good, bad = truth + rng.normal(0, 10, truth.shape), rng.permutation(truth)
    held_out = TrainingBatch("regression", [""] * 300, truth, np.ones_like(truth))
    for pair in ((good, bad), (bad, good)):
        found = Mix.fit(*pair, held_out).logits(*pair)
        np.testing.assert_allclose(found, good, atol=10)


def test_the_default_encoder_suits_the_language_and_the_size(folds):
    def rows(count, words, labels=2):
        return pool_of([(f"{i} " * words, f"x{i % labels}") for i in range(count)])

    assert default_encoder(rows(20, 5), "en") == defaults.FEW_ROWS_TEACHER
    assert default_encoder(rows(1000, 5), "en") == defaults.DEFAULT_TEACHER
    assert default_encoder(rows(200, 400), "en") == defaults.DEFAULT_TEACHER
    assert default_encoder(rows(300, 5, labels=30), "en") == defaults.DEFAULT_TEACHER
    assert default_encoder(rows(20, 5), "pt") == defaults.MULTILINGUAL_TEACHER


def test_a_slow_encoder_reads_a_sample_and_short_texts(
    folds, tiny_encoder, monkeypatch
):
    encoder, said = Transformer.load(tiny_encoder), []
    pool = pool_of(
        [("a", "x"), ("b", "y")] * 2, [f"{a} {b}" for a in "abcd" for b in "efghi"]
    )
    assert budget.affordable(pool, encoder, 0, said.append) is pool
    monkeypatch.setattr(budget, "LARGE_COST", 0)
    monkeypatch.setattr(budget, "UNLABELLED_WORK", 30 * encoder.cost)
    fewer = budget.affordable(pool, encoder, 0, said.append)
    assert "7 of the 20" in said[0]
    assert sorted(fewer.whole) == sorted(pool.labelled.texts + fewer.unlabelled)
    assert budget.Budget.of(fewer, encoder, 9)[:2] == (9, budget.SHORT_TOKENS)


def test_similar_words_are_the_nearest_in_the_first_layer(tiny_encoder):
    encoder = Transformer.load(tiny_encoder)
    table, ids = (
        encoder.model.get_input_embeddings().weight.data,
        encoder.tokenizer.vocab,
    )
    table[ids["unused"]] = 3 * table[ids["parcel"]]
    found = similar_words(encoder, ["parcel"])["parcel"]
    assert found[0] == "unused"
    assert "parcel" not in found
