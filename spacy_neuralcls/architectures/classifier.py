"""`Classifier`: a probability for each label of a text."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model, to_numpy
from thinc.types import Floats2d

from ..runtime.text_vectors import headless, unit_length
from ..runtime.trees.treelstm import Text
from ..runtime.vocabulary import is_code, private_words
from ..trees.shapes import Bounds
from .bridge.clipping import clip_next_update
from .bridge.prediction import in_parts, predict_rows
from .bridge.shim import no_gradient, torch_shim
from .caller import is_multi_label
from .checks import Fraction
from .embed.char_cnn import word_embed
from .embed.layer import embed_v1, embed_v3, normal_word, suit_rows_to_labels
from .embed.state import Embedding, OwnVectors
from .encoders.attention import attention_writers
from .encoders.builders import bilstm_v1, bilstm_v2
from .encoders.layer import Encoding, encode_subtrees, tree_depths
from .engine.text_reader import TextReader, text_of
from .engine.token_rules import default_rules, read_rules
from .excerpts import has_listener, training_excerpt, tree_keys
from .network import Network, build_network
from .normal_docs import is_blank_doc, source_of, words_of
from .output import OutputLayer, build_output, initialize_output, resize_output
from .versions import register
from .views import Attr


def build_classifier(
    name: str,
    *,
    encode: Model | None = None,
    embed: Model | None = None,
    exclusive_classes: bool | None = None,
    label_smoothing: Fraction = 0.1,
    mixed_precision: bool = False,
    attention_name: str | None = None,
    default_embed: Callable[[], Model],
    default_encode: Callable[[], Model],
    reads_normal_text: bool,
    int8: bool,
) -> Model[list[Doc], Floats2d]:
    """Build a text classifier, for any of the three textcat components."""
    model = build_network(
        name,
        _forward,
        init=_init,
        embed=embed,
        encode=encode or default_encode(),
        make_output=partial(build_output, label_smoothing=label_smoothing),
        mixed_precision=mixed_precision,
        int8=int8,
        default_embed=default_embed,
    )
    classifier = Classifier(model)
    model.set_ref("output_layer", classifier.output)
    model.set_ref("tok2vec", classifier.embed)
    classifier.multi_label = (
        None if exclusive_classes is None else not exclusive_classes
    )
    model.attrs["resize_output"] = _resize
    for writer in attention_writers(classifier.encode):
        writer.name = attention_name
    if reads_normal_text and classifier.embedding.normalizes:
        if Encoding(classifier.encode).needs_docs:
            classifier.normalize = True
        else:
            classifier.reader = TextReader(is_set=False)
    return model


classifier_v1 = register(
    "Classifier.v1",
    build_classifier,
    fixed={
        "default_embed": embed_v1,
        "default_encode": bilstm_v1,
        "reads_normal_text": False,
        "int8": False,
    },
)
classifier_v2 = register(
    "Classifier.v2",
    build_classifier,
    fixed={
        "default_embed": embed_v3,
        "default_encode": bilstm_v2,
        "reads_normal_text": True,
        "int8": True,
    },
)
NAMES = (classifier_v1.__name__, classifier_v2.__name__)


class Subtrees(NamedTuple):
    """An input for a model with a tree encoder, which gives a row for each node."""

    docs: list[Doc]
    nodes: list[list[Bounds]]


class Classifier(Network):
    """The named parts of a model from `build_classifier`."""

    # `None` until it is initialised, unless the config says.
    multi_label = Attr[bool | None](None)
    # The fields of each feature `Column`, saved by `neural_textcat` with the weights.
    columns = Attr[Sequence[dict[str, Any]]](())
    # Likewise the fields of its `Topics`.
    topics = Attr[dict[str, Any] | None](None)

    @property
    def embedding(self) -> Embedding:
        """The state of its `Embed`, which may be beside a `CharCNN`."""
        return Embedding(word_embed(self.embed))

    @property
    def label_smoothing(self) -> float:
        return OutputLayer(self.output).label_smoothing

    @property
    def spans_key(self) -> str | None:
        """The span group of the trees that the encoder reads, if it reads any."""
        return Encoding(self.encode).spans_key

    @property
    def copies_vectors(self) -> bool:
        """Whether initialisation copies the vectors of the words that it is shown."""
        return any(Embedding(node).copies_vectors for node in self.embed.walk())

    @property
    def own_vectors(self) -> OwnVectors | None:
        return self.embedding.own_vectors

    def use_tokenizer(self, tokenizer: object) -> None:
        """Split texts by its rules, not the language's. Call before initialising."""
        if self.reader:
            self.reader = TextReader(read_rules(tokenizer))

    def hide_private_words(self, docs: list[Doc]) -> None:
        """Keep the rare numbers and addresses of these training texts unlearned."""
        private = private_words(map(self.words, docs))
        self.embedding.private = frozenset(filter(is_code, private))

    def use_logits(self) -> None:
        """Leave the output's activation and its loss to the component."""
        OutputLayer(self.output).logits = True

    def predict_logits(self, docs: list[Doc]) -> tuple[Any, np.ndarray | None]:
        """Predict the network's logits, on its device, and any n-grams' scores."""
        logits, ngram_scores = self.run_engine(docs)
        if logits is not None:
            return logits, ngram_scores
        vectors = self.encode_docs(docs)
        outputs, _ = torch_shim(self.output).run(self.output, vectors, is_train=False)
        return outputs, ngram_scores

    def text_vectors(self, docs: list[Doc]) -> np.ndarray:
        """Give what the last layer reads of each Doc, at length 1. A blank gets 0."""
        if not docs:
            return np.zeros((0, torch_shim(self.output).cfg["input_width"]), "f")
        vectors: Any
        if (engine := self.engine(docs[0].vocab)).network is None:
            vectors = to_numpy(self.encode_docs(docs))
        elif engine.rules:
            vectors, _ = headless(engine).run_texts([*map(text_of, docs)])
        else:
            vectors, _ = headless(engine).run_words([*map(self.words, docs)])
        vectors[[*map(is_blank_doc, docs)]] = 0
        return unit_length(vectors)

    def encode_docs(self, docs: list[Doc]) -> Any:
        """Compute each Doc's vector without the main engine."""
        read = self.read(docs)
        filled = [i for i, doc in enumerate(read) if len(doc)]
        roots = [[(0, len(read[i]))] for i in filled]
        vectors: Any = self.run_tree_engine([read[i] for i in filled], roots)
        if vectors is None:
            vectors = predict_rows(self.embed, self.encode, read)
        elif len(filled) < len(docs):
            vectors, found = np.zeros((len(docs), vectors.shape[1]), "f"), vectors
            vectors[filled] = found
        return vectors

    def run_tree_engine(
        self, docs: list[Doc], nodes: list[list[Bounds]]
    ) -> np.ndarray | None:
        """Compute each node's vector for Docs from `read`, if there is an engine."""
        if not docs or (engine := self.engines(docs[0].vocab).trees) is None:
            return None
        texts = []
        for doc, phrases in zip(docs, nodes, strict=True):
            words = words_of(doc)
            if self.normalizes_words:
                words = [*map(normal_word, words)]
            texts.append(Text(words, tree_depths(self.encode, doc, False), phrases))
        return self.check_finite(engine.run(texts))

    def predict_subtrees(self, docs: list[Doc], nodes: list[list[Bounds]]) -> Floats2d:
        parts = in_parts(self.model, np.array([len(doc) for doc in docs]))
        rows = [self.model.predict(Subtrees(docs[i], nodes[i])) for i in parts]
        return self.model.ops.xp.concatenate(rows)


