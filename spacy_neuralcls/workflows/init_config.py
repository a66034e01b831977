from pathlib import Path
from typing import Any, get_args

from spacy.vocab import Vocab
from thinc.api import Config

from ..components.tokenizer import blank_pipeline
from ..data.formats.docbins import read_docs
from ..data.options import not_among
from ..messages import InputError, Report
from ..training.archs import ConfigTask
from ..training.config import fill
from ..training.options import gather_options
from ..training.recipe import Recipe
from ..training.schedule import Size
from ..training.variants import any_config
from ..training.vectors import literal

# The options of `train` that need its rows, or that `spacy train` takes by itself.
RUN_OPTIONS = (
    *("dev", "options", "none_label", "trees", "phrases", "start_from", "only_new"),
    *("labels", "seed", "gpu_id"),
)


def init_config(
    *,
    task: ConfigTask = "textcat",
    corpus: str | Path | None = None,
    report: Report = print,
    **settings: Any,
) -> Config:
    """Make the full config that `train` would use, for `spacy train`.

    Args:
        task: "textcat", "multilabel", "regression", "tagger" or "parser". Also "ner",
            and "tagger+textcat" for a tagger and a classifier that share a `tok2vec`.
        corpus: The `.spacy` file that batches and steps should suit. By default they
            suit 10,000 sentences.
        report: Called with any line about the options.
        **settings: The `TrainingOptions` that a config holds: `arch`, `base`,
            `vectors`, `all_vectors`, `precision`, `balance` and `lang`.

    Returns:
        The config, which `to_disk` saves.
    """
    if task not in get_args(ConfigTask):
        raise ValueError(not_among("task", get_args(ConfigTask), task))
    asked = gather_options(init_config, settings, without=RUN_OPTIONS)
    # This refuses a language that spaCy does not have.
    blank_pipeline(asked.lang or "en")
    recipe = Recipe.of(asked, report)
    size = Size() if corpus is None else _size(Path(corpus))
    config = fill(any_config(recipe, task, size))
    config["paths"]["train"] = literal(corpus)
    return config


def _size(path: Path) -> Size:
    with path.open("rb") as file:
        size = Size.of(list(read_docs(path, file, Vocab())))
    if not size.texts:
        raise InputError(path, "there are no Docs in it.")
    return size
