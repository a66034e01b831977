"""`ChartParser`: the network of `constituency_parser`."""

from collections.abc import Callable
from typing import NamedTuple

from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ..nn.output import Output
from ..nn.span_scorer import BracketScorer, SpanScorer
from .bridge.shim import TorchShim, torch_shim
from .embed.layer import initialize_embed
from .encoders.layer import is_encoder, split_by_doc
from .versions import register


class ParserLayers(NamedTuple):
    """The model's layers, in their saved order."""

    tok2vec: Model
    spans: Model
    tags: Model


def build_chart_parser(
    name: str, *, tok2vec: Model, hidden_width: int, scorer: type[SpanScorer]
) -> Model[list[Doc], Floats2d]:
    """Build a tok2vec, and two layers that `constituency_parser` runs on its states.

    It runs those a few sentences at a time, since spans grow as the square of words.
    """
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


chart_parser_v1 = register(
    "ChartParser.v1", build_chart_parser, hidden_width=128, fixed={"scorer": SpanScorer}
)
chart_parser_v2 = register(
    "ChartParser.v2",
    build_chart_parser,
    hidden_width=192,
    fixed={"scorer": BracketScorer},
)
NAMES = (chart_parser_v1.__name__, chart_parser_v2.__name__)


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
    """Create the weights. `Y` is the number of span labels and of tags."""
    if Y is None:
        raise ValueError(f"{model.name} is a model for constituency_parser.")
    tok2vec, spans, tags = ParserLayers(*model.layers)
    width = initialize_embed(tok2vec, X)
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
    """Run a head on the words' states, and whatever indices its module takes."""
    return torch_shim(model).run(model, *inputs, is_train=is_train)
