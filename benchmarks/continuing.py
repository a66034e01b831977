"""What `train --from` costs on the old test set: with new rows, and with a new label.

Run it from the project's folder: python -m benchmarks.continuing
"""

import random
from pathlib import Path

import srsly

from . import sets
from .report import write_table
from .runs import RESULTS, Scores, cached, run

DATA = "banking77"
NEW_ROWS = 50
FOLDER = Path("training", f"{DATA}_continuing")


def write_files() -> None:
    sets.prepare(DATA, None)
    rows, rng = sets.read(DATA, "train"), random.Random(0)
    rng.shuffle(rows)
    label = rng.choice(sorted({str(name) for _, name in rows}))
    old = [row for row in rows if row[1] != label]
    files = {
        "earlier": old[NEW_ROWS:],
        "rows": old[:NEW_ROWS],
        "label": [row for row in rows if row[1] == label][:NEW_ROWS],
        "test": [row for row in sets.read(DATA, "test") if row[1] != label],
    }
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, pairs in files.items():
        records = ({"text": text, "label": label} for text, label in pairs)
        srsly.write_jsonl(FOLDER / f"{name}.jsonl", records)


def measure(name: str, *flags: str) -> Scores:
    model, scores = FOLDER / name, FOLDER / f"{name}.json"
    train = ["train", f"{model}.jsonl", "--output", model, *flags]
    evaluate = ["evaluate", model, FOLDER / "test.jsonl", "--json", scores]
    for command in (train, evaluate):
        arguments = [*map(str, command), "--force"]
        run("spacy_neuralcls", arguments, RESULTS / "continuing.log")
    return srsly.read_json(scores)


def main() -> None:
    write_files()
    start = "--from", str(FOLDER / "earlier")
    found = {
        "The earlier model": cached("continuing", lambda: measure("earlier")),
        f"With {NEW_ROWS} more rows": cached(
            "continuing_rows", lambda: measure("rows", *start)
        ),
        f"With {NEW_ROWS} rows of a new label": cached(
            "continuing_label", lambda: measure("label", *start)
        ),
    }
    rows = [[title, f"{100 * x['cats_accuracy']:.1f}"] for title, x in found.items()]
    write_table("continuing", [DATA, "Old test set"], rows)


if __name__ == "__main__":
    main()
