"""Save a tiny pipeline with a label for no class, and its classifiers as files.

python -m tests.saved.record_none tests/saved/PIPELINE tests/saved/FILES
"""

import sys
from pathlib import Path

import spacy
import srsly

import spacy_neuralcls
from spacy_neuralcls.components.tokenizer import NAME_V2
from spacy_neuralcls.models.history import META_KEY
from spacy_neuralcls.runtime.drift import DRIFT_KEY, record_training
from spacy_neuralcls.workflows.export import export
from tests.saved.record import TEXTS, record
from tests.support import pipelines
from tests.support.pipelines import arch

TASKS = ("textcat", "multilabel")
NONE_LABEL = "billing"


def build():
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": NAME_V2}}})
    embed = arch("Embed", 2, width=6, learned_width=4, rows=50)
    model = arch("Classifier", 2, embed=embed, encode=arch("BiLSTM", 2, width=6))
    for task in TASKS:
        config = {"model": model, "task": task, "none_label": NONE_LABEL}
        nlp.add_pipe("neural_textcat", f"neural_textcat_{task}", config=config)
    pipelines.trained(nlp, 10)
    for _, pipe in nlp.pipeline:
        pipe.calibrate(pipelines.examples(nlp, seed=1))
    drift = record_training(["my parcel", "my invoice is late"], [], [])
    nlp.meta[META_KEY] = {"version": 1, DRIFT_KEY: drift}
    return nlp


if __name__ == "__main__":
    folder, files, nlp = *map(Path, sys.argv[1:]), build()
    folder.mkdir()
    nlp.to_disk(folder)
    record(folder, nlp)
    scores = {"texts": TEXTS}
    for task in TASKS:
        path = export(nlp, files / f"{task}.ncls", component=f"neural_textcat_{task}")
        rows = spacy_neuralcls.load(path).scores(TEXTS)
        scores[task] = rows.astype(float).round(6).tolist()
    srsly.write_json(files / "scores.json", scores, indent=0)
