"""`constituency_parser`: a chart parser as a component."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import logger
from spacy.vocab import Vocab
from thinc.api import Model, torch2xp

from ...architectures.bridge.shim import torch_shim
from ...architectures.chart_parser import NAMES as CHART_PARSERS
from ...architectures.chart_parser import ParserLayers
from ...architectures.checks import check_flags, check_format, check_sizes
from ...architectures.normal_docs import words_of
from ...architectures.tok2vec import predicts_in_int8
from ...nn.ragged import starts
from ...runtime.trees.chart import all_spans, best_trees, span_counts
from ...trees.extensions import add_extensions
from ...trees.labels import ROOT
from ...trees.spans import sentence_words, write_constituents
from ..losses import cross_entropy
from ..rehearsal import earlier_model
from ..trainable import Component
from .inputs import Piece, batches, cut, model_inputs, predict_states
from .labels import GoldSentence, Labels, find_labels, gold_sentences
from .span_layer import learn_spans, likely_spans
from .tokenization import describe_differences, fit_tokenizer

NAME = "constituency_parser"
FORMAT_VERSION = 1
SHAPE_SAMPLES = 10
# A larger batch keeps so many objects alive that Python collects its whole heap.
CPU_BATCH_DOCS = 128


class Parse(NamedTuple):
    """A Doc's constituents, over its tokens, and a tag for each word."""

    constituents: list[tuple[int, int, str]]
    tags: list[str]


