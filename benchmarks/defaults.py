"""`neuralcls train` with its defaults beside an SVM, on whole, small and long sets.

Run it from the project's folder: python -m benchmarks.defaults
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Annotated, Any

import srsly
import typer
from typer import Option

from . import sets
from .report import PAGE, write_table
from .runs import RESULTS, model_path, run
from .svm import svm_accuracy

WHOLE = ("sst5", "sst2", "trec", "banking77", "emotion7")
SMALL = tuple(f"{name}-few" for name in sets.FEW_ROWS)
EVERY_SMALL = tuple(name + x for name in SMALL for x in sets.SAMPLES)
MODELS = {"default": "`neuralcls train`", "svm": "TF-IDF and a linear SVM"}
# Abstention changes neither the weights nor the accuracy, so one run shows both.
PRECISION = 0.96


def measure(name: str, model: str, flags: Sequence[str] = ()) -> dict[str, Any]:
    """The test scores and the cost of training, from an earlier run if there is one."""
    result = RESULTS / f"{name}_default_{model}.json"
    if result.exists():
        return srsly.read_json(result)
    if model == "svm":
        scores = {"cats_accuracy": svm_accuracy(name)}
    else:
        log, folder = result.with_suffix(".log"), model_path(name, model)
        cost = run("spacy_neuralcls", train_arguments(name, folder, flags), log)
        scores = test_scores(name, folder, log) | cost
    srsly.write_json(result, scores)
    return scores


def train_arguments(name: str, folder: Path, flags: Sequence[str]) -> list[str]:
    train = ["train", sets.file(name, "train"), "-o", folder, "--force", *flags]
    if name in (*WHOLE, *sets.LONG):
        train += ["--dev", sets.file(name, "dev")]
    if name in WHOLE and not flags:
        train += ["--precision", PRECISION]
    return [*map(str, train)]


def test_scores(name: str, folder: Path, log: Path) -> dict[str, Any]:
    json = folder / "test.json"
    evaluate = ["evaluate", folder, sets.file(name, "test"), "--json", json, "--force"]
    run("spacy_neuralcls", [*map(str, evaluate)], log)
    return srsly.read_json(json)


def percents(values: Sequence[float]) -> list[str]:
    """Each value, and then their mean."""
    return [f"{100 * value:.1f}" for value in (*values, mean(values))]


def accuracy_rows(
    names: Sequence[str], samples: Sequence[str] = ("",)
) -> list[list[str]]:
    def accuracy(name: str, model: str) -> float:
        return mean(measure(name + x, model)["cats_accuracy"] for x in samples)

    return [
        [title, *percents([accuracy(name, model) for name in names])]
        for model, title in MODELS.items()
    ]


def main(
    nltk_data: Annotated[
        Path | None,
        Option(help="NLTK's data, with movie_reviews and reuters unzipped."),
    ] = None,
    jobs: Annotated[int, Option(min=1, help="How many runs go at once.")] = 1,
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    long = [*sets.LONG] if nltk_data else []
    names = [*WHOLE, *EVERY_SMALL, *long]
    for name in names:
        sets.prepare(name, nltk_data)
    with ThreadPoolExecutor(jobs) as pool:
        runs = [(name, model) for name in names for model in MODELS]
        list(pool.map(lambda each: measure(*each), runs))
    for page in (PAGE, Path("README.md")):
        rows = accuracy_rows(WHOLE)
        write_table("defaults", ["", *WHOLE, "Mean"], rows, page)
    rows = accuracy_rows(SMALL, sets.SAMPLES)
    write_table("small-samples", ["", *SMALL, "Mean"], rows)
    if long:
        write_table("long", ["", *long, "Mean"], accuracy_rows(long))
    cells = {
        "Calibration error": "{cats_ece:.3f}",
        f"Precision, asked for {PRECISION:.0%}": "{cats_answered_p:.1%}",
        "Share of texts then answered": "{cats_coverage:.1%}",
    }
    results = [measure(name, "default") for name in WHOLE]
    rows = [
        [title, *(_show(form, result) for result in results)]
        for title, form in cells.items()
    ]
    write_table("trust", ["", *WHOLE], rows)
    write_table("training-time", ["", *WHOLE, *long], cost_rows([*WHOLE, *long]))


def cost_rows(names: Sequence[str]) -> list[list[str]]:
    runs = [measure(name, "default") for name in names]
    sizes = [(model_path(x, "default") / "model.ncls").stat().st_size for x in names]
    return [
        ["CPU seconds", *(f"{run['seconds']:.0f}" for run in runs)],
        ["Peak memory, GB", *(f"{run['bytes'] / 1e9:.1f}" for run in runs)],
        ["`model.ncls`, MB", *(f"{size / 1e6:.1f}" for size in sizes)],
    ]


def _show(form: str, result: dict[str, Any]) -> str:
    if "answered" in form and result["cats_answered_p"] is None:
        return "no answer"
    return form.format(**result)


if __name__ == "__main__":
    typer.run(main)
