import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spacy_neuralcls.models.batch import labelling as module
from tests.models.batch.folders import TEXTS, write
from tests.support import pipelines


@pytest.fixture
def small_chunks_in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "CHUNK_ROWS", 2)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    pipelines.trained(pipelines.pipeline("MLP")).to_disk(folder)
    return folder


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "in"
    (folder / "day=2").mkdir(parents=True)
    write(folder / "a.csv", TEXTS)
    write(folder / "day=2" / "a.csv", TEXTS[:1])
    pq.write_table(pa.table({"text": TEXTS}), folder / "b.parquet")
    (folder / "_SUCCESS").touch()
    (folder / "notes.md").touch()
    return folder
