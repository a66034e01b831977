"""The data sets of the benchmarks, as folders under corpus/."""

import random
from collections import Counter
from pathlib import Path

import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .runs import corpus

# The training rows of each label in a small set. "trec-few" has the first ones, and
# "trec-few1" a random sample with the seed 1.
FEW_ROWS = {"banking77": 10, "trec": 40, "sst2": 100, "emotion7": 50}
SAMPLES = ("1", "2", "3")
# Sentences of a Brazilian newspaper by section: labelled, unlabelled and test rows.
PORTUGUESE, PORTUGUESE_ROWS = "folha", (400, 4000, 2000)
# So many of its sentences, from other files than the test rows, pretrain a base.
PRETRAINING_ROWS = 12_000
# "labels-2000" has so many made-up labels, with this many rows each.
LABEL_ROWS = 5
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
    whole, is_few, sample = name.partition("-few")
    if is_few:
        prepare(whole, nltk_data)
        splits = _few(whole, sample)
    elif name.startswith("labels-"):
        prepare("sst5", nltk_data)
        splits = _many_labels(int(name.removeprefix("labels-")))
    elif name in (*LONG, PORTUGUESE):
        if nltk_data is None:
            raise SystemExit(f"{name} needs --nltk-data.")
        corpora = nltk_data / "corpora"
        splits = _long(name, corpora) if name in LONG else _portuguese(corpora)
    else:
        splits = {split: _converted(name, split) for split in ("train", "dev", "test")}
    file(name, "test").parent.mkdir(parents=True, exist_ok=True)
    for split, rows in splits.items():
        records = ({"text": text, "label": label} for text, label in rows)
        srsly.write_jsonl(file(name, split), records)


def _few(whole: str, sample: str) -> dict[str, Rows]:
    """The other training rows are "unlabelled". Only their texts may be used."""
    rows = read(whole, "train")
    kept: Rows = []
    others: Rows = []
    if sample:
        random.Random(int(sample)).shuffle(rows)
    counts: Counter = Counter()
    for text, label in rows:
        counts[label] += 1
        (kept if counts[label] <= FEW_ROWS[whole] else others).append((text, label))
    # In their first order, the texts could be grouped by label.
    random.Random(0).shuffle(others)
    held_out = {split: read(whole, split) for split in ("dev", "test")}
    unlabelled: Rows = [(text, "") for text, _ in others]
    return {"train": kept, "unlabelled": unlabelled} | held_out


def _many_labels(count: int) -> dict[str, Rows]:
    """Each label has four words. A row has two of them among eight common ones."""
    rng = random.Random(0)
    tokens = " ".join(text for text, _ in read("sst5", "train")).lower().split()
    words = sorted(set(filter(str.isalpha, tokens)))
    topics = [rng.sample(words, 4) for _ in range(count)]

    def row(label: int) -> tuple[str, str]:
        text = rng.sample(topics[label], 2) + rng.choices(tokens, k=8)
        return " ".join(rng.sample(text, len(text))), f"label {label}"

    return {
        "train": [row(label) for label in range(count) for _ in range(LABEL_ROWS)],
        "test": [row(rng.randrange(count)) for _ in range(1000)],
    }


def _portuguese(corpora: Path) -> dict[str, Rows]:
    """Test sentences are from other days' files than the rest."""
    rng, (labelled, unlabelled, test) = random.Random(0), PORTUGUESE_ROWS
    sides: tuple[Rows, Rows] = [], []
    for i, path in enumerate(sorted(corpora.glob("mac_morpho/*.txt"))):
        words = (line.rpartition("_")[0] for line in path.read_text("latin-1").split())
        for sentence in " ".join(words).split(" . "):
            if 8 <= len(sentence.split()) <= 60:
                sides[i % 3 == 0].append((f"{sentence} .", path.name[:2]))
    rest = rng.sample(sides[0], labelled + unlabelled)
    test_rows = rng.sample(sides[1], test)
    plain = rng.sample(sides[0], PRETRAINING_ROWS)
    return {
        "pretraining": [(text, "") for text, _ in plain],
        "train": rest[:labelled],
        "unlabelled": [(text, "") for text, _ in rest[labelled:]],
        "test": test_rows,
    }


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
