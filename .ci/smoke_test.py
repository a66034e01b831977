"""Check an installed wheel: its files, its compiled engine and, if it can, training.

Run it from an empty folder, with the Python that the wheel is installed in:

    python .ci/smoke_test.py spacy_neuralcls          # leaves a model in `model`
    python .ci/smoke_test.py spacy_neuralcls_engine
"""

import csv
import json
import os
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path
from unittest.mock import patch

import numpy as np

import spacy_neuralcls
from spacy_neuralcls.runtime.engine import KERNELS_VARIABLE, available_kernels

CHECKOUT = Path(__file__).resolve().parent.parent
PACKAGE = "spacy_neuralcls"
EXTENSION = f"{PACKAGE}/runtime/native/_backend{sysconfig.get_config_var('EXT_SUFFIX')}"
UNSHIPPED_SUFFIXES = {".c", ".h", ".pyx", ".pxd", ".pxi", ".so", ".pyd", ".pyc"}


def neuralcls(*arguments: str | Path) -> str:
    """Run the installed command, and return what it prints."""
    command = [Path(sysconfig.get_path("scripts"), "neuralcls"), *arguments]
    return subprocess.check_output(command, encoding="utf-8", errors="replace")


def check_files(name: str) -> None:
    """Compare the wheel's files with the checkout's. The engine has only some."""
    wheel = distribution(name)
    imported = Path(spacy_neuralcls.__file__)
    assert imported.samefile(wheel.locate_file(f"{PACKAGE}/__init__.py")), imported
    found = {
        path.as_posix()
        for path in wheel.files
        if path.parts[0] == PACKAGE and path.suffix != ".pyc"
    }
    expected = {EXTENSION} | {
        path.relative_to(CHECKOUT).as_posix()
        for path in (CHECKOUT / PACKAGE).rglob("[!.]*")
        if path.is_file() and path.suffix not in UNSHIPPED_SUFFIXES
    }
    assert not found - expected, f"The wheel should not hold {found - expected}."
    required = expected if name == PACKAGE else {EXTENSION}
    assert not required - found, f"The wheel lacks {required - found}."


def check_engine() -> None:
    """Check that each compiled set of kernels gives the saved files' scores."""
    assert "Engine: compiled" in neuralcls("--version")
    paths = sorted(CHECKOUT.glob("tests/saved/files_v*/*.ncls"))
    assert paths, "The checkout has no saved files."
    for kernels in sorted(set(available_kernels()) - {"numpy"}):
        for path in paths:
            with patch.dict(os.environ, {KERNELS_VARIABLE: kernels}):
                model = spacy_neuralcls.load(path)
            assert model.engine.kernels == kernels
            saved = json.loads(path.with_name("scores.json").read_text("utf-8"))
            scores = model.scores(saved["texts"])
            np.testing.assert_allclose(scores, saved[path.stem], atol=1e-4)
        print(f"The {kernels} kernels give the scores of {len(paths)} saved files.")


def check_training() -> None:
    """Train from the base on the demo's rows, and label its test rows."""
    demo = CHECKOUT / "assets" / "demo"
    log = neuralcls("train", demo / "train.csv", "--output", "model")
    assert "from the base" in log, log
    with open(demo / "test.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    model = spacy_neuralcls.load("model/model.ncls")
    answers = model.predict([row["text"] for row in rows])
    pairs = zip(rows, answers, strict=True)
    accuracy = np.mean([row["label"] in answer.labels for row, answer in pairs])
    # Chance is about one in five.
    assert accuracy > 0.6, accuracy
    print(f"A new model labels {accuracy:.0%} of the test rows correctly.")


def check_parser() -> None:
    tree = neuralcls("parse", "The bus left.").strip()
    assert "(NP (DT The) (NN bus))" in tree, tree
    print(f"The parser gives {tree}")


if __name__ == "__main__":
    [name] = sys.argv[1:]
    check_files(name)
    check_engine()
    if name == PACKAGE:
        check_training()
        check_parser()