def _init(model: Model, X: list[Doc] | None = None, Y: Floats2d | None = None) -> None:
    classifier = Classifier(model)
    if Y is not None:
        model.set_dim("nO", Y.shape[1], force=True)
    multi_label = is_multi_label(model, classifier.multi_label)
    classifier.multi_label = multi_label
    if X:
        classifier.use_latest_form()
        if classifier.reader and not classifier.reader.is_set:
            classifier.reader = TextReader(default_rules(X[0].vocab.lang))
        X = classifier.read(X, is_train=True)
    initialize_output(
        classifier.output,
        input_width=classifier.initialize_encoding(X, per_token=False),
        labels=model.get_dim("nO"),
        multi_label=multi_label,
    )
    suit_rows_to_labels(classifier.embed, model.get_dim("nO"))


def _resize(model: Model, labels: int) -> Model:
    model.set_dim("nO", labels, force=True)
    resize_output(Classifier(model).output, labels)
    return model


def _forward(
    model: Model, docs: list[Doc] | Subtrees, is_train: bool
) -> tuple[Floats2d, Callable]:
    classifier = Classifier(model)
    if isinstance(docs, Subtrees):
        return _forward_subtrees(classifier, docs, is_train)
    output = classifier.output
    if is_train:
        # A listener and a feature's extractor must be given the pipeline's own Docs.
        if not (has_listener(model) or Encoding(classifier.encode).initialize_encoder):
            keys = tree_keys(model)
            docs = [training_excerpt(doc, keys) for doc in docs]
        docs = classifier.read(docs, is_train=True)
        vectors, backprop_vectors = classifier.begin_encoding(docs)
        scores, backprop_scores = output(vectors, is_train)
        return scores, lambda d_scores: backprop_vectors(backprop_scores(d_scores))
    layer = OutputLayer(output)
    if not layer.logits:
        # A stock component does not tell its model what it is called.
        factory = "textcat_multilabel" if layer.multi_label else "textcat"
        for writer in attention_writers(classifier.encode):
            writer.component_name = factory
    scores = layer.activate(classifier.predict_logits(docs)[0])
    blanks = [i for i, doc in enumerate(docs) if is_blank_doc(doc)]
    if blanks and not layer.logits:
        # As the stock components do for a batch that has only empty texts.
        scores[blanks] = 0
    return scores, no_gradient


def _forward_subtrees(
    classifier: Classifier, subtrees: Subtrees, is_train: bool
) -> tuple[Floats2d, Callable]:
    if is_train:
        clip_next_update(classifier.model)
    pairs = list(map(_move_nodes, classifier.read(subtrees.docs), subtrees.nodes))
    docs, nodes = [doc for doc, _ in pairs], [bounds for _, bounds in pairs]
    if not is_train and (found := classifier.run_tree_engine(docs, nodes)) is not None:
        return classifier.output(found, is_train)
    embeddings, backprop_embed = classifier.embed(docs, is_train)
    vectors, backprop_encode = encode_subtrees(
        classifier.encode, docs, embeddings, nodes, is_train
    )
    scores, backprop_scores = classifier.output(vectors, is_train)
    return scores, lambda d: backprop_embed(backprop_encode(backprop_scores(d)))


def _move_nodes(normal: Doc, nodes: list[Bounds]) -> tuple[Doc, list[Bounds]]:
    """Move `nodes` onto the tokens of `normal`. If one is blank, keep its source."""
    doc, tokens = source_of(normal)
    if len(doc) == len(normal):
        return normal, nodes
    moved = [(start, end) for start, end in tokens.searchsorted(nodes).tolist()]
    return (normal, moved) if all(start < end for start, end in moved) else (doc, nodes)
