"""`neural_lm` beside a Kneser-Ney trigram, and as the start of a classifier.

Run it from the project's folder: python -m benchmarks.language_model
"""

import random
from pathlib import Path
from statistics import mean

import spacy
import srsly
from spacy.tokens import Doc
from spacy.training import PlainTextCorpus

from spacy_neuralcls.workflows.evaluate import evaluate
from spacy_neuralcls.workflows.train import train

from . import kneser_ney
from .report import write_table
from .runs import Scores, cached, corpus, train_config
from .sets import read_docs

PAGE = Path("docs/language_model.md")
SPLITS = ("train", "dev", "test")
TEXT_SET = "ewt"
LABELLED_SETS = ("banking77",)
LABELLED_ROWS = 500
PRETRAIN_STEPS = 9000
SEEDS = (0, 1, 2)


def write_texts(docs: list[Doc], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(doc.text.split()) + "\n" for doc in docs), "utf-8")
    return path


def train_model(folder: Path, *options: str) -> Scores:
    """Trains on the folder's train.txt and dev.txt, and returns the cost."""
    return train_config("configs/lm.cfg", folder, folder, *options, suffix="txt")


def model_folder(name: str) -> Path:
    return Path("training", f"lm_{name}")


def neural(name: str) -> Scores:
    folder = model_folder(name)
    for split in SPLITS:
        write_texts(read_docs(TEXT_SET, split), folder / f"{split}.txt")
    cost = train_model(folder)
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
    folder, docs = model_folder(name), read_docs(name, "train")
    write_texts([doc for i, doc in enumerate(docs) if i % 20], folder / "train.txt")
    write_texts(docs[::20], folder / "dev.txt")
    return train_model(folder, "--training.max_steps", str(PRETRAIN_STEPS))


def classify(name: str, seed: int, vectors: Path | None) -> Scores:
    """`neuralcls train` with its defaults. The seed also chooses the rows."""
    folder = model_folder(f"{name}_classifier")
    folder.mkdir(parents=True, exist_ok=True)
    rows = random.Random(seed).sample(read_docs(name, "train"), LABELLED_ROWS)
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
    plain = cached("lm_plain", lambda: neural("plain"))
    peer = cached("lm_trigram", lambda: trigram(model_folder("plain")))
    results = {
        f"Kneser-Ney trigram, discount {peer['discount']}": peer,
        "`neural_lm`": plain,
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
        scores = cached(
            f"lm_{name}_{kind}_{seed}", lambda: classify(name, seed, vectors)
        )
        return 100 * scores["accuracy"]

    cached(f"lm_{name}", lambda: pretrain(name))
    plain = [accuracy(seed, "plain", None) for seed in SEEDS]
    helped = [accuracy(s, "lm", model_folder(name) / "model-best") for s in SEEDS]
    changes = ", ".join(f"{b - a:+.1f}" for a, b in zip(plain, helped, strict=True))
    return [name, f"{mean(plain):.1f}", f"{mean(helped):.1f}", changes]


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    perplexity_table()
    header = ["", "No vectors", "With the embeddings", "Change for each seed"]
    write_table("transfer", header, map(transfer_row, LABELLED_SETS), PAGE)


if __name__ == "__main__":
    main()
