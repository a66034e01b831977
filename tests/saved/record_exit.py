"""Save a tiny pipeline with an early exit, and its file.

python -m tests.saved.record_exit tests/saved/FOLDER
"""

import random
import sys
from pathlib import Path

import spacy
import srsly
from thinc.api import fix_random_seed

from spacy_neuralcls.workflows.export import export
from tests.support import pipelines
from tests.support.pipelines import CUES, FILLERS, arch


def rows(count, seed):
    """A third of the texts have two cues. Only their order tells the label."""
    rng = random.Random(seed)
    for i in range(count):
        words = rng.choices(FILLERS, k=4) + rng.sample([*CUES], 1 if i % 3 else 2)
        rng.shuffle(words)
        label = [CUES[word] for word in words if word in CUES][-1]
        yield " ".join(words), {name: float(name == label) for name in CUES.values()}


def build():
    fix_random_seed(0)
    nlp = spacy.blank("xx")
    embed = arch("Embed", 2, width=8, learned_width=8, rows=200)
    model = arch("Classifier", 2, embed=embed, encode=arch("BiLSTM", 2, width=16))
    pipe = nlp.add_pipe("neural_textcat", config={"model": model})
    pipelines.trained(nlp, 60, data=pipelines.annotated(nlp, [*rows(300, 0)]))
    pipe.calibrate(pipelines.annotated(nlp, [*rows(600, 1)]))
    return nlp


if __name__ == "__main__":
    folder, nlp = Path(sys.argv[1]), build()
    folder.mkdir()
    nlp.to_disk(folder / "pipeline")
    export(nlp, folder / "model.ncls")
    texts = [text for text, _ in rows(12, 2)]
    scores = pipelines.scores(nlp, texts).round(6).tolist()
    srsly.write_json(
        folder / "scores.json", {"texts": texts, "scores": scores}, indent=0
    )
