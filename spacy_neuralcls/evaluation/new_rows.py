"""Finding the labelled rows that a model has not trained on."""

from dataclasses import replace

import numpy as np
from spacy.strings import get_string_id
from spacy.vocab import Vocab

from ..components.textcat.ngrams.features import MAX_NGRAMS
from ..components.textcat.pipe import NeuralTextcat
from ..data.dataset import Dataset
from ..data.places import describe_lines
from ..data.split import find_copies, where
from ..messages import InputError, Report, option
from ..models.corpus import read_corpus
from ..models.engine import EngineModel
from ..models.model import Model
from ..models.pipeline import PipelineModel
from ..runtime.features import ngram_keys, pair_hashes
from ..runtime.forms import normalize
from ..runtime.vocabulary import is_code, private_words


def keep_new_rows(
    model: Model, data: Dataset, report: Report, *, assume_new: bool = False
) -> Dataset:
    """Leave out the rows that the model trained on or, without its corpus, may have."""
    vocab = Vocab()
    if docs := read_corpus(model, "train", vocab):
        docs += read_corpus(model, "labelled", vocab)
        corpus = replace(data, docs=docs, lines=[0] * len(docs))
        is_old = find_copies(data, corpus)
        cause, advice = "are copies or near copies of training rows", ""
    elif assume_new:
        return data
    else:
        advice = (
            " Put the model's corpus folder beside it or, if you know that it trained "
            f"on none of these rows, give {option('assume_new', True)}."
        )
        if (known := _known_ngrams(model, data)) is None:
            cause = f"nothing shows which rows it trained on.{advice}"
            raise InputError(model.location.name, cause)
        keys, texts = known
        is_old = np.array([_has_only(keys, words) for words in texts])
        cause = "may be training rows, since the model knows every word pair in them"
    if is_old.all():
        advice = f"A precision can be promised only on new rows.{advice}"
        raise InputError(data.path, f"all of its rows {cause}. {advice}")
    if lines := where(data, is_old).lines:
        left_out = f"Left out {len(lines):,} row(s) that {cause}"
        report(f"{left_out}: {describe_lines(lines)}.{advice}")
    return where(data, ~is_old)


def _known_ngrams(
    model: Model, data: Dataset
) -> tuple[np.ndarray, list[list[str]]] | None:
    """Give the keys of all the training words and pairs, and each row's words."""
    if isinstance(model, EngineModel) and (ngrams := model.contents.ngrams):
        keys, engine, texts = ngrams.words.keys, model.engine, data.texts
        if model.contents.normalizes:
            texts = [normalize(text, model.contents.rules.form) for text in texts]
        words = [[text[a:b] for a, b in engine.spans(text)] for text in texts]
    elif isinstance(model, PipelineModel) and isinstance(model.pipe, NeuralTextcat):
        classifier = model.pipe.classifier
        if not classifier.ngrams.blocks:
            return None
        keys = classifier.ngrams.blocks[0].keys
        words = [classifier.words(model.nlp.make_doc(str(x))) for x in data.texts]
    else:
        return None
    # A full table has lost its rarest n-grams.
    return (keys, words) if len(keys) < MAX_NGRAMS else None


def _has_only(known: np.ndarray, words: list[str]) -> bool:
    """Say whether `known` has each word and pair, apart from any that may be hidden."""
    lower, private = [word.lower() for word in words], private_words([words])
    hashes = np.array([*map(get_string_id, lower)], np.uint64)
    pairs = pair_hashes(hashes, np.array([len(words)]))
    # A copy may also have other numbers and spaces.
    counts = [not (x in private or is_code(x) or x.isspace()) for x in lower]
    is_plain = np.array([True, *counts])
    needed = np.append(hashes[is_plain[1:]], pairs[is_plain[1:] & is_plain[:-1]])
    keys = ngram_keys(needed)
    return bool((known.searchsorted(keys, "right") > known.searchsorted(keys)).all())
