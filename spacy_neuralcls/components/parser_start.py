"""A callback that starts a tagger's network from that of the English parser."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..architectures.bridge.shim import torch_shim
from ..architectures.embed.state import Embedding
from ..architectures.network import Network
from ..architectures.tok2vec import NAMES as TOK2VECS
from .parser.pipe import NAME as PARSER
from .parser.pretrained import LANG

NAME = "spacy_neuralcls.start_from_parser.v1"

Callback = Callable[[Language], Language]


@registry.callbacks(NAME)
def create_start_from_parser(component: str, then: Callback | None = None) -> Callback:
    """Make a callback for `[initialize.after_init]` that copies the parser's weights.

    They go to a new `Tok2Vec` of the same sizes, over the English base. Any other
    network stays as it is, so the config still suits other languages and vectors.

    Args:
        component: The component that holds the network.
        then: A callback to run next.
    """
    return partial(_start, component, then)


def _start(component: str, then: Callback | None, nlp: Language) -> Language:
    # A sourced component is disabled while the others are initialised.
    if nlp.lang == LANG and component in nlp.pipe_names:
        parser: Any = spacy.blank(LANG).add_pipe(PARSER, config={"pretrained": True})
        source = Network(parser.model.get_ref("tok2vec"))
        pipe: Any = nlp.get_pipe(component)
        for layer in pipe.model.walk():
            if layer.name in TOK2VECS:
                _copy_if_alike(source, Network(layer))
    return then(nlp) if then else nlp


def _copy_if_alike(source: Network, target: Network) -> None:
    ours, theirs = Embedding(target.embed), Embedding(source.embed)
    if not (ours.own_vectors and theirs.own_vectors):
        return
    pairs = (target.embed, source.embed), (target.encode, source.encode)
    if (
        np.array_equal(ours.own_vectors["codes"], theirs.own_vectors["codes"])
        and [*ours.ngram_sizes] == [*theirs.ngram_sizes]
        and all(_shapes(new) == _shapes(trained) for new, trained in pairs)
    ):
        for new, trained in pairs:
            weights = torch_shim(trained).module.state_dict()
            torch_shim(new).module.load_state_dict(weights)


def _shapes(layer: Model) -> dict[str, Any]:
    weights = torch_shim(layer).module.state_dict()
    return {name: value.shape for name, value in weights.items()}
