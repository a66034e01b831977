"""Save a tiny pipeline of the `.v2` layers, and its classifiers as files.

python -m tests.saved.record_engine tests/saved/PIPELINE tests/saved/FILES
"""

import sys
from pathlib import Path

import numpy as np
import spacy
import srsly

import spacy_neuralcls
from spacy_neuralcls.architectures.embed.own_vectors import create_drop_vectors
from spacy_neuralcls.components.tokenizer import NAME as TOKENIZER
from spacy_neuralcls.workflows.export import export
from tests.saved.record import TEXTS, record
from tests.support import pipelines
from tests.support.pipelines import arch

ENCODERS = {"textcat": "BiLSTM", "multilabel": "CNN", "regression": "MLP"}
ODD_TEXTS = ["", "  \uff50arcel\u2019s  cafe\u0301\u2014det!!!\n", "\u0130 :) a-b e.g."]


def build():
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": TOKENIZER}}})
    for row, word in zip(np.eye(3, dtype="f") + 0.5, pipelines.CUES, strict=True):
        nlp.vocab.set_vector(word, row)
    embed = arch("Embed", 2, width=6, learned_width=4, rows=50)
    tok2vec = arch("Tok2Vec", embed=embed, encode=arch("BiLSTM", 2, width=6))
    nlp.add_pipe("tagger", config={"model": pipelines.head("tagger", tok2vec)})
    for task, encoder in ENCODERS.items():
        own = embed | {"word_pairs": encoder == "MLP"}
        model = arch("Classifier", 2, embed=own, encode=arch(encoder, 2, width=6))
        config = {"model": model, "task": task}
        nlp.add_pipe("neural_textcat", f"neural_textcat_{task}", config=config)
    pipelines.trained(nlp, 10)
    for _, pipe in nlp.pipeline[1:]:
        pipe.calibrate(pipelines.examples(nlp, seed=1))
    return create_drop_vectors()(nlp)


if __name__ == "__main__":
    folder, files, nlp = *map(Path, sys.argv[1:]), build()
    folder.mkdir()
    nlp.to_disk(folder)
    record(folder, nlp)
    scores = {"texts": TEXTS + ODD_TEXTS}
    for task in ENCODERS:
        path = export(nlp, files / f"{task}.ncls", component=f"neural_textcat_{task}")
        rows = spacy_neuralcls.load(path).scores(scores["texts"])
        scores[task] = rows.astype(float).round(6).tolist()
    srsly.write_json(files / "scores.json", scores, indent=0)
