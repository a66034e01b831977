from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST

from ..architectures.normal_docs import words_of
from ..components.parser.tokenization import describe_differences
from ..data.files.inputs import Inputs
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..evaluation.assessment import assess
from ..evaluation.collect import collect_results
from ..evaluation.metrics import Evaluation, score_results
from ..evaluation.parser import ParserEvaluation
from ..evaluation.summary import summarise
from ..messages import Report, check_type
from ..models.loading import load_trained
from ..training.advice import advise
from ..training.archs import Arch
from ..training.options import TrainingOptions
from ..training.plan import check_folder, make_plan


class Training(NamedTuple):
    """The pipeline's folder if it was saved, the pipeline, and its scores on dev."""

    path: Path | None
    nlp: Language
    evaluation: Evaluation | ParserEvaluation


def train(
    source: Inputs,
    output: str | Path | None = None,
    *,
    dev: Inputs | None = None,
    options: ReadOptions = NO_OPTIONS,
    task: Task | None = None,
    arch: Arch | None = None,
    vectors: str | Path | None = None,
    all_vectors: bool = False,
    precision: float | None = None,
    none_label: str | None = None,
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
    """Train a classifier, a tagger or a constituency parser.

    Args:
        source: Labelled files or folders, or rows in memory: a data frame, a Hugging
            Face dataset, or a list of dicts or of (text, label) pairs.
        output: A folder for the pipeline `model-best`, its `corpus` and, if the engine
            can run it, `model.ncls`. Without one, nothing is saved.
        dev: The rows that choose the best step and calibrate the model, in any form
            that `source` takes. By default, a share of `source` is held out or, if
            that would be too few, cross-validation stands in.
        options: How to read the rows, where that should not be worked out from them.
        task: "textcat", "multilabel", "regression", "tagger" or "parser". By default
            the labels decide, but never on "regression" or "parser".
        arch: The network, such as "mlp" or "cnn". The default is "bilstm".
        vectors: A spaCy package or folder with word vectors.
        all_vectors: Keep every vector, and not just those that matter.
        precision: Abstain so that this share of the answers is right, such as 0.95.
        none_label: The label of rows that belong to no class. The model learns to give
            such texts no answer.
        balance: Weight rare labels as much as common ones.
        trees: For a tree encoder: "balanced", "left", "right", "gold", or the package
            or folder of a parser.
        phrases: Learn from the label on each node of a tree.
        start_from: The folder of an earlier model to continue.
        only_new: With `start_from`, do not train on that model's rows again.
        lang: The language whose tokenizer to use. The default is "en".
        seed: The seed of the split and of training.
        gpu_id: The GPU to use, or -1 for the CPU.
        force: Replace an earlier model in `output`.
        progress: Show the steps on standard error.
        report: Called with each line about the data and the dev scores.

    Returns:
        The `path` of the saved pipeline, the pipeline `nlp`, and its dev `evaluation`.

    Raises:
        ValueError: The input is bad. `output` is left as it was.
    """
    asked = TrainingOptions.among(locals())
    check_type("output", output, str | PathLike | None, "a folder, and not the labels")
    check_type("report", report, Callable, "a function, such as print")
    folder = None if output is None else Path(output)
    target = check_folder(folder, force, asked.input_paths(source)) if folder else None
    plan = make_plan(source, asked, report)
    fitted = plan.fit(target, progress=progress, report=report)
    nlp, recipe, dev_set = fitted.nlp, plan.recipe, plan.splits[1]
    trained = load_trained(nlp)
    evaluation: Evaluation | ParserEvaluation
    if fitted.held_out is None:
        evaluation, lines = assess(trained, dev_set, gold_trees=recipe.has_gold_trees)
        report("\n".join(["", "On the dev set:", *lines]))
    else:
        logits = fitted.held_out.dev
        results = collect_results(trained, dev_set, held_out_logits=logits)
        evaluation = score_results(results)
        report("\n".join(["", "By cross-validation:", *summarise(evaluation)]))
    if trained.task == "parser":
        report(
            describe_differences(nlp.tokenizer, [*map(words_of, plan.splits[0].docs)])
        )
    if plan.base_rows is not None:
        for line in plan.base_rows.compare(trained, plan.splits):
            report(line)
    if isinstance(evaluation, Evaluation):
        for line in advise(evaluation, recipe):
            report(line)
    return Training(folder / DIR_MODEL_BEST if folder else None, nlp, evaluation)
