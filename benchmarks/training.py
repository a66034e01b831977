"""Train and evaluate the main textcat configs on four sets, and write their table.

Run it from the project's folder: python -m benchmarks.training
"""

from concurrent.futures import ThreadPoolExecutor
from statistics import mean
from typing import Annotated

import typer
from typer import Option

from .config_runs import ConfigRun
from .report import write_table
from .runs import corpus

MODELS = {
    "stock": "spaCy's default",
    "mlp": "MLP",
    "cnn": "CNN",
    "bilstm": "BiLSTM",
    "treelstm": "TreeLSTM",
}
SETS = ("sst5", "sst2", "trec", "banking77")


def find_run(name: str, model: str) -> ConfigRun:
    return ConfigRun("stock_textcat" if model == "stock" else f"textcat_{model}", name)


def cells(model: str) -> list[str]:
    """Give each set's test accuracy, their mean, and the largest pipeline's size."""
    runs = [find_run(name, model) for name in SETS]
    if not all(each.is_done for each in runs):
        return ["not run"] * (len(SETS) + 2)
    scores = [100 * each.test_accuracy() for each in runs]
    size = max(each.megabytes() for each in runs)
    return [*(f"{score:.1f}" for score in (*scores, mean(scores))), f"{size:.0f}"]


def main(
    model: Annotated[list[str] | None, Option(help="Run only these models.")] = None,
    data: Annotated[list[str] | None, Option(help="Run only these sets.")] = None,
    jobs: Annotated[int, Option(min=1, help="How many runs go at once.")] = 1,
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for chosen, known in ((model, MODELS), (data, SETS)):
        if not set(chosen or ()) <= set(known):
            raise typer.BadParameter(f"choose from {', '.join(known)}")
    # Convert first, so that no two runs do so at once.
    for name in data or SETS:
        corpus(name, "test")
    runs = [find_run(name, each) for each in model or MODELS for name in data or SETS]
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(ConfigRun.test_accuracy, runs))
    rows = [[title, *cells(model)] for model, title in MODELS.items()]
    write_table("accuracy", ["", *SETS, "Mean", "MB"], rows)


if __name__ == "__main__":
    typer.run(main)
