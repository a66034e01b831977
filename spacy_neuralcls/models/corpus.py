"""The rows that are saved beside a model, to repeat or continue its training."""

from pathlib import Path

import srsly
from spacy.language import Language
from spacy.tokens import Doc

from ..components.gold import COMPLETE_KEY, SOURCE_KEY, is_complete, set_label_source
from ..data.dataset import Dataset
from ..data.formats.docbins import docs_to_bytes, read_docs
from ..data.labels.categories import MAX_LISTED_LABELS
from ..runtime.checksums import checksum
from .history import META_KEY, STUDENT_KEY
from .location import CORPUS

LABELS_FILE = "labels.json"
CALIBRATION_FILE = "calibration.json"
# A copy of the base, if it was not the one that ships.
BASE_FILE = "base.npz"


def corpus_files(
    parts: dict[str, Dataset], labels: list[str] | None
) -> dict[str, bytes]:
    """Return the contents of each file of a corpus, by name."""
    files = {f"{name}.spacy": docs_to_bytes(data.docs) for name, data in parts.items()}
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
        docs = list(read_docs(path, file, nlp.vocab))
    _fill_in_marks(nlp, part, docs)
    return docs


def _fill_in_marks(nlp: Language, part: str, docs: list[Doc]) -> None:
    """Work out what a corpus does not record: a teacher's labels, and unlisted noes."""
    is_taught = part == "train" and STUDENT_KEY in nlp.meta.get(META_KEY, {})
    if is_taught and not any(SOURCE_KEY in doc.user_data for doc in docs):
        set_label_source(docs, "teacher")
    labels = max(map(len, nlp.pipe_labels.values()), default=0)
    has_noes = any(is_complete(doc) or 0 in doc.cats.values() for doc in docs)
    # A teacher's Docs leave out the least likely labels.
    if is_taught or (labels > MAX_LISTED_LABELS and not has_noes):
        for doc in docs:
            doc.user_data[COMPLETE_KEY] = True
