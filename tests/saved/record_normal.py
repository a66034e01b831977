"""Save a tiny pipeline that reads normal forms, with assigned thresholds and checksums.

python -m tests.saved.record_normal tests/saved/NAME
"""

import sys
from pathlib import Path

import spacy

from spacy_neuralcls.components.tokenizer import NAME_V2
from spacy_neuralcls.data.files.outputs import write_manifest
from spacy_neuralcls.models.saving import shareable
from tests.saved.record import record
from tests.support import pipelines
from tests.support.pipelines import arch


def build():
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": {"@tokenizers": NAME_V2}}})
    embed = arch("Embed", 2, width=6, learned_width=4, rows=50)
    encode = arch("RNN", width=6)
    tok2vec = arch("Tok2Vec", embed=embed, encode=encode, normalize=True)
    nlp.add_pipe("tagger", config={"model": pipelines.head("tagger", tok2vec)})
    model = arch("Perceptron", buckets=256, normalize=True)
    nlp.add_pipe("textcat", config={"model": model})
    model = arch("Classifier", 2, embed=embed, encode=encode)
    pipe = nlp.add_pipe("neural_textcat", config={"model": model})
    pipelines.trained(nlp, 10)
    pipe.calibrate(pipelines.examples(nlp, seed=1))
    pipe.thresholds["billing"] = 0.25
    return nlp


if __name__ == "__main__":
    folder, nlp = Path(sys.argv[1]), build()
    shareable(nlp).to_disk(folder)
    record(folder, nlp)
    write_manifest(folder)
