from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST

from ..architectures.normal_docs import words_of
from ..components.parser.tokenization import describe_differences
from ..data.files.inputs import Inputs, Texts, is_path
from ..data.files.outputs import Target
from ..evaluation.assessment import Evaluation, assess
from ..evaluation.parser import ParserEvaluation
from ..messages import Report, check_type, option
from ..models.language import load_pipeline
from ..models.pipeline import PipelineModel
from ..models.saving import Packed
from ..training.advice import advise, describe_unmeasured, review_precision
from ..training.fitting import fit
from ..training.names.rows import add_name_rows
from ..training.options import gather_options
from ..training.output import Fitted, check_folder, check_writable
from ..training.plan import Plan, make_plan


class Training(NamedTuple):
    """The pipeline's folder if it was saved, the pipeline, and its scores on dev.

    A model from names has no `evaluation` until there are labelled rows.
    """

    path: Path | None
    nlp: Language
    evaluation: Evaluation | ParserEvaluation | None


def train(
    source: Inputs | None = None,
    output: str | Path | None = None,
    *,
    unlabelled: Texts | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
    **settings: Any,
) -> Training:
    """Train a classifier, a tagger or a constituency parser.

    Args:
        source: Labelled files or folders, or rows in memory: a data frame, a Hugging
            Face dataset, or a list of dicts or of (text, label) pairs. With
            `labels`, there may be none.
        output: A folder for the pipeline `model-best`, its `corpus` and, if the engine
            can run it, `model.ncls`. Without one, nothing is saved.
        unlabelled: Texts for a model with `labels` to adapt to: a file, a list or a
            table.
        force: Replace an earlier model in `output`.
        progress: Show the steps on standard error.
        report: Called with each line about the data and the dev scores.
        **settings: Any of the `TrainingOptions`, such as `dev`, `arch`, `labels` and
            `options`. See `help(spacy_neuralcls.TrainingOptions)`.

    Returns:
        The `path` of the saved pipeline, the pipeline `nlp`, and its dev `evaluation`.

    Raises:
        ValueError: The input is bad. `output` is left as it was.
        TypeError: There is no such keyword argument.
    """
    asked = gather_options(train, settings)
    check_type("output", output, str | PathLike | None, "a folder, and not the labels")
    check_type("report", report, Callable, "a function, such as print")
    target = None
    if output is not None:
        inputs = asked.input_paths(source, unlabelled if is_path(unlabelled) else None)
        target = check_folder(Path(output), force=force, inputs=inputs)
    plan = make_plan(source, asked, report, unlabelled=unlabelled)
    if unlabelled is not None and plan.brief is None:
        raise ValueError(
            f"train matches {option('unlabelled')} texts to the labels' names. Give "
            f"those as {option('labels')}, or use distill."
        )
    return carry_out(
        add_name_rows(plan, report), target, progress=progress, report=report
    )


def carry_out(
    plan: Plan, target: Target | None, *, progress: bool, report: Report
) -> Training:
    """Train the model of a plan, save it to any `target`, and report its scores."""
    report(plan.describe())
    if target is not None:
        check_writable(target)
    fitted = fit(plan, progress=progress)
    if target is not None:
        fitted.save(target, report)
    path = None if target is None else target.path / DIR_MODEL_BEST
    # The pipeline that was trained has every word of the data in its vocab.
    nlp = load_pipeline(path) if path else Packed.of(fitted.nlp).load()
    return Training(path, nlp, _review(plan, fitted, report))


def _review(
    plan: Plan, fitted: Fitted, report: Report
) -> Evaluation | ParserEvaluation | None:
    """Score the model on dev, and report the scores with advice."""
    if plan.is_unmeasured:
        report(f"\n{describe_unmeasured(fitted.nlp)}")
        return None
    nlp, recipe, dev_set = fitted.nlp, plan.recipe, plan.splits[1]
    trained = PipelineModel(nlp)
    logits = fitted.held_out.dev if fitted.held_out else None
    evaluation = assess(
        trained, dev_set, gold_trees=recipe.has_gold_trees, held_out_logits=logits
    )
    heading = "By cross-validation:" if fitted.held_out else "On the dev set:"
    report("\n".join(["", heading, *evaluation.summary()]))
    if trained.task == "parser":
        report(
            describe_differences(nlp.tokenizer, [*map(words_of, plan.splits[0].docs)])
        )
    if plan.earlier_rows is not None:
        afresh = plan.afresh or bool(plan.folds)
        for line in plan.earlier_rows.compare(trained, plan.splits, afresh=afresh):
            report(line)
    for line in review_precision(nlp):
        report(line)
    if isinstance(evaluation, Evaluation):
        for line in advise(evaluation, recipe):
            report(line)
    return evaluation
