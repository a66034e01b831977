from types import SimpleNamespace

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.workflows.convert import convert


@pytest.fixture(scope="session")
def english():
    return spacy.blank("en")


@pytest.fixture
def read(tmp_path, english, monkeypatch):
    """Convert `content` as a file of that name, and load what was written."""
    blank = spacy.blank
    # Building the English tokenizer would take most of each test's time.
    monkeypatch.setattr(
        spacy, "blank", lambda x, **kw: english if x == "en" else blank(x, **kw)
    )

    def read(name, content, **options):
        source = tmp_path / name
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        said = []
        path = convert(source, tmp_path, force=True, report=said.append, **options)
        docs = list(DocBin().from_disk(path).get_docs(english.vocab))
        rows = [(doc.text, *(k for k, v in doc.cats.items() if v)) for doc in docs]
        return SimpleNamespace(docs=docs, rows=rows, said="\n".join(said), path=path)

    return read


@pytest.fixture
def load(tmp_path, english):
    """`read_dataset` of a file with that content. `said` is what it reported."""

    def load(name, content, options=None, **settings):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        said = []
        options = ReadOptions(**options or {})
        dataset = read_dataset(path, english, options, report=said.append, **settings)
        dataset.said = "\n".join(said)
        dataset.applying = [
            "+".join(label for label, value in doc.cats.items() if value)
            for doc in dataset.docs
        ]
        return dataset

    return load
