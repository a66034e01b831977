"""Time the batched TreeLSTM against the recursive reference in the tests.

Run it from the project's folder: python -m benchmarks.treelstm
"""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import typer
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.encoders.treelstm import build_treelstm
from spacy_neuralcls.nn.treelstm import TreeLSTM
from tests.nn import reference

from .report import write_table

# en_core_web_lg's vectors beside the learned ones.
INPUT_WIDTH = 396
TEXTS = 1024
ROUNDS = 3
BATCH_SIZES = {"Training": 32, "Prediction": 256}
SETTINGS = {"per_token": False, **torch_shim(build_treelstm()).cfg}


class Batch:
    def __init__(self, lengths: list[int]) -> None:
        self.lengths = lengths
        self.x = torch.randn(sum(lengths), INPUT_WIDTH, requires_grad=True)
        self.trees = [
            reference.make_tree(0, n, lambda start, end: (start + end + 1) // 2)
            for n in lengths
        ]
        self.depths = np.concatenate([reference.depths(tree) for tree in self.trees])

    def by_levels(self, module: TreeLSTM) -> torch.Tensor:
        return module(self.x, np.array(self.lengths), self.depths)

    def by_recursion(self, module: TreeLSTM) -> torch.Tensor:
        texts = zip(self.x.split(self.lengths), self.trees, strict=True)
        return torch.stack(
            [reference.treelstm(module, x.unbind(), t, **SETTINGS)[0] for x, t in texts]
        )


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
        yield [task, str(size), f"{slow:,.0f}", f"{fast:,.0f}", f"{fast / slow:.1f}"]


def main(corpus: Path = Path("corpus/sst5/dev.spacy")) -> None:
    """Only the lengths of the corpus's texts are used."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    docs = DocBin().from_disk(corpus).get_docs(Vocab())
    lengths = [len(doc) for doc in islice(docs, TEXTS)]
    header = ["", "Batch", "Recursive", "By levels", "Ratio"]
    write_table("treelstm", header, compare(lengths))


if __name__ == "__main__":
    typer.run(main)
