"""The rows that are saved beside a model, to repeat or continue its training."""

from collections.abc import Sequence
from pathlib import Path

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..components.gold import COMPLETE_KEY, is_complete, label_source, set_label_source
from ..data.dataset import Dataset
from ..data.formats.docbins import docs_to_bytes, read_docs
from ..runtime.checksums import checksum
from ..runtime.forms import normalize
from .history import META_KEY, STUDENT_KEY
from .location import CORPUS
from .model import Model

LABELS_FILE = "labels.json"
CALIBRATION_FILE = "calibration.json"
# The labels' names and the unlabelled texts, if the model was given any.
NAMES_FILE = "names.json"
# A copy of the base, if it was not the one that ships.
BASE_FILE = "base.npz"
# The model's config with absolute paths, which the shared one lacks.
CONFIG_FILE = "config.cfg"
# Some texts recur in any two samples of real data.
MIN_OVERLAP = 0.05
# In the history: how many rows each source labelled. With it, the corpus has marks.
SOURCES_KEY = "label_sources"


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


def read_files(folder: Path) -> dict[str, bytes]:
    """Read the contents of each file of a corpus, by name."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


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


def read_corpus(model: Model, part: str, vocab: Vocab) -> list[Doc]:
    """Read a model's `train`, `dev` or `labelled` rows, if they are at hand."""
    if (path := model.find_rows(part)) is None:
        return []
    with path.open("rb") as file:
        docs = list(read_docs(path, file, vocab))
    if SOURCES_KEY not in model.history:
        _fill_in_marks(model, part, docs)
    return docs


def overlap_warning(model: Model, texts: Sequence[str]) -> str | None:
    """Return a warning if the model's corpus, if at hand, has many of these texts."""
    part = "labelled" if STUDENT_KEY in model.history else "train"
    docs = read_corpus(model, part, Vocab())
    learned = {normalize(doc.text) for doc in docs if label_source(doc) != "name"}
    share = sum(normalize(text) in learned for text in texts) / max(len(texts), 1)
    if share < MIN_OVERLAP:
        return None
    return (
        f"The model was trained on {share:.0%} of these texts, so it scores higher "
        "here than it will on new ones."
    )


def _fill_in_marks(model: Model, part: str, docs: list[Doc]) -> None:
    """Work out what a corpus does not record: a teacher's labels, and unlisted noes."""
    is_student = STUDENT_KEY in model.history
    columns = model.history.get("read_options", {})
    # A table of soft labels has no column of labels.
    is_soft = columns.get("text_columns") and not columns.get("label_columns")
    taught = []
    if is_student and (part == "train" or is_soft):
        taught = docs
    elif "rows" in model.history and model.task != "regression":
        # `train` makes a person's labels 0 or 1. These came from an earlier student.
        taught = [doc for doc in docs if any(0 < x < 1 for x in doc.cats.values())]
    set_label_source(taught, "teacher")
    has_noes = any(is_complete(doc) or 0 in doc.cats.values() for doc in docs)
    # A teacher's Docs leave out the least likely labels.
    for doc in taught if has_noes else docs:
        doc.user_data[COMPLETE_KEY] = True
