"""What the trainable components share: the steps of an update, and their files."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from spacy.pipeline import TrainablePipe
from spacy.training import Example, validate_examples
from thinc.api import Optimizer, set_dropout_rate

from ..runtime.checksums import verify_checksum, write_checksum


class Component(TrainablePipe):
    """A pipe that implements `_learn` and `_loading`. Its weights have a checksum."""

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch, and add its loss to `losses`."""
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, f"{type(self).__name__}.update")
        set_dropout_rate(self.model, drop)
        loss = self._learn(examples)
        if sgd and loss is not None:
            self.finish_update(sgd)
        losses[self.name] = losses.get(self.name, 0.0) + (loss or 0.0)
        return losses

    def to_disk(self, path: Any, *, exclude: Any = ()) -> None:
        super().to_disk(path, exclude=exclude)
        write_checksum(Path(path, "model"))

    def from_disk(self, path: Any, *, exclude: Any = ()) -> Any:
        with self._loading():
            verify_checksum(Path(path, "model"))
            return super().from_disk(path, exclude=exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Any = ()) -> Any:
        with self._loading():
            return super().from_bytes(bytes_data, exclude=exclude)

    def _learn(self, examples: list[Example]) -> float | None:
        """Backpropagate a batch. Return its loss, or `None` if it has no text."""
        raise NotImplementedError

    def _loading(self) -> AbstractContextManager[None]:
        """Surround the reading of saved state, and then check what was read."""
        raise NotImplementedError
