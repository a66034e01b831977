from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST

from ..data.files.inputs import Inputs
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..evaluation.evaluate import assess
from ..evaluation.metrics import Evaluation
from ..evaluation.parser import ParserEvaluation
from ..messages import Report
from ..pipelines.loading import load_trained
from .advice import advise
from .archs import Arch
from .fitting import fit
from .plan import make_plan


class Training(NamedTuple):
    """The saved pipeline's folder, the pipeline itself, and its scores on dev."""

    path: Path
    nlp: Language
    evaluation: Evaluation | ParserEvaluation


def train(
    source: Inputs,
    output: str | Path,
    *,
    dev: Inputs | None = None,
    options: ReadOptions = NO_OPTIONS,
    task: Task | None = None,
    arch: Arch | None = None,
    vectors: str | Path | None = None,
    all_vectors: bool = False,
    precision: float | None = None,
    balance: bool = False,
    trees: str | Path | None = None,
    phrases: bool = False,
    start_from: str | Path | None = None,
    only_new: bool = False,
    lang: str | None = None,
    seed: int = 0,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> Training:
    """Train on labelled files, and save the pipeline as `output/model-best`.

    A classifier that the engine can run is also saved as `output/model.ncls`.
    `report` is told of each decision about the data, and of the dev scores. Bad
    input raises `ValueError`, and leaves `output` as it was.
    """
    plan = make_plan(
        source,
        Path(output),
        dev=dev,
        options=options,
        task=task,
        arch=arch,
        vectors=vectors,
        all_vectors=all_vectors,
        precision=precision,
        balance=balance,
        trees=trees,
        phrases=phrases,
        start_from=start_from,
        only_new=only_new,
        lang=lang,
        seed=seed,
        gpu_id=gpu_id,
        force=force,
        report=report,
    )
    recipe, splits, config = plan.recipe, plan.splits, plan.config()
    report(
        f"Training {recipe.arch} on {len(splits[0].docs):,} texts, "
        f"{'with' if plan.has_vectors else 'without'} pretrained vectors, for "
        f"{config['training']['max_steps']:,} steps."
    )
    output, labels = Path(output), plan.labels
    nlp = fit(
        config,
        splits,
        output,
        labels=labels,
        gpu_id=gpu_id,
        progress=progress,
        report=report,
    )
    gold_trees = recipe.has_gold_trees
    trained = load_trained(nlp)
    evaluation, summary = assess(trained, splits[1], gold_trees=gold_trees)
    report("\n".join(["", "On the dev set:", *summary]))
    if plan.earlier_rows is not None:
        for line in plan.earlier_rows.compare(trained, splits):
            report(line)
    for line in (
        advise(evaluation, recipe) if isinstance(evaluation, Evaluation) else ()
    ):
        report(line)
    return Training(output / DIR_MODEL_BEST, nlp, evaluation)
