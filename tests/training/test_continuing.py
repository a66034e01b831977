"""`train --from`, and what a model records of its training."""

import shutil
from datetime import datetime, timezone
from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_neuralcls import __version__, load
from spacy_neuralcls.workflows.train import train
from tests.support.commands import best, neuralcls, write_csv
from tests.support.pipelines import CUES

pytestmark = pytest.mark.usefixtures("short_runs")


def rows(folder, part):
    docs = DocBin().from_disk(f"{folder}/corpus/{part}.spacy").get_docs(Vocab())
    return [(doc.text, max(doc.cats, key=doc.cats.get)) for doc in docs]


def write_rows(name, pairs):
    srsly.write_jsonl(name, [{"text": text, "label": label} for text, label in pairs])
    return name


def test_earlier_rows_are_used_again_and_new_labels_win():
    train(write_csv("old.csv"), "old")
    learned, held_out = rows("old", "train"), rows("old", "dev")
    corrected = [(learned[0][0], "other"), (held_out[0][0].replace(" ", "  "), "other")]
    added = [(f"zebra {x}", label) for x in "abcdefghi" for label in CUES.values()]
    write_rows("new.jsonl", corrected + added)
    shutil.move("old", "moved")
    output = neuralcls("train", "new.jsonl", "--from", "moved", "--output", "new")
    gone = {learned[0][0], held_out[0][0]}
    kept = [row for row in learned + held_out if row[0] not in gone]
    assert sorted(rows("new", "train") + rows("new", "dev")) == sorted(
        kept + corrected + added
    )
    assert set(corrected) <= set(rows("new", "train"))
    assert {row for row in held_out if row[0] not in gone} <= set(rows("new", "dev"))
    assert "earlier row(s) take their label from the new file" in output
    assert "earlier dev row(s), accuracy was" in output
    assert "new dev row(s), accuracy was" in output
    nlp = spacy.load("new/model-best")
    assert [best(nlp, f"my {cue}") for cue in CUES] == list(CUES.values())


def test_rows_that_are_left_out_are_said_to_cost_and_rows_that_are_gone_are_refused():
    train(write_csv("old.csv"), "old")
    write_csv("new.csv", 30, cues={"broken": "repairs", "parcel": "delivery"})
    output = neuralcls("train", "new.csv", "--from", "old", "-o", "a", "--only-new")
    assert len(rows("a", "train") + rows("a", "dev")) == 30
    assert "will forget the label(s) 'account', 'billing'" in output
    # The folder that the copy's config names now holds another model's rows.
    shutil.copytree("old/model-best", "elsewhere/copy")
    train("new.csv", "old", force=True)
    said = neuralcls(
        "train", "new.csv", "--from", "elsewhere/copy", "-o", "b", status=1
    )
    assert "corpus folder is gone or changed" in said
    assert "--only-new" in said


def test_force_keeps_the_users_files_inside_the_model():
    train(write_csv("a.csv"), "out")
    mine = [Path("out/corpus/mine.csv"), Path("out/model-best/vocab/notes.txt")]
    for path in mine:
        path.write_text("mine")
    train("a.csv", "out", arch="perceptron", force=True)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert not Path("out/model-best/neural_textcat").exists()
    assert not Path("out/model.ncls").exists()


def test_a_model_records_its_training_and_knows_its_rows():
    start = datetime.now(timezone.utc).replace(microsecond=0)
    result = train(write_csv("a.csv"), "out")
    record = load("out/model.ncls").history
    assert datetime.fromisoformat(record["trained_at"]) >= start
    assert record["trained_by"] == __version__
    assert (record["rows"], record["dev_rows"]) == tuple(
        len(rows("out", part)) for part in ("train", "dev")
    )
    assert record["dev_score"] == pytest.approx(result.evaluation.headline.value)
    seen = neuralcls("evaluate", "out/model.ncls", "out/corpus/train.spacy")
    assert f"by spacy_neuralcls {__version__}, on {record['rows']} rows" in seen
    assert "was trained on 100% of these texts" in seen
    unseen = neuralcls("evaluate", "out", "out/corpus/dev.spacy")
    assert "of these texts" not in unseen
