"""A base's file: plain arrays in numpy's zip format, which checks each one's CRC-32."""

import functools
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from spacy.strings import get_string_id

from ...messages import InputError
from ..embed.state import OwnVectors

FORMAT_VERSION = 1
# The table's rows depend on the character n-grams that were hashed into it.
NGRAM_SIZES = (3, 4)
# The base that ships for a language is here, under that language's code.
SHIPPED = Path(__file__).parent
# Steps in a typical entry. Finer codes change no score, and compress less well.
CODE_STEPS = 12
_PARTS = ("embed", "encoder", "head")

Weights = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Base:
    """A lexicon, and the weights of an `Embed` and a `BiLSTM` that read it.

    `lexicon` has a direction in int8 for each of the lower-case `words`, commonest
    first. `head` is a linear layer from the pooled states to a text's embedding.
    """

    lang: str
    teacher: str
    words: list[str]
    lexicon: np.ndarray
    embed: Weights
    encoder: Weights
    head: Weights

    @functools.cached_property
    def vectors(self) -> OwnVectors:
        """The lexicon, as an `Embed` holds it."""
        keys = np.fromiter(map(get_string_id, self.words), np.uint64, len(self.words))
        order = np.argsort(keys)
        return OwnVectors(
            keys=keys[order],
            rows=order.astype(np.uint32),
            codes=self.lexicon,
            by_lower=True,
        )

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}.{name}": weights
            for part in _PARTS
            for name, weights in getattr(self, part).items()
        }
        arrays["embed.table"], table_scale = to_codes(self.embed["table"])
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                allow_pickle=False,
                version=FORMAT_VERSION,
                lang=self.lang,
                teacher=self.teacher,
                words=np.frombuffer("\n".join(self.words).encode(), np.uint8),
                lexicon=self.lexicon,
                table_scale=table_scale,
                **arrays,
            )


def to_codes(table: np.ndarray) -> tuple[np.ndarray, float]:
    """Round a table to int8, and give the size of a step too."""
    step = max(float(table.std()) / CODE_STEPS, float(np.abs(table).max()) / 127)
    return np.rint(table / step).astype(np.int8), step


def shipped_base(lang: str) -> Path | None:
    """The file of the base that ships for a language, if there is one."""
    return next((path for path in SHIPPED.glob("*.npz") if path.stem == lang), None)


def load_base(path: Path) -> Base:
    """Read a base, unless it was the last one read and its file is unchanged."""
    if not path.is_file():
        raise InputError(path, "there is no such file. A base comes from pretrain.")
    return _read(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=1)
def _read(path: Path, changed_at: int) -> Base:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            arrays = dict(stored)
        if (version := int(arrays["version"])) <= FORMAT_VERSION:
            return _assemble(arrays)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = f"this is not a base from pretrain, or it is damaged ({error})."
        raise InputError(path, cause) from error
    raise InputError(path, f"this base has the later format {version}. Upgrade.")


def _assemble(arrays: Weights) -> Base:
    embed, encoder, head = (
        {
            name.removeprefix(f"{part}."): weights
            for name, weights in arrays.items()
            if name.startswith(f"{part}.")
        }
        for part in _PARTS
    )
    embed["table"] = embed["table"] * np.float32(arrays["table_scale"])
    words = arrays["words"].tobytes().decode().split("\n")
    lang, teacher = str(arrays["lang"]), str(arrays["teacher"])
    return Base(lang, teacher, words, arrays["lexicon"], embed, encoder, head)
