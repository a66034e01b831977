"""Save a tiny base, a pipeline that started from it, and its classifiers as files.

python -m tests.saved.record_base tests/saved/PIPELINE tests/saved/FILES
"""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import spacy
import srsly
import torch

import spacy_neuralcls
from spacy_neuralcls.architectures.base.stored import Base
from spacy_neuralcls.components.textcat.ngrams import fitting
from spacy_neuralcls.components.tokenizer import NAME_V3
from spacy_neuralcls.nn.embed import Embed
from spacy_neuralcls.nn.rnn import BiLSTM
from tests.saved.record import TEXTS, record
from tests.support import pipelines
from tests.support.pipelines import arch

SIZES = {"width": 6, "learned_width": 4, "rows": 50}
WORDS = [*pipelines.CUES, *pipelines.FILLERS]
# The second keeps its n-grams' weights sparse.
DENSE_WEIGHTS = {"textcat": fitting.MAX_DENSE_WEIGHTS, "multilabel": 0}


def random_base():
    torch.manual_seed(0)
    modules = (
        Embed(vector_width=5, word_dropout=0, learn_rate_scale=1, **SIZES),
        BiLSTM(input_width=6, per_token=False, width=6, depth=1, pooling="max"),
        torch.nn.Linear(6, 3),
    )
    weights = ({k: v.numpy() for k, v in x.state_dict().items()} for x in modules)
    lexicon = np.random.default_rng(0).integers(-40, 40, (len(WORDS), 5), np.int8)
    return Base("xx", "none", WORDS, lexicon, *weights)


def build(base):
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": NAME_V3}}})
    embed = arch("Embed", 3, base=str(base), **SIZES)
    model = arch("Classifier", 2, embed=embed, encode=arch("BiLSTM", 2, width=6))
    for task in DENSE_WEIGHTS:
        config = {"model": model, "task": task}
        nlp.add_pipe("neural_textcat", f"neural_textcat_{task}", config=config)
    pipelines.trained(nlp, 10)
    for _, pipe in nlp.pipeline:
        with mock.patch.object(fitting, "MAX_DENSE_WEIGHTS", DENSE_WEIGHTS[pipe.task]):
            pipe.fit_ngrams(pipelines.examples(nlp))
        pipe.calibrate(pipelines.examples(nlp, seed=1))
    return nlp


if __name__ == "__main__":
    folder, files = map(Path, sys.argv[1:])
    folder.mkdir()
    random_base().save(folder / "base.npz")
    nlp = build(folder / "base.npz")
    nlp.to_disk(folder)
    record(folder, nlp)
    scores = {"texts": TEXTS}
    for task in DENSE_WEIGHTS:
        path, name = files / f"{task}.ncls", f"neural_textcat_{task}"
        spacy_neuralcls.export(nlp, path, component=name)
        scores[task] = spacy_neuralcls.load(path).scores(TEXTS).round(6).tolist()
    srsly.write_json(files / "scores.json", scores, indent=0)