class ConstituencyParser(Component):
    """Writes a phrase-structure tree for each sentence to `doc.spans[spans_key]`."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        spans_key: str,
        max_length: int,
        overwrite: bool,
        scorer: Callable | None,
    ) -> None:
        if model.name not in CHART_PARSERS:
            known = " or ".join(CHART_PARSERS)
            raise ValueError(f"{NAME}: model must be {known}, not {model.name}.")
        check_sizes(NAME, 1, max_length=max_length)
        check_flags(NAME, overwrite=overwrite)
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.spans_key, self.max_length = spans_key, max_length
        self.overwrite = overwrite
        # `nlp.resume_training` puts a copy of the model here.
        self._rehearsal_model: Model | None = None
        self.cfg: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "chains": [[]],
            "tags": [],
        }
        self._load_labels()
        add_extensions(spans_key)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._labels.names)

    @property
    def label_data(self) -> dict[str, Any]:
        return {key: self.cfg[key] for key in ("chains", "tags")}

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: dict[str, Any] | None = None,
        fit_tokens: bool = False,
    ) -> None:
        """Find the labels, and create the network.

        Args:
            get_examples: Returns all of the training examples.
            nlp: The pipeline.
            labels: The `label_data` to use. By default, that of the examples.
            fit_tokens: Change the pipeline's tokenizer to keep the treebank's words.
        """
        # `spacy debug` initialises even a frozen parser, on another component's data.
        frozen = nlp.config["training"]["frozen_components"] if nlp else ()
        if self.labels and self.name in frozen:
            return
        # Span groups load slowly, so the corpus is not read again to validate it.
        key = self.spans_key
        sentences: list[GoldSentence] = []
        words: list[list[str]] = []
        docs: list[Doc] = []
        for example in get_examples():
            sentences += gold_sentences(example, key)
            words.append(words_of(example.reference))
            if len(docs) < SHAPE_SAMPLES:
                docs.append(example.predicted)
        self.cfg.update(labels or find_labels(sentences))
        self._load_labels()
        if not self.labels:
            raise ValueError(
                f'{NAME}: no training Doc has phrases in doc.spans["{key}"]. Make the '
                "corpus from bracketed trees with 'neuralcls convert'. The settings "
                "gold_preproc and max_length of spacy.Corpus.v1 drop them."
            )
        if nlp is not None:
            if fit_tokens:
                fit_tokenizer(nlp.tokenizer, words)
            logger.info(describe_differences(nlp.tokenizer, words))
        sizes = len(self.cfg["chains"]), len(self.cfg["tags"]) or 1
        self.model.initialize(X=docs, Y=sizes)

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = CPU_BATCH_DOCS
    ) -> Iterator[Doc]:
        """Parse a stream of Docs, in batches that are small on a CPU."""
        if self.model.ops.device_type == "cpu":
            batch_size = min(batch_size, CPU_BATCH_DOCS)
        return super().pipe(stream, batch_size=batch_size)

    def predict(self, docs: Iterable[Doc]) -> list[Parse | None]:
        """Parse each Doc, or give `None` for one that keeps the trees that it has."""
        if not self.labels:
            raise ValueError(
                f"{NAME} has no weights yet. For the English parser, add it with "
                'config={"pretrained": True}. To train one, call nlp.initialize().'
            )
        docs = list(docs)
        parses: list[Any] = [
            Parse([], []) if self.overwrite or self.spans_key not in doc.spans else None
            for doc in docs
        ]
        sentences = [
            (i, words)
            for i, doc in enumerate(docs)
            for words in (sentence_words(doc) if parses[i] else ())
        ]
        if not (pieces := self._pieces(docs, sentences)):
            return parses
        states, rows = predict_states(self.model, docs, pieces)
        for i, words in sentences:
            parses[i].constituents.append((words[0], words[-1] + 1, ROOT))
        for piece, parse in zip(
            pieces, self._decode(pieces, states, rows), strict=True
        ):
            parses[piece.doc].constituents.extend(parse.constituents)
            parses[piece.doc].tags.extend(parse.tags)
        return parses

    def set_annotations(self, docs: Iterable[Doc], parses: list[Parse | None]) -> None:
        for doc, parse in zip(docs, parses, strict=True):
            if parse is not None:
                write_constituents(doc, parse.constituents, self.spans_key, parse.tags)

    def _learn(self, examples: list[Example]) -> float | None:
        docs = [example.predicted for example in examples]
        gold = [
            (i, sentence)
            for i, example in enumerate(examples)
            for sentence in gold_sentences(example, self.spans_key)
        ]
        pieces = self._pieces(docs, [(i, sentence.tokens) for i, sentence in gold])
        texts, rows = model_inputs(self.model, docs, pieces)
        # A listener must run even with no gold trees: its tok2vec waits for it.
        if not any(map(len, texts)):
            return None
        ops, layers = self.model.ops, ParserLayers(*self.model.layers)
        states, backprop_states = self.model.begin_update(texts)
        d_states, total = ops.alloc2f(*states.shape), 0.0
        for batch, index, lengths in batches(rows):
            index = ops.xp.asarray(index)
            targets = [
                self._labels.targets(gold[p.sentence][1], p.first, len(p.tokens))
                for p in pieces[batch]
            ]
            span_ids, tag_ids = map(np.concatenate, zip(*targets, strict=True))
            x = states[index]
            span_loss, d_x = learn_spans(layers.spans, x, lengths, span_ids)
            logits, backprop_tags = layers.tags.begin_update((x,))
            tag_loss, d_logits = cross_entropy(ops, logits, tag_ids)
            d_states[index] += d_x + backprop_tags(d_logits)
            total += span_loss + tag_loss
        backprop_states(d_states)
        return float(total)

    def rehearse(
        self, examples: Iterable[Example], **settings: Any
    ) -> dict[str, float]:
        """Learn the trees that it gave these texts at `nlp.resume_training`."""
        if (model := earlier_model(self)) is None:
            return self.update([], **settings)
        earlier = copy.copy(self)
        earlier.model, earlier.overwrite = model, True
        docs = [example.predicted for example in examples]
        parsed = earlier.pipe(doc.copy() for doc in docs)
        return self.update(map(Example, docs, parsed), **settings)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if not self.scorer:
            return {}
        scores = self.scorer(examples, spans_key=self.spans_key)
        # `spacy evaluate --spans-key` shows the scores of these names.
        for name in ("p", "r", "f", "per_type"):
            scores[f"spans_{self.spans_key}_{name}"] = scores.get(f"bracket_{name}")
        return scores

    @contextmanager
    def _loading(self) -> Iterator[None]:
        yield
        check_format(self.name, self.cfg["version"], FORMAT_VERSION)
        self._load_labels()

    def _load_labels(self) -> None:
        self._labels = Labels(self.cfg["chains"], self.cfg["tags"])
        for name in (ROOT, *self.labels):
            self.vocab.strings.add(name)

    def _pieces(
        self, docs: list[Doc], sentences: list[tuple[int, list[int]]]
    ) -> list[Piece]:
        return [
            Piece(i, number, *run)
            for number, (i, words) in enumerate(sentences)
            for run in cut(docs[i], words, self.max_length)
        ]

    def _decode(
        self, pieces: list[Piece], states: Any, rows: list[np.ndarray]
    ) -> list[Parse]:
        ops, layers = self.model.ops, ParserLayers(*self.model.layers)
        int8 = predicts_in_int8(layers.tok2vec, self.vocab)
        # Through torch, so small a layer would take several times as long.
        linear = torch_shim(layers.tags).module.linear
        weight, bias = (torch2xp(x.detach(), ops=ops) for x in linear.parameters())
        chains, gains, tag_ids = [], [], []
        for _, index, lengths in batches(rows):
            x = states[ops.xp.asarray(index)]
            ends = np.cumsum(span_counts(lengths))
            spans, probabilities = likely_spans(layers.spans, x, lengths, int8=int8)
            chains.append(np.zeros(ends[-1], np.int64))
            gains.append(np.zeros(ends[-1], np.float32))
            chains[-1][spans], gains[-1][spans] = self._labels.choose(
                probabilities, np.isin(spans, ends - lengths)
            )
            tag_ids += (x @ weight.T + bias).argmax(axis=1).tolist()
        lengths = np.array([len(piece.tokens) for piece in pieces])
        chain_ids = np.concatenate(chains)
        chosen = best_trees(np.concatenate(gains), lengths)
        piece, start, end = (x[chosen] for x in all_spans(lengths))
        tokens = np.array([i for each in pieces for i in each.tokens])
        first = starts(lengths)[piece]
        span, names = self._labels.unchain(chain_ids[chosen])
        bounds = tokens[first + start][span], tokens[first + end - 1][span] + 1
        found = zip(*(x.tolist() for x in bounds), names, strict=True)
        counts = np.bincount(piece[span], minlength=len(pieces))
        tags = map(self._labels.tags.__getitem__, tag_ids if self._labels.tags else ())
        return [
            Parse([*islice(found, count)], [*islice(tags, size)])
            for count, size in zip(counts.tolist(), lengths.tolist(), strict=True)
        ]
