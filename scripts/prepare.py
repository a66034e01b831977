"""Turn a downloaded data set into corpus/NAME/{train,dev,test}.spacy.

Only each set's own oddities and splits are here. `neuralcls convert` does the rest.
"""

import csv
import hashlib
import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import srsly
import typer

from spacy_neuralcls.data.formats.detection import Format
from spacy_neuralcls.data.formats.treebank import TreeLabels
from spacy_neuralcls.trees import Constituent, Tree, format_tree, parse_trees
from spacy_neuralcls.workflows.convert import convert

DOWNLOADS = Path("assets/downloads")
SPLITS = ("train", "dev", "test")
POLARITY = {"0": "negative", "1": "negative", "3": "positive", "4": "positive"}
GUM_CHECKSUM = "19a3ce169e9f96b0e34403e7c5718765"
# GUM's texts of these genres are under CC BY. Some others forbid commercial use.
OPEN_GENRES = ("academic", "court", "interview", "news")

# The text of each split's file.
Splits = dict[str, str]
Rows = list[tuple[str, str]]


def read_asset(name: str, encoding: str = "utf-8") -> str:
    """`spacy project assets` keeps a file whose checksum is wrong, so check here."""
    path = DOWNLOADS / name
    if not path.exists():
        raise SystemExit(f"{path} is missing. Run: python -m spacy project assets")
    verify(path, path.read_bytes(), asset(name)["checksum"])
    return path.read_text(encoding)


def asset(name: str) -> dict[str, str]:
    assets = srsly.read_yaml("project.yml")["assets"]
    return next(a for a in assets if Path(a["dest"]) == DOWNLOADS / name)


def verify(path: Path, content: bytes, expected: str) -> None:
    actual = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if actual != expected:
        raise SystemExit(
            f"{path} has the checksum {actual}, not {expected}. Delete it and run: "
            "python -m spacy project assets"
        )


def lines(text: str) -> list[str]:
    # str.splitlines would also split at separators that occur inside texts.
    return text.rstrip("\n").split("\n")


def as_jsonl(rows: Sequence[tuple[str, object]]) -> str:
    return "\n".join(srsly.json_dumps({"text": t, "label": x}) for t, x in rows)


def with_dev(train: Rows, test: Rows) -> Splits:
    """Hold out every tenth training row, starting with the first."""
    rest = [row for i, row in enumerate(train) if i % 10]
    return dict(zip(SPLITS, map(as_jsonl, (rest, train[::10], test)), strict=True))


def sst5() -> Splits:
    return {split: read_asset(f"sst/{split}.txt") for split in SPLITS}


def sst2() -> Splits:
    def polar(tree: Tree) -> str:
        nodes = tuple(
            Constituent(start, end, POLARITY.get(label, "neutral"))
            for start, end, label in tree.constituents
        )
        return format_tree(Tree(tree.words, nodes))

    return {
        split: "\n".join(polar(t) for t in parse_trees(text) if t.label in POLARITY)
        for split, text in sst5().items()
    }


def trec() -> Splits:
    def rows(name: str) -> Rows:
        pairs = (line.split(" ", 1) for line in lines(read_asset(name, "latin-1")))
        return [(text, label.split(":")[0]) for label, text in pairs]

    return with_dev(rows("trec/TREC.train"), rows("trec/TREC.test"))


def banking77() -> Splits:
    def rows(name: str) -> Rows:
        table = csv.DictReader(read_asset(name).splitlines(keepends=True))
        return [(row["text"], row["category"]) for row in table]

    return with_dev(rows("banking77/train.csv"), rows("banking77/test.csv"))


def emotions(split: str) -> list[tuple[str, list[str]]]:
    names = lines(read_asset("goemotions/labels.txt"))
    table = (x.split("\t") for x in lines(read_asset(f"goemotions/{split}.tsv")))
    return [
        (text, sorted({names[int(i)] for i in ids.split(",")}))
        for text, ids, _ in table
    ]


def emotion7() -> Splits:
    return {
        split: as_jsonl([(text, x[0]) for text, x in emotions(split) if len(x) == 1])
        for split in SPLITS
    }


def emotion7_multi() -> Splits:
    return {split: as_jsonl(emotions(split)) for split in SPLITS}


def ewt() -> Splits:
    return {split: read_asset(f"ewt/en_ewt-ud-{split}.conllu") for split in SPLITS}


def gum_documents() -> dict[str, list[str]]:
    """List each split's documents, but not Reddit's, whose words are not published."""
    _, *parts = re.split(r"^## (\w+)$", read_asset("gum/splits.md"), flags=re.MULTILINE)
    listed = dict(zip(parts[::2], parts[1::2], strict=True))
    found = {s: re.findall(r"GUM_(?!reddit)\w+", listed[s]) for s in SPLITS}
    content = "".join(map(gum_split, found.values())).encode()
    verify(DOWNLOADS / "gum/const", content, GUM_CHECKSUM)
    return found


def gum() -> Splits:
    return {split: gum_split(names) for split, names in gum_documents().items()}


def gum_open() -> Splits:
    """Train on the genres that allow any use, and keep the other genres' dev trees."""
    train, dev, test = gum_documents().values()
    learned = [name for name in train + dev if name.split("_")[1] in OPEN_GENRES]
    others = [name for name in dev if name not in learned]
    return dict(zip(SPLITS, map(gum_split, (learned, others, test)), strict=True))


def gum_split(documents: list[str]) -> str:
    return "\n".join(map(gum_trees, documents))


def gum_trees(document: str) -> str:
    # A project's git asset cannot name a commit, so the files are fetched here.
    path = DOWNLOADS / "gum" / "const" / f"{document}.ptb"
    if not path.exists():
        url = asset("gum/splits.md")["url"].replace("splits.md", f"const/{path.name}")
        print(f"Downloading {url}")
        with urlopen(url, timeout=60) as response:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(response.read())
    return path.read_text("utf-8")


SETS: dict[str, tuple[Callable[[], Splits], Format, TreeLabels | None]] = {
    "sst5": (sst5, "trees", "classes"),
    "sst2": (sst2, "trees", "classes"),
    "trec": (trec, "jsonl", None),
    "banking77": (banking77, "jsonl", None),
    "emotion7": (emotion7, "jsonl", None),
    "emotion7-multi": (emotion7_multi, "jsonl", None),
    "ewt": (ewt, "conllu", None),
    "gum": (gum, "trees", "syntax"),
    "gum-open": (gum_open, "trees", "syntax"),
}


def main(name: str) -> None:
    """Convert one data set. Run this from the project's folder."""
    if name not in SETS:
        raise SystemExit(
            f"There is no data set {name!r}. Choose from: {', '.join(SETS)}"
        )
    read_splits, format, labels = SETS[name]
    convert_split = partial(convert, format=format, tree_labels=labels, force=True)
    with tempfile.TemporaryDirectory() as folder:
        for split, text in read_splits().items():
            source = Path(folder, split)
            source.write_text(text, "utf-8")
            convert_split(source, Path("corpus", name, f"{split}.spacy"))


if __name__ == "__main__":
    typer.run(main)
