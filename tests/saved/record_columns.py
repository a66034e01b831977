"""Save a tiny pipeline with feature columns and topics, and its file.

python -m tests.saved.record_columns tests/saved/FOLDER
"""

import sys
from pathlib import Path

import spacy
import srsly

from spacy_neuralcls import export, load
from spacy_neuralcls.models.saving import shareable
from tests.support import pipelines
from tests.support.pipelines import arch

TEXTS = ["my parcel", "invoice please", "Quite another thing!", "password"]
FEATURES = {"desk": ["Billing", None, "new", "account"], "size": [7, 1e9, "5.5", None]}


def examples(nlp, seed):
    found = pipelines.examples(nlp, 90, seed=seed)
    for i, example in enumerate(found):
        label = max(cats := example.reference.cats, key=cats.get)
        example.reference.user_data["features"] = {
            "desk": label,
            "size": ord(label[0]) - 94 + i / len(found),
        }
    return found


if __name__ == "__main__":
    folder, nlp = Path(sys.argv[1]), spacy.blank("xx")
    embed = arch("Embed", 2, width=6, learned_width=4, rows=50)
    model = arch("Classifier", 2, embed=embed, encode=arch("BiLSTM", 2, width=6))
    pipe = nlp.add_pipe("neural_textcat", config={"model": model, "precision": 0.8})
    pipelines.trained(nlp, 10, data=examples(nlp, 0))
    pipe.fit_topics(examples(nlp, 0))
    pipe.calibrate(examples(nlp, 1))
    folder.mkdir()
    shareable(nlp).to_disk(folder / "pipeline")
    scores = load(export(nlp, folder / "model.ncls")).scores(TEXTS, features=FEATURES)
    srsly.write_json(folder / "scores.json", scores.astype(float).tolist())
