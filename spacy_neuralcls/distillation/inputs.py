"""Reading all that `distill` is given, before any slow work starts."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset
from ..data.files.inputs import Inputs, Texts, is_path
from ..data.limits import MAX_TRANSFER_TEXTS
from ..data.options import NO_OPTIONS, ReadOptions
from ..data.split import make_folds
from ..data.unlabelled import read_unlabelled
from ..messages import InputError, Report, option
from ..training.archs import TEXT_TASKS
from ..training.names.rows import add_name_rows
from ..training.options import TrainingOptions
from ..training.plan import Plan, make_plan
from ..training.splits import FOLDS, apart_from_test, read_held_out
from .soft_labels import SoftLabels, read_soft_labels
from .teachers import fitting
from .teachers.choosing import is_trained
from .teachers.pool import TextPool
from .texts import gather


@dataclass(frozen=True)
class Request:
    """The arguments of `distill`, checked against each other."""

    source: Inputs | None
    teacher: str | Path | None
    unlabelled: Texts | None
    soft_labels: Texts | None
    augment: int | None
    test: Inputs | None
    training: TrainingOptions

    def __post_init__(self) -> None:
        needs_teacher = self.teacher or self.augment or self.unlabelled is not None
        if self.soft_labels is not None and needs_teacher:
            names = ", ".join(map(option, ("teacher", "unlabelled", "augment")))
            raise ValueError(
                f"{option('soft_labels')} stands in for a teacher, so nothing would "
                f"label new texts. Leave out {names}."
            )
        if self.soft_labels is not None and self.training.labels is not None:
            both = f"{option('soft_labels')} and {option('labels')}"
            raise ValueError(f"{both} are two ways to label texts. Give one.")
        given = self.source, self.soft_labels, self.training.labels
        if all(each is None for each in (*given, self.training.start_from)):
            raise ValueError(
                f"Give labelled rows, {option('labels')} or {option('soft_labels')}."
            )
        if not 0 <= (self.augment or 0) <= MAX_TRANSFER_TEXTS:
            limit = f"{MAX_TRANSFER_TEXTS:,}"
            raise ValueError(f"{option('augment')} must be from 0 to {limit}.")
        if self.training.arch == "perceptron":
            raise ValueError("The perceptron cannot learn from soft labels.")
        if self.training.trees == "gold":
            trees = option("trees")
            raise ValueError(f"A transfer set has no gold trees. Choose other {trees}.")
        if self.training.task not in (None, *TEXT_TASKS):
            tasks = ", ".join(TEXT_TASKS)
            raise ValueError(f"distill's {option('task')} is one of {tasks}.")

    @cached_property
    def fits_teacher(self) -> bool:
        """Whether the teacher is a bare encoder, which must be fitted."""
        name = self.teacher
        return self.soft_labels is None and (name is None or not is_trained(name))

    def input_paths(self) -> list[Path]:
        others = filter(is_path, (self.unlabelled, self.soft_labels, self.teacher))
        return [*self.training.input_paths(self.source, self.test), *map(Path, others)]


class Sources(NamedTuple):
    """All that `distill` has read.

    Attributes:
        plan: How the network would be trained without a teacher.
        nlp: A blank pipeline of the language.
        pool: The texts for the teacher.
        held_out: The dev set, and perhaps a test set.
        soft: The scores that stand in for a teacher, if any.
        has_gold: Whether the labels are the user's, and not just the best soft labels.
        fits_teacher: Whether the teacher is a bare encoder, which must be fitted.
    """

    plan: Plan
    nlp: Language
    pool: TextPool
    held_out: list[Dataset]
    soft: SoftLabels | None
    has_gold: bool
    fits_teacher: bool


def read_plan(request: Request, report: Report) -> tuple[Plan, SoftLabels | None]:
    """Plan the training without a teacher, on the soft labels if there are no rows."""
    asked, soft = request.training, None
    source: Inputs | Dataset | None = request.source
    if source is None and request.soft_labels is not None:
        nlp = blank_pipeline(asked.lang or "en")
        soft = read_soft_labels(
            request.soft_labels,
            nlp,
            asked.options,
            remembered=NO_OPTIONS,
            labels=None,
            task=asked.task,
            report=report,
        )
        # These columns are of the scores, which a dev file does not have.
        asked = replace(asked, options=replace(asked.options, label_columns=()))
        source = soft.hardened(nlp)
    # Only a frozen encoder can be fitted again for each fold.
    few_rows = fitting.FROZEN_ROWS if request.fits_teacher else 0
    plan = make_plan(
        source,
        asked,
        report,
        unlabelled=request.unlabelled,
        gold_only=True,
        few_rows=few_rows,
    )
    data = plan.splits[0]
    if data.task not in TEXT_TASKS:
        cause = f"distill is for labels on texts, and this file is for a {data.task}."
        raise InputError(data.path, cause)
    if data.options.feature_columns:
        cause = "a teacher reads only texts, so distill takes no feature columns."
        raise InputError(data.path, cause)
    return plan, soft


def read_sources(
    request: Request, plan: Plan, soft: SoftLabels | None, report: Report
) -> Sources:
    """Read the other files, and gather the texts for the teacher."""
    if plan.is_unmeasured:
        raise ValueError(
            f"With so few labelled rows, the {option('teacher')} must be a sentence "
            "encoder, which can read the labels' names."
        )
    if plan.brief is not None and not plan.folds:
        # The teacher labels the unlabelled texts itself.
        named = add_name_rows(
            replace(plan, brief=replace(plan.brief, texts=[])), report
        )
        plan = replace(named, brief=plan.brief, fold_data=None)
    (data, dev), options = plan.splits, plan.recipe.options
    nlp, labels = blank_pipeline(plan.recipe.lang), plan.labels or data.labels
    known, held_out = replace(data, labels=labels), [dev]
    if request.test is not None:
        held_out.append(read_held_out(request.test, known, nlp, options, report))
        data = apart_from_test(data, held_out[1], report)
    texts = [text for each in held_out[bool(plan.folds) :] for text in each.texts]
    if plan.folds:
        dev = held_out[0] = data
        plan = replace(plan, folds=make_folds(data, FOLDS, seed=plan.recipe.seed))
    others = plan.brief.texts if plan.brief else []
    if request.unlabelled is not None and plan.brief is None:
        others = read_unlabelled(request.unlabelled, options, known, report)
    if request.soft_labels is not None:
        soft = soft or read_soft_labels(
            request.soft_labels,
            nlp,
            ReadOptions(encoding=options.encoding),
            remembered=replace(data.options, label_columns=()),
            labels=labels,
            task=data.task,
            report=report,
        )
        others = soft.texts
    pool = gather(data, labels, others, texts, phrases=plan.recipe.phrases)
    plan = replace(plan, splits=(data, dev), labels=labels)
    has_gold = request.source is not None or soft is None
    return Sources(plan, nlp, pool, held_out, soft, has_gold, request.fits_teacher)
