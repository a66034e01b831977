"""The data sets of the benchmarks, as files and as rows."""

import os
import random
import shutil
from collections import Counter
from pathlib import Path

import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .runs import Scores, kept, run_module

NLTK_CORPORA = Path(os.environ.get("NLTK_DATA", Path.home() / "nltk_data"), "corpora")
WHOLE = ("sst5", "sst2", "trec", "banking77", "emotion7")
# The dev and test rows that are held out of each set from NLTK's data.
LONG = {"movies": (300, 400), "reuters": (400, 500)}
# The training rows of each label in a small set. "trec-few1" is sampled with seed 1.
FEW_ROWS = {"banking77": 10, "trec": 40, "sst2": 100, "emotion7": 50}
SAMPLES = (1, 2, 3)
SPLITS = ("train", "dev", "test")

Rows = list[tuple[str, str]]


def samples(name: str) -> list[str]:
    """Name the small sets that are drawn from a whole one."""
    return [f"{name}-few{seed}" for seed in SAMPLES]


def corpus(name: str, split: str) -> Path:
    """Give the `.spacy` file of a set that `scripts/prepare.py` knows."""
    return convert(name).folder / f"{split}.spacy"


def file(name: str, split: str) -> Path:
    """Give a split as JSONL, which is how a user would bring it."""
    return write_rows(name).folder / f"{split}.jsonl"


def read(name: str, split: str) -> Rows:
    return [(row["text"], row["label"]) for row in srsly.read_jsonl(file(name, split))]


def texts(name: str, *splits: str) -> list[str]:
    return [text for split in splits for text, _ in read(name, split)]


def read_docs(name: str, split: str) -> list[Doc]:
    return list(DocBin().from_disk(corpus(name, split)).get_docs(Vocab()))


@kept
def convert(folder: Path, name: str) -> Scores:
    cost = run_module(folder, "scripts.prepare", name)
    shutil.copytree(Path("corpus", name), folder, dirs_exist_ok=True)
    return cost


@kept
def write_rows(folder: Path, name: str) -> Scores:
    whole, is_few, seed = name.partition("-few")
    if is_few:
        splits = _few(whole, int(seed))
    elif name in LONG:
        splits = _long(name)
    else:
        splits = {split: _converted(name, split) for split in SPLITS}
    for split, rows in splits.items():
        records = ({"text": text, "label": label} for text, label in rows)
        srsly.write_jsonl(folder / f"{split}.jsonl", records)
    return {split: len(rows) for split, rows in splits.items()}


def _few(whole: str, seed: int) -> dict[str, Rows]:
    """Draw some rows of each label, and leave the others' texts as "unlabelled"."""
    rows = read(whole, "train")
    random.Random(seed).shuffle(rows)
    drawn: Rows = []
    others: Rows = []
    counts: Counter = Counter()
    for text, label in rows:
        counts[label] += 1
        if counts[label] <= FEW_ROWS[whole]:
            drawn.append((text, label))
        else:
            others.append((text, ""))
    held_out = {split: read(whole, split) for split in ("dev", "test")}
    return {"train": drawn, "unlabelled": others} | held_out


def _converted(name: str, split: str) -> Rows:
    docs = read_docs(name, split)
    return [(doc.text, max(doc.cats, key=doc.cats.__getitem__)) for doc in docs]


def _long(name: str) -> dict[str, Rows]:
    if not NLTK_CORPORA.is_dir():
        raise SystemExit(f"{name} needs NLTK's data, unzipped. Set NLTK_DATA to it.")
    rows = _movies() if name == "movies" else _reuters()
    random.Random(0).shuffle(rows)
    dev, test = LONG[name]
    return {
        "train": rows[dev + test :],
        "dev": rows[:dev],
        "test": rows[dev : dev + test],
    }


def _movies() -> Rows:
    files = sorted(NLTK_CORPORA.glob("movie_reviews/*/*.txt"))
    return [(path.read_text("latin-1").strip(), path.parent.name) for path in files]


def _reuters() -> Rows:
    folder = NLTK_CORPORA / "reuters"
    index = map(str.split, (folder / "cats.txt").read_text("ascii").splitlines())
    # Two topics would otherwise be two thirds of the stories.
    single = [x for x in index if len(x) == 2 and x[1] not in ("earn", "acq")]
    counts = Counter(topic for _, topic in single)
    return [
        (" ".join((folder / story).read_text("latin-1").split()), topic)
        for story, topic in single
        if counts[topic] >= 10
    ]
