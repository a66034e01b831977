import csv
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from spacy_neuralcls.workflows import parts
from spacy_neuralcls.workflows.predict import predict
from spacy_neuralcls.workflows.predict_folder import predict_folder
from tests import pipelines

TEXTS = ["my parcel", "", "the invoice again", "new password"]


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


def write(path, texts):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])


def run(model, source, **options):
    lines = []
    output = source.parent / "out"
    return predict_folder(model, source, output, report=lines.append, **options), lines


def test_each_part_is_what_predict_gives_for_that_file(model, source, tmp_path):
    rows, lines = run(model, source)
    assert rows == 9
    assert "'notes.md'" in lines[0]
    assert "In 2 part(s): 1 row(s) have no text, and so no prediction." in lines
    for name in ("a.csv", "day=2/a.csv", "b.parquet"):
        predict(model, source / name, tmp_path / "one" / name)
        assert len({(tmp_path / x / name).read_bytes() for x in ("one", "out")}) == 1


def test_a_rerun_does_only_what_is_missing_or_changed(model, source, tmp_path):
    run(model, source)
    assert run(model, source)[0] == 0
    (tmp_path / "out" / "b.parquet").unlink()
    write(source / "a.csv", TEXTS[:3])
    rows, lines = run(model, source)
    assert rows == 4 + 3
    assert "Skipped 1 part(s) that are already done." in lines


def test_another_models_parts_are_not_mixed_in(model, source, tmp_path):
    run(model, source)
    pipelines.trained(pipelines.pipeline("MLP"), 1).to_disk(tmp_path / "other")
    with pytest.raises(ValueError, match="not from this model"):
        run(tmp_path / "other", source)
    assert run(tmp_path / "other", source, force=True)[0] == 9


def test_a_bad_part_is_named_and_the_others_are_written(model, source):
    (source / "0.csv").write_bytes(b"text\ncaf\xe9\n")
    with pytest.raises(ValueError, match=r"1 part\(s\) failed(.|\n)*0\.csv, line 2"):
        run(model, source)
    write(source / "0.csv", TEXTS[:2])
    assert run(model, source)[0] == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in", "--output must name one"),
        ("in -o in/out", "inside one another"),
        ("in -o .", "inside one another"),
        ("in -o out --workers 0", "at least 1"),
        ("in -o out --workers 2", "spacy_neuralcls[dask]"),
        ("in/a.csv --workers 2", "for a folder"),
        ("in -o out --output-format jsonl", "2 parts would have this name"),
    ],
)
def test_the_command_refuses(model, source, monkeypatch, arguments, cause):
    monkeypatch.chdir(source.parent)
    monkeypatch.setitem(sys.modules, "distributed", None)
    write(source / "b.csv", TEXTS)
    result = CliRunner().invoke(app, ["predict", str(model), *arguments.split()])
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_local_cluster(model, source, tmp_path):
    assert run(model, source, workers=1)[0] == 9
    assert (
        pq.read_table(tmp_path / "out" / "b.parquet")["label"][0].as_py() == "delivery"
    )


def test_a_killed_worker_loses_no_row(model, tmp_path):
    source, output = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    for i in range(4):
        write(source / f"{i}.csv", TEXTS * 2000)
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client, ThreadPoolExecutor() as pool:
        job = pool.submit(run, model, source, scheduler=cluster.scheduler_address)
        while not any(output.glob(".neuralcls-draft-*")) and not job.done():
            time.sleep(0.005)
        busy = next(worker for worker, keys in client.processing().items() if keys)
        os.kill(client.run(os.getpid, workers=[busy])[busy], signal.SIGKILL)
        assert job.result()[0] == 4 * 8000
        loads = client.run(lambda: parts._load.cache_info().misses)
    assert max(loads.values()) == 1
    predict(model, source / "0.csv", tmp_path / "one.csv")
    assert sorted(os.listdir(output)) == [".neuralcls", *sorted(os.listdir(source))]
    for part in output.glob("*.csv"):
        assert part.read_bytes() == (tmp_path / "one.csv").read_bytes()
