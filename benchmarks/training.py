"""Train and evaluate every encoder on every data set, and write the tables.

Run it from the project's folder: python -m benchmarks.training
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import srsly
import typer
from typer import Option

from .report import write_table
from .runs import RESULTS, VECTORS, run

STOCK = "stock"
MODELS = {
    STOCK: "spaCy's default",
    "mlp": "MLP",
    "cnn": "CNN",
    "bilstm": "BiLSTM",
    "treelstm": "TreeLSTM",
}
# Each set's workflow in project.yml, and the variables that choose it.
SETS = {
    "sst5": ("sentiment", "--vars.sst", "sst5"),
    "sst2": ("sentiment", "--vars.sst", "sst2"),
    "trec": ("questions",),
    "banking77": ("intents",),
    "ewt": ("tagging",),
}

Command = list[str]


def project(name: str, step: str, *variables: str) -> Command:
    workflow, *choice = SETS[name]
    return ["project", "run", f"{workflow}-{step}", ".", *choice, *variables]


def commands(name: str, model: str) -> tuple[Command, Command]:
    """What trains the model, and what then writes metrics/NAME_MODEL.json."""
    if model != STOCK:
        options = "--vars.encoder", model, "--vars.vectors", VECTORS, "--force"
        return project(name, "train", *options), project(name, "evaluate", *options)
    task = "tagger" if SETS[name][0] == "tagging" else "textcat"
    corpus, output = f"corpus/{name}", f"training/{name}_{model}"
    train = f"train benchmarks/stock_{task}.cfg --output {output}"
    train += f" --paths.train {corpus}/train.spacy --paths.dev {corpus}/dev.spacy"
    evaluate = f"evaluate {output}/model-best {corpus}/test.spacy"
    evaluate += f" --output metrics/{name}_{model}.json"
    return train.split(), evaluate.split() + ["--gold-preproc"] * (task == "tagger")


def measure(name: str, model: str) -> None:
    result = RESULTS / f"{name}_{model}.json"
    if result.exists():
        return
    log = result.with_suffix(".log")
    train, evaluate = commands(name, model)
    cost = run("spacy", train, log)
    run("spacy", evaluate, log)
    scores = srsly.read_json(f"metrics/{name}_{model}.json")
    # With exclusive labels, micro-averaged F is accuracy.
    accuracy = scores["tag_acc" if "tag_acc" in scores else "cats_micro_f"]
    srsly.write_json(result, {"accuracy": accuracy, **cost})
    print(f"{name}, {model}: {accuracy:.1%} in {cost['seconds']:.0f} s")


def tabulate(table: str, show: Callable[[dict[str, float]], str]) -> None:
    def cell(path: Path) -> str:
        return show(srsly.read_json(path)) if path.exists() else "not run"

    rows = [
        [title, *(cell(RESULTS / f"{name}_{model}.json") for name in SETS)]
        for model, title in MODELS.items()
    ]
    write_table(table, ["", *SETS], rows)


def main(
    model: Annotated[list[str] | None, Option(help="Run only these models.")] = None,
    data: Annotated[list[str] | None, Option(help="Run only these sets.")] = None,
    jobs: Annotated[int, Option(min=1, help="How many runs go at once.")] = 1,
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for chosen, known in ((model, MODELS), (data, SETS)):
        if not set(chosen or ()) <= set(known):
            raise typer.BadParameter(f"choose from {', '.join(known)}")
    for name in data or SETS:
        run("spacy", project(name, "convert"), RESULTS / "convert.log")
    runs = [(name, each) for each in model or MODELS for name in data or SETS]
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda each: measure(*each), runs))
    tabulate("accuracy", lambda r: f"{100 * r['accuracy']:.1f}")
    tabulate("cost", lambda r: f"{r['seconds']:.0f} s, {r['bytes'] / 1e9:.1f} GB")


if __name__ == "__main__":
    typer.run(main)
