"""From the options of `train` to a recipe and its rows, with every check on the way."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from thinc.api import Config

from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.feature_columns import check_feature_columns
from ..data.files.inputs import Inputs, Texts
from ..data.labels.names import read_names
from ..data.labels.none_label import check_none_label, find_none_label
from ..data.split import Folds, by_source, concatenate
from ..messages import InputError, Report, listed, option
from ..models.language import use_gpu
from ..models.location import CORPUS
from . import schedule
from .config import initialize_block, make_config
from .earlier_model import EarlierModel
from .earlier_rows import EarlierRows
from .names.brief import SAMPLE_TEXTS, Brief
from .names.planning import no_rows, size_beside_names, split_beside_names, update_brief
from .options import TrainingOptions
from .recipe import Recipe
from .splits import (
    MIN_DEV_ROWS,
    Splits,
    read_held_out,
    refuse_unfinished,
    split_or_fold,
    unseen_dev,
)
from .tree_sources import review_phrases


@dataclass(frozen=True)
class Plan:
    """All that a training run needs.

    Attributes:
        recipe: The options, with their defaults worked out.
        splits: The train and the dev set. With `folds`, the train set starts with dev.
        folds: The dev rows that each fold of cross-validation holds out, if any.
        labels: The model's labels, where the training rows may lack some.
        earlier: The model to continue.
        earlier_rows: The rows that it was trained on.
        afresh: Take only its network's shape and vectors, and not its weights.
        brief: The labels' names and the unlabelled texts, if there are names.
        fold_data: Makes the rows that a fold learns, where they are not just the rest.
        has_only_names: No training row says more than the base reads in the names.
    """

    recipe: Recipe
    splits: Splits
    folds: Folds = ()
    labels: list[str] | None = None
    earlier: EarlierModel | None = None
    earlier_rows: EarlierRows | None = None
    afresh: bool = False
    brief: Brief | None = None
    fold_data: Callable[[int], Dataset] | None = None
    has_only_names: bool = False

    @property
    def is_unmeasured(self) -> bool:
        """Whether no row is held out, as where there are names and few labels."""
        return not self.splits[1].docs

    @property
    def is_narrow(self) -> bool:
        return self.recipe.is_narrow_classifier(self.splits[0].task)

    def config(self) -> Config:
        """Make the spaCy config, sized to the training rows."""
        data = self.splits[0]
        size, recipe = schedule.Size.of(data.docs), self.recipe
        if self.brief is not None:
            size = size_beside_names(data)
            recipe = replace(recipe, start_from=None) if self.afresh else recipe
        config = make_config(recipe, data.task, size)
        if self.is_unmeasured:
            training = config["training"]
            if self.has_only_names and initialize_block(config).get("solve_output"):
                # The last layer starts as the names, which made-up texts would blur.
                training["max_steps"], training["optimizer"]["learn_rate"] = 1, 0.0
            training.update(eval_frequency=training["max_steps"], patience=0)
        if self.recipe.base is True:
            # The plan has chosen, so the network does not look at the texts again.
            config["paths"]["base"] = True
        if self.earlier is not None:
            self.earlier.apply(config, afresh=self.afresh)
        return config

    def describe(self, config: Config | None = None) -> str:
        """Say in a line what will be trained."""
        inherits = self.earlier is not None and self.earlier.holds_vectors
        steps = (config or self.config())["training"]["max_steps"]
        start = "without pretrained vectors"
        if self.recipe.base:
            start = "from the base"
        elif self.recipe.vectors or inherits:
            start = "with pretrained vectors"
        if (steps := self.config()["training"]["max_steps"]) == 1:
            return f"Making {self.recipe.arch} {start}."
        return (
            f"Training {self.recipe.arch} on {len(self.splits[0].docs):,} texts, "
            f"{start}, for at most {steps:,} steps."
        )


def make_plan(
    source: Inputs | Dataset | None,
    asked: TrainingOptions,
    report: Report,
    *,
    unlabelled: Texts | None = None,
    gold_only: bool = False,
    few_rows: int | None = None,
) -> Plan:
    """Check the options, read the rows and split them.

    Args:
        source: The rows to train on. With the labels' names, there may be none.
        asked: The user's options.
        report: Called with each line about the data.
        unlabelled: Texts to match to the labels' names, if there are any.
        gold_only: From an earlier model that was distilled, take no teacher's rows.
        few_rows: Cross-validate under so many rows, instead of the recipe's number.
    """
    few_rows = schedule.FEW_ROWS if few_rows is None else few_rows
    if asked.only_new and asked.start_from is None:
        raise ValueError(f"{option('only_new')} needs {option('start_from')}.")
    if asked.only_new and source is None:
        raise ValueError(f"{option('only_new')} needs new labelled rows.")
    if asked.trees and asked.start_from is not None:
        raise ValueError(
            f"{option('start_from')} keeps the earlier model's trees. Leave "
            f"{option('trees')} out."
        )
    use_gpu(asked.gpu_id)
    recipe, earlier = Recipe.of(asked, report), None
    if asked.start_from is not None:
        earlier = EarlierModel.load(asked.start_from)
        recipe = earlier.recipe(recipe, asked)
    names = {}
    if asked.labels is not None:
        names = read_names(asked.labels, asked.options, report)
    data = _read(source, recipe, earlier, [*names], report)
    brief = update_brief(earlier, names, unlabelled, data, recipe, report)
    if earlier is None:
        plan = _start(data, recipe, brief, few_rows, report)
    else:
        rows = EarlierRows.read(earlier.trained, data, gold_only=gold_only)
        plan = _continue(data, recipe, brief, earlier, rows, few_rows, report)
    if recipe.precision and not by_source(plan.splits[1])[0].docs:
        raise ValueError(
            f"{option('precision')} can be promised only on rows that people labelled. "
            f"Give {MIN_DEV_ROWS} or more to train on, or some as {option('dev')}."
        )
    check_feature_columns(*plan.splits, report)
    if recipe.has_gold_trees:
        for split in plan.splits:
            require_trees(split, option("trees", "gold"))
    if asked.phrases:
        review_phrases(plan.splits[0], report)
    return plan if asked.none_label is None else _with_none_label(plan, report)


def _read(
    source: Inputs | Dataset | None,
    recipe: Recipe,
    earlier: EarlierModel | None,
    names: list[str],
    report: Report,
) -> Dataset:
    """Read the new rows, whose labels are spelt as the `names` are."""
    if source is None:
        return no_rows(recipe, earlier)
    if isinstance(source, Dataset):
        return source
    options, names = recipe.options, [*filter(None, [recipe.none_label]), *names]
    if earlier is not None:
        return earlier.read(source, options, names, report)
    nlp = blank_pipeline(recipe.lang)
    return read_dataset(
        source, nlp, options, task=recipe.task, spellings=names, report=report
    )


def _start(
    data: Dataset, recipe: Recipe, brief: Brief | None, few_rows: int, report: Report
) -> Plan:
    labels, docs = None, data.docs
    refuse_unfinished(data)
    if brief is not None:
        labels = sorted({*data.labels, *brief.names})
        data, nlp = replace(data, labels=labels), blank_pipeline(recipe.lang)
        docs = [
            *map(nlp.make_doc, [*map(str, data.texts[:SAMPLE_TEXTS]), *brief.sample()])
        ]
    recipe = recipe.suited_to(docs, report)
    if recipe.dev is not None:
        nlp = blank_pipeline(recipe.lang)
        given = read_held_out(recipe.dev, data, nlp, recipe.options, report)
        if dev := unseen_dev(given, data, report):
            return Plan(recipe, (data, dev), labels=labels, brief=brief)
    split = split_beside_names if brief else split_or_fold
    return Plan(recipe, *split(data, recipe, few_rows, report), labels, brief=brief)


def _continue(
    data: Dataset,
    recipe: Recipe,
    brief: Brief | None,
    earlier: EarlierModel,
    rows: EarlierRows,
    few_rows: int,
    report: Report,
) -> Plan:
    labels = sorted({*data.labels, *earlier.labels, *(brief.names if brief else ())})
    split = split_beside_names if brief else split_or_fold
    if recipe.only_new:
        report(f"Warning: {rows.describe_forgetting(data)}")
    elif not rows.are_at_hand:
        raise InputError(
            earlier.path,
            f"its {CORPUS} folder is gone or changed, and without those rows it would "
            "lose much of its accuracy. Put that folder beside it, or give "
            f"{option('only_new', True)} to fit it to these files alone, which may "
            "include the earlier data.",
        )
    refuse_unfinished(data, rows.train.docs)
    old = rows.reusable(data, report, only_new=recipe.only_new)

    def plan(splits: Splits, folds: Folds = (), *, afresh: bool = False) -> Plan:
        return Plan(recipe, splits, folds, labels, earlier, rows, afresh, brief)

    if recipe.dev is not None:
        known, nlp = replace(data, labels=labels), earlier.trained.nlp
        given = read_held_out(recipe.dev, known, nlp, recipe.options, report)
        if dev := unseen_dev(given, concatenate(data, rows.train), report):
            return plan(old.beside(data, dev))
    unlearned = rows.unlearned(data)
    if not rows.dev.docs and old.taught.docs and rows.are_enough(unlearned):
        every = concatenate(data, concatenate(old.train, old.taught))
        return plan(*split(every, recipe, few_rows, report, scored=unlearned))
    # Beside names, a few new rows are too precious to set any aside.
    may_split = not brief or rows.dev.docs or recipe.only_new
    if may_split and (splits := rows.split(data, unlearned, old, recipe.seed, report)):
        return plan(splits)
    if rows.train.docs or not brief:
        report(
            "The network starts afresh, since the earlier one has learned the rows "
            "that it could be scored on."
        )
    if old.taught.docs:
        report(
            f"So had its teacher, whose {len(old.taught.docs):,} rows are left out. To "
            f"keep them, give {option('dev')} or more new rows, or use distill."
        )
    every = concatenate(data, concatenate(old.train, old.dev))
    return plan(*split(every, recipe, few_rows, report), afresh=True)


def _with_none_label(plan: Plan, report: Report) -> Plan:
    """Spell the label for no class as the data does, and add it to the labels."""
    name, (data, dev) = plan.recipe.none_label, plan.splits
    assert name is not None
    check_none_label(name, data.task)
    labels = plan.labels or data.labels
    name = find_none_label(name, sorted({*labels, *dev.labels}))
    if labels == [name]:
        raise InputError(data.path, f"every row has the {option('none_label')}.")
    report(f"Rows with the label {listed([name])} belong to no class.")
    # Rows that only dev has still move the threshold.
    every = plan.labels if name in labels else sorted([*labels, name])
    return replace(plan, recipe=replace(plan.recipe, none_label=name), labels=every)
