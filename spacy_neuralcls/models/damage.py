"""Finding the damaged file of a saved pipeline."""

from pathlib import Path

from spacy.util import load_config, load_meta, load_model_from_config

from ..runtime.checksums import damaged, verify_checksum

META = "meta.json"

# The factories that save a `cfg` and a `model`. spaCy takes a missing `cfg` as empty.
TRAINABLE = (
    "constituency_parser",
    "neural_lm",
    "neural_textcat",
    "tagger",
    "textcat",
    "textcat_multilabel",
)


def check_files(folder: Path) -> None:
    """Raise `ValueError` for a file that is missing, empty or changed."""
    for name, read in ((META, load_meta), ("config.cfg", load_config)):
        try:
            read(folder / name)
        except (OSError, ValueError) as error:
            raise damaged(folder / name, "is missing or unreadable") from error
    config = load_config(folder / "config.cfg")
    needed = [folder / "tokenizer"] if (folder / "tokenizer").is_file() else []
    needed += folder.glob("vocab/*")
    if load_meta(folder / META).get("vectors", {}).get("vectors"):
        needed += [folder / "vocab/vectors", folder / "vocab/key2row"]
    for name in config.get("nlp", {}).get("pipeline", ()):
        if config.get("components", {}).get(name, {}).get("factory") in TRAINABLE:
            needed += [folder / name / "cfg", folder / name / "model"]
    for path in needed:
        if not path.exists() or not path.stat().st_size:
            raise damaged(path, "is missing or empty")
        verify_checksum(path)


def find_unreadable(folder: Path) -> Path:
    """Find the first part of a broken pipeline that does not load alone."""
    # spaCy, numpy and msgpack each have their own errors for a damaged file.
    try:
        nlp = load_model_from_config(load_config(folder / "config.cfg"))
    except Exception:
        return folder / "config.cfg"
    parts = ["vocab", "tokenizer", *nlp.component_names]
    for part in parts:
        try:
            nlp.from_disk(folder, exclude=[other for other in parts if other != part])
        except Exception:
            return folder / part
    return folder
