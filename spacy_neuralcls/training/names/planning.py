"""The checks and the split for a run that has the labels' names."""

from dataclasses import replace

from ...components.gold import label_source
from ...data.dataset import Dataset
from ...data.files.inputs import Texts, source_name
from ...data.labels.spellings import fold
from ...data.options import ReadOptions
from ...data.places import IN_MEMORY
from ...data.split import Folds, by_source, concatenate, find_groups, make_folds, where
from ...data.unlabelled import read_unlabelled
from ...messages import Report, listed, option
from ..archs import LABEL_TASKS
from ..earlier_model import EarlierModel
from ..recipe import Recipe
from ..schedule import Size
from ..splits import FOLDS, MIN_DEV_ROWS, Splits, split_or_fold
from .brief import Brief

NAMES_AS_ROWS = 1200


def no_rows(recipe: Recipe, earlier: EarlierModel | None) -> Dataset:
    """Make the empty data set of a run that is given no labelled rows."""
    options = recipe.options
    task = recipe.task or ("multilabel" if options.label_separator else "textcat")
    if earlier is not None:
        task, options = earlier.trained.task, ReadOptions.of_model(earlier.trained)
    path = IN_MEMORY if recipe.labels is None else source_name(recipe.labels)
    return Dataset(path, task, [], [], [], options)


def update_brief(
    earlier: EarlierModel | None,
    names: dict[str, str],
    unlabelled: Texts | None,
    data: Dataset,
    recipe: Recipe,
    report: Report,
) -> Brief | None:
    """Add the new names and texts to the earlier model's. With no names, give none."""
    brief = Brief.of(earlier.trained) if earlier else Brief()
    if not (names or brief.names):
        if not data.docs:
            raise ValueError(f"Give labelled rows, or names as {option('labels')}.")
        return None
    _refuse_others(data, recipe)
    known = earlier.labels if earlier else []
    brief = brief.with_names(names, [*known, *data.labels])
    named = {*brief.names, *known}
    if others := sorted(set(data.labels) - {*named, recipe.none_label}):
        report(f"The rows add the label(s) {listed(others)} to those that were named.")
    none, labels = recipe.none_label, {*named, *data.labels}
    if none and fold(none) not in map(fold, labels):
        brief = brief.with_names({none: ""}, [])
    if unlabelled is None:
        return brief
    data = replace(data, options=replace(data.options, feature_columns=()))
    texts = read_unlabelled(unlabelled, recipe.options, data, report)
    brief = brief.with_texts(texts, recipe.seed)
    report(f"Using {len(brief.texts):,} distinct unlabelled text(s).")
    return brief


def _refuse_others(data: Dataset, recipe: Recipe) -> None:
    """Refuse a task or a network that cannot learn from names."""
    if data.task not in LABEL_TASKS:
        cause = f"the task {data.task}"
    elif recipe.arch == "perceptron":
        cause = "the perceptron"
    elif recipe.has_gold_trees or recipe.phrases:
        cause = "gold trees or their phrases"
    else:
        return
    raise ValueError(f"{option('labels')} does not apply to {cause}.")


def size_beside_names(data: Dataset) -> Size:
    """Size a run as if the rows from names were only a few more labelled ones."""
    size = Size.of(data.docs)
    named = sum(label_source(doc) == "name" for doc in data.docs)
    texts = min(max(size.texts - named, NAMES_AS_ROWS), size.texts)
    return size._replace(texts=texts, tokens=size.tokens * texts // size.texts)


def split_beside_names(
    data: Dataset,
    recipe: Recipe,
    few_rows: int,
    report: Report,
    *,
    scored: Dataset | None = None,
) -> tuple[Splits, Folds]:
    """Do as `split_or_fold`, but a label needs no row, and dev may be empty."""
    scored = scored or by_source(data)[0]
    texts = find_groups(scored).max() + 1 if scored.docs else 0
    if texts >= max(few_rows, MIN_DEV_ROWS):
        return split_or_fold(data, recipe, few_rows, report, scored=scored)
    if texts < MIN_DEV_ROWS:
        return (data, replace(data, docs=[], lines=[])), ()
    own = set(map(id, scored.docs))
    rest = where(data, [id(doc) not in own for doc in data.docs])
    folds = make_folds(scored, FOLDS, seed=recipe.seed, report=report)
    report(
        f"Cross-validation on the {len(scored.docs):,} labelled rows gives the dev "
        "scores, and the model then learns from every row."
    )
    return (concatenate(scored, rest), scored), folds
