"""From the flags of `train` to a recipe and its data, with every check on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config

from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.files.inputs import Inputs, input_files, whole_name
from ..data.files.outputs import check_apart, check_local, check_output
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..data.split import review_overlap, split_dataset
from ..messages import InputError, Report
from ..pipelines.loading import use_gpu
from .archs import DEFAULT_ARCH, Arch
from .base_model import Earlier
from .continuing import EarlierRows
from .fitting import OUTPUTS, Splits
from .recipe import Recipe, make_config
from .schedule import Size
from .tree_sources import find_trees, review_phrases
from .vectors import find_vectors, literal


@dataclass(frozen=True)
class Plan:
    """`labels` is set where the model is to have more than its data shows."""

    recipe: Recipe
    splits: Splits
    labels: list[str] | None
    earlier: Earlier | None
    earlier_rows: EarlierRows | None

    @property
    def has_vectors(self) -> bool:
        return bool(
            self.recipe.vectors or (self.earlier and self.earlier.holds_vectors)
        )

    def config(self) -> Config:
        data = self.splits[0]
        config = make_config(self.recipe, data.task, Size.of(data.docs))
        if self.earlier is not None:
            self.earlier.apply(config)
        return config


def make_plan(
    source: Inputs | Dataset,
    output: Path,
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
    gold_only: bool = False,
    lang: str | None = None,
    seed: int = 0,
    gpu_id: int = -1,
    force: bool = False,
    report: Report,
) -> Plan:
    """`source` is labelled files, or their rows if they are read already."""
    data = source if isinstance(source, Dataset) else None
    path = source.path if isinstance(source, Dataset) else source
    inputs = [*input_files(path), *(() if dev is None else input_files(dev))]
    if only_new and start_from is None:
        raise ValueError("--only-new is for continuing a model with --from.")
    use_gpu(gpu_id)
    earlier = None if start_from is None else Earlier.load(start_from)
    check_folder(output, force, [*inputs, earlier.path if earlier else None])
    if earlier and trees:
        raise ValueError("--from keeps the earlier model's trees. Leave --trees out.")
    tree_source = None if trees is None else find_trees(trees, lang or "en")
    if tree_source and tree_source.vectors:
        report("Using the parser's vectors, since a pipeline has only one set.")
        vectors = tree_source.vectors
    recipe = Recipe(
        arch=arch or ("treelstm" if trees else DEFAULT_ARCH),
        vectors=find_vectors(vectors, lang or "en", report),
        all_vectors=all_vectors,
        trees=tree_source,
        phrases=phrases,
        lang=lang or "en",
        seed=seed,
        precision=precision,
        balance=balance,
    )
    if recipe.arch == "perceptron" and options.weight_column:
        raise ValueError("--weight-column does not apply to the perceptron.")
    labels, rows = None, None
    if earlier is None:
        nlp = blank_pipeline(recipe.lang)
        data = data or read_dataset(path, nlp, options, task=task, report=report)
        splits = hold_out(data, dev, nlp, options, seed=seed, report=report)
    else:
        recipe = earlier.recipe(recipe, arch=arch, lang=lang, task=task)
        data = data or earlier.read(path, options, report)
        labels = sorted({*data.labels, *earlier.trained.labels})
        rows = EarlierRows.read(earlier.trained, data, gold_only=gold_only)
        if dev is None:
            splits = rows.split(data, seed, report, reuse=not only_new)
        else:
            nlp, known = earlier.trained.nlp, replace(data, labels=labels)
            splits = (
                data,
                hold_out(known, dev, nlp, options, seed=seed, report=report)[1],
            )
        if only_new:
            report(f"Warning: {rows.cost(splits[0])}")
        else:
            splits = rows.add_to(splits, report, own_dev=dev is not None)
    for half in splits if recipe.has_gold_trees else ():
        require_trees(half, "--trees gold")
    if phrases:
        review_phrases(splits[0], report)
    return Plan(recipe, splits, labels, earlier, rows)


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
        raise InputError(held.path, None, f"it shares no label with {data.path}.")
    review_overlap(data, held, report, name)
    return data, held


def check_folder(folder: Path, force: bool, inputs: Sequence[Path | None]) -> None:
    check_local(folder)
    literal(folder.resolve())
    if folder.exists() and not folder.is_dir():
        raise InputError(folder, None, "the output must be a folder, but is a file.")
    for output in (folder / name for name in reversed(OUTPUTS)):
        check_apart(output, inputs)
        check_output(output, force=force)
    corpus = folder / OUTPUTS[0]
    if corpus.exists() and not (folder / DIR_MODEL_BEST).exists():
        cause = "this is not from an earlier training run. Choose another --output."
        raise InputError(corpus, None, cause)
