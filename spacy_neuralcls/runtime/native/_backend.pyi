from collections.abc import Sequence

from ..parts import Network, Ngrams, Symbols
from ..reference import Outputs
from ..rules import Rules

def available_kernels() -> list[str]: ...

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
    def run_texts(self, texts: Sequence[str], normalizes: bool) -> Outputs: ...
    def run_words(self, texts: Sequence[Sequence[str]]) -> Outputs: ...
