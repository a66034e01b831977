"""The configs of `spacy init config`, with only the model swapped for ours.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.drop_in
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import typer
from spacy.cli.init_config import init_config
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Config

from spacy_neuralcls.training.archs import layer

from .report import write_table
from .runs import Scores, cached, corpus

PAGE = Path("docs/configs.md")
STOCK = "spaCy's"
# Each encoder's default width, which a listener must be told.
WIDTHS = {"MLP": 256, "CNN": 384, "BiLSTM": 256, "TreeLSTM": 160}
# Each set's component, and its score.
SETS = {
    "trec": ("textcat", "cats_micro_f"),
    "emotion7-multi": ("textcat_multilabel", "cats_macro_auc"),
    "ewt": ("tagger", "tag_acc"),
}
EARLY_STEPS, STEPS = 200, 1200
DEV_TEXTS = 1000


def make_config(name: str, encoder: str) -> Config:
    factory, _ = SETS[name]
    config = init_config(lang="en", pipeline=[factory], optimize="efficiency")
    components = config["components"]
    if encoder != STOCK and factory == "tagger":
        components["tok2vec"]["model"] = layer("Tok2Vec", encode=layer(encoder))
        components["tagger"]["model"]["tok2vec"]["width"] = WIDTHS[encoder]
    elif encoder != STOCK:
        components[factory]["model"] = layer("Classifier", encode=layer(encoder))
    if encoder == "TreeLSTM":
        components["tree_builder"] = {"factory": "tree_builder"}
        config["nlp"]["pipeline"].insert(0, "tree_builder")
        config["training"]["annotating_components"] = ["tree_builder"]
    for split in ("train", "dev"):
        config["paths"][split] = str(corpus(name, split))
        config["corpora"][split]["gold_preproc"] = factory == "tagger"
    config["corpora"]["dev"]["limit"] = DEV_TEXTS
    config["training"] |= {"max_steps": STEPS, "eval_frequency": EARLY_STEPS}
    return config


def measure(name: str, encoder: str) -> Scores:
    """The dev score at each evaluation, by its step."""
    config = make_config(name, encoder)
    logger = {"@loggers": "spacy_neuralcls.ProgressLogger.v1", "score": SETS[name][1]}
    config["training"]["logger"] = logger
    nlp, _ = train(init_nlp(config))
    curve = nlp.meta["neuralcls"]["curve"]
    return {str(point["step"]): point["score"] for point in curve}


def cells(encoder: str) -> Iterable[str]:
    for name in SETS:
        key = f"drop_in_{name}_{'stock' if encoder == STOCK else encoder}"
        scores = cached(key, partial(measure, name, encoder))
        early, best = scores[str(EARLY_STEPS)], max(scores.values())
        yield f"{100 * early:.1f}, {100 * best:.1f}"


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    rows = [[encoder, *cells(encoder)] for encoder in (STOCK, *WIDTHS)]
    header = [f"`{factory}`, {name}" for name, (factory, _) in SETS.items()]
    write_table("drop-in", ["", *header], rows, PAGE)


if __name__ == "__main__":
    typer.run(main)
