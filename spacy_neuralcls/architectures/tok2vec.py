from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import LayerNorm, Model
from thinc.types import Floats2d

from .bridge.prediction import predict_rows
from .bridge.shim import no_gradient, torch_shim
from .checks import check_flags
from .encoders.layer import split_by_doc
from .engine.cache import run_engine
from .network import Network, begin_update, initialize_network
from .normal_docs import normal_docs, source_of

NAME = "spacy_neuralcls.Tok2Vec.v1"


@registry.architectures(NAME)
def build_tok2vec(
    *,
    encode: Model,
    embed: Model | None = None,
    mixed_precision: bool = False,
    normalize: bool = False,
) -> Model[list[Doc], list[Floats2d]]:
    """A state for each token: for a tagger, NER or a shared `tok2vec`."""
    check_flags(NAME, normalize=normalize)
    model = Network(
        NAME,
        _forward,
        init=_init,
        embed=embed,
        encode=encode,
        mixed_precision=mixed_precision,
    )
    if normalize and any(hasattr(node, "upstream_name") for node in model.walk()):
        raise ValueError(
            f"{NAME}: a listener sees the Docs as they are, so it cannot have "
            "normalize = true. Set that on the tok2vec that it listens to."
        )
    model.attrs["normalize"] = normalize
    # Taggers and parsers read the width as soon as they are constructed.
    model.set_dim("nO", torch_shim(encode).cfg["width"])
    # spaCy's heads start at zero. Over raw ReLUs they tie every unit to the
    # commonest tag, and the units then die for all the other words.
    model.layers.append(LayerNorm(model.get_dim("nO")))
    return model


def _init(model: Model, X: list[Doc] | None = None, Y: object = None) -> None:
    initialize_network(model, X, per_token=True)
    model.layers[2].initialize()


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    """A token that `normalize` leaves out has a state of zeros."""
    read = normal_docs(model, docs)
    states, backprop_states = _encode(model, read, is_train)
    kept = {
        i: model.ops.xp.asarray(source_of(normal).tokens)
        for i, normal in enumerate(read)
        if len(normal) < len(docs[i])
    }
    for i, tokens in kept.items():
        rows = model.ops.alloc2f(len(docs[i]), model.get_dim("nO"))
        rows[tokens] = states[i]
        states[i] = rows

    def backprop(d_states: list[Floats2d]) -> list[Doc]:
        return backprop_states(
            [rows[kept[i]] if i in kept else rows for i, rows in enumerate(d_states)]
        )

    return states, backprop


def _encode(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    rows: Any
    if is_train:
        rows, backprop_rows = begin_update(model, docs)
    else:
        rows, backprop_rows = run_engine(model, docs)[0], no_gradient
        rows = predict_rows(model, docs) if rows is None else rows
    states, backprop_norm = model.layers[2](rows, is_train)

    def backprop(d_states: list[Floats2d]) -> list[Doc]:
        return backprop_rows(backprop_norm(model.ops.xp.concatenate(d_states)))

    return split_by_doc(states, docs), backprop
