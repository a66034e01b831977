"""Time the TreeLSTM in torch and in the engine against plain recursion.

Run it from the project's folder: python -m benchmarks.treelstm
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import torch
import typer
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.classifier import Classifier
from spacy_neuralcls.architectures.encoders.builders import treelstm_v1
from spacy_neuralcls.architectures.normal_docs import words_of
from spacy_neuralcls.nn.treelstm import TreeLSTM
from spacy_neuralcls.runtime.trees.treelstm import Text
from spacy_neuralcls.training.archs import layer

from .report import write_table

# en_core_web_lg's vectors beside the learned ones.
INPUT_WIDTH = 396
TEXTS = 1024
ROUNDS = 3
BATCH_SIZES = {"Training": 32, "Prediction": 256}
SETTINGS = {"per_token": False, **torch_shim(treelstm_v1()).cfg}


def balanced_depths(length: int, depth: int = 0) -> list[int]:
    """The depth of each node of a balanced tree, from left to right."""
    if length == 1:
        return [depth]
    left = (length + 1) // 2
    before, after = (balanced_depths(n, depth + 1) for n in (left, length - left))
    return [*before, depth, *after]


def recurse(module: TreeLSTM, words: torch.Tensor) -> torch.Tensor:
    """One text's vector, by max pooling over the nodes of its balanced tree."""
    outputs = []

    def state(xs: Sequence[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        if len(xs) == 1:
            c, output = module.leaf(xs[0]).chunk(2)
        else:
            cut = (len(xs) + 1) // 2
            (h_left, c_left), (h_right, c_right) = state(xs[:cut]), state(xs[cut:])
            scores = module.get_submodule("up.linear")(torch.cat([h_left, h_right]))
            candidate, left, right, output, gate = scores.chunk(5)
            c = left.sigmoid() * c_left + right.sigmoid() * c_right
            c = c + gate.sigmoid() * candidate.tanh()
        outputs.append(output.sigmoid() * c.tanh())
        return outputs[-1], c

    state(words.unbind())
    return torch.stack(outputs).max(0).values


class Batch:
    def __init__(self, lengths: list[int]) -> None:
        self.lengths = lengths
        self.x = torch.randn(sum(lengths), INPUT_WIDTH, requires_grad=True)
        self.depths = np.concatenate([balanced_depths(n) for n in lengths])

    def by_levels(self, module: TreeLSTM) -> torch.Tensor:
        return module(self.x, np.array(self.lengths), self.depths)

    def by_recursion(self, module: TreeLSTM) -> torch.Tensor:
        return torch.stack([recurse(module, x) for x in self.x.split(self.lengths)])


def rate(run: Callable[..., Any], module: TreeLSTM, batches: list[Batch]) -> float:
    """Texts a second, with the backward pass where gradients are on."""
    start = time.process_time()
    for batch in batches:
        vectors = run(batch, module)
        if vectors.requires_grad:
            vectors.sum().backward()
    return sum(len(batch.lengths) for batch in batches) / (time.process_time() - start)


def compare(lengths: list[int]) -> Iterator[list[str]]:
    module = TreeLSTM(input_width=INPUT_WIDTH, **SETTINGS)
    for task, size in BATCH_SIZES.items():
        batches = [Batch(lengths[i : i + size]) for i in range(0, len(lengths), size)]
        ways = Batch.by_recursion, Batch.by_levels
        with torch.set_grad_enabled(task == "Training"):
            torch.testing.assert_close(*(way(batches[0], module) for way in ways))
            rounds = [[rate(w, module, batches) for w in ways] for _ in range(ROUNDS)]
        slow, fast = np.median(rounds, axis=0)
        yield [
            f"{task} in torch",
            str(size),
            f"{slow:,.0f}",
            f"{fast:,.0f}",
            f"{fast / slow:.1f}",
        ]


def compare_engine(docs: list[Doc], version: int) -> list[str]:
    """The engine starts from the words, whereas recursion is given their vectors."""
    nlp = spacy.blank("en")
    nlp.add_pipe("tree_builder")
    embed = layer("Embed", learned_width=INPUT_WIDTH)
    model = layer("Classifier", embed=embed, encode=layer("TreeLSTM", version=version))
    pipe: Any = nlp.add_pipe("textcat", config={"model": model})
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in docs[:10]])
    classifier = Classifier(pipe.model)
    module, engine = (
        torch_shim(classifier.encode).module,
        classifier.engines(nlp.vocab).trees,
    )
    assert engine is not None
    texts = [
        Text(words_of(doc), np.array(balanced_depths(len(doc))), [(0, len(doc))])
        for doc in docs
    ]
    inputs = [*map(torch.from_numpy, classifier.embed.predict(docs))]

    def by_recursion(part: slice) -> np.ndarray:
        with torch.no_grad():
            return np.array([recurse(module, x).numpy() for x in inputs[part]])

    def by_engine(part: slice) -> np.ndarray:
        return engine.run(texts[part])

    def timed(way: Callable[[slice], np.ndarray], part: slice) -> float:
        start = time.process_time()
        return len(way(part)) / (time.process_time() - start)

    # The first part is the warm-up, and each round then has texts of its own.
    size = len(docs) // (ROUNDS + 1)
    first, *parts = (slice(i * size, (i + 1) * size) for i in range(ROUNDS + 1))
    np.testing.assert_allclose(by_engine(first), by_recursion(first), atol=0.02)
    rounds = [[timed(way, part) for way in (by_recursion, by_engine)] for part in parts]
    slow, fast = np.median(rounds, axis=0)
    title = f"Prediction by the engine, `.v{version}`"
    return [title, str(size), f"{slow:,.0f}", f"{fast:,.0f}", f"{fast / slow:.1f}"]


def main(corpus: Path = Path("corpus/sst5/dev.spacy")) -> None:
    """The weights are random, so only the corpus's words matter."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    docs = list(islice(DocBin().from_disk(corpus).get_docs(Vocab()), TEXTS))
    rows = [*compare([*map(len, docs)]), *(compare_engine(docs, v) for v in (1, 2))]
    write_table("treelstm", ["", "Batch", "Recursive", "Ours", "Ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
