"""The config of `init-config --task ner` beside spaCy's, on CoNLL-2002's Spanish.

Run it from the project's folder: python -m benchmarks.ner ~/nltk_data
"""

from functools import partial
from pathlib import Path

import spacy
import typer
from spacy.cli.init_config import init_config as spacy_config
from spacy.tokens import DocBin
from spacy.training import Corpus
from spacy.training.converters import conll_ner_to_docs
from thinc.api import Config

from spacy_neuralcls.workflows.init_config import init_config

from .report import write_table
from .runs import Scores, cached, train_config
from .timing import piping, rates

PAGE = Path("docs/configs.md")
DATA = Path("corpus/conll2002")
FILES = {"train": "esp.train", "dev": "esp.testa", "test": "esp.testb"}


def prepare(nltk_data: Path) -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    for split, name in FILES.items():
        text = (nltk_data / "corpora/conll2002" / name).read_text("latin-1")
        docs = conll_ner_to_docs(text, n_sents=1, no_print=True)
        DocBin(docs=docs).to_disk(DATA / f"{split}.spacy")


def configs() -> dict[str, Config]:
    """Neither has vectors, and spaCy's gets as many steps as ours."""
    ours = init_config(task="ner", lang="es", corpus=DATA / "train.spacy")
    stock = spacy_config(lang="es", pipeline=["ner"], optimize="efficiency")
    for key in ("max_steps", "eval_frequency"):
        stock["training"][key] = ours["training"][key]
    return {"spacy init config": stock, "neuralcls init-config": ours}


def measure(config: Config, folder: Path) -> Scores:
    folder.mkdir(parents=True, exist_ok=True)
    config.to_disk(folder / "config.cfg", interpolate=False)
    cost = train_config(folder / "config.cfg", DATA, folder)
    nlp = spacy.load(folder / "model-best")
    return cost | {"test": nlp.evaluate(Corpus(DATA / "test.spacy")(nlp))["ents_f"]}


def main(nltk_data: Path) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    prepare(nltk_data)
    found, pipelines = {}, {}
    for title, config in configs().items():
        folder = Path("training", f"ner_{title.split()[0]}")
        found[title] = cached(folder.name, partial(measure, config, folder))
        pipelines[title] = piping(spacy.load(folder / "model-best"))
    nlp = spacy.blank("es")
    texts = (
        [eg.text for eg in Corpus(DATA / f"{s}.spacy")(nlp)] for s in ("dev", "test")
    )
    speed = rates(pipelines, *texts)
    rows = [
        [
            f"`{x}`",
            f"{100 * r['test']:.1f}",
            f"{r['seconds'] / 60:.0f}",
            f"{speed[x]:,.0f}",
        ]
        for x, r in found.items()
    ]
    header = ["", "Test F", "CPU minutes to train", "Sentences a second"]
    write_table("ner", header, rows, PAGE)


if __name__ == "__main__":
    typer.run(main)
