"""The rows that are saved beside a model, to repeat or continue its training."""

from pathlib import Path

import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..components.textcat.targets import WEIGHT_KEY
from ..data.dataset import Dataset
from ..data.formats.docbins import read_docs
from ..runtime.checksums import checksum
from .history import META_KEY
from .location import CORPUS

LABELS_FILE = "labels.json"
CALIBRATION_FILE = "calibration.json"


def corpus_files(
    parts: dict[str, Dataset], labels: list[str] | None
) -> dict[str, bytes]:
    """Return the contents of each file of a corpus, by name."""
    files = {}
    for name, dataset in parts.items():
        # User data makes each Doc several times slower to read.
        weighted = any(WEIGHT_KEY in doc.user_data for doc in dataset.docs)
        doc_bin = DocBin(docs=dataset.docs, store_user_data=weighted)
        files[f"{name}.spacy"] = doc_bin.to_bytes()
    if labels is not None:
        files[LABELS_FILE] = srsly.json_dumps(labels, indent=2).encode("utf-8")
    return files


def write_corpus(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)


def find_corpus(nlp: Language, part: str) -> Path | None:
    """Find the file of a pipeline's `train`, `dev` or `labelled` rows, if at hand.

    It is where the config says, or beside the pipeline if the two were moved.
    """
    history = nlp.meta.get(META_KEY, {})
    places = [Path(nlp.config.interpolate()["paths"].get(part) or "")]
    if nlp.path is not None and "rows" in history:
        places.insert(0, nlp.path.resolve().parent / CORPUS / f"{part}.spacy")
    expected = history.get("corpus", {}).get(part)
    for path in places:
        is_there = path.suffix == ".spacy" and path.is_file()
        if is_there and expected in (None, checksum(path)):
            return path
    return None


def read_corpus(nlp: Language, part: str) -> list[Doc]:
    """Read the Docs of the file that `find_corpus` finds, if it finds one."""
    if (path := find_corpus(nlp, part)) is None:
        return []
    with path.open("rb") as file:
        return list(read_docs(path, file, nlp.vocab))
