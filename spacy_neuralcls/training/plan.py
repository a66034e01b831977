"""From the options of `train` to a recipe and its data, with every check on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config

from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.files.inputs import Inputs, input_files, whole_name
from ..data.files.outputs import Target
from ..data.labels.none_label import check_none_label, find_none_label
from ..data.options import ReadOptions
from ..data.split import Folds, make_folds, review_overlap, split_dataset, subset
from ..messages import InputError, Report, listed, option
from ..models.loading import use_gpu
from . import schedule
from .archs import DEFAULT_ARCH
from .base_model import BaseModel
from .continuing import BaseRows
from .cross_validation import Folding
from .fitting import OUTPUTS, Fitted, Splits, fit
from .options import TrainingOptions
from .recipe import Recipe, is_narrow_classifier, make_config
from .schedule import Size
from .tree_sources import find_trees, review_phrases
from .vectors import find_vectors, literal

# Each fold is a run of its own, so only the smallest sets get the more exact number.
FOLDS, TINY_FOLDS, TINY_TOKENS = 3, 5, 5000


@dataclass(frozen=True)
class Plan:
    """`labels` is set if the model needs labels that the training data lacks.

    With `folds`, both splits are all of the rows.
    """

    recipe: Recipe
    splits: Splits
    gpu_id: int
    labels: list[str] | None = None
    base: BaseModel | None = None
    base_rows: BaseRows | None = None
    folds: Folds = ()

    def config(self) -> Config:
        data = self.splits[0]
        config = make_config(self.recipe, data.task, Size.of(data.docs))
        if self.base is not None:
            self.base.apply(
                config, afresh=bool(self.base_rows and self.base_rows.afresh)
            )
        return config

    def fit(self, target: Target | None, *, progress: bool, report: Report) -> Fitted:
        """Train, and save in `target` if there is one."""
        config = self.config()
        has_vectors = self.recipe.vectors or (self.base and self.base.holds_vectors)
        report(
            f"Training {self.recipe.arch} on {len(self.splits[0].docs):,} texts, "
            f"{'with' if has_vectors else 'without'} pretrained vectors, for "
            f"at most {config['training']['max_steps']:,} steps."
        )
        return fit(
            config,
            self.splits,
            target,
            folding=Folding(self.folds) if self.folds else None,
            labels=self.labels,
            gpu_id=self.gpu_id,
            progress=progress,
            report=report,
        )


def make_plan(
    source: Inputs | Dataset,
    asked: TrainingOptions,
    report: Report,
    *,
    gold_only: bool = False,
    few_rows: int | None = None,
) -> Plan:
    """With `gold_only`, a distilled base model gives none of its teacher's rows.

    Under `few_rows`, by default the recipe's number, it may plan cross-validation.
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
    recipe = _choose_recipe(asked, report)
    if asked.start_from is None:
        nlp, options = blank_pipeline(recipe.lang), asked.options
        if not isinstance(source, Dataset):
            named = [asked.none_label] if asked.none_label else []
            source = read_dataset(
                source, nlp, options, task=asked.task, spellings=named, report=report
            )
        if asked.dev is None:
            splits, folds = _split_or_fold(source, recipe, few_rows, report)
        else:
            splits, folds = hold_out(source, asked.dev, nlp, options, report=report), ()
        plan = Plan(recipe, splits, asked.gpu_id, folds=folds)
    else:
        base = BaseModel.load(asked.start_from)
        plan = _continue(
            base, source, asked, recipe, report, gold_only=gold_only, few_rows=few_rows
        )
    if recipe.has_gold_trees:
        for split in plan.splits:
            require_trees(split, option("trees", "gold"))
    if asked.phrases:
        review_phrases(plan.splits[0], report)
    return plan if asked.none_label is None else _with_none_label(plan, report)


def _with_none_label(plan: Plan, report: Report) -> Plan:
    """The recipe's label for no class becomes that of the data."""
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


def _split_or_fold(
    data: Dataset, recipe: Recipe, few_rows: int, report: Report
) -> tuple[Splits, Folds]:
    """Where a dev set would be too small to trust, cross-validate if that is quick."""
    said: list[str] = []
    splits = split_dataset(data, seed=recipe.seed, report=said.append)
    size = Size.of(data.docs)
    config = make_config(recipe, data.task, size)
    if size.texts >= few_rows or not is_narrow_classifier(config):
        report(*said)
        return splits, ()
    count = TINY_FOLDS if size.tokens <= TINY_TOKENS else FOLDS
    folds = make_folds(data, count, seed=recipe.seed)
    report(
        "With so few rows, none is set aside. Cross-validation gives the dev scores, "
        f"over {len(folds)} folds, and the model then learns from every row."
    )
    return (data, data), folds


