"""`neuralcls serve`, as a real process on the loopback address."""

import json
import re
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest

import spacy_neuralcls
from spacy_neuralcls.messages import silent
from spacy_neuralcls.runtime.feature_columns import Column
from spacy_neuralcls.serving.schemas import MAX_BODY_BYTES, MAX_TEXTS
from spacy_neuralcls.workflows.predict import predict
from tests.runtime import random_models as made
from tests.support.commands import neuralcls
from tests.support.server import HOST, TIMEOUT, serving
from tests.support.topics import topic_rows

SAVED = Path(__file__).parent.parent / "saved" / "files_v1"
SECRET = "parcel for Mrs Secret"
TEXTS = [SECRET, "my invoice", "", "half \ud83d an emoji", "long parcel " * 5000]

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It sends signals.")


@pytest.fixture(scope="module")
def server():
    with serving(SAVED / "textcat.ncls") as started:
        yield started


def assert_same(predictions, decisions):
    assert [each["labels"] for each in predictions] == [[*x] for x, _ in decisions]
    confidences = [each["confidence"] for each in predictions]
    np.testing.assert_allclose(confidences, [p for _, p in decisions], atol=1e-4)


def test_the_answers_are_those_of_the_file_also_side_by_side(server):
    expected = spacy_neuralcls.load(SAVED / "textcat.ncls").predict(TEXTS)
    assert_same(server.predict(TEXTS), expected)
    with ThreadPoolExecutor(16) as pool:
        found = pool.map(server.predict, [[text] for text in TEXTS * 30])
        assert_same([only for [only] in found], expected * 30)
    assert server.predict([]) == []


def test_feature_columns_are_read_and_a_bad_one_fails_only_its_request(tmp_path):
    size = Column("size", True, [""], [0.0, 9.0], 50 * np.eye(4, 3, -1, "f"))
    file = tmp_path / "model.ncls"
    file.write_bytes(made.to_bytes(made.contents(0, columns=[size])))
    rows = [{"size": None}, {"size": -3}, {"size": "12", "unused": True}]
    bad = [None, [{}], [{"size": "Secret"}], [{"size": ["Secret"]}], rows]
    bodies = [{"texts": ["a"] * 3, "features": rows}]
    bodies += [{"texts": ["a"], "features": each} for each in bad]
    with serving(file) as server, ThreadPoolExecutor(6) as pool:
        good, *refused = pool.map(
            lambda body: server.request("/predict", json.dumps(body)), bodies
        )
        assert json.loads(server.request("/model")[1])["feature_columns"] == ["size"]
    found = json.loads(good[1])["predictions"]
    assert [each["labels"] for each in found] == [["a"], ["b"], ["c"]]
    assert all(status == 422 and "Secret" not in text for status, text in refused)


def test_top_k_and_threshold_hold_for_their_own_request(server):
    model, body = spacy_neuralcls.load(SAVED / "textcat.ncls"), {"texts": TEXTS[:3]}
    paths = ["/predict?top_k=2&threshold=1", "/predict?threshold=1", "/predict"]
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda path: server.request(path, json.dumps(body)), paths)
    ranked, strict, plain = (json.loads(text)["predictions"] for _, text in answers)
    expected = model.predict(TEXTS[:3], top_k=2, threshold=1)
    assert [x.pop("top") for x in ranked] == [
        [pytest.approx(each._asdict()) for each in x.top] for x in expected
    ]
    assert ranked == strict
    assert_same(strict, [x[:2] for x in expected])
    assert_same(plain, model.predict(TEXTS[:3]))
    assert {*plain[0]} == {"labels", "confidence"}


@pytest.mark.parametrize(
    "query",
    ["Secret", "topk=2", "top_k=0", "top_k=1.5", "top_k=1&top_k=2", "threshold=nan"],
)
def test_a_bad_query_is_refused_and_not_quoted(query, server):
    status, answer = server.request(f"/predict?{query}", '{"texts": ["a"]}')
    assert status == 422
    assert "Secret" not in answer


