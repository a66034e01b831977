"""From the options of `train` to a recipe and its rows, with every check on the way."""

from dataclasses import dataclass, replace

from thinc.api import Config

from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.feature_columns import check_feature_columns
from ..data.files.inputs import Inputs
from ..data.labels.none_label import check_none_label, find_none_label
from ..data.split import Folds, by_source, concatenate
from ..messages import InputError, Report, listed, option
from ..models.language import use_gpu
from ..models.location import CORPUS
from . import schedule
from .config import make_config
from .earlier_model import EarlierModel
from .earlier_rows import EarlierRows
from .options import TrainingOptions
from .recipe import Recipe
from .splits import Splits, read_held_out, refuse_unfinished, split_or_fold, unseen_dev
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
    """

    recipe: Recipe
    splits: Splits
    folds: Folds = ()
    labels: list[str] | None = None
    earlier: EarlierModel | None = None
    earlier_rows: EarlierRows | None = None
    afresh: bool = False

    @property
    def is_narrow(self) -> bool:
        return self.recipe.is_narrow_classifier(self.splits[0].task)

    def config(self) -> Config:
        """Make the spaCy config, sized to the training rows."""
        data = self.splits[0]
        config = make_config(self.recipe, data.task, schedule.Size.of(data.docs))
        if self.recipe.base is True:
            # The plan has chosen, so the network does not look at the texts again.
            config["paths"]["base"] = True
        if self.earlier is not None:
            self.earlier.apply(config, afresh=self.afresh)
        return config

    def describe(self) -> str:
        """Say in a line what will be trained."""
        inherits = self.earlier is not None and self.earlier.holds_vectors
        start = "without pretrained vectors"
        if self.recipe.base:
            start = "from the base"
        elif self.recipe.vectors or inherits:
            start = "with pretrained vectors"
        return (
            f"Training {self.recipe.arch} on {len(self.splits[0].docs):,} texts, "
            f"{start}, for at most {self.config()['training']['max_steps']:,} steps."
        )


def make_plan(
    source: Inputs | Dataset,
    asked: TrainingOptions,
    report: Report,
    *,
    gold_only: bool = False,
    few_rows: int | None = None,
) -> Plan:
    """Check the options, read the rows and split them.

    Args:
        source: The rows to train on.
        asked: The user's options.
        report: Called with each line about the data.
        gold_only: From an earlier model that was distilled, take no teacher's rows.
        few_rows: Cross-validate under so many rows, instead of the recipe's number.
    """
    few_rows = schedule.FEW_ROWS if few_rows is None else few_rows
    if asked.only_new and asked.start_from is None:
        raise ValueError(f"{option('only_new')} needs {option('start_from')}.")
    if asked.trees and asked.start_from is not None:
        raise ValueError(
            f"{option('start_from')} keeps the earlier model's trees. Leave "
            f"{option('trees')} out."
        )
    use_gpu(asked.gpu_id)
    recipe = Recipe.of(asked, report)
    if asked.start_from is None:
        plan = _start(source, recipe, few_rows, report)
    else:
        earlier = EarlierModel.load(asked.start_from)
        recipe = earlier.recipe(recipe, asked)
        if not isinstance(source, Dataset):
            source = earlier.read(source, asked.options, asked.none_label, report)
        rows = EarlierRows.read(earlier.trained, source, gold_only=gold_only)
        plan = _continue(source, recipe, earlier, rows, few_rows, report)
    if recipe.precision and not by_source(plan.splits[1])[0].docs:
        raise ValueError(
            f"{option('precision')} can be promised only on rows that people labelled. "
            f"Give some as {option('dev')}."
        )
    check_feature_columns(*plan.splits, report)
    if recipe.has_gold_trees:
        for split in plan.splits:
            require_trees(split, option("trees", "gold"))
    if asked.phrases:
        review_phrases(plan.splits[0], report)
    return plan if asked.none_label is None else _with_none_label(plan, report)


def _start(
    source: Inputs | Dataset, recipe: Recipe, few_rows: int, report: Report
) -> Plan:
    nlp, options = blank_pipeline(recipe.lang), recipe.options
    if not isinstance(source, Dataset):
        named = [recipe.none_label] if recipe.none_label else []
        source = read_dataset(
            source, nlp, options, task=recipe.task, spellings=named, report=report
        )
    refuse_unfinished(source)
    recipe = recipe.suited_to(source.docs, report)
    if recipe.dev is not None:
        given = read_held_out(recipe.dev, source, nlp, options, report)
        if dev := unseen_dev(given, source, report):
            return Plan(recipe, (source, dev))
    return Plan(recipe, *split_or_fold(source, recipe, few_rows, report))


def _continue(
    data: Dataset,
    recipe: Recipe,
    earlier: EarlierModel,
    rows: EarlierRows,
    few_rows: int,
    report: Report,
) -> Plan:
    labels = sorted({*data.labels, *earlier.labels})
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
        return Plan(recipe, splits, folds, labels, earlier, rows, afresh)

    if recipe.dev is not None:
        known, nlp = replace(data, labels=labels), earlier.trained.nlp
        given = read_held_out(recipe.dev, known, nlp, recipe.options, report)
        if dev := unseen_dev(given, concatenate(data, rows.train), report):
            return plan(old.beside(data, dev))
    unlearned = rows.unlearned(data)
    if not rows.dev.docs and old.taught.docs and rows.are_enough(unlearned):
        every = concatenate(data, concatenate(old.train, old.taught))
        return plan(*split_or_fold(every, recipe, few_rows, report, scored=unlearned))
    if splits := rows.split(data, unlearned, old, recipe.seed, report):
        return plan(splits)
    report(
        "The network starts afresh, since the earlier one has learned the rows that it "
        "could be scored on."
    )
    if old.taught.docs:
        report(
            f"So had its teacher, whose {len(old.taught.docs):,} rows are left out. To "
            f"keep them, give {option('dev')} or more new rows, or use distill."
        )
    every = concatenate(data, concatenate(old.train, old.dev))
    return plan(*split_or_fold(every, recipe, few_rows, report), afresh=True)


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
