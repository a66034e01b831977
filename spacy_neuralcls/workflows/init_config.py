from pathlib import Path

from spacy.vocab import Vocab
from thinc.api import Config

from ..components.tokenizer import blank_pipeline
from ..data.formats.docbins import read_docs
from ..messages import InputError, Report
from ..training.archs import DEFAULT_ARCH, Arch, ConfigTask
from ..training.recipe import Recipe, fill
from ..training.schedule import Size
from ..training.tagger_variants import any_config
from ..training.vectors import find_vectors, literal


def init_config(
    *,
    task: ConfigTask = "textcat",
    arch: Arch = DEFAULT_ARCH,
    vectors: str | Path | None = None,
    all_vectors: bool = False,
    precision: float | None = None,
    balance: bool = False,
    lang: str = "en",
    corpus: str | Path | None = None,
    report: Report = print,
) -> Config:
    """The full config that `train` would use, for `spacy train`.

    Args:
        task: "textcat", "multilabel", "regression", "tagger" or "parser". Also "ner",
            and "tagger+textcat" for a tagger and a classifier that share a `tok2vec`.
        arch: The network.
        vectors: A spaCy package or folder with word vectors.
        all_vectors: Keep every vector, and not just those that matter.
        precision: Abstain so that this share of the answers is right, such as 0.95.
        balance: Weight rare labels as much as common ones.
        lang: The language whose tokenizer to use.
        corpus: The `.spacy` file that batches and steps should suit. By default they
            suit 10,000 sentences.
        report: Not called. It is accepted as by the other functions.
    """
    blank_pipeline(lang)
    recipe = Recipe(
        arch=arch,
        vectors=find_vectors(vectors, lang),
        all_vectors=all_vectors,
        lang=lang,
        precision=precision,
        balance=balance,
    )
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
