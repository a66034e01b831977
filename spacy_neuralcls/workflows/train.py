from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST

from ..data.dataset import Dataset, read_dataset
from ..data.files import InputError, check_output
from ..data.options import ReadOptions, Task
from ..data.split import review_overlap, split_dataset
from .advice import advise
from .archs import DEFAULT_ARCH, Arch
from .earlier import Earlier
from .evaluate import Evaluation, ParserEvaluation, assess
from .fitting import OUTPUTS, Splits, fit
from .models import blank_pipeline, load_trained, use_gpu
from .recipe import Recipe, make_config
from .schedule import Size
from .tree_sources import find_trees, require_trees, review_phrases
from .vectors import find_vectors, literal

Report = Callable[[str], None]

_NO_OPTIONS = ReadOptions()


class Training(NamedTuple):
    """The saved pipeline's folder, the pipeline itself, and its scores on dev."""

    path: Path
    nlp: Language
    evaluation: Evaluation | ParserEvaluation


def train(
    source: str | Path,
    output: str | Path,
    *,
    dev: str | Path | None = None,
    options: ReadOptions = _NO_OPTIONS,
    task: Task | None = None,
    arch: Arch | None = None,
    vectors: str | Path | None = None,
    precision: float | None = None,
    balance: bool = False,
    trees: str | Path | None = None,
    phrases: bool = False,
    start_from: str | Path | None = None,
    lang: str | None = None,
    seed: int = 0,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> Training:
    """Train on a labelled file, and save the pipeline as `output/model-best`.

    `report` is told of each decision about the data, and of the dev scores. Bad
    input raises `ValueError`, and leaves `output` as it was.
    """
    source, output = Path(source), Path(output)
    dev = None if dev is None else Path(dev)
    use_gpu(gpu_id)
    earlier = None if start_from is None else Earlier.load(start_from)
    _check_folder(output, force, [source, dev, earlier.path if earlier else None])
    if earlier and trees:
        raise ValueError("--from keeps the earlier model's trees. Leave --trees out.")
    tree_source = None if trees is None else find_trees(trees, lang or "en")
    if tree_source and tree_source.vectors:
        report("Using the parser's vectors, since a pipeline has only one set.")
        vectors = tree_source.vectors
    recipe = Recipe(
        arch=arch or ("treelstm" if trees else DEFAULT_ARCH),
        vectors=find_vectors(vectors, lang or "en", report),
        trees=tree_source,
        phrases=phrases,
        lang=lang or "en",
        seed=seed,
        precision=precision,
        balance=balance,
    )
    if recipe.arch == "perceptron" and options.weight_column:
        raise ValueError("--weight-column does not apply to the perceptron.")
    labels = None
    if earlier is None:
        nlp = blank_pipeline(recipe.lang)
        data = read_dataset(source, nlp, options, task=task, report=report)
        splits = hold_out(data, dev, nlp, options, seed=seed, report=report)
    else:
        recipe = earlier.recipe(recipe, arch=arch, lang=lang, task=task)
        data = earlier.read(source, options, report)
        labels = sorted({*data.labels, *earlier.trained.labels})
        if dev is None:
            splits = earlier.split(data, seed, report)
        else:
            nlp, known = earlier.trained.nlp, replace(data, labels=labels)
            splits = (
                data,
                hold_out(known, dev, nlp, options, seed=seed, report=report)[1],
            )
        splits = earlier.rehearse(splits, report)
    config = make_config(recipe, data.task, Size.of(splits[0].docs))
    gold_trees = bool(tree_source and tree_source.gold)
    for half in splits if gold_trees else ():
        require_trees(half, "--trees gold")
    if phrases:
        review_phrases(splits[0], report)
    if earlier is not None:
        earlier.apply(config)
    report(
        f"Training {recipe.arch} on {len(splits[0].docs):,} texts, "
        f"{'with' if recipe.vectors else 'without'} pretrained vectors, for "
        f"{config['training']['max_steps']:,} steps."
    )
    nlp = fit(config, splits, output, labels=labels, gpu_id=gpu_id, progress=progress)
    evaluation, summary = assess(load_trained(nlp), splits[1], gold_trees=gold_trees)
    report("\n".join(["", "On the dev set:", *summary]))
    for line in (
        advise(evaluation, recipe) if isinstance(evaluation, Evaluation) else ()
    ):
        report(line)
    return Training(output / DIR_MODEL_BEST, nlp, evaluation)


def hold_out(
    data: Dataset,
    file: Path | None,
    nlp: Language,
    options: ReadOptions,
    *,
    seed: int,
    name: str = "dev",
    report: Report,
) -> Splits:
    """The rows to train on, and those of `file` or, without one, a share of `data`."""
    if file is None:
        return split_dataset(data, seed=seed, name=name, report=report)
    report(f"Reading {file}.")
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
        raise InputError(file, None, f"it shares no label with {data.path}.")
    review_overlap(data, held, report, name)
    return data, held


def _check_folder(folder: Path, force: bool, inputs: list[Path | None]) -> None:
    literal(folder.resolve())
    if folder.exists() and not folder.is_dir():
        raise InputError(folder, None, "the output must be a folder, but is a file.")
    for output in (folder / name for name in reversed(OUTPUTS)):
        for path in filter(None, inputs):
            if path.resolve().is_relative_to(output.resolve()):
                cause = f"it would be replaced, and {path} with it. Choose another."
                raise InputError(output, None, cause)
        check_output(output, force=force)
    corpus = folder / OUTPUTS[0]
    if corpus.exists() and not (folder / DIR_MODEL_BEST).exists():
        cause = "this is not from an earlier training run. Choose another --output."
        raise InputError(corpus, None, cause)
