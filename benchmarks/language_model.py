"""`neural_lm` beside a Kneser-Ney trigram, and as the start of a classifier.

Run it from the project's folder: python -m benchmarks.language_model
"""

import random
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

import spacy
import srsly
from spacy.tokens import Doc, DocBin
from spacy.training import PlainTextCorpus
from spacy.vocab import Vocab

from spacy_neuralcls.workflows.evaluate import evaluate
from spacy_neuralcls.workflows.train import train

from . import kneser_ney
from .report import write_table
from .runs import RESULTS, VECTORS, run

PAGE = Path("docs/language_model.md")
SPLITS = ("train", "dev", "test")
TEXT_SET = "ewt"
LABELLED_SETS = ("banking77", "sst2")
LABELLED_ROWS = 500
SEEDS = (0, 1, 2)

Scores = dict[str, Any]


def cached(name: str, measure: Callable[[], Scores]) -> Scores:
    path = RESULTS / f"lm_{name}.json"
    if not path.exists():
        srsly.write_json(path, measure())
    return srsly.read_json(path)


def corpus(name: str, split: str) -> Path:
    path = Path("corpus", name, f"{split}.spacy")
    if not path.exists():
        run("scripts.prepare", [name], RESULTS / "convert.log")
    return path


def read(name: str, split: str) -> list[Doc]:
    return list(DocBin().from_disk(corpus(name, split)).get_docs(Vocab()))


def write_texts(docs: list[Doc], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(doc.text.split()) + "\n" for doc in docs), "utf-8")
    return path


def train_model(folder: Path, *options: str) -> Scores:
    """Trains on the folder's train.txt and dev.txt, and returns the cost."""
    arguments = ["train", "configs/lm.cfg", "--output", str(folder), *options]
    for split in SPLITS[:2]:
        arguments += [f"--paths.{split}", str(folder / f"{split}.txt")]
    return run("spacy", arguments, RESULTS / f"{folder.name}.log")


def model_folder(name: str) -> Path:
    return Path("training", f"lm_{name}")


def neural(name: str, *options: str) -> Scores:
    folder = model_folder(name)
    for split in SPLITS:
        write_texts(read(TEXT_SET, split), folder / f"{split}.txt")
    cost = train_model(folder, *options)
    nlp = spacy.load(folder / "model-best")
    test = nlp.evaluate(PlainTextCorpus(folder / "test.txt")(nlp))
    return cost | {
        "dev": nlp.meta["performance"]["lm_perplexity"],
        "test": test["lm_perplexity"],
        "unknown": test["lm_unknown"],
    }


def trigram(folder: Path) -> Scores:
    """On the tokens and the vocabulary of the model in `folder`."""
    nlp = spacy.load(folder / "model-best")
    words = [word.lower() for word in nlp.get_pipe("neural_lm").words]  # type: ignore[attr-defined]
    train, dev, test = (
        [
            [token.lower_ for token in example.predicted if not token.is_space]
            for example in PlainTextCorpus(folder / f"{split}.txt")(nlp)
        ]
        for split in SPLITS
    )
    return kneser_ney.perplexities(train, dev, test, words) | {"words": len(words)}


def pretrain(name: str) -> Scores:
    """On the text of the training rows alone, with a twentieth held out."""
    folder, docs = model_folder(name), read(name, "train")
    write_texts([doc for i, doc in enumerate(docs) if i % 20], folder / "train.txt")
    write_texts(docs[::20], folder / "dev.txt")
    return train_model(folder)


def classify(name: str, seed: int, vectors: Path | None) -> Scores:
    """`neuralcls train` with its defaults. The seed also chooses the rows."""
    folder = model_folder(f"{name}_classifier")
    folder.mkdir(parents=True, exist_ok=True)
    rows = random.Random(seed).sample(read(name, "train"), LABELLED_ROWS)
    srsly.write_jsonl(
        folder / "rows.jsonl",
        ({"text": d.text, "label": max(d.cats, key=d.cats.__getitem__)} for d in rows),
    )
    training = train(
        folder / "rows.jsonl", folder, vectors=vectors, seed=seed, force=True
    )
    scores = evaluate(training.nlp, corpus(name, "test")).scores
    return {"accuracy": scores["cats_accuracy"]}


def perplexity_table() -> None:
    plain = cached("plain", lambda: neural("plain"))
    peer = cached("trigram", lambda: trigram(model_folder("plain")))
    started = cached("vectors", lambda: neural("vectors", "--paths.vectors", VECTORS))
    results = {
        f"Kneser-Ney trigram, discount {peer['discount']}": peer,
        "`neural_lm`": plain,
        f"`neural_lm`, from `{VECTORS}`": started,
    }
    rows = [
        [
            title,
            f"{r['dev']:.1f}",
            f"{r['test']:.1f}",
            f"{r['seconds']:.0f}" if "seconds" in r else "",
        ]
        for title, r in results.items()
    ]
    corner = f"{peer['words']:,} words; {plain['unknown']:.1%} of test words unknown"
    write_table("perplexity", [corner, "Dev", "Test", "CPU seconds"], rows, PAGE)


def transfer_row(name: str) -> list[str]:
    def accuracy(seed: int, kind: str, vectors: Path | None) -> float:
        scores = cached(f"{name}_{kind}_{seed}", lambda: classify(name, seed, vectors))
        return 100 * scores["accuracy"]

    cached(name, lambda: pretrain(name))
    plain = [accuracy(seed, "plain", None) for seed in SEEDS]
    helped = [accuracy(s, "lm", model_folder(name) / "model-best") for s in SEEDS]
    changes = ", ".join(f"{b - a:+.1f}" for a, b in zip(plain, helped, strict=True))
    return [name, f"{mean(plain):.1f}", f"{mean(helped):.1f}", changes]


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    RESULTS.mkdir(parents=True, exist_ok=True)
    perplexity_table()
    header = ["", "No vectors", "With the embeddings", "Change for each seed"]
    write_table("transfer", header, map(transfer_row, LABELLED_SETS), PAGE)


if __name__ == "__main__":
    main()
