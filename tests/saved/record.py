"""Save a tiny pipeline with every architecture, and its outputs, for a new format.

python -m tests.saved.record tests/saved/NAME

`record_engine.py` does the same for the `.v2` layers and for `model.ncls`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import spacy
import srsly

from spacy_neuralcls.workflows.shrink import shrink
from tests.support import pipelines, treebank

TEXTS = ["my parcel is LATE", "Invoice", f"new password (again): {'x' * 30}{'é' * 30}"]


def outputs(nlp):
    """Each trained component's outputs for TEXTS."""
    docs = list(nlp.pipe(TEXTS))
    found = {}
    for name, pipe in nlp.pipeline:
        if name.startswith("neural_textcat"):
            found[name] = pipe.predict(docs).round(6).tolist()
            found[f"{name} thresholds"] = [*pipe.thresholds.values()]
        elif name == "neural_lm":
            found[name] = [token._.surprisal for doc in docs for token in doc]
        elif name == "constituency_parser":
            spans = [span for doc in docs for span in doc.spans[pipe.spans_key]]
            labels = ["ROOT", *pipe.labels]
            found[name] = [[s.start, s.end, labels.index(s.label_)] for s in spans]
        elif name != "tree_builder":
            rows = np.vstack(pipe.model.predict(docs))
            found[name] = rows.astype(float).round(6).tolist()
    return found


def build():
    nlp = spacy.blank("xx")
    nlp.add_pipe("tree_builder", config={"overwrite": False})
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
    model = pipelines.arch("Perceptron", buckets=256)
    nlp.add_pipe("textcat", "textcat_Perceptron", config={"model": model})
    model = pipelines.arch("LanguageModel", embed_width=4, width=6, shortlist=5)
    nlp.add_pipe("neural_lm", config={"model": model})
    for task in ("textcat", "multilabel", "regression"):
        # This table is large enough for shrink to quantize.
        small["embed"] = embed | {"rows": 1024}
        model = pipelines.network("Classifier", "BiLSTM", **small)
        config = {"model": model, "task": task}
        if task != "regression":
            config |= {"precision": 0.9, "class_weights": "balanced"}
        nlp.add_pipe("neural_textcat", f"neural_textcat_{task}", config=config)
    pipelines.trained(nlp, 10)
    for _, pipe in nlp.pipeline[-3:]:
        pipe.calibrate(pipelines.examples(nlp, seed=1))
    parser = spacy.blank("xx", vocab=nlp.vocab)
    tok2vec = pipelines.network("Tok2Vec", "BiLSTM", embed=embed)
    treebank.add_parser(parser, tok2vec)
    nlp.add_pipe("constituency_parser", source=treebank.train(parser), first=True)
    return nlp


def record(folder, nlp):
    srsly.write_json(folder / "outputs.json", outputs(nlp), indent=0)


if __name__ == "__main__":
    folder, nlp = Path(sys.argv[1]), build()
    folder.mkdir()
    nlp.to_disk(folder)
    record(folder, nlp)
    for name in set(nlp.pipe_names) - {"neural_textcat_textcat"}:
        nlp.remove_pipe(name)
    with tempfile.TemporaryDirectory() as whole:
        nlp.to_disk(whole)
        shrink(whole, shrunk := folder.with_name(f"{folder.name}_shrunk"))
    record(shrunk, spacy.load(shrunk))
