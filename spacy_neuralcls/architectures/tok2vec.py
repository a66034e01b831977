from collections.abc import Callable

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from .bridge import torch_shim
from .encoder import split_by_doc
from .network import Network, initialize_network, run_network

NAME = "spacy_neuralcls.Tok2Vec.v1"


@registry.architectures(NAME)
def build_tok2vec(
    *, encode: Model, embed: Model | None = None
) -> Model[list[Doc], list[Floats2d]]:
    """A state for each token: for a tagger, NER or a shared `tok2vec`."""
    model = Network(NAME, _forward, init=_init, embed=embed, encode=encode)
    # Taggers and parsers read the width as soon as they are constructed.
    model.set_dim("nO", torch_shim(encode).cfg["width"])
    return model


def _init(model: Model, X: list[Doc] | None = None, Y: object = None) -> None:
    initialize_network(model, X, per_token=True)


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    states, backprop_states = run_network(model, docs, is_train)

    def backprop(d_states: list[Floats2d]) -> list[Doc]:
        return backprop_states(model.ops.xp.concatenate(d_states))

    return split_by_doc(states, docs), backprop
