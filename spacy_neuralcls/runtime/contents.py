"""A whole classifier: what `model.ncls` holds."""

from dataclasses import dataclass
from typing import Any

from . import parts
from .checks import require
from .early_exit import EarlyExit
from .readout import Readout
from .rules import Rules


@dataclass(frozen=True, eq=False)
class Contents:
    """Everything that takes a raw text to its scores."""

    rules: Rules
    normalizes: bool
    symbols: parts.Symbols
    network: parts.Network
    ngrams: parts.Ngrams | None
    readout: Readout
    lang: str
    # What `train` recorded of the data and the run.
    history: dict[str, Any]
    # The digest of the pipeline's folder that this was made from, if `train` did it.
    source: str | None = None
    early_exit: EarlyExit | None = None

    def __post_init__(self) -> None:
        require(self.network.pooling, "a network that pools")
        widths = {self.network.output_width, len(self.readout.labels)}
        widths.update([len(self.ngrams.bias)] if self.ngrams else [])
        require(len(widths) == 1, "an output for each label")
        if topics := self.readout.topics:
            width = self.network.head[-1].matrix.inputs
            require(len(topics.axes) == width, "topics of the vectors' width")
        if self.early_exit is not None:
            require(self.normalizes, "an early exit only for normalised texts")
            self.early_exit.check(self.network, self.ngrams)
