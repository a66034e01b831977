"""The English parser that ships in the package, and its file."""

import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ...architectures.base.stored import load_base, shipped_base
from ...architectures.bridge.shim import TorchShim
from ...architectures.embed.state import Embedding, OwnVectors
from ...architectures.network import Network
from .pipe import NAME, ConstituencyParser, Parse
from .sentences import mark_sentences

LANG = "en"
WEIGHTS = Path(__file__).with_name(f"{LANG}.msgpack.gz")


class PretrainedParser(ConstituencyParser):
    """A parser that starts with the shipped weights, and finds sentences if need be."""

    def __init__(self, vocab: Vocab, model: Model, name: str, **settings: Any) -> None:
        if vocab.lang != LANG:
            raise ValueError(
                f"{NAME}: the pretrained parser is for English, but the pipeline's "
                f"language is {vocab.lang!r}. Train one on a treebank of that language."
            )
        super().__init__(vocab, model, name, **settings)
        # A saved pipeline loads its own weights next, whichever ones are installed.
        self._failure: str | None = None
        try:
            self.from_bytes(gzip.decompress(WEIGHTS.read_bytes()), exclude=["vocab"])
            _embedding(self).own_vectors = _lexicon()
        except (OSError, EOFError, zlib.error, ValueError) as error:
            self._failure = str(error)

    def initialize(  # type: ignore[override]
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Any = None
    ) -> None:
        """Keep the weights and the labels, so that training goes on from them."""
        self._check_weights()

    def predict(self, docs: Iterable[Doc]) -> list[Parse | None]:
        """Parse each Doc, after marking the sentences of one that has none."""
        self._check_weights()
        docs = list(docs)
        for doc in docs:
            if not doc.has_annotation("SENT_START"):
                mark_sentences(doc)
        return super().predict(docs)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        with super()._loading():
            yield
        self._failure = None

    def _check_weights(self) -> None:
        if self._failure is not None:
            raise ValueError(
                f"{NAME}: cannot load the pretrained parser. It needs the default "
                f"`model`, and a whole installation. {self._failure}"
            )


def pack_weights(parser: ConstituencyParser) -> bytes:
    """Make the content of `WEIGHTS` from a parser that started from the base.

    It has a byte for each weight and leaves the lexicon to the base, so `parser` is of
    no use afterwards.
    """
    _embedding(parser).own_vectors = None
    for layer in parser.model.walk():
        for shim in layer.shims:
            if isinstance(shim, TorchShim):
                shim.saves_quantized = True
    return gzip.compress(parser.to_bytes(exclude=["vocab"]), mtime=0)


def _embedding(parser: ConstituencyParser) -> Embedding:
    return Embedding(Network(parser.model.get_ref("tok2vec")).embed)


def _lexicon() -> OwnVectors:
    if (path := shipped_base(LANG)) is None:
        raise FileNotFoundError("The English base is missing.")
    return load_base(path).vectors
