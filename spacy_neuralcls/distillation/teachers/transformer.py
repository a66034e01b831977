"""A Hugging Face model with its tokenizer, run on texts in batches of like length."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from thinc.api import get_torch_default_device
from torch import Tensor
from tqdm import tqdm

from .checkpoints import (
    LENGTH_KEY,
    LOWER_KEY,
    POOLING_KEY,
    PREFIX_KEY,
    check_weights,
    has_classifier,
    quietly,
    read_checkpoint,
    read_config,
)
from .pooling import pool

MAX_PIECES = 512
BATCH_PIECES = 2048
# A model is tried on these when it is loaded.
TRIAL_TEXTS = ("a text", "a longer text, so that the first one needs some padding")
# The share of an output's size by which padding may change it.
PADDING_TOLERANCE = 1e-4

# A text as the ids of its word pieces.
Pieces = list[int]


class Embedded(NamedTuple):
    """A text's vector, and each piece's state and (start, end) in the text."""

    vector: np.ndarray
    states: np.ndarray
    spans: np.ndarray


@dataclass(frozen=True)
class Transformer:
    """A bare encoder or a sequence classifier, with its tokenizer."""

    model: Any
    tokenizer: Any
    is_classifier: bool = False

    @classmethod
    def load(cls, name: str | Path, *, with_head: bool = False) -> "Transformer":
        """Load a model and try it. `with_head` is for one that `classifies`."""
        with quietly(name) as hf:
            checkpoint = read_checkpoint(hf, name, with_head=with_head)
            model = checkpoint.model.to(get_torch_default_device()).eval()
            loaded = cls(model, checkpoint.tokenizer, with_head)
            if checkpoint.missing or checkpoint.mismatched:
                with torch.enable_grad():
                    output = loaded._run(loaded.split(TRIAL_TEXTS[:1]), fast=False)[0]
                    check_weights(checkpoint, output)
            for each in (loaded, loaded.encoder):
                each.predict(TRIAL_TEXTS, fast=False)
        return loaded

    @staticmethod
    def classifies(name: str | Path) -> bool:
        with quietly(name) as hf:
            return has_classifier(read_config(hf, name))

    def save(self, folder: Path) -> None:
        with quietly(folder):
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    @property
    def encoder(self) -> "Transformer":
        """The same model without its classifier's head, or its decoder."""
        if not self.is_classifier:
            return self
        model = self.model.base_model
        if self.model.config.is_encoder_decoder:
            model = model.get_encoder()
        return Transformer(model, self.tokenizer)

    @property
    def prefix(self) -> str:
        """What the model expects before every text."""
        return getattr(self.model.config, PREFIX_KEY, "")

    @property
    def width(self) -> int:
        """The size of the encoder's vector for a text."""
        return self.model.config.hidden_size * len(self._pooling)

    @property
    def _pooling(self) -> list[str]:
        return getattr(self.model.config, POOLING_KEY, ["mean"])

    @cached_property
    def cost(self) -> int:
        """The number of weights that each word piece is multiplied by."""
        total = sum(weights.numel() for weights in self.model.parameters())
        return total - self.model.get_input_embeddings().weight.numel()

    def count_pieces(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([*map(len, self.split(texts))] if texts else [], np.int64)

    @torch.no_grad()
    def input_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Average each word's pieces in the first layer, without running the model."""
        table = self.model.get_input_embeddings().weight
        # Inside a sentence a word follows a space, which some tokenizers tell apart.
        spaced = [f" {word}" for word in words]
        ids = self.tokenizer(spaced, add_special_tokens=False)["input_ids"]
        flat = torch.tensor([i for each in ids for i in each], dtype=torch.int64)
        offsets = torch.tensor([0, *map(len, ids)][:-1]).cumsum(0)
        means = torch.nn.functional.embedding_bag(flat, table.cpu(), offsets)
        return means.numpy()

    def split(self, texts: Sequence[str]) -> list[Pieces]:
        """Split texts into word pieces, and cut any that is too long for the model."""
        return self._tokenize(texts)["input_ids"]

    def _tokenize(self, texts: Sequence[str], **options: bool) -> Any:
        config = self.model.config
        # Some models keep two of their positions for padding.
        positions = getattr(config, "max_position_embeddings", 0) - 2
        limit = self.tokenizer.model_max_length
        limit = min(limit, positions) if positions > 0 else limit
        limit = min(getattr(config, LENGTH_KEY, limit), MAX_PIECES)
        if self.prefix:
            texts = [self.prefix + text.lstrip() for text in texts]
        if getattr(config, LOWER_KEY, False):
            texts = [text.lower() for text in texts]
        return self.tokenizer([*texts], truncation=True, max_length=limit, **options)

    def __call__(self, batch: Sequence[Pieces], *, fast: bool) -> Tensor:
        """Give each text a classifier's logits, or an encoder's pooled states.

        `fast` allows bfloat16, where the processor has it.
        """
        groups = self._groups(batch, range(len(batch)))
        rows = [self._run([batch[i] for i in x], fast=fast)[0] for x in groups]
        return torch.cat(rows)[np.argsort(np.concatenate(groups))]

    def _groups(
        self, texts: Sequence[Pieces], chosen: Iterable[int]
    ) -> list[list[int]]:
        """Divide the `chosen` positions into groups that can be run together."""
        groups = defaultdict(list)
        for i in chosen:
            groups[self._group_key(texts[i])].append(i)
        return [*groups.values()]

    def _group_key(self, pieces: Pieces) -> tuple[int | None, int]:
        """Make a key that is equal for texts that can be run together."""
        length = None if pieces and self._ignores_padding else len(pieces)
        # T5 and BART need as many end marks in each text, and a text may hold "</s>".
        config = self.model.config
        ends = pieces.count(config.eos_token_id) if config.is_encoder_decoder else 0
        return length, ends

    @cached_property
    def _ignores_padding(self) -> bool:
        """Whether padding has no effect. XLNet's classifier reads a final pad."""
        batch = self.split(TRIAL_TEXTS)
        with torch.no_grad():
            alone, padded = (self._run(x, fast=False)[0][0] for x in (batch[:1], batch))
        return bool((padded - alone).norm() <= PADDING_TOLERANCE * alone.norm())

    def _run(self, batch: Sequence[Pieces], *, fast: bool) -> tuple[Tensor, Any]:
        """Run one pass, padded on the right. Give the outputs, and any states."""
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
            return output.logits.float(), None
        states = output.last_hidden_state.float()
        return pool(states, mask[..., None], self._pooling), states

    @torch.no_grad()
    def predict(
        self, texts: Sequence[str], *, fast: bool = True, title: str = ""
    ) -> np.ndarray:
        """Run it on any number of texts, in batches. A `title` shows a bar."""
        self.model.eval()
        pieces = self.split(texts)
        groups = _batches(pieces)
        rows = [
            self([pieces[i] for i in group], fast=fast).cpu().numpy()
            for group in progress_bar(groups, title)
        ]
        return np.concatenate(rows)[np.argsort(np.concatenate(groups))]

    @torch.no_grad()
    def embed(self, texts: Sequence[str], *, fast: bool = True) -> list[Embedded]:
        """Run an encoder on any number of texts, and keep the state of each piece."""
        self.model.eval()
        encoded = self._tokenize(texts, return_offsets_mapping=True)
        pieces, found = encoded["input_ids"], {}
        for batch in _batches(pieces):
            for group in self._groups(pieces, batch):
                outputs = self._run([pieces[i] for i in group], fast=fast)
                vectors, states = (each.cpu().numpy() for each in outputs)
                for row, i in enumerate(group):
                    spans = np.array(encoded["offset_mapping"][i]).reshape(-1, 2)
                    if self.prefix:
                        spans += len(texts[i]) - len(self.prefix + texts[i].lstrip())
                    found[i] = Embedded(vectors[row], states[row, : len(spans)], spans)
        return [found[i] for i in range(len(texts))]


def _batches(texts: Sequence[Pieces]) -> list[np.ndarray]:
    return like_lengths([*map(len, texts)], lambda length: BATCH_PIECES // length)


def like_lengths(
    lengths: Sequence[float] | np.ndarray, size: Callable[[float], float]
) -> list[np.ndarray]:
    """Batch positions by length, longest first. `size` is given a batch's longest."""
    order = np.argsort(-np.asarray(lengths), kind="stable")
    groups = []
    while len(order):
        count = max(int(size(max(lengths[order[0]], 1))), 1)
        groups.append(order[:count])
        order = order[count:]
    return groups


def progress_bar(batches: Sequence[Any], title: str) -> Iterator[Any]:
    """Yield the batches, with a bar if there is a title and a terminal."""
    hidden = None if title else True
    yield from tqdm(batches, title, unit="batch", leave=False, disable=hidden)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Emulated, it is many times slower than float32.
    return device.type == "cpu" and torch.cpu.get_capabilities().get(
        "avx512_bf16", False
    )
