"""Save a tiny pipeline with every architecture, and its outputs, for a new format.

python -m tests.saved.record tests/saved/NAME
"""

import sys
from pathlib import Path

import numpy as np
import spacy
import srsly

from tests import pipelines

TEXTS = ["my parcel is LATE", "Invoice", f"new password (again): {'x' * 30}{'é' * 30}"]


def outputs(nlp):
    """Each trained component's outputs for TEXTS."""
    docs = list(nlp.pipe(TEXTS))
    found = {}
    for name, pipe in nlp.pipeline:
        if name.startswith("neural_textcat"):
            found[name] = pipe.predict(docs).round(6).tolist()
            found[f"{name} thresholds"] = [*pipe.thresholds.values()]
        elif name != "tree_builder":
            rows = np.vstack(pipe.model.predict(docs))
            found[name] = rows.astype(float).round(6).tolist()
    return found


def build():
    nlp = spacy.blank("xx")
    nlp.add_pipe("tree_builder")
    for row, word in zip(np.eye(3, dtype="f") + 0.5, pipelines.CUES, strict=True):
        nlp.vocab.set_vector(word, row)
    for i, encoder in enumerate(pipelines.ENCODERS):
        embed = pipelines.arch("Embed", learned_width=4, rows=50, word_pairs=i < 2)
        small = {"embed": embed, "encode": {"width": 6}}
        factory = "textcat_multilabel" if i % 2 else "textcat"
        model = pipelines.network("Classifier", encoder, **small)
        nlp.add_pipe(factory, f"{factory}_{encoder}", config={"model": model})
        if encoder in pipelines.TEXT_ONLY:
            continue
        model = pipelines.head("tagger", pipelines.network("Tok2Vec", encoder, **small))
        nlp.add_pipe("tagger", f"tagger_{encoder}", config={"model": model})
    for task in ("textcat", "multilabel", "regression"):
        model = pipelines.network("Classifier", "BiLSTM", **small)
        config = {"model": model, "task": task}
        if task != "regression":
            config |= {"precision": 0.9, "class_weights": "balanced"}
        nlp.add_pipe("neural_textcat", f"neural_textcat_{task}", config=config)
    pipelines.trained(nlp, 10)
    for _, pipe in nlp.pipeline[-3:]:
        pipe.calibrate(pipelines.examples(nlp, seed=1))
    return nlp


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    nlp = build()
    nlp.to_disk(folder)
    srsly.write_json(folder / "outputs.json", outputs(nlp), indent=0)
