"""Whatever is written, in any format, is read back."""

import random

import pytest

from spacy_neuralcls.data.cells import Record, Table
from spacy_neuralcls.data.columns import Columns
from spacy_neuralcls.data.formats.output import Added, Output
from spacy_neuralcls.data.formats.reading import open_source
from spacy_neuralcls.data.formats.writing import write_output
from spacy_neuralcls.data.options import NO_OPTIONS

FORMATS = ["csv", "tsv", "jsonl", "xlsx", "parquet"]
PIECES = [*"a1 ,;|\\'=+-@é\0\x1b\u2028", *'"\t\n' * 3, "\r", "\r\n", "_x000D", "#N/A"]


def write(path, names, rows, added):
    chunk = [(Record(i, row[:-1]), row[-1:]) for i, row in enumerate(rows)]
    table = Table(path, 1, names, iter(()))
    write_output(Output(path, table, [added], [chunk]), path.suffix[1:])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(12))
def test_random_cells_come_back(tmp_path, format, seed):
    rng, path = random.Random(seed), tmp_path / f"a.{format}"
    names = ["text", *rng.sample(["id", "=x", "n", "a, b", 'c\n"d"'], seed % 3)]
    rng.shuffle(names)
    rows = [
        ["".join(rng.choices(PIECES, k=rng.randrange(6))) for _ in names]
        + [rng.choice(["+", "'+", "-1", "x"])]
        for _ in range(200)
    ]
    write(path, names, rows, Added("label", str))
    with open_source(path, Columns(NO_OPTIONS, NO_OPTIONS, labelled=False)) as source:
        table = source.table(lambda _: None)
        assert table.names == [*names, "label"]
        assert [[cell or "" for cell in r.cells] for r in table.records] == rows


@pytest.mark.parametrize("format", FORMATS)
def test_lists_of_labels_come_back(tmp_path, load, format):
    labels = [["+", "-"], ["+"], ["-"], ["a|b", "+"], []]
    rows = [[f'"text"\t{i}\n.', each] for i, each in enumerate(labels)]
    write(tmp_path / f"a.{format}", ["text"], rows, Added("label", list, "|"))
    dataset = load(f"a.{format}", None)
    assert [doc.text for doc in dataset.docs] == [text for text, _ in rows]
    found = [{k for k, v in doc.cats.items() if v} for doc in dataset.docs]
    assert found == list(map(set, labels))
