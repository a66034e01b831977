import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config

from ..architectures.checks import check_choice
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset
from ..data.files.drafts import draft_folder
from ..data.files.inputs import Inputs
from ..data.files.outputs import Target
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..evaluation.assessment import evaluate_dataset
from ..evaluation.metrics import Headline
from ..messages import Report
from ..models.loading import folder_size, load_trained, use_gpu
from ..training.archs import TUNING, Arch
from ..training.fitting import OUTPUTS, Splits, fit
from ..training.plan import hold_out
from ..training.recipe import Recipe, make_config, stock_config
from ..training.schedule import Size
from ..training.vectors import find_vectors

Contender = Literal[Arch, "stock"]


class Comparison(NamedTuple):
    """`seconds` is the time to train, and `bytes` the saved pipeline's size."""

    name: Contender
    score: Headline
    seconds: float
    texts_per_second: float
    bytes: int


def compare(
    source: Inputs,
    *,
    dev: Inputs | None = None,
    test: Inputs | None = None,
    options: ReadOptions = NO_OPTIONS,
    task: Task | None = None,
    archs: Sequence[Contender] = (),
    vectors: str | Path | None = None,
    lang: str = "en",
    seed: int = 0,
    gpu_id: int = -1,
    progress: bool = True,
    report: Report = print,
) -> list[Comparison]:
    """Train several networks as `train` would, and score them. None is kept.

    Args:
        source: Labelled files or folders, or rows in memory.
        dev: The rows that choose each network's best step. By default, some are held
            out.
        test: The rows to score on. By default, others are held out.
        options: How to read the rows.
        task: As for `train`, but not "parser".
        archs: The networks, by default all. "stock" is spaCy's own.
        vectors: A spaCy package or folder with word vectors.
        lang: The language whose tokenizer to use.
        seed: The seed of the splits and of training.
        gpu_id: The GPU to use, or -1 for the CPU.
        progress: Show the steps on standard error.
        report: Called with each line about the data and the runs.

    Returns:
        Each network's score and costs, in the order of `archs`.
    """
    for arch in archs:
        check_choice("neuralcls", Contender, arch=arch)
    if task == "parser":
        raise ValueError(
            "compare is for classifiers and taggers. Use train and evaluate."
        )
    use_gpu(gpu_id)
    recipe = Recipe(vectors=find_vectors(vectors, lang), lang=lang, seed=seed)
    nlp = blank_pipeline(lang)
    data = read_dataset(source, nlp, options, task=task, report=report)
    split = partial(hold_out, nlp=nlp, options=options, seed=seed, report=report)
    data, test_set = split(data, test, name="test")
    data, dev_set = split(data, dev)
    size = Size.of(data.docs)
    results = []
    for arch in dict.fromkeys(archs or get_args(Contender)):
        if arch == "stock" and data.task == "regression":
            report("Left out stock textcat, which cannot predict numbers.")
            continue
        if arch == "stock":
            config = stock_config(recipe, data.task, size)
        elif data.task not in TUNING[arch].tasks:
            report(f"Left out {arch}, which is not for the task {data.task}.")
            continue
        else:
            own = None if arch == "perceptron" else recipe.vectors
            config = make_config(
                replace(recipe, arch=arch, vectors=own), data.task, size
            )
        report(f"Training {arch}.")
        results.append(
            _measure(arch, config, (data, dev_set), test_set, gpu_id, progress)
        )
    return results


def _measure(
    name: Contender,
    config: Config,
    splits: Splits,
    test: Dataset,
    gpu_id: int,
    progress: bool,
) -> Comparison:
    with draft_folder(Path(tempfile.gettempdir())) as draft:
        folder = draft / "model"
        start = time.perf_counter()
        target = Target(folder, force=True, parts=OUTPUTS)
        nlp = fit(config, splits, target, gpu_id=gpu_id, progress=progress).nlp
        seconds = time.perf_counter() - start
        size = folder_size(folder / DIR_MODEL_BEST)
    evaluation = evaluate_dataset(load_trained(nlp), test)
    return Comparison(
        name, evaluation.headline, seconds, evaluation.texts_per_second, size
    )
