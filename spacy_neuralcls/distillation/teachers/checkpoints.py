"""Reading a Hugging Face checkpoint, and what its name and config say about it."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ...messages import InputError
from .pooling import POOLINGS

# Beside a checkpoint that was fine-tuned here.
HEAD_FILE = "head.msgpack"
# In a model's config, so that they are saved with it: what goes before every text, the
# most pieces that it reads, whether it reads lower case, and how its states are pooled.
PREFIX_KEY = "text_prefix"
LENGTH_KEY = "text_max_pieces"
LOWER_KEY = "text_lower_case"
POOLING_KEY = "text_pooling"
E5_PREFIX = "query: "
# No file of an E5 model tells of its prefix. The instruct models take another.
_E5_NAME = re.compile(r"(^e5\b|(\b|_)e5[-_](small|base|large))(?!.*instruct)", re.I)


class Checkpoint(NamedTuple):
    """A loaded model. `missing` and `mismatched` name the weights left random."""

    model: Any
    tokenizer: Any
    missing: set[str]
    mismatched: set[str]
    unexpected: set[str]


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


def read_config(hf: Any, name: str | Path) -> Any:
    return hf.AutoConfig.from_pretrained(name, trust_remote_code=False)


def read_checkpoint(hf: Any, name: str | Path, *, with_head: bool) -> Checkpoint:
    config = read_config(hf, name)
    if with_head:
        kind = hf.AutoModelForSequenceClassification
    elif type(config) in hf.MODEL_FOR_TEXT_ENCODING_MAPPING:
        # Of T5 and its relatives, this loads only the encoder.
        kind = hf.AutoModelForTextEncoding
    elif config.is_encoder_decoder:
        raise ValueError("it has a decoder, and only an encoder will do.")
    else:
        kind = hf.AutoModel
    model, report = kind.from_pretrained(
        name,
        dtype=torch.float32,
        trust_remote_code=False,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    tokenizer = hf.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("its tokenizer's files are missing")
    for key, value in _sentence_settings(hf, name).items():
        if value and not hasattr(config, key):
            setattr(model.config, key, value)
    setattr(model.config, PREFIX_KEY, _prefix(name, model.config))
    text_config = model.config.get_text_config()
    if with_head and getattr(text_config, "pad_token_id", None) is None:
        # GPT-2's classifier takes a batch only if it has one. No piece has this id.
        text_config.pad_token_id = -1
    mismatched = {key for key, *_ in report["mismatched_keys"]}
    missing, unexpected = set(report["missing_keys"]), set(report["unexpected_keys"])
    return Checkpoint(model, tokenizer, missing, mismatched, unexpected)


def has_classifier(config: Any) -> bool:
    kinds = config.architectures or ()
    return any(kind.endswith("ForSequenceClassification") for kind in kinds)


def check_weights(checkpoint: Checkpoint, output: torch.Tensor) -> None:
    """Refuse random weights that `output` depends on. An unused pooler is fine."""
    output.sum().backward()
    parameters = checkpoint.model.named_parameters(remove_duplicate=False)
    unused = {key for key, p in parameters if p.requires_grad and p.grad is None}
    checkpoint.model.zero_grad()
    if keys := checkpoint.mismatched - unused:
        raise ValueError(
            f"{len(keys):,} weight(s), such as {min(keys)!r}, have another shape than "
            "config.json gives, and would be random."
        )
    if keys := checkpoint.missing - unused:
        cause = f"it lacks {len(keys):,} weight(s), such as {min(keys)!r}"
        if others := checkpoint.unexpected:
            cause += f", and holds {len(others):,} other(s), such as {min(others)!r}"
        raise ValueError(f"{cause}. Those that it lacks would be random.")


@contextmanager
def quietly(name: str | Path) -> Iterator[Any]:
    """Yield `transformers` with its reports off, and make its errors plain."""
    hf = import_transformers()
    level, bars = hf.logging.get_verbosity(), hf.logging.is_progress_bar_enabled()
    hf.logging.set_verbosity_error()
    if Path(name).is_dir() or not sys.stderr.isatty():
        hf.logging.disable_progress_bar()
    try:
        yield hf
    # The hub, safetensors and tokenizers each have errors of their own.
    except Exception as error:
        cause = f"cannot use this as a Hugging Face model, by name or folder: {error}"
        raise InputError(Path(name), cause) from error
    finally:
        hf.logging.set_verbosity(level)
        if bars:
            hf.logging.enable_progress_bar()


def _sentence_settings(hf: Any, name: str | Path) -> dict[str, Any]:
    """Read the settings that sentence-transformers saves beside a model."""

    def read(file: str) -> Any:
        try:
            path = hf.utils.cached_file(str(name), file)
        except OSError:
            path = None
        return json.loads(Path(path).read_bytes()) if path else {}

    if not (modules := read("modules.json")):
        return {}
    folders = {each["type"].rpartition(".")[2]: each["path"] for each in modules}
    pooling = read(f"{folders['Pooling']}/config.json") if "Pooling" in folders else {}
    modes = pooling.get("pooling_mode") or [
        mode for mode, (flag, _) in POOLINGS.items() if pooling.get(flag)
    ]
    modes = [modes] if isinstance(modes, str) else modes
    if unknown := set(modes).difference(POOLINGS):
        raise ValueError(f"its pooling mode, {min(unknown)!r}, is not known here.")
    reading = read("sentence_bert_config.json")
    whole = read("config_sentence_transformers.json")
    return {
        PREFIX_KEY: whole.get("prompts", {}).get(whole.get("default_prompt_name")),
        LENGTH_KEY: reading.get("max_seq_length"),
        LOWER_KEY: reading.get("do_lower_case"),
        POOLING_KEY: modes,
    }


def _prefix(name: str | Path, config: Any) -> str:
    """Find what goes before each text. Only a bare E5 model's is guessed by name."""
    if hasattr(config, PREFIX_KEY):
        return getattr(config, PREFIX_KEY) or ""
    path = Path(name).absolute()
    if has_classifier(config) or (path / HEAD_FILE).is_file():
        return ""
    # The hub's cache has the layout models--OWNER--NAME/snapshots/COMMIT.
    folder = path.parent.parent if path.parent.name == "snapshots" else path
    return E5_PREFIX if _E5_NAME.search(folder.name) else ""
