from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.pipeline import MultiLabel_TextCategorizer, TextCategorizer
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..trees.shapes import Bounds
from .bridge.prediction import in_parts, predict_rows
from .bridge.shim import no_gradient, torch_shim
from .caller import calling_pipe
from .checks import check_flags, check_fractions
from .embed.char_cnn import MODEL_NAME as CHAR_CNN
from .embed.layer import build_embed, build_embed_v2
from .encoders.bilstm import build_bilstm, build_bilstm_v2
from .encoders.layer import encode_subtrees, needs_docs
from .engine.cache import run_engine
from .engine.text_reader import TextReader, as_read
from .engine.token_rules import default_rules, read_rules
from .network import Network, begin_update, clip_next_update, initialize_network
from .normal_docs import is_blank_doc, normal_docs, source_of
from .output import activate_output, build_output, initialize_output, resize_output

NAME = "spacy_neuralcls.Classifier.v1"
NAME_V2 = "spacy_neuralcls.Classifier.v2"
NAMES = (NAME, NAME_V2)


@registry.architectures(NAME)
def build_classifier(
    *,
    encode: Model | None = None,
    embed: Model | None = None,
    exclusive_classes: bool | None = None,
    label_smoothing: float = 0.1,
    mixed_precision: bool = False,
) -> Model[list[Doc], Floats2d]:
    """A probability for each label: for each of the three textcat components."""
    return _build(
        NAME,
        build_embed,
        encode or build_bilstm(),
        embed,
        exclusive_classes,
        label_smoothing,
        mixed_precision,
    )


@registry.architectures(NAME_V2)
def build_classifier_v2(
    *,
    encode: Model | None = None,
    embed: Model | None = None,
    exclusive_classes: bool | None = None,
    label_smoothing: float = 0.1,
    mixed_precision: bool = False,
) -> Model[list[Doc], Floats2d]:
    """The same. Over `Embed.v2`, it reads a text's normal form and predicts in int8."""
    model = _build(
        NAME_V2,
        build_embed_v2,
        encode or build_bilstm_v2(),
        embed,
        exclusive_classes,
        label_smoothing,
        mixed_precision,
    )
    embed, encode = model.layers[:2]
    words = embed.layers[0] if embed.name == CHAR_CNN else embed
    if words.attrs.get("normalizes"):
        if needs_docs(encode):
            model.attrs["normalize"] = True
        else:
            model.attrs["reader"] = TextReader(is_set=False)
    return model


def _build(
    name: str,
    default_embed: Callable[[], Model],
    encode: Model,
    embed: Model | None,
    exclusive_classes: bool | None,
    label_smoothing: float,
    mixed_precision: bool,
) -> Model[list[Doc], Floats2d]:
    check_fractions(name, label_smoothing=label_smoothing)
    if exclusive_classes is not None:
        check_flags(name, exclusive_classes=exclusive_classes)
    model = Network(
        name,
        _forward,
        init=_init,
        embed=embed,
        encode=encode,
        mixed_precision=mixed_precision,
        default_embed=default_embed,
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


def use_tokenizer(model: Model, tokenizer: object) -> None:
    """Before initialisation. A model that reads text otherwise has the language's."""
    if "reader" in model.attrs:
        model.attrs["reader"] = TextReader(read_rules(tokenizer))


def use_logits(model: Model) -> None:
    """Leave the output's activation and its loss to the component."""
    model.get_ref("output_layer").attrs["logits"] = True


def _init(model: Model, X: list[Doc] | None = None, Y: Floats2d | None = None) -> None:
    if Y is not None:
        model.set_dim("nO", Y.shape[1], force=True)
    model.attrs["multi_label"] = _is_multi_label(model)
    if X:
        if (reader := model.attrs.get("reader")) and not reader.is_set:
            model.attrs["reader"] = TextReader(default_rules(X[0].vocab.lang))
        X = as_read(model, X)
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
            f"{model.name}: exclusive_classes is {str(needed).lower()}, but the labels "
            f"of '{pipe.name}' are {'not ' if needed else ''}exclusive. Remove the "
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
    output = model.layers[2]
    if is_train:
        vectors, backprop_vectors = begin_update(model, as_read(model, docs))
        scores, backprop_scores = output(vectors, is_train)
        return scores, lambda d_scores: backprop_vectors(backprop_scores(d_scores))
    scores = activate_output(output, predict_logits(model, docs)[0])
    blanks = [i for i, doc in enumerate(docs) if is_blank_doc(doc)]
    if blanks and not output.attrs["logits"]:
        # As the stock components do for a batch that has only empty texts.
        scores[blanks] = 0
    return scores, no_gradient


def predict_logits(model: Model, docs: list[Doc]) -> tuple[Any, np.ndarray | None]:
    """The network's logits, on its device, and the scores of its n-grams, if any."""
    logits, ngram_scores = run_engine(model, docs)
    if logits is not None:
        return logits, ngram_scores
    vectors, output = predict_rows(model, as_read(model, docs)), model.layers[2]
    return torch_shim(output).run(output, vectors, is_train=False)[0], ngram_scores


def classify_nodes(
    model: Model, docs: list[Doc], nodes: list[list[Bounds]], is_train: bool
) -> tuple[Floats2d, Callable]:
    """Like calling a model with a tree encoder, but a row for each of `nodes`."""
    embed, encode, output = model.layers
    if is_train:
        clip_next_update(model)
    pairs = [*map(_move_nodes, normal_docs(model, docs), nodes)]
    docs, nodes = [doc for doc, _ in pairs], [bounds for _, bounds in pairs]
    embeddings, backprop_embed = embed(docs, is_train)
    vectors, backprop_encode = encode_subtrees(
        encode, docs, embeddings, nodes, is_train
    )
    scores, backprop_scores = output(vectors, is_train)
    return scores, lambda d: backprop_embed(backprop_encode(backprop_scores(d)))


def _move_nodes(normal: Doc, nodes: list[Bounds]) -> tuple[Doc, list[Bounds]]:
    """`nodes` over the tokens of `normal`, or over its source's if one is blank."""
    doc, tokens = source_of(normal)
    if len(doc) == len(normal):
        return normal, nodes
    moved = [(start, end) for start, end in tokens.searchsorted(nodes).tolist()]
    return (normal, moved) if all(start < end for start, end in moved) else (doc, nodes)


def predict_nodes(model: Model, docs: list[Doc], nodes: list[list[Bounds]]) -> Floats2d:
    parts = in_parts(model, np.array([len(doc) for doc in docs]))
    rows = [classify_nodes(model, docs[part], nodes[part], False)[0] for part in parts]
    return model.ops.xp.concatenate(rows)