def test_it_describes_itself_and_the_model(server):
    assert server.request("/health") == (200, '{"status":"ok"}')
    model = json.loads(server.request("/model")[1])
    assert model["labels"] == ["account", "billing", "delivery"]
    paths = json.loads(server.request("/openapi.json")[1])["paths"]
    assert {*paths} == {"/predict", "/health", "/model", "/metrics"}
    body = paths["/predict"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["properties"]["texts"]["maxItems"] == MAX_TEXTS


BAD_BODIES = {
    "empty": (b"", 400),
    "cut short": (b'{"texts": ["Secret', 400),
    "not UTF-8": (b'{"texts": ["Secret\xff"]}', 400),
    "nested": (b'{"texts": ' + b"[" * 1_000_000, 400),
    "long number": (b'{"texts": [' + b"9" * 100_000 + b"]}", 400),
    "a list": (b'["Secret"]', 422),
    "one text": (b'{"texts": "Secret"}', 422),
    "another key": (b'{"texts": [], "Secret": 1}', 422),
    "no columns": (b'{"texts": ["a"], "features": [{"Secret": 1}]}', 422),
    "not strings": (b'{"texts": [["Secret"], null, NaN]}', 422),
    "many texts": (json.dumps({"texts": [""] * (MAX_TEXTS + 1)}), 413),
    "long text": (json.dumps({"texts": ["x" * 1_000_001]}), 413),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_body_is_refused_and_not_quoted(name, server):
    body, expected = BAD_BODIES[name]
    status, answer = server.request("/predict", body)
    assert status == expected
    assert "Secret" not in json.loads(answer)["detail"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_it_ends(chunked, server):
    with server.connect() as connection:
        connection.putrequest("POST", "/predict")
        if chunked:
            connection.putheader("Transfer-Encoding", "chunked")
            connection.endheaders(b"ffffff\r\n" + b" " * (MAX_BODY_BYTES + 1))
        else:
            connection.putheader("Content-Length", str(MAX_BODY_BYTES + 1))
            connection.endheaders()
        assert connection.getresponse().status == 413


@pytest.mark.parametrize("connection", ["close", "keep-alive"])
def test_a_client_that_sends_all_of_a_large_body_reads_the_refusal(connection, server):
    body = b" " * (5 * MAX_BODY_BYTES)
    assert server.request("/predict", body, Connection=connection)[0] == 413


@pytest.mark.parametrize(
    "kind", ["text/plain; version=0.0.4", "application/openmetrics-text; version=1.0.0"]
)
def test_metrics_come_in_the_format_that_is_asked_for(kind, server):
    with server.connect() as connection:
        connection.request("GET", "/metrics", headers={"Accept": kind})
        assert connection.getresponse().getheader("Content-Type").startswith(kind)


def is_dropped(client):
    with suppress(ConnectionResetError):
        return client.recv(1) == b""
    return True


def test_idle_clients_never_use_up_the_open_files():
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))"
    with (
        serving(SAVED / "textcat.ncls", prelude=prelude) as server,
        ExitStack() as held,
    ):
        clients = [held.enter_context(server.open_socket()) for _ in range(230)]
        assert server.request("/health")[0] == 200
        assert all(map(is_dropped, clients[:100]))
        server.process.terminate()
        assert server.process.communicate(timeout=TIMEOUT) == ("", "")


def test_a_stalled_request_is_dropped_and_a_finished_one_is_kept_alive():
    prelude = (
        "from spacy_neuralcls.serving import connections as c;"
        "c.REQUEST_SECONDS, c.CHECK_SECONDS = 1, 0.1"
    )
    head = b"POST /predict HTTP/1.1\r\nHost: x\r\n"
    with (
        serving(SAVED / "textcat.ncls", prelude=prelude) as server,
        ExitStack() as held,
    ):
        kept = held.enter_context(server.connect())
        kept.request("GET", "/health")
        kept.getresponse().read()
        clients = [held.enter_context(server.open_socket()) for _ in range(3)]
        clients[1].sendall(head)
        clients[2].sendall(head + b"Content-Length: 9\r\n\r\n{")
        assert all(map(is_dropped, clients))
        kept.request("GET", "/health")
        assert kept.getresponse().status == 200


def test_the_function_leaves_the_signals_alone():
    def handlers():
        return [*map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))]

    def look_and_stop(line):
        port = int(line.rpartition(":")[2])
        with closing(HTTPConnection(HOST, port, timeout=TIMEOUT)) as connection:
            connection.request("GET", "/health")
            assert connection.getresponse().status == 200
        seen.append(handlers())
        raise KeyboardInterrupt

    seen = [handlers()]
    spacy_neuralcls.serve(SAVED / "textcat.ncls", port=0, report=look_and_stop)
    assert seen == [handlers()] * 2


def test_a_port_in_use_and_a_missing_model_are_named(server):
    model = str(SAVED / "textcat.ncls")
    said = neuralcls("serve", model, "--port", str(server.port), status=1)
    assert f"Cannot listen on {HOST}, port {server.port}" in said
    assert "no such file" in neuralcls("serve", "none.ncls", "--port", "0", status=1)


