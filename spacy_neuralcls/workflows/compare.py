import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from spacy.training.loop import DIR_MODEL_BEST

from ..architectures.checks import check_choice
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset
from ..data.files.drafts import draft_folder
from ..data.files.inputs import Inputs
from ..data.options import NO_OPTIONS
from ..data.split import split_dataset
from ..evaluation.assessment import evaluate_dataset
from ..evaluation.metrics import Headline
from ..messages import Report
from ..models.language import use_gpu
from ..models.location import folder_size
from ..models.pipeline import PipelineModel
from ..training.archs import TUNING, Arch
from ..training.fitting import fit
from ..training.options import gather_options
from ..training.output import check_folder
from ..training.plan import Plan
from ..training.recipe import Recipe
from ..training.schedule import Size
from ..training.splits import apart_from_test, read_held_out, unseen_dev
from ..training.variants import stock_config

Contender = Literal[Arch, "stock"]
# The options of `train` that do not suit every network.
ONE_MODEL_OPTIONS = (
    *("arch", "all_vectors", "trees", "phrases", "start_from", "only_new"),
    *("precision", "none_label", "balance", "labels"),
)


class Comparison(NamedTuple):
    """One network's test score, time to train, speed and size on disk."""

    name: Contender
    score: Headline
    seconds: float
    texts_per_second: float
    bytes: int


def compare(
    source: Inputs,
    *,
    test: Inputs | None = None,
    archs: Sequence[Contender] = (),
    progress: bool = True,
    report: Report = print,
    **settings: Any,
) -> list[Comparison]:
    """Train several networks as `train` would, and score them. None is kept.

    Args:
        source: Labelled files or folders, or rows in memory.
        test: The rows to score on. By default, others are held out.
        archs: The networks, by default all. "stock" is spaCy's own.
        progress: Show the steps on standard error.
        report: Called with each line about the data and the runs.
        **settings: The `TrainingOptions` that suit every network: `dev`, `options`,
            `task` (but not "parser"), `base`, `vectors`, `lang`, `seed` and `gpu_id`.

    Returns:
        Each network's score and costs, in the order of `archs`.
    """
    asked = gather_options(compare, settings, without=ONE_MODEL_OPTIONS)
    for arch in archs:
        check_choice("neuralcls", Contender, arch=arch)
    if asked.task == "parser":
        raise ValueError(
            "compare is for classifiers and taggers. Use train and evaluate."
        )
    use_gpu(asked.gpu_id)
    recipe = Recipe.of(asked, report)
    nlp, options = blank_pipeline(recipe.lang), asked.options
    data = read_dataset(source, nlp, options, task=asked.task, report=report)
    if test is None:
        data, test_set = split_dataset(
            data, seed=asked.seed, name="test", report=report
        )
    else:
        test_set = read_held_out(test, data, nlp, options, report)
        data = apart_from_test(data, test_set, report)
    dev = None
    if asked.dev is not None:
        dev = read_held_out(asked.dev, data, nlp, options, report)
        dev = unseen_dev(dev, data, report)
    splits = (data, dev) if dev else split_dataset(data, seed=asked.seed, report=report)
    plan = Plan(recipe.suited_to(data.docs, report), splits)
    results = []
    for arch in dict.fromkeys(archs or get_args(Contender)):
        if arch == "stock" and data.task == "regression":
            report("Left out stock textcat, which cannot predict numbers.")
        elif arch != "stock" and data.task not in TUNING[arch].tasks:
            report(f"Left out {arch}, which is not for the task {data.task}.")
        else:
            report(f"Training {arch}.")
            results.append(_measure(arch, plan, test_set, progress))
    return results


def _measure(name: Contender, plan: Plan, test: Dataset, progress: bool) -> Comparison:
    recipe, data = plan.recipe, plan.splits[0]
    if name == "stock":
        config = stock_config(recipe, data.task, Size.of(data.docs))
    else:
        if name == "perceptron":
            recipe = replace(recipe, base=False, vectors=None, options=NO_OPTIONS)
        plan = replace(plan, recipe=replace(recipe, arch=name))
        config = plan.config()
    with draft_folder(Path(tempfile.gettempdir())) as draft:
        start = time.perf_counter()
        fitted = fit(plan, config, progress=progress)
        fitted.save(check_folder(draft / "model"))
        seconds = time.perf_counter() - start
        size = folder_size(draft / "model" / DIR_MODEL_BEST)
    evaluation = evaluate_dataset(PipelineModel(fitted.nlp), test)
    return Comparison(
        name, evaluation.headline, seconds, evaluation.texts_per_second, size
    )
