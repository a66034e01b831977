"""A Hugging Face model with its tokenizer, run on texts in batches of like length."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from thinc.api import get_torch_default_device
from torch import Tensor
from tqdm import tqdm

from ..data.files import InputError

MAX_PIECES = 512
BATCH_PIECES = 2048

# A text as the ids of its word pieces.
Pieces = list[int]


def import_transformers() -> Any:
    try:
        import transformers
    except ModuleNotFoundError as error:
        raise ValueError(
            f"This needs the extra distill ({error}). Install it with: "
            'pip install "spacy_neuralcls[distill]", or in a clone with: '
            'pip install ".[distill]"'
        ) from None
    return transformers


@dataclass(frozen=True)
class Transformer:
    """`model` is a bare encoder or a sequence classifier."""

    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, name: str | Path, *, with_head: bool = False) -> "Transformer":
        """`with_head` is for a model that `classifies`."""
        hf = import_transformers()
        with _quietly(hf, name):
            config = hf.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if config.is_encoder_decoder and not with_head:
                raise ValueError("it has a decoder, and only an encoder will do.")
            kind = hf.AutoModelForSequenceClassification if with_head else hf.AutoModel
            model = kind.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False
            )
            tokenizer = hf.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("its tokenizer's files are missing")
        return cls(model.to(get_torch_default_device()).eval(), tokenizer)

    @staticmethod
    def classifies(name: str | Path) -> bool:
        hf = import_transformers()
        with _quietly(hf, name):
            config = hf.AutoConfig.from_pretrained(name, trust_remote_code=False)
        kinds = config.architectures or ()
        return any(kind.endswith("ForSequenceClassification") for kind in kinds)

    def save(self, folder: Path) -> None:
        with _quietly(import_transformers(), folder):
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    @property
    def is_classifier(self) -> bool:
        return self.model is not self.model.base_model

    @property
    def encoder(self) -> "Transformer":
        """Without a classifier's head."""
        return Transformer(self.model.base_model, self.tokenizer)

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    def split(self, texts: Sequence[str]) -> list[Pieces]:
        """A text that is longer than the model can read loses its end."""
        # Some models keep two of their positions for padding.
        positions = getattr(self.model.config, "max_position_embeddings", 0) - 2
        limit = min(MAX_PIECES, self.tokenizer.model_max_length)
        limit = min(limit, positions) if positions > 0 else limit
        return self.tokenizer([*texts], truncation=True, max_length=limit)["input_ids"]

    def __call__(self, batch: Sequence[Pieces], *, fast: bool) -> Tensor:
        """A classifier's logits, or the mean of an encoder's states: a row a text.

        `fast` allows bfloat16, where the processor has it.
        """
        device = self.model.device
        ids = torch.full(
            (len(batch), max(1, *map(len, batch))), self.tokenizer.pad_token_id or 0
        )
        mask = torch.zeros_like(ids)
        for i, pieces in enumerate(batch):
            ids[i, : len(pieces)], mask[i, : len(pieces)] = torch.tensor(pieces), 1
        ids, mask = ids.to(device), mask.to(device)
        with torch.autocast(
            device.type, torch.bfloat16, fast and _has_bfloat16(device)
        ):
            output = self.model(input_ids=ids, attention_mask=mask)
        if self.is_classifier:
            return output.logits.float()
        states = output.last_hidden_state.float() * mask[..., None]
        return states.sum(1) / mask.sum(1, keepdim=True).clamp(min=1)

    @torch.no_grad()
    def predict(
        self, texts: Sequence[str], *, fast: bool = True, title: str = ""
    ) -> np.ndarray:
        """What calling it gives, for any number of texts. `title` shows a bar."""
        self.model.eval()
        pieces = self.split(texts)
        groups = like_lengths(
            [*map(len, pieces)], lambda length: BATCH_PIECES // length
        )
        rows = [
            self([pieces[i] for i in group], fast=fast).cpu().numpy()
            for group in progress_bar(groups, title)
        ]
        return np.concatenate(rows)[np.argsort(np.concatenate(groups))]


def like_lengths(
    lengths: Sequence[float] | np.ndarray, size: Callable[[float], float]
) -> list[np.ndarray]:
    """Positions in batches, the longest first. `size` is by a batch's longest text."""
    order = np.argsort(-np.asarray(lengths), kind="stable")
    groups = []
    while len(order):
        count = max(int(size(max(lengths[order[0]], 1))), 1)
        groups.append(order[:count])
        order = order[count:]
    return groups


def progress_bar(batches: Sequence[Any], title: str) -> Iterator[Any]:
    """Without a title, or off a terminal, there is no bar."""
    hidden = None if title else True
    yield from tqdm(batches, title, unit="batch", leave=False, disable=hidden)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Emulated, it is many times slower than float32.
    return device.type == "cpu" and torch.cpu.get_capabilities().get(
        "avx512_bf16", False
    )


@contextmanager
def _quietly(hf: Any, name: str | Path) -> Iterator[None]:
    """Bars only for a download, no list of unused weights, and a plain error."""
    level, bars = hf.logging.get_verbosity(), hf.logging.is_progress_bar_enabled()
    hf.logging.set_verbosity_error()
    if Path(name).is_dir() or not sys.stderr.isatty():
        hf.logging.disable_progress_bar()
    try:
        yield
    # The hub, safetensors and tokenizers each have errors of their own.
    except Exception as error:
        cause = f"cannot use this as a Hugging Face model, by name or folder: {error}"
        raise InputError(Path(name), None, cause) from error
    finally:
        hf.logging.set_verbosity(level)
        if bars:
            hf.logging.enable_progress_bar()
