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
    return {
        name: np.vstack(pipe.model.predict(docs)).astype(float).round(6).tolist()
        for name, pipe in nlp.pipeline
        if name != "tree_builder"
    }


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
        model = pipelines.head("tagger", pipelines.network("Tok2Vec", encoder, **small))
        nlp.add_pipe("tagger", f"tagger_{encoder}", config={"model": model})
    return pipelines.trained(nlp, 10)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    nlp = build()
    nlp.to_disk(folder)
    srsly.write_json(folder / "outputs.json", outputs(nlp), indent=0)
