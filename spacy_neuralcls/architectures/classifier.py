from collections.abc import Callable

import numpy as np
from spacy.pipeline import MultiLabel_TextCategorizer, TextCategorizer
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..trees.shapes import Bounds
from .caller import calling_pipe
from .checks import check_flags, check_fractions
from .encoder import encode_subtrees
from .network import (
    Network,
    begin_training,
    initialize_network,
    run_network,
)
from .output import build_output, initialize_output, resize_output
from .prediction import in_parts, predict_token_rows
from .tokens import Tokens
from .word_table import WordTable

NAME = "spacy_neuralcls.Classifier.v1"


@registry.architectures(NAME)
def build_classifier(
    *,
    encode: Model,
    embed: Model | None = None,
    exclusive_classes: bool | None = None,
    label_smoothing: float = 0.1,
    mixed_precision: bool = False,
) -> Model[list[Doc], Floats2d]:
    """A probability for each label: for each of the three textcat components."""
    check_fractions(NAME, label_smoothing=label_smoothing)
    if exclusive_classes is not None:
        check_flags(NAME, exclusive_classes=exclusive_classes)
    model = Network(
        NAME,
        _forward,
        init=_init,
        embed=embed,
        encode=encode,
        mixed_precision=mixed_precision,
    )
    output = build_output(label_smoothing=label_smoothing)
    model.layers.append(output)
    model.set_ref("output_layer", output)
    model.set_ref("tok2vec", model.get_ref("embed"))
    model.attrs["multi_label"] = (
        None if exclusive_classes is None else not exclusive_classes
    )
    model.attrs["resize_output"] = _resize
    return model


def use_logits(model: Model) -> None:
    """Leave the output's activation and its loss to the component."""
    model.get_ref("output_layer").attrs["logits"] = True


def _init(model: Model, X: list[Doc] | None = None, Y: Floats2d | None = None) -> None:
    if Y is not None:
        model.set_dim("nO", Y.shape[1], force=True)
    model.attrs["multi_label"] = _is_multi_label(model)
    initialize_output(
        model.layers[2],
        input_width=initialize_network(model, X, per_token=False),
        labels=model.get_dim("nO"),
        multi_label=model.attrs["multi_label"],
    )


def _is_multi_label(model: Model) -> bool:
    configured = model.attrs["multi_label"]
    # The ten examples that the stock pipes pass cannot show whether labels are
    # exclusive. The caller is the only evidence.
    pipe = calling_pipe(model, "initialize")
    if not isinstance(pipe, TextCategorizer):
        return bool(configured)
    needed = isinstance(pipe, MultiLabel_TextCategorizer)
    if configured not in (None, needed):
        raise ValueError(
            f"{NAME}: exclusive_classes is {str(needed).lower()}, but the labels of "
            f"'{pipe.name}' are {'not ' if needed else ''}exclusive. Remove the "
            f"setting, or use the textcat{'' if needed else '_multilabel'} factory."
        )
    return needed


def _resize(model: Model, labels: int) -> Model:
    model.set_dim("nO", labels, force=True)
    resize_output(model.layers[2], labels)
    return model


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[Floats2d, Callable]:
    vectors, backprop_vectors = run_network(model, docs, is_train)
    scores, backprop_scores = model.layers[2](vectors, is_train)
    return scores, lambda d_scores: backprop_vectors(backprop_scores(d_scores))


def classify_nodes(
    model: Model, docs: list[Doc], nodes: list[list[Bounds]], is_train: bool
) -> tuple[Floats2d, Callable]:
    """Like calling a model with a tree encoder, but a row for each of `nodes`."""
    embed, encode, output = model.layers
    if is_train:
        begin_training(model)
    embeddings, backprop_embed = embed(docs, is_train)
    vectors, backprop_encode = encode_subtrees(
        encode, docs, embeddings, nodes, is_train
    )
    scores, backprop_scores = output(vectors, is_train)
    return scores, lambda d: backprop_embed(backprop_encode(backprop_scores(d)))


def predict_nodes(model: Model, docs: list[Doc], nodes: list[list[Bounds]]) -> Floats2d:
    parts = in_parts(model, np.array([len(doc) for doc in docs]))
    rows = [classify_nodes(model, docs[part], nodes[part], False)[0] for part in parts]
    return model.ops.xp.concatenate(rows)


def predict_tokens(model: Model, table: WordTable, tokens: Tokens) -> Floats2d:
    """Like `model.predict`, without Docs."""
    return model.layers[2].predict(predict_token_rows(model, table, tokens))