def _choose_recipe(asked: TrainingOptions, report: Report) -> Recipe:
    if asked.arch == "perceptron" and asked.options.weight_column:
        raise ValueError(f"{option('weight_column')} does not apply to the perceptron.")
    lang, vectors = asked.lang or "en", asked.vectors
    trees = None if asked.trees is None else find_trees(asked.trees, lang)
    if trees and trees.vectors:
        report("Using the parser's vectors, since a pipeline has only one set.")
        vectors = trees.vectors
    return Recipe(
        arch=asked.arch or ("treelstm" if trees else DEFAULT_ARCH),
        vectors=find_vectors(vectors, lang),
        all_vectors=asked.all_vectors,
        trees=trees,
        phrases=asked.phrases,
        lang=lang,
        seed=asked.seed,
        precision=asked.precision,
        none_label=asked.none_label,
        balance=asked.balance,
    )


def _continue(
    base: BaseModel,
    source: Inputs | Dataset,
    asked: TrainingOptions,
    recipe: Recipe,
    report: Report,
    *,
    gold_only: bool,
    few_rows: int,
) -> Plan:
    recipe = base.recipe(recipe, arch=asked.arch, lang=asked.lang, task=asked.task)
    options = asked.options
    data = source
    if not isinstance(data, Dataset):
        data = base.read(data, options, asked.none_label, report)
    labels = sorted({*data.labels, *base.labels})
    rows = BaseRows.read(base.trained, data, gold_only=gold_only)
    if rows.were_all_learned and asked.dev is None and not asked.only_new:
        report(
            "The network starts afresh, since the earlier one has learned every row "
            "that it could be scored on."
        )
        every, _ = rows.add_to((data, subset(data, [])), report, own_dev=False)
        splits, folds = _split_or_fold(every, recipe, few_rows, report)
        rows = replace(rows, afresh=True)
        return Plan(recipe, splits, asked.gpu_id, labels, base, rows, folds)
    if asked.dev is None:
        splits = rows.split(data, asked.seed, report, reuse=not asked.only_new)
    else:
        known = replace(data, labels=labels)
        _, dev = hold_out(known, asked.dev, base.trained.nlp, options, report=report)
        splits = data, dev
    if asked.only_new:
        report(f"Warning: {rows.describe_forgetting(splits[0])}")
    else:
        splits = rows.add_to(splits, report, own_dev=asked.dev is not None)
    if not splits[1].docs:
        # The earlier dev rows were counted on, but are unusable or all corrected.
        splits = split_dataset(splits[0], seed=asked.seed, report=report)
    return Plan(recipe, splits, asked.gpu_id, labels, base, rows)


def hold_out(
    data: Dataset,
    file: Inputs | None,
    nlp: Language,
    options: ReadOptions,
    *,
    seed: int = 0,
    name: str = "dev",
    report: Report,
) -> Splits:
    """The rows to train on, and those of `file` or, without one, a share of `data`."""
    if file is None:
        return split_dataset(data, seed=seed, name=name, report=report)
    report(f"Reading {whole_name(file, input_files(file))}.")
    held = read_dataset(
        file,
        nlp,
        replace(options, weight_column=None),
        task=data.task,
        known_labels=data.labels,
        remembered=data.options,
        report=report,
    )
    if data.task != "regression" and not set(held.labels) & set(data.labels):
        raise InputError(held.path, f"it shares no label with {data.path}.")
    review_overlap(data, held, report, name)
    return data, held


def check_folder(folder: Path, force: bool, inputs: Sequence[Path | None]) -> Target:
    """Check the output folder of a training run, and return it for publishing."""
    literal(folder.resolve())
    corpus = folder / OUTPUTS[0]
    if corpus.exists() and not (folder / DIR_MODEL_BEST).exists():
        cause = "this is not from an earlier training run. Choose another output."
        raise InputError(corpus, cause)
    return Target(folder, force=force, inputs=inputs, parts=OUTPUTS)
