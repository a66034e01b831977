"""The engine for a network's weights, compiled again only when they change."""

from typing import Any, NamedTuple

from spacy.vocab import Vocab
from thinc.api import Model

from ...runtime import parts
from ...runtime.engine import Engine
from ...runtime.trees.treelstm import TreeLSTM
from ..bridge.shim import TorchShim
from ..embed.char_cnn import word_embed
from ..embed.own_vectors import reads_vocab_vectors
from ..embed.state import Embedding
from .compiling import compile_network, missing_part
from .embedding import is_smaller_unprojected, vocab_vectors
from .text_reader import TextReader
from .token_rules import symbols
from .tree_compiling import compile_treelstm, has_tree_engine


class NetworkParts(NamedTuple):
    """What the engines are compiled from."""

    embed: Model
    encode: Model
    output: Model
    ngrams: Any
    reader: TextReader | None
    allows_int8: bool


class Engines(NamedTuple):
    """A TreeLSTM has an engine of its own, and leaves only its n-grams to `main`."""

    main: Engine
    trees: TreeLSTM | None


class EngineCache:
    """Keeps a model's engines. It is not saved, and a copy of it is empty."""

    def __init__(self) -> None:
        self.is_paused = False
        # Each is a key with its value, so that threads see both change at once.
        self._engines: dict[bool, tuple[Any, Engines]] = {}
        self._vectors: tuple[Any, parts.Vectors | None] = None, None
        self._ngrams: tuple[Any, Any, parts.Ngrams | None] = None, None, None

    def find(self, network: NetworkParts, vocab: Vocab, on_cpu: bool) -> Engines:
        vectors: Any = vocab.vectors
        data = getattr(vectors, "data", None)
        vectors_key = id(vectors), id(data), getattr(vectors, "n_keys", 0)
        weights_key = [
            (shim.id, shim.revision)
            for layer in (network.embed, network.encode, network.output)
            for shim in layer.shims
            if isinstance(shim, TorchShim)
        ]
        own_key = id(Embedding(network.embed).own_vectors)
        key = vectors_key, own_key, weights_key, network.ngrams, network.reader
        # A model on a GPU may use both kinds in turn.
        cached_key, engines = self._engines.get(on_cpu, (None, None))
        if engines is None or cached_key != key:
            engines = self._build(network, vectors, vectors_key, on_cpu)
            self._engines[on_cpu] = key, engines
        return engines

    def _build(
        self, network: NetworkParts, vectors: Any, vectors_key: tuple, on_cpu: bool
    ) -> Engines:
        embed, encode, reader = network.embed, network.encode, network.reader

        def table() -> parts.Vectors | None:
            if not reads_vocab_vectors(embed):
                return None
            if self._vectors[0] != vectors_key:
                self._vectors = vectors_key, vocab_vectors(embed, vectors)
            return self._vectors[1]

        runs_network = on_cpu and not missing_part(embed, encode, vectors)
        int8 = network.allows_int8 and not reads_vocab_vectors(embed)
        ngrams, shared = self._compile_ngrams(network, may_share=runs_network and int8)
        compiled = trees = None
        if runs_network:
            compiled = compile_network(
                embed, encode, network.output, table(), int8=int8, shared=shared
            )
        elif on_cpu and has_tree_engine(embed, encode, vectors):
            trees = compile_treelstm(embed, encode, table())
        rules = reader.rules if reader else None
        main = Engine(rules, symbols(), compiled, ngrams, normalizes=bool(rules))
        return Engines(main, trees)

    def _compile_ngrams(
        self, network: NetworkParts, *, may_share: bool
    ) -> tuple[parts.Ngrams | None, parts.Vectors | None]:
        """Compile the n-gram model. Also return any vectors that it shares."""
        if network.ngrams is None:
            return None, None
        labels, int8 = network.output.get_dim("nO"), network.reader is not None
        own = Embedding(word_embed(network.embed)).own_vectors
        shares = may_share and is_smaller_unprojected(network.embed, labels)
        key = network.ngrams, labels, int8, shares
        cached_key, cached_own, ngrams = self._ngrams
        if cached_key != key or cached_own is not own:
            ngrams = network.ngrams.compile(labels, own, int8=int8, shares=shares)
            self._ngrams = key, own, ngrams
        block = ngrams.vectors if ngrams and shares else None
        return ngrams, block.vectors if block else None

    def __reduce__(self) -> tuple:
        return EngineCache, ()
