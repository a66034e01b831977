"""Runs `predict` on one file, and reads back what it wrote."""

import csv
import functools
import io
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from spacy_neuralcls.workflows import predict as module
from tests.support import pipelines


@functools.cache
def model(factory="textcat"):
    nlp = pipelines.pipeline("MLP", factory)
    data = pipelines.examples(nlp, multi_label=factory == "textcat_multilabel")
    return pipelines.trained(nlp, data=data)


def run(name, content, output="out.csv", nlp=None, **options):
    if content is not None:
        Path(name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    run.said = []
    settings = {"force": True, "report": run.said.append} | options
    module.predict(nlp or model(), name, output, **settings)
    if output.endswith(".xlsx"):
        return list(openpyxl.load_workbook(output).active.rows)
    if output.endswith(".parquet"):
        return pq.read_table(output)
    # Python 3.10's `csv` refuses a null.
    text = Path(output).read_bytes().decode().replace("\0", "<null>")
    if output.endswith(".jsonl"):
        return [json.loads(line) for line in text.split("\n")[:-1]]
    delimiter = "\t" if output.endswith(".tsv") else ","
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def records(rows):
    """Any output of `run` as dicts, with `None` for an empty cell."""
    if isinstance(rows, pa.Table):
        return rows.to_pylist()
    if isinstance(rows[0], dict):
        return rows
    header, *cells = [[getattr(c, "value", c) for c in row] for row in rows]
    cells = [[None if cell == "" else cell for cell in row] for row in cells]
    return [dict(zip(header, row, strict=True)) for row in cells]
