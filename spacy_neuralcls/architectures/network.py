"""What `Classifier` and `Tok2Vec` share: embed, then encode, trained as one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model
from thinc.types import Floats2d

from ..runtime.engine import Engine
from ..runtime.forms import normalize_word
from ..runtime.reference import Outputs
from .base.starting import copy_weights
from .base.stored import load_base
from .bridge.clipping import GradientClip, clip_next_update
from .bridge.devices import guard_threads
from .bridge.loading import CheckedModel
from .bridge.shim import torch_shim
from .bridge.updates import DIVERGED
from .embed.layer import build_no_embed, initialize_embed, normal_word
from .embed.state import Embedding
from .encoders.layer import Encoding, initialize_encoder, is_encoder
from .engine.cache import EngineCache, Engines, NetworkParts
from .engine.text_reader import TextReader, text_of
from .normal_docs import DocReader, kept_words, words_of
from .views import Attr


class Network(DocReader):
    """The named parts of a model from `build_network`, and the passes through them."""

    # What splits a text into words. Without one, they are the Doc's tokens.
    reader = Attr[TextReader | None](None)
    # The `NgramModel` that `neural_textcat` saves with the weights.
    ngrams = Attr[Any](None)
    # Whether the engine may run it in int8, which also needs normalised words.
    int8 = Attr(False)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        # `output` is a classifier's last layer, or the normalisation of token states.
        self.embed, self.encode, self.output = model.layers

    @property
    def normalizes_words(self) -> bool:
        return Embedding(self.embed).normalizes

    @property
    def allows_int8(self) -> bool:
        return self.int8 and self.normalizes_words

    def words(self, doc: Doc) -> list[str]:
        """List the words that the network and the n-grams see."""
        if self.reader:
            return self.reader.words(doc)
        return self.read_words(words_of(doc))[0]

    def read_words(self, words: list[str]) -> tuple[list[str], np.ndarray | None]:
        """Tokens as the network spells them, and which are kept if not all are."""
        if self.normalize:
            if (kept := kept_words(words, self.form)) is None:
                return words, None
            normal = [normalize_word(words[i], self.form) for i in kept.tolist()]
            return normal, kept if len(kept) < len(words) else None
        return [*map(normal_word, words)] if self.normalizes_words else words, None

    def read(self, docs: list[Doc], *, is_train: bool = False) -> list[Doc]:
        """Make the Docs that the layers are given."""
        if self.reader and is_train:
            return [self.reader.read(doc) for doc in docs]
        if self.reader:
            return [Doc(doc.vocab, self.reader.words(doc)) for doc in docs]
        return self.normal_docs(docs)

    def initialize_encoding(self, docs: list[Doc] | None, *, per_token: bool) -> int:
        """Create the weights of `embed` and `encode`. Returns the encoder's width."""
        width = initialize_embed(self.embed, docs)
        width = initialize_encoder(
            self.encode, docs, input_width=width, per_token=per_token
        )
        # The base's encoder is of use only above the embeddings that it learned with.
        if (path := Embedding(self.embed).base) is not None:
            module = torch_shim(self.encode).module
            # A tree encoder may hold a BiLSTM, for its leaves.
            module = getattr(module, "context", None) or module
            copy_weights(module, load_base(path).encoder)
        return width

    def begin_encoding(self, docs: list[Doc]) -> tuple[Floats2d, Callable]:
        """Encode Docs in training. Returns the rows, and their gradient's callback."""
        clip_next_update(self.model)
        embeddings, backprop_embed = self.embed.begin_update(docs)
        rows, backprop_encode = self.encode.begin_update((docs, embeddings))
        return rows, lambda d_rows: backprop_embed(backprop_encode(d_rows))

    def engine(self, vocab: Vocab, *, on_cpu: bool = False) -> Engine:
        """Get the engine for the current weights.

        It has no `network` if there is a `missing_part` or, unless `on_cpu`, a GPU.
        """
        return self.engines(vocab, on_cpu=on_cpu).main

    def engines(self, vocab: Vocab, *, on_cpu: bool = False) -> Engines:
        """Compile the engines, unless those from the last call are still current."""
        if not self.model.attrs["engine"].is_paused:
            on_cpu = on_cpu or self.model.ops.device_type == "cpu"
        parts = NetworkParts(
            self.embed,
            self.encode,
            self.output,
            self.ngrams,
            self.reader,
            self.allows_int8,
        )
        # Torch may finish what the engine began.
        guard_threads()
        return self.model.attrs["engine"].find(parts, vocab, on_cpu)

    @contextmanager
    def in_torch(self) -> Iterator[None]:
        """Leave the network to torch for a while, as on a GPU."""
        self.model.attrs["engine"].is_paused = True
        try:
            yield
        finally:
            self.model.attrs["engine"].is_paused = False

    def check_finite(self, outputs: np.ndarray) -> np.ndarray:
        if not np.isfinite(outputs).all():
            raise ValueError(DIVERGED.format(what=f"output of {self.model.name}"))
        return outputs

    def run_engine(self, docs: list[Doc]) -> Outputs:
        """Run the network and the n-grams. One that the engine lacks gives `None`."""
        if not docs:
            return None, None
        engine = self.engine(docs[0].vocab)
        if not (engine.network or engine.ngrams):
            return None, None
        if engine.rules:
            outputs, scores = engine.run_texts([text_of(doc) for doc in docs])
        else:
            outputs, scores = engine.run_words([self.words(doc) for doc in docs])
        return None if outputs is None else self.check_finite(outputs), scores


def build_network(
    name: str,
    forward: Callable,
    *,
    init: Callable,
    embed: Model | None,
    encode: Model,
    make_output: Callable[[], Model],
    mixed_precision: bool,
    int8: bool,
    default_embed: Callable[[], Model],
) -> Model:
    """Check the layers and join them. `make_output` is called after the checks."""
    if not is_encoder(encode):
        raise ValueError(
            f"{name}: encode must be one of this package's encoders, such as "
            f"spacy_neuralcls.CNN.v1, but is '{encode.name}'. To use another "
            "tok2vec layer, pass it as embed."
        )
    reads_embeddings = Encoding(encode).reads_embeddings
    if embed is None:
        embed = default_embed() if reads_embeddings else build_no_embed()
    elif not reads_embeddings:
        raise ValueError(
            f"{name}: {encode.name} alone reads no embeddings. Remove embed, or "
            "give it an encoder as beside."
        )
    elif is_encoder(embed):
        raise ValueError(f"{name}: pass {embed.name} as encode, not as embed.")
    for node in encode.walk():
        torch_shim(node).mixed_precision = mixed_precision
    model: Model = CheckedModel(
        name,
        forward,
        init=init,
        dims={"nO": None},
        layers=[embed, encode, make_output()],
        refs={"embed": embed, "encode": encode},
        shims=[GradientClip()],
        attrs={"engine": EngineCache()},
    )
    Network(model).int8 = int8
    return model
