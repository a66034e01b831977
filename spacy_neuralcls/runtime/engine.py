"""A network and an n-gram model, run by the best kernels that this machine has."""

import os
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from .. import __version__
from . import reference
from .early_exit import EarlyExit
from .forms import space_characters, spaced_offsets
from .parts import Network, Ngrams, Symbols
from .reference import Outputs
from .rules import Rules

try:
    from .native import _backend as native
except ImportError:
    native = None  # type: ignore[assignment]

T = TypeVar("T")

KERNELS_VARIABLE = "NEURALCLS_KERNELS"
# Without these, pip keeps what is installed, or reuses the wheel that it built.
REINSTALL = "--force-reinstall --no-deps --no-cache-dir"
NOT_COMPILED = (
    f"{os.path.dirname(os.path.dirname(__file__))} is without its compiled engine, so "
    "it predicts many times more slowly. Install a C compiler and Python's headers, "
    f"and then repeat the pip install command with {REINSTALL}. "
    f"{KERNELS_VARIABLE}=numpy hides this warning."
)
# Less than this is not worth a thread.
MIN_THREAD_CHARS = 8192


def available_kernels() -> list[str]:
    """List the kernels that can run here, fastest first."""
    return [*(native.available_kernels() if native else ()), "numpy"]


def chosen_kernels() -> str:
    """Choose the fastest kernels, unless the environment names others."""
    available = available_kernels()
    name = os.environ.get(KERNELS_VARIABLE) or available[0]
    if name not in available:
        raise ValueError(
            f"{KERNELS_VARIABLE} is {name!r}, but this machine and this install have "
            f"only {', '.join(available)}."
        )
    return name


def describe_install() -> str:
    """Describe the version and the engine, for `--version`."""
    if (name := chosen_kernels()) != "numpy":
        engine = f"compiled, with the {name} kernels"
    elif native is None:
        engine = "numpy, which is slow, because it was installed without a C compiler"
    else:
        engine = f"numpy, as {KERNELS_VARIABLE} asks"
    return f"spacy_neuralcls {__version__}\nEngine: {engine}"


class Engine:
    """Splits texts and runs a model on them. Threads can share one.

    Its outputs are the network's and the n-gram model's, or `None` for one that it
    lacks. Each has a row for each text, or for each token if there is no pooling.
    With `normalizes`, a text is brought to one form before `rules` split it. With
    an `early_exit`, a sure text has an estimate in place of the network's row.
    """

    def __init__(
        self,
        rules: Rules | None,
        symbols: Symbols,
        network: Network | None = None,
        ngrams: Ngrams | None = None,
        *,
        normalizes: bool = False,
    ) -> None:
        self.rules, self.symbols, self.normalizes = rules, symbols, normalizes
        self.network, self.ngrams = network, ngrams
        self.kernels = chosen_kernels()
        if native is None and not os.environ.get(KERNELS_VARIABLE):
            warnings.warn(NOT_COMPILED, RuntimeWarning, stacklevel=1)
        parts = rules, symbols, network, ngrams
        self._backend: reference.Backend | native.Backend = (
            reference.Backend(*parts)
            if self.kernels == "numpy"
            else native.Backend(*parts, self.kernels)
        )

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Find the start and end of each token of the text as it is."""
        if not (self.normalizes and self.rules and self.rules.form > 1):
            return self._backend.spans(text)
        offsets, spans = spaced_offsets(text), []
        done = None
        for first, last in self._backend.spans(space_characters(text)):
            start, end = offsets[first], offsets[last]
            # The one space that follows a token is no token.
            start += start == done and text.startswith(" ", start)
            if start < end:
                spans.append((start, end))
                done = end
        return spans

    def run_words(self, texts: list[list[str]]) -> Outputs:
        """Run the model on texts that are already split."""
        return self._backend.run_words(texts)

    def run_texts(
        self, texts: list[str], threads: int = 1, early_exit: EarlyExit | None = None
    ) -> Outputs:
        """Split the texts and run the model, on up to so many threads."""
        if early_exit is not None:
            early_exit.check(self.network, self.ngrams)

        def run(share: list[str]) -> Outputs:
            return self._backend.run_texts(share, self.normalizes, early_exit)

        parts = spread(run, texts, threads)
        return parts[0] if len(parts) == 1 else reference.join(parts)

    def __getstate__(self) -> dict[str, Any]:
        names = "rules", "symbols", "network", "ngrams", "normalizes"
        return {name: getattr(self, name) for name in names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Engine.__init__(self, **state)


def spread(work: Callable[[list[str]], T], texts: list[str], threads: int) -> list[T]:
    """Call a function on consecutive shares of the texts, each on its own thread."""
    if threads == 1 or len(shares := _share_out(texts, threads)) == 1:
        return [work(texts)]
    # Few programs need it, and it is slow to import.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(shares) - 1) as pool:
        others = pool.map(work, shares[1:])
        return [work(shares[0]), *others]


def _share_out(texts: list[str], threads: int) -> Sequence[list[str]]:
    """Cut the texts into consecutive runs with about as many characters each."""
    ends = np.cumsum([0, *map(len, texts)])
    count = max(min(threads, ends[-1] // MIN_THREAD_CHARS), 1)
    cuts = ends.searchsorted(np.arange(1, count) * ends[-1] / count).tolist()
    return [texts[start:end] for start, end in pairwise([0, *cuts, len(texts)])]
