"""Choosing the base that a new network starts from, and copying its weights."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from spacy.attrs import LOWER
from spacy.tokens import Doc

from .stored import Base, Weights, load_base, shipped_base

# Short words are common to many languages, so only longer ones tell them apart.
MIN_LETTERS = 4
# English from any field is far above this share, and other languages are far below.
MIN_KNOWN_SHARE = 0.5
SAMPLE_DOCS = 2000
LSTM_GATES = 4


def choose_base(
    source: str | bool | None, lang: str, docs: Sequence[Doc]
) -> Path | None:
    """Find the base that a network starts from, if any.

    `source` is a file, or says whether to use the base that ships for the language.
    `None` uses that one only if it knows the words of `docs`.
    """
    if isinstance(source, str):
        return Path(source)
    path = shipped_base(lang)
    if path and source is None:
        source = knows_language(load_base(path), docs)
    return path if source else None


def knows_language(base: Base, docs: Sequence[Doc]) -> bool:
    """Say whether the lexicon has most of the longer words in a sample of `docs`."""
    counts: Counter[int] = Counter()
    for doc in docs[:: len(docs) // SAMPLE_DOCS + 1]:
        counts.update(doc.to_array(LOWER).tolist())
    longer = [key for key in counts if _is_telling(docs[0].vocab.strings[key])]
    uses = np.array([counts[key] for key in longer])
    is_known = np.isin(np.array(longer, np.uint64), base.vectors["keys"])
    return uses[is_known].sum() >= MIN_KNOWN_SHARE * uses.sum()


def _is_telling(word: str) -> bool:
    """Outside ASCII a word can be short, or hold marks that are not letters."""
    if word.isascii():
        return word.isalpha() and len(word) >= MIN_LETTERS
    return word[0].isalpha()


def copy_weights(module: torch.nn.Module, weights: Weights) -> bool:
    """Load `weights` if the module has room for them all, and say whether.

    In a wider layer they fill the first units, which begin by ignoring any further
    inputs. Those units therefore compute just what the base's do.
    """
    own, pairs = module.state_dict(), []
    for name, value in weights.items():
        if name not in own:
            return False
        layer = module.get_submodule(name.rpartition(".")[0])
        if isinstance(layer, torch.nn.GRU):
            return False
        gates = LSTM_GATES if isinstance(layer, torch.nn.LSTM) else 1
        target, source = (_by_gate(x, gates) for x in (own[name], torch.tensor(value)))
        if np.less(target.shape, source.shape).any():
            return False
        pairs.append((target, source))
    for target, source in pairs:
        _, units, inputs = source.shape
        target[:, :units] = 0
        target[:, :units, :inputs] = source
    return True


def _by_gate(weights: torch.Tensor, gates: int) -> torch.Tensor:
    """View a matrix or a bias as (gates, units, inputs)."""
    return weights.view(gates, len(weights) // gates, -1)
