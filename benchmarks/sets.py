"""The data sets of the benchmarks, as folders under corpus/."""

import random
from collections import Counter
from pathlib import Path

import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .runs import corpus

SAMPLE_ROWS = 600
SAMPLED = f"-{SAMPLE_ROWS}"
# The dev and test rows that are held out of each set from NLTK's data.
LONG = {"movies": (300, 400), "reuters": (400, 500)}

Rows = list[tuple[str, str | list[str]]]


def file(name: str, split: str) -> Path:
    return Path("corpus", name, f"{split}.jsonl")


def read(name: str, split: str) -> Rows:
    return [(row["text"], row["label"]) for row in srsly.read_jsonl(file(name, split))]


def read_docs(name: str, split: str) -> list[Doc]:
    return list(DocBin().from_disk(corpus(name, split)).get_docs(Vocab()))


def prepare(name: str, nltk_data: Path | None) -> None:
    """Write the set's splits as JSONL, which is how a user would bring them."""
    if file(name, "test").exists():
        return
    if name.endswith(SAMPLED):
        whole = name.removesuffix(SAMPLED)
        prepare(whole, nltk_data)
        splits = {split: read(whole, split) for split in ("train", "dev", "test")}
        splits["train"] = random.Random(0).sample(splits["train"], SAMPLE_ROWS)
    elif name in LONG:
        if nltk_data is None:
            raise SystemExit(f"{name} needs --nltk-data.")
        splits = _long(name, nltk_data / "corpora")
    else:
        splits = {split: _converted(name, split) for split in ("train", "dev", "test")}
    file(name, "test").parent.mkdir(parents=True, exist_ok=True)
    for split, rows in splits.items():
        records = ({"text": text, "label": label} for text, label in rows)
        srsly.write_jsonl(file(name, split), records)


def _converted(name: str, split: str) -> Rows:
    docs = read_docs(name, split)
    rows = [(doc.text, [x for x in doc.cats if doc.cats[x]]) for doc in docs]
    exclusive = all(len(labels) == 1 for _, labels in rows)
    return [(text, labels[0] if exclusive else labels) for text, labels in rows]


def _long(name: str, corpora: Path) -> dict[str, Rows]:
    rows: Rows
    if name == "movies":
        files = sorted(corpora.glob("movie_reviews/*/*.txt"))
        rows = [(path.read_text("latin-1").strip(), path.parent.name) for path in files]
    else:
        folder = corpora / "reuters"
        index = map(str.split, (folder / "cats.txt").read_text("ascii").splitlines())
        # Two topics would otherwise be two thirds of the stories.
        single = [x for x in index if len(x) == 2 and x[1] not in ("earn", "acq")]
        counts = Counter(topic for _, topic in single)
        rows = [
            (" ".join((folder / story).read_text("latin-1").split()), topic)
            for story, topic in single
            if counts[topic] >= 10
        ]
    random.Random(0).shuffle(rows)
    dev, test = LONG[name]
    return {
        "train": rows[dev + test :],
        "dev": rows[:dev],
        "test": rows[dev : dev + test],
    }
