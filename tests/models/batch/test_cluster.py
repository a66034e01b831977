import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from distributed import Client, LocalCluster
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from spacy_neuralcls.data.files import drafts
from spacy_neuralcls.models.batch import parts
from spacy_neuralcls.workflows.predict import predict
from tests.models.batch.folders import TEXTS, run, write
from tests.runtime import random_models

CODE = """
import spacy

@spacy.registry.callbacks("test_folder_code")
def make_callback():
    return lambda nlp: nlp
"""


def test_the_commands_options_reach_a_worker(model, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = spacy.load(model)
    nlp.config["nlp"]["after_pipeline_creation"] = {"@callbacks": "test_folder_code"}
    nlp.to_disk("custom")
    (tmp_path / "mine.py").write_text(CODE)
    (source / "0.csv").write_text("a,b\n1,2\n")
    arguments = "--code mine.py predict custom in -o out --workers 1 --top-k 1"
    errors = CliRunner().invoke(app, arguments.split()).stderr
    assert "Wrote 9 row(s) in 3 part(s)" in errors
    assert "top_1_label" in (tmp_path / "out" / "a.csv").read_text()
    # The worker's own message spells the option as a flag.
    assert "--text-column" in errors


TRAPS = """
import os, pathlib, time
from spacy_neuralcls.models.batch.answers import Answerer

def answer(self, texts, traffic, call=Answerer.__call__):
    pid = pathlib.Path(__file__).with_name("pid")
    if "die" in texts:
        os._exit(1)
    if "wait" in texts and not pid.exists():
        pid.with_suffix(".new").write_text(str(os.getpid()))
        pid.with_suffix(".new").rename(pid)
        time.sleep(600)
    return call(self, texts, traffic)

Answerer.__call__ = answer
"""


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    """In new processes, the text "die" kills a worker, and "wait" blocks one once.

    With a model's file, they start without importing spaCy.
    """
    (tmp_path / "sitecustomize.py").write_text(TRAPS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    path = tmp_path / "model.ncls"
    path.write_bytes(random_models.to_bytes(random_models.contents(0)))
    return path


@pytest.fixture
def command(model_file):
    arguments = f"predict {model_file.name} in -o out --workers 1"
    return [sys.executable, "-m", "spacy_neuralcls", *arguments.split()]


def test_a_part_that_kills_its_worker_fails_alone(command, source, tmp_path):
    write(source / "0.csv", ["die"])
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "Wrote 9 row(s) in 3 part(s)" in result.stderr
    assert "0.csv: its worker died" in result.stderr
    assert "Traceback" not in result.stderr
    assert not any(tmp_path.rglob(f"{drafts.DRAFT_PREFIX}*"))


def test_a_script_needs_no_main_guard(model_file, source, tmp_path):
    (tmp_path / "script.py").write_text(
        "from spacy_neuralcls import predict_folder\n"
        "print(predict_folder('model.ncls', 'in', 'out', workers=2))\n"
    )
    command = [sys.executable, "script.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "9\n")
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="It needs process groups.")
@pytest.mark.parametrize(("send", "name"), [("killpg", "SIGINT"), ("kill", "SIGTERM")])
def test_a_signal_stops_the_workers_cleanly(command, source, tmp_path, send, name):
    write(source / "0.csv", ["wait"])
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        getattr(os, send)(process.pid, signal.Signals[name])
        errors = process.communicate()[1]
    assert "Traceback" not in errors
    assert "leaked" not in errors
    assert process.returncode == 128 + signal.Signals[name]
    assert not any(tmp_path.rglob(f"{drafts.DRAFT_PREFIX}*"))
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_killed_worker_loses_no_row(model_file, tmp_path):
    source, output = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    for i in range(4):
        write(source / f"{i}.csv", [*TEXTS * 300, "wait"])
    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client, ThreadPoolExecutor() as pool:
        job = pool.submit(run, model_file, source, scheduler=cluster.scheduler_address)
        while not (tmp_path / "pid").exists() and not job.done():
            time.sleep(0.05)
        # The part's first chunk is in its draft by now.
        assert any(output.glob(f"{drafts.DRAFT_PREFIX}*"))
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
        assert job.result()[0] == 4 * 1201
        loads = client.run(lambda: parts._load.cache_info().misses)
    assert max(loads.values()) == 1
    predict(model_file, source / "0.csv", tmp_path / "one.csv")
    assert sorted(os.listdir(output)) == [".neuralcls", *sorted(os.listdir(source))]
    for part in output.glob("*.csv"):
        assert part.read_bytes() == (tmp_path / "one.csv").read_bytes()
