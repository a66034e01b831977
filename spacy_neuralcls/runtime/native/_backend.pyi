from collections.abc import Iterable, Sequence

import numpy as np

from ..early_exit import EarlyExit
from ..parts import Matrix, Network, Ngrams, Symbols
from ..reference import Outputs
from ..rules import Pattern, Rules

def available_kernels() -> list[str]: ...
def fill_dicts(dicts: Iterable[dict], names: list[str], rows: np.ndarray) -> None: ...

class Backend:
    def __init__(
        self,
        rules: Rules | None,
        symbols: Symbols,
        network: Network | None,
        ngrams: Ngrams | None,
        kernels: str,
    ) -> None: ...
    def spans(self, text: str) -> list[tuple[int, int]]: ...
    def run_texts(
        self,
        texts: Sequence[str],
        normalizes: bool,
        early_exit: EarlyExit | None = None,
    ) -> Outputs: ...
    def run_words(self, texts: Sequence[Sequence[str]]) -> Outputs: ...

class Matcher:
    def __init__(self, pattern: Pattern) -> None: ...
    def first_length(self, text: str) -> int: ...

class TreeCell:
    def __init__(self, matrix: Matrix, pooling: str, kernels: str) -> None: ...
    def run(
        self, products: np.ndarray, leaves: np.ndarray, inner: np.ndarray
    ) -> np.ndarray: ...

class Product:
    def __init__(self, matrix: Matrix, kernels: str) -> None: ...
    def __call__(self, x: np.ndarray) -> np.ndarray: ...

def find_depths(size: int, phrases: Iterable[tuple[int, int]]) -> np.ndarray | None: ...
def score_spans(
    edges: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    lengths: np.ndarray,
    scores: np.ndarray,
    kernels: str,
) -> None: ...
def best_trees(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray: ...
