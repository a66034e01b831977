"""Train and evaluate the main shipped configs on every data set, and write the tables.

Run it from the project's folder: python -m benchmarks.training
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import typer
from typer import Option

from .config_runs import ConfigRun
from .report import write_table
from .runs import corpus

MODELS = {
    "stock": "spaCy's default",
    **{name: f"`*_{name}.cfg`" for name in ("mlp", "cnn", "bilstm", "treelstm")},
}
SETS = ("sst5", "sst2", "trec", "banking77", "ewt")


def find_run(name: str, model: str) -> ConfigRun:
    task = "tagger" if name == "ewt" else "textcat"
    return ConfigRun(f"stock_{task}" if model == "stock" else f"{task}_{model}", name)


def tabulate(table: str, show: Callable[[ConfigRun], str]) -> None:
    def cell(each: ConfigRun) -> str:
        return show(each) if each.is_done else "not run"

    rows = [
        [title, *(cell(find_run(name, model)) for name in SETS)]
        for model, title in MODELS.items()
    ]
    write_table(table, ["`spacy train`", *SETS], rows)


def cost(each: ConfigRun) -> str:
    trained = each.train()
    return f"{trained['seconds']:.0f} s, {trained['bytes'] / 1e9:.1f} GB"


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
    tabulate("accuracy", lambda each: f"{100 * each.test_accuracy():.1f}")
    tabulate("cost", cost)


if __name__ == "__main__":
    typer.run(main)