def test_drift_shows_in_the_metrics_and_in_predict(short_runs):
    rows = topic_rows(300)
    spacy_neuralcls.train(rows, "model", precision=0.95, progress=False, report=silent)
    texts = [text for text, _ in topic_rows(8, ["billing"], seed=1)] + [
        "zebra quilt"
    ] * 2
    with serving("model") as server:
        answers = [each["labels"] for each in server.predict([*texts, " "])]
        server.request("/predict", "{")
        found = server.metrics()
    billing, unanswered = answers.count(["billing"]) / 10, answers[:10].count([]) / 10
    assert found["neuralcls_label_share billing"] == billing > 0.5
    assert found["neuralcls_unanswered_share"] == unanswered >= 0.2
    assert found["neuralcls_unknown_word_share"] == 4 / 52
    assert found["neuralcls_training_label_share billing"] == pytest.approx(
        0.3, abs=0.1
    )
    assert found["neuralcls_training_unanswered_share"] < 0.15
    assert found["neuralcls_training_unknown_word_share"] == 0
    assert [found[f"neuralcls_requests_total {x}"] for x in (200, 400)] == [1, 1]
    said = []
    predict("model", texts * 5, "out.csv", report=said.append)
    assert re.search(
        rf"unknown words +7.7% +0.0%\n +'billing' +{billing:.1%}", said[-1]
    )


def test_a_file_from_another_pipeline_is_refused_in_a_folder(short_runs):
    spacy_neuralcls.train(topic_rows(60), "model", progress=False, report=silent)
    with serving("model") as server:
        before = server.request("/model")
        shutil.copy(SAVED / "textcat.ncls", "model/model.ncls")
        line = next(
            x for x in server.process.stderr if "the old model" in x or "Loaded" in x
        )
        assert "Serve the file itself" in line
        assert server.request("/model") == before


def test_a_new_file_is_taken_with_no_request_lost_and_a_bad_one_is_not(tmp_path):
    path = Path(shutil.copy(SAVED / "textcat.ncls", tmp_path))
    with serving(path) as server, ThreadPoolExecutor(1) as pool:
        kinds, is_done = [], False

        def keep_asking():
            while not is_done:
                kinds.append("values" in server.predict([SECRET])[0])

        asking = pool.submit(keep_asking)
        try:
            path.write_bytes(path.read_bytes()[:-100])
            assert "Kept the old model" in server.process.stderr.readline()
            assert "labels" in server.predict([SECRET])[0]
            shutil.copy(SAVED / "regression.ncls", path)
            while "Loaded the new model" not in server.process.stderr.readline():
                assert server.process.poll() is None
            server.process.send_signal(signal.SIGHUP)
            assert "Loaded the new model" in server.process.stderr.readline()
        finally:
            is_done = True
        asking.result()
        assert kinds == sorted(kinds)
        assert {*kinds} == {False, True}
        [numbers] = spacy_neuralcls.load(path).scores([SECRET])
        [answer] = server.predict([SECRET])
        np.testing.assert_allclose([*answer["values"].values()], numbers, atol=1e-5)
        assert server.metrics()["neuralcls_reloads_total loaded"] == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_finishes_its_requests_when_stopped_and_has_logged_no_text(number):
    body = json.dumps({"texts": [SECRET]}).encode()
    with serving(SAVED / "multilabel.ncls") as server, server.connect() as connection:
        connection.putrequest("POST", "/predict")
        connection.putheader("Content-Length", str(len(body)))
        connection.endheaders(body[:5])
        server.request("/predict?Secret", body[:-1])
        server.process.send_signal(number)
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(TIMEOUT * 10):
                socket.create_connection((HOST, server.port)).close()
                time.sleep(0.1)
        connection.send(body[5:])
        assert len(json.load(connection.getresponse())["predictions"]) == 1
        assert server.process.communicate(timeout=TIMEOUT) == ("", "")
        assert server.process.returncode == 0


def test_a_pipeline_that_the_engine_lacks_is_served_by_torch(short_runs):
    rows = topic_rows(60)
    spacy_neuralcls.train(rows, "model", arch="rnn", progress=False, report=silent)
    assert not Path("model/model.ncls").exists()
    with serving("model", absent="") as server:
        found = server.predict(TEXTS[:4])
    assert_same(found, spacy_neuralcls.load("model").predict(TEXTS[:4]))
