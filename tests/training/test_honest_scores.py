"""Scores come from rows that people labelled, and that the model has no copy of."""

import random
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.training import Example
from spacy.vocab import Vocab

import spacy_neuralcls
from spacy_neuralcls.components.gold import label_source, label_value
from spacy_neuralcls.messages import InputError, silent
from spacy_neuralcls.models.corpus import read_corpus
from spacy_neuralcls.training import schedule
from spacy_neuralcls.training.options import TrainingOptions
from spacy_neuralcls.training.plan import make_plan
from spacy_neuralcls.workflows.select import select
from spacy_neuralcls.workflows.train import train
from tests.saved.record_folders import rows as cue_rows

STUDENT = Path(__file__).parents[1] / "saved" / "folders_v1" / "distilled"
QUIET = {"progress": False, "report": silent}


@pytest.fixture(autouse=True)
def short_runs_with_folds(short_runs, monkeypatch):
    monkeypatch.setattr(schedule, "FEW_ROWS", 2000)


def words(rng, count):
    return " ".join("".join(rng.choices("abcdefgh", k=4)) for _ in range(count))


def letters(forms, copies, seed=0):
    """Form letters whose labels have nothing to do with their words."""
    rng = random.Random(seed)
    texts = [words(rng, 6) for _ in range(forms)]
    return [
        (f"{text}, ticket {rng.randrange(10**5)}", "abc"[i % 3])
        for i, text in enumerate(texts)
        for _ in range(copies)
    ]


def tagged(count, seed, labels="ab"):
    """Multi-label rows, in which a word names each label that applies."""
    rng = random.Random(seed)
    chosen = [[x for x in labels if rng.random() < 0.7] for _ in range(count)]
    return [
        (" ".join([words(rng, 2), *(f"cue{x}" for x in own)]), own) for own in chosen
    ]


def plan(rows, said=None, **options):
    return make_plan(
        rows, TrainingOptions(**options), said.append if said is not None else silent
    )


def forms(data):
    return {text.split(",")[0] for text in data.texts}


def test_form_letters_are_scored_as_new_ones_would_be_and_are_still_learned():
    rows, said = letters(24, 4), []
    result = train(rows, progress=False, report=said.append)
    assert result.evaluation.headline.value < 0.6
    found = spacy_neuralcls.load(result.nlp).predict([text for text, _ in rows])
    assert [x.labels[0] for x in found] == [label for _, label in rows]


def test_a_held_out_share_has_no_copy_in_training():
    data, dev = plan(letters(60, 5), arch="rnn").splits
    assert len(dev.docs) >= 30
    assert forms(dev).isdisjoint(forms(data))


def test_copies_in_a_dev_file_are_left_out_and_a_file_of_copies_is_not_used():
    rows, new, said = letters(24, 2), letters(12, 1, seed=1), []
    copies = [(f"{text.upper()} 2", label) for text, label in rows[:20]]
    assert plan(rows, said, dev=copies + new).splits[1].texts == [x for x, _ in new]
    assert any(line.startswith("20 of the 32 dev rows are copies") for line in said)
    assert plan(rows, dev=copies).folds


def test_too_few_forms_to_hold_any_out_still_train_and_say_what_the_score_is():
    said = []
    assert len(plan(letters(3, 20), said).folds) == 3
    assert sum("near copies of only 3 text(s)" in line for line in said) == 1


def test_train_says_what_precision_it_can_promise():
    said = []
    train(
        tagged(30, 0),
        dev=tagged(10, 1),
        precision=0.99,
        progress=False,
        report=said.append,
    )
    assert any("cannot promise a precision of 99.0%" in line for line in said)


@pytest.fixture(scope="module")
def multi(tmp_path_factory):
    """A model whose rows each answer for one label only."""
    folder = tmp_path_factory.mktemp("multi")
    rows = [
        (text, {label: int(label in own)})
        for label in "ab"
        for text, own in tagged(60, label)
    ]
    train(rows, folder, dev=tagged(30, 2), task="multilabel", **QUIET)
    return folder, rows


def test_a_label_that_was_not_asked_is_not_learned_or_counted_as_no(multi):
    folder, rows = multi
    model = spacy_neuralcls.load(folder)
    for each in (rows, tagged(40, 3)):
        assert spacy_neuralcls.evaluate(model, each, report=silent).headline.value > 0.9
    assert select(model, [rows[0][0]], **QUIET)


def test_a_corpus_with_noes_leaves_the_rest_unknown_and_one_of_yeses_does_not():
    def loss(cats):
        nlp = spacy.blank("xx")
        nlp.add_pipe("neural_textcat", config={"task": "multilabel", "ngrams": False})
        examples = [Example.from_dict(nlp.make_doc("x"), {"cats": x}) for x in cats]
        nlp.initialize(lambda: examples)
        return nlp.update(examples[-1:])["neural_textcat"]

    assert loss([{"a": 1, "b": 0}, {}]) == 0
    assert loss([{"a": 1}, {"b": 1}, {}]) > 0


def test_a_new_label_is_unknown_in_earlier_rows_unless_no_new_row_lacks_it(multi):
    def values(new):
        docs = plan(new, start_from=multi[0]).splits[0].docs
        return {label_value(x, "c") for x in docs if x.text == multi[1][0][0]}

    new = [(text, [*own, "c"]) for text, own in tagged(20, 4)]
    assert values(new) == {0}
    assert values(new + tagged(20, 5)) == {None}


def test_far_more_blank_labels_than_usual_are_refused_as_unfinished(tmp_path):
    train(tagged(30, 0), tmp_path, dev=tagged(10, 1), **QUIET)
    new = tagged(40, 6)
    with pytest.raises(InputError, match="30 of its 40 rows have an empty label cell"):
        plan(new[:10] + [(x, "") for x, _ in new[10:]], start_from=tmp_path)
    assert plan(new[:10] + [(x, "[]") for x, _ in new[10:]], start_from=tmp_path).splits


@pytest.mark.parametrize("has_dev", [True, False])
def test_a_teacher_s_rows_are_learned_but_never_scored_or_done(has_dev, tmp_path):
    student = shutil.copytree(STUDENT, tmp_path / "student")
    if not has_dev:
        (student / "corpus" / "dev.spacy").unlink()
    new = [(f"{words(random.Random(x), 3)} {x}", y) for x, y in cue_rows(40, 9)]
    result = train(new, tmp_path / "next", start_from=student, **QUIET)
    model = spacy_neuralcls.load(tmp_path / "next")
    learned, dev = (read_corpus(model, part, Vocab()) for part in ("train", "dev"))
    taught = [x.text for x in learned if label_source(x) == "teacher"]
    assert {*map(label_source, dev)} == {"person"}
    assert model.history["rows"] == len(learned) - len(taught) < len(learned)
    assert has_dev or sorted(result.evaluation.results.texts) == sorted(
        x for x, _ in new
    )
    assert select(model, taught, **QUIET)
