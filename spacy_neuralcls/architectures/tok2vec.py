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
from .network import Network, build_network
from .normal_docs import source_of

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

    def make_output() -> Model:
        # spaCy's heads start at zero. Over raw ReLUs they tie every unit to the
        # commonest tag, and the units then die for all the other words.
        return LayerNorm(torch_shim(encode).cfg["width"])

    model = build_network(
        NAME,
        _forward,
        init=_init,
        embed=embed,
        encode=encode,
        make_output=make_output,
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
    return model


def _init(model: Model, X: list[Doc] | None = None, Y: object = None) -> None:
    network = Network(model)
    network.initialize_encoding(X, per_token=True)
    network.output.initialize()


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    """A token that `normalize` leaves out has a state of zeros."""
    network = Network(model)
    read = network.read(docs)
    states, backprop_states = _encode(network, read, is_train)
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
    network: Network, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    rows: Any
    if is_train:
        rows, backprop_rows = network.begin_encoding(docs)
    else:
        rows, backprop_rows = network.run_engine(docs)[0], no_gradient
        if rows is None:
            rows = predict_rows(network.embed, network.encode, docs)
    states, backprop_norm = network.output(rows, is_train)

    def backprop(d_states: list[Floats2d]) -> list[Doc]:
        d_rows = backprop_norm(network.model.ops.xp.concatenate(d_states))
        return backprop_rows(d_rows)

    return split_by_doc(states, docs), backprop
