"""Finding and checking the base and the word vectors before any work is done."""

from os import PathLike
from pathlib import Path
from typing import Any

from spacy.util import get_package_path, is_package, load_meta

from ..architectures.base.stored import load_base, shipped_base
from ..architectures.embed.small_vectors import NAME as QUANTIZED_VECTORS
from ..architectures.embed.small_vectors import SCALES_FILE
from ..messages import InputError, option


def find_base(
    base: str | Path | bool | None, vectors: str | None, lang: str
) -> str | bool:
    """Give a base's absolute path, or else whether to use one that ships."""
    if not isinstance(base, str | PathLike):
        return bool(base and not vectors and shipped_base(lang))
    if vectors:
        raise ValueError(
            f"Give {option('base')} or {option('vectors')}, but not both. To make a "
            "base of word vectors, give them to pretrain."
        )
    if (own := load_base(Path(base)).lang) != lang:
        cause = f"this base is for another language. Give {option('lang', own)}."
        raise InputError(Path(base), cause)
    return str(Path(base).resolve())


def find_vectors(name: str | Path | None, lang: str) -> str | None:
    """Check the vectors, and return their package's name or absolute path."""
    # A config, and so project.yml, spells no vectors as null.
    if name is None or name == "null":
        return None
    path = Path(name)
    packaged = is_package(str(name))
    meta_file = (get_package_path(str(name)) if packaged else path) / "meta.json"
    if not meta_file.is_file():
        cause = (
            f"{option('vectors')} takes a spaCy pipeline. Make one from this file "
            f"with: python -m spacy init vectors {lang} FILE FOLDER"
            if path.is_file()
            else "there is no such pipeline, as a folder or installed. For one of "
            f"spaCy's, run: python -m spacy download {path.name}"
        )
        raise InputError(path, cause)
    meta = load_meta(meta_file)
    if not meta.get("vectors", {}).get("width"):
        cause = "this pipeline has no vectors. spaCy's _md and _lg pipelines do."
        raise InputError(path, cause)
    if meta["lang"] != lang:
        raise InputError(
            path,
            f"spaCy takes vectors only in the model's own language, which is {lang}. "
            f"Give {option('lang', meta['lang'])}, or other vectors.",
        )
    return str(name) if packaged else str(path.resolve())


def storage(name: str | None) -> dict[str, Any]:
    """Give the settings that `[nlp]` needs to read vectors that `shrink` wrote."""
    if name is None:
        return {}
    folder = get_package_path(name) if is_package(name) else Path(name)
    is_quantized = any(folder.rglob(SCALES_FILE))
    return {"vectors": {"@vectors": QUANTIZED_VECTORS}} if is_quantized else {}


def literal(path: str | Path | None) -> str | None:
    """Turn a path into a config's value, refusing one that looks like a variable."""
    if path is not None and "${" in str(path):
        cause = "a spaCy config cannot hold a path with ${ in it. Choose another."
        raise InputError(Path(path), cause)
    return None if path is None else str(path)
