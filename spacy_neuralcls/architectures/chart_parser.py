from collections.abc import Callable
from typing import NamedTuple

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..nn.output import Output
from ..nn.span_scorer import BracketScorer, SpanScorer
from .bridge.shim import TorchShim, torch_shim
from .checks import check_sizes
from .encoders.layer import is_encoder, split_by_doc

NAME = "spacy_neuralcls.ChartParser.v1"
NAME_V2 = "spacy_neuralcls.ChartParser.v2"
NAMES = (NAME, NAME_V2)


class ParserLayers(NamedTuple):
    """The model's layers, in their saved order."""

    tok2vec: Model
    spans: Model
    tags: Model


@registry.architectures(NAME)
def build_chart_parser(
    *, tok2vec: Model, hidden_width: int = 128
) -> Model[list[Doc], Floats2d]:
    """A state for each token, and two layers that `constituency_parser` runs on them.

    It runs those a few sentences at a time, since spans grow as the square of words.
    """
    return _build(NAME, SpanScorer, tok2vec, hidden_width)


@registry.architectures(NAME_V2)
def build_chart_parser_v2(
    *, tok2vec: Model, hidden_width: int = 192
) -> Model[list[Doc], Floats2d]:
    """Like v1, but it first asks of each span only whether it is a phrase."""
    return _build(NAME_V2, BracketScorer, tok2vec, hidden_width)


def _build(
    name: str, scorer: type[SpanScorer], tok2vec: Model, hidden_width: int
) -> Model[list[Doc], Floats2d]:
    check_sizes(name, 1, hidden_width=hidden_width)
    if is_encoder(tok2vec):
        raise ValueError(
            f"{name}: {tok2vec.name} is an encoder. Pass it as the encode of a "
            "spacy_neuralcls.Tok2Vec.v1, and that as tok2vec."
        )
    spans = _head(TorchShim(scorer, hidden_width=hidden_width))
    tags = _head(TorchShim(Output))
    return Model(
        name,
        _forward,
        init=_init,
        layers=[tok2vec, spans, tags],
        refs={"tok2vec": tok2vec, "spans": spans, "tags": tags},
    )


def _head(shim: TorchShim) -> Model:
    return Model(
        f"spacy_neuralcls.{shim.module_class.__name__}",
        _forward_head,
        shims=[shim],
        attrs={"dropout_rate": 0.0},
    )


def _init(
    model: Model, X: list[Doc] | None = None, Y: tuple[int, int] | None = None
) -> None:
    """`Y` is the number of span labels and of tags."""
    if Y is None:
        raise ValueError(f"{model.name} is a model for constituency_parser.")
    tok2vec, spans, tags = ParserLayers(*model.layers)
    tok2vec.initialize(X=X)
    width = tok2vec.maybe_get_dim("nO") or tok2vec.predict(X)[0].shape[1]
    torch_shim(spans).build(input_width=width, labels=Y[0])
    torch_shim(tags).build(input_width=width, output_width=Y[1])


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[Floats2d, Callable]:
    states, backprop = ParserLayers(*model.layers).tok2vec(docs, is_train)
    rows = model.ops.xp.concatenate(states)
    return rows, lambda d_rows: backprop(split_by_doc(d_rows, docs))


def _forward_head(
    model: Model, inputs: tuple, is_train: bool
) -> tuple[Floats2d, Callable]:
    """`inputs` is the words' states, and then whatever indices the module takes."""
    return torch_shim(model).run(model, *inputs, is_train=is_train)
