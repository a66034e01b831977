"""Save what `train`, `convert` and `distill` write, from invented rows.

python -m tests.saved.record_folders tests/saved/FOLDER

Release 48ae6e1 recorded `folders_v1`, with `Embed.v2` cut to 64 rows to keep it small.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import spacy
import srsly

from spacy_neuralcls.distillation.teachers.teacher import TransformerTeacher
from spacy_neuralcls.workflows.convert import convert
from spacy_neuralcls.workflows.distill import distill
from spacy_neuralcls.workflows.train import train
from tests.support.pipelines import CUES, FILLERS
from tests.support.tiny_transformers import save_encoder

TEXTS = ["my parcel is LATE", "Invoice", "new password again please", "help"]
MODELS = ("with_dev", "with_folds", "distilled")


def rows(count, seed, cues=CUES):
    """(text, label) pairs, in which one word decides the label."""
    rng, found = random.Random(seed), []
    for i in range(count):
        cue = list(cues)[i % len(cues)]
        words = [*rng.choices(FILLERS, k=rng.randint(3, 6)), cue]
        rng.shuffle(words)
        found.append((" ".join(words), cues[cue]))
    return found


def record(folder):
    train(rows(45, 0), folder / "with_dev", dev=rows(30, 1), precision=0.9)
    train(rows(45, 0), folder / "with_folds")
    convert(rows(12, 2), folder / "converted.spacy")
    distill(
        rows(30, 0),
        folder / "distilled",
        teacher=save_encoder(folder.parent / "encoder"),
        unlabelled=[text for text, _ in rows(24, 3)],
        augment=30,
    )
    for stage in ("student", "undistilled", "vectors", "transfer"):
        shutil.rmtree(folder / "distilled" / "stages" / stage)
    scores = {"texts": TEXTS}
    for name in MODELS:
        nlp = spacy.load(folder / name / "model-best")
        scores[name] = [doc.cats for doc in nlp.pipe(TEXTS)]
    teacher = TransformerTeacher.from_disk(folder / "distilled" / "stages" / "teacher")
    scores["teacher"] = teacher.logits(TEXTS, fast=False).tolist()
    srsly.write_json(folder / "scores.json", scores)


if __name__ == "__main__":
    # The folders are moved, so the paths in their configs lead nowhere.
    with tempfile.TemporaryDirectory() as draft:
        (folder := Path(draft) / "recorded").mkdir()
        record(folder)
        shutil.move(folder, sys.argv[1])
