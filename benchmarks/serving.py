"""`neuralcls serve` under load, beside an empty route on the same stack.

It needs `wrk`. Run it from the project's folder: python -m benchmarks.serving
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest import mock

import psutil
from fastapi import FastAPI, Response

from spacy_neuralcls import serve

from . import defaults, sets
from .report import write_table
from .runs import Scores, cached, model_path

PAGE, DATA = Path("docs/serving.md"), "banking77"
CONNECTIONS, ROUNDS, SECONDS = (1, 8, 64), 5, 3
TEXTS_A_REQUEST, TEXT_COUNTS = 20, (250_000, 500_000, 1_000_000)
# Its arguments are a file of JSON strings, the texts for a request, and a first number
# from which to make a new word for each text, or 0 for none.
SCRIPT = """
local texts, sent, size, number = {}, 0
function init(args)
  for line in io.lines(args[1]) do texts[#texts + 1] = line:sub(1, -2) end
  size, number = tonumber(args[2]), tonumber(args[3])
end
function request()
  local some = {}
  for i = 1, size do
    sent = sent + 1
    local word = number > 0 and " w" .. (number + sent) or ""
    some[i] = texts[sent % #texts + 1] .. word .. '"'
  end
  return wrk.format("POST", nil, nil, '{"texts":[' .. table.concat(some, ",") .. "]}")
end
"""


class Server(NamedTuple):
    process: psutil.Process
    url: str

    def load(
        self, folder: Path, connections: int, size: int = 1, first: int = 0
    ) -> int:
        """Returns the number of requests that were answered. Any error stops it."""
        command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "--timeout=30s"]
        command += ["-s", "load.lua", self.url, "--", "texts", str(size), str(first)]
        output = subprocess.check_output(command, cwd=folder, text=True)
        found = re.search(r"(\d+) requests in", output)
        if not found or "Non-2xx" in output or "Socket errors" in output:
            raise SystemExit(output)
        return int(found[1])

    def rate(self, folder: Path, connections: int) -> float:
        start = sum(self.process.cpu_times()[:2])
        count = self.load(folder, connections)
        return count / (sum(self.process.cpu_times()[:2]) - start)


@contextmanager
def running(*arguments: str) -> Iterator[Server]:
    command = [sys.executable, "-m", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            address = process.stderr.readline().split()[-1]
            yield Server(psutil.Process(process.pid), f"{address}/predict")
        finally:
            process.terminate()


def serve_empty_route(model: str) -> None:
    app = FastAPI()

    @app.post("/predict")
    async def empty() -> Response:
        return Response(b"{}", media_type="application/json")

    with mock.patch("spacy_neuralcls.serving.app.make_app", return_value=app):
        serve(model, port=0)


def measure(model: str, folder: Path) -> Scores:
    rates, memory, texts = [], [], 0
    with (
        running("spacy_neuralcls", "serve", model, "--port", "0") as ours,
        running("benchmarks.serving", model) as empty,
    ):
        for count in CONNECTIONS:
            rounds = [
                (empty.rate(folder, count), ours.rate(folder, count))
                for _ in range(ROUNDS)
            ]
            ratio = median(own / other for other, own in rounds)
            rates.append([*map(median, zip(*rounds, strict=True)), ratio])
        for mark in TEXT_COUNTS:
            while texts < mark:
                texts += TEXTS_A_REQUEST * ours.load(
                    folder, 8, TEXTS_A_REQUEST, texts + 1
                )
            memory.append(ours.process.memory_info().rss)
    return {"rates": rates, "memory": memory}


def main() -> None:
    """The run is kept in metrics/benchmark. Delete it there to measure again."""
    sets.prepare(DATA, None)
    defaults.measure(DATA, "default")
    model = str(model_path(DATA, "default") / "model.ncls")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = (f"{json.dumps(text)}\n" for text, _ in sets.read(DATA, "test"))
        (folder / "texts").write_text("".join(lines), "ascii")
        (folder / "load.lua").write_text(SCRIPT, "ascii")
        found = cached("serving", lambda: measure(model, folder))
    rows = [
        [str(count), f"{empty:,.0f}", f"{ours:,.0f}", f"{ratio:.2f}"]
        for count, (empty, ours, ratio) in zip(CONNECTIONS, found["rates"], strict=True)
    ]
    header = ["Connections", "Empty route", "`/predict`", "Ratio"]
    write_table("serving", header, rows, PAGE)
    header = ["After", *(f"{count:,} texts" for count in TEXT_COUNTS)]
    row = ["Memory", *(f"{size / 1e6:.0f} MB" for size in found["memory"])]
    write_table("serving-memory", header, [row], PAGE)


if __name__ == "__main__":
    if sys.argv[1:]:
        serve_empty_route(sys.argv[1])
    else:
        main()
