"""`neuralcls distill` with its defaults: on whole sets, few rows and Portuguese.

Run it from the project's folder:
OMP_NUM_THREADS=1 python -m benchmarks.distillation --nltk-data ~/nltk_data
"""

import time
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer
from typer import Option

from spacy_neuralcls.workflows.distill import distill

from . import defaults, sets
from .report import write_table
from .runs import RESULTS, Scores, cached, run

PAGE = Path("docs/distillation.md")
ROWS = {"teacher": "Teacher", "student": "Student", "undistilled": "Undistilled"}


def measure(name: str) -> Scores:
    """The standings on test."""

    def train() -> Scores:
        source, dev, test = (sets.file(name, x) for x in ("train", "dev", "test"))
        settings: Scores = {"dev": dev}
        if name == sets.PORTUGUESE:
            settings = {"lang": "pt", "unlabelled": sets.file(name, "unlabelled")}
        output, start = Path("training", f"{name}_distill"), time.process_time()
        *_, standings = distill(source, output, test=test, force=True, **settings)
        return {"seconds": time.process_time() - start} | {
            each.name: {"test": each.test.value, "rate": each.texts_per_second}
            for each in standings
            if each.test
        }

    return cached(f"{name}_distill", train)


def measure_few(name: str, *, unlabelled: bool) -> Scores:
    """The whole command's cost, and the test scores of the model that it saves."""
    folder = Path("training", f"{name}_distill{'_unlabelled' * unlabelled}")

    def train() -> Scores:
        command = ["distill", sets.file(name, "train"), "-o", folder, "--force"]
        command += ["--unlabelled", sets.file(name, "unlabelled")] * unlabelled
        log = RESULTS / f"{folder.name}.log"
        cost = run("spacy_neuralcls", [*map(str, command)], log)
        return defaults.test_scores(name, folder, log) | cost

    return cached(folder.name, train)


def write_whole() -> None:
    runs = [measure(name) for name in defaults.WHOLE]
    rows = [
        [title, *defaults.percents([run[who]["test"] for run in runs])]
        for who, title in ROWS.items()
    ]
    ratios = (run["student"]["rate"] / run["teacher"]["rate"] for run in runs)
    rows.append(["Student's rate over teacher's", *(f"{x:,.0f}" for x in ratios), ""])
    rows.append(["CPU minutes", *(f"{run['seconds'] / 60:.0f}" for run in runs), ""])
    write_table("distilled", ["", *defaults.WHOLE, "Mean"], rows, PAGE)


def write_few() -> None:
    def scores(samples: tuple[str, ...], *, unlabelled: bool) -> list[str]:
        runs = [
            [measure_few(name + x, unlabelled=unlabelled) for x in samples]
            for name in defaults.SMALL
        ]
        return defaults.percents([mean(x["cats_accuracy"] for x in r) for r in runs])

    seconds = [measure_few(x, unlabelled=False)["seconds"] for x in defaults.SMALL]
    rows = [
        ["No unlabelled text", *scores(("",), unlabelled=False)],
        ["The same, three samples", *scores(sets.SAMPLES, unlabelled=False)],
        ["CPU seconds", *(f"{x:.0f}" for x in (*seconds, mean(seconds)))],
        ["The other rows unlabelled", *scores(("",), unlabelled=True)],
    ]
    write_table("distilled-few", ["", *defaults.SMALL, "Mean"], rows, PAGE)


def write_portuguese() -> None:
    found = measure(sets.PORTUGUESE)
    row = [sets.PORTUGUESE, *(f"{100 * found[who]['test']:.1f}" for who in ROWS)]
    write_table("distilled-portuguese", ["", *ROWS.values()], [row], PAGE)


def main(
    nltk_data: Annotated[Path, Option(help="NLTK's data, with mac_morpho unzipped.")],
) -> None:
    """Runs are kept in metrics/benchmark. For a true time, clear training/ too."""
    for name in (
        *defaults.WHOLE,
        *defaults.SMALL,
        *defaults.EVERY_SMALL,
        sets.PORTUGUESE,
    ):
        sets.prepare(name, nltk_data)
    write_whole()
    write_few()
    write_portuguese()


if __name__ == "__main__":
    typer.run(main)
