"""`neuralcls serve` in its own process, on a free port of the loopback address."""

import http.client
import json
import socket
import subprocess
import sys
from contextlib import closing, contextmanager

from prometheus_client.parser import text_string_to_metric_families

HOST, TIMEOUT = "127.0.0.1", 120
# Any import of these fails, as it would in the serving install.
PROGRAM = (
    "import sys; sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()));"
    "from spacy_neuralcls.__main__ import main; main()"
)
ABSENT = "spacy torch thinc scipy sklearn spacy_neuralcls.cli"


class Server:
    def __init__(self, process):
        self.process = process
        line = process.stderr.readline()
        assert f"on http://{HOST}:" in line, line + process.stderr.read()
        self.port = int(line.rpartition(":")[2])

    def connect(self):
        return closing(http.client.HTTPConnection(HOST, self.port, timeout=TIMEOUT))

    def open_socket(self):
        return socket.create_connection((HOST, self.port), TIMEOUT)

    def request(self, path, body=None, **headers):
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def predict(self, texts):
        status, body = self.request("/predict", json.dumps({"texts": texts}))
        assert status == 200, body
        return json.loads(body)["predictions"]

    def metrics(self):
        families = text_string_to_metric_families(self.request("/metrics")[1])
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([x.name, *x.labels.values()]): x.value for x in samples}


@contextmanager
def serving(model, absent=ABSENT, prelude=""):
    command = [sys.executable, "-c", f"{prelude}\n{PROGRAM}", absent]
    command += ["serve", str(model), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()
