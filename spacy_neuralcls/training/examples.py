"""Examples from rows in memory, as a config's reader makes them from a file."""

from spacy.language import Language
from spacy.training import Corpus, Example
from spacy.util import registry

from ..components.gold import with_features
from ..data.corpus import NAME as TREE_CORPUS
from ..data.corpus import gold_input
from ..data.dataset import Dataset
from ..data.parsed_corpus import add_trees
from ..trees.spans import DEFAULT_KEY
from .archs import Block


class MemoryCorpus:
    """Stands in for the reader that `block`, a section of `[corpora]`, names.

    It splits each text once, on its first call, since `[initialize]` may change the
    tokenizer until then. It parses each once too, if the pipeline makes trees.
    """

    def __init__(self, data: Dataset, block: Block) -> None:
        self._data, self._block = data, block
        self._examples: list[Example] = []

    def __call__(self, nlp: Language) -> list[Example]:
        if not self._examples:
            self._examples = self._read(nlp)
            for example in self._examples:
                with_features(example.predicted, example.reference)
        examples = self._examples
        if block := self._block.get("augmenter"):
            augment = registry.resolve({"augmenter": block})["augmenter"]
            examples = [each for example in examples for each in augment(nlp, example)]
        return add_trees(nlp, examples, own_trees=self._block.get("own_trees", False))

    def _read(self, nlp: Language) -> list[Example]:
        docs, block = self._data.docs, self._block
        if block["@readers"] == TREE_CORPUS:
            inputs = (
                gold_input(gold, DEFAULT_KEY, shapes=block["shapes"], vocab=nlp.vocab)
                for gold in docs
            )
            return list(map(Example, inputs, docs))
        reader = Corpus(self._data.path)
        if block["gold_preproc"]:
            return list(reader.make_examples_gold_preproc(nlp, docs))
        return list(reader.make_examples(nlp, docs))
