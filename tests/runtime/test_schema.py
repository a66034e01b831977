"""The schema, the docs, the classes and the files must all agree."""

import dataclasses
import hashlib
import json
import re
from pathlib import Path
from types import UnionType
from typing import Literal, Union, get_args, get_origin

import numpy as np
import pytest

from spacy_neuralcls.runtime import parts
from spacy_neuralcls.runtime.feature_columns import Column
from spacy_neuralcls.runtime.migrations import VERSION
from spacy_neuralcls.runtime.model_file import read_model
from spacy_neuralcls.runtime.schema import SCHEMA, decode, encode
from spacy_neuralcls.runtime.topics import Topics
from tests.runtime import damage
from tests.runtime import random_models as made

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs" / "engine.md").read_text("utf-8")
FIELDS = {kind: fields for kind, (_, fields) in SCHEMA.items()}
# Add a row for a new version. Never change the row of one that was released.
DIGESTS = {3: "9419b9ba1ffc"}


def objects(value):
    """Each of the schema's objects within some JSON."""
    if isinstance(value, dict) and "type" in value:
        yield value
        value = [*value.values()]
    for item in value if isinstance(value, list) else ():
        yield from objects(item)


def test_the_docs_give_the_schema_and_each_version():
    documented = {}
    section = DOCS.partition("### The schema")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (?:`(\w+)` )?\| `(\w+)` \| ([\w ]+) \|", section, re.M)
    for kind, name, field_type in rows:
        if kind:
            fields = documented[kind] = {}
        fields[name] = field_type
    assert documented == FIELDS
    assert f"`version`, which is {VERSION}," in DOCS
    versions = re.findall(r"^\| (\d+) \| ", DOCS.partition("## The file")[2], re.M)
    assert [*map(int, versions)] == [*range(1, VERSION + 1)]


def test_the_schema_does_not_change_without_a_new_version():
    digest = hashlib.sha256(json.dumps(FIELDS, sort_keys=True).encode()).hexdigest()
    assert digest[:12] == DIGESTS[VERSION]


@pytest.mark.parametrize("kind", SCHEMA)
def test_each_field_of_a_class_has_its_type_in_the_schema(kind):
    part, fields = SCHEMA[kind]
    names = {"ndarray": "array", "bool": "boolean", "int": "integer", "float": "number"}
    names |= {"str": "string", "dict": "object", "NoneType": "null"}
    names |= {each.__name__: name for name, (each, _) in SCHEMA.items()}

    def describe(hint):
        origin, inner = get_origin(hint), get_args(hint)
        if origin is list:
            return f"list of {describe(inner[0])}"
        if origin in (Union, UnionType):
            return " or ".join(map(describe, inner))
        return "string" if origin is Literal else names[(origin or hint).__name__]

    described = [describe(field.type) for field in dataclasses.fields(part)]
    if kind == "Network":
        # Only a network that pools is saved.
        described[2] = described[2].removesuffix(" or null")
    assert described == [*fields.values()]


def test_a_class_may_rename_a_field_and_still_read_the_file(monkeypatch):
    renamed = dataclasses.make_dataclass("Renamed", ["strings", "ids"])
    model, arrays = encode(made.contents(0))
    monkeypatch.setitem(SCHEMA, "Symbols", (renamed, FIELDS["Symbols"]))
    assert decode(model, arrays).symbols.ids is made.SYMBOLS.numbers


def test_every_kind_is_written_with_its_fields_and_read_back():
    seen = set()
    for seed in range(12):
        columns = [Column("size", True, ["0.0"], [0.0, 2.5], np.ones((4, 3), "f"))]
        contents = made.contents(seed, int8=bool(seed % 2), columns=columns)
        contents = contents if seed else made.exiting(seed)
        same = np.eye(contents.network.head[-1].matrix.inputs, dtype="f")
        topics = Topics(same, same[:1].astype("f2"), np.ones(1, "f"), 1.5)
        readout = dataclasses.replace(contents.readout, topics=topics)
        model, arrays = encode(dataclasses.replace(contents, readout=readout))
        for each in objects(model):
            seen.add(each["type"])
            assert [*each] == ["type", *FIELDS[each["type"]]]
        assert encode(decode(json.loads(json.dumps(model)), arrays))[0] == model
    assert seen == SCHEMA.keys()


@pytest.mark.parametrize(
    "change",
    [
        {"normalizes": 1},
        {"lang": None},
        {"history": []},
        {"symbols": None},
        {"symbols": {"type": "Matrix"}},
        {"unknown": 1},
    ],
)
def test_a_wrong_type_or_an_unknown_field_is_refused(change):
    model, arrays = encode(made.contents(0))
    with pytest.raises(ValueError, match="expected"):
        decode(model | change, arrays)


def test_a_shared_array_is_stored_once_and_is_shared_again(tmp_path):
    contents = next(
        each for each in map(made.contents, range(9)) if each.network.embedding.vectors
    )
    vectors = dataclasses.replace(contents.network.embedding.vectors, by_lower=True)
    weights = np.ones((vectors.table.shape[1], 3), np.float16)
    block = parts.VectorBlock(vectors, np.ones(len(vectors.keys), np.float16), weights)
    ngrams = dataclasses.replace(contents.ngrams, vectors=block)
    path = tmp_path / "model.ncls"
    path.write_bytes(made.to_bytes(dataclasses.replace(contents, ngrams=ngrams)))
    read = read_model(path)
    assert read.ngrams.vectors.vectors.table is read.network.embedding.vectors.table


@pytest.mark.parametrize(("folder", "version"), [("files_v1", 1), ("files_v2", 2)])
def test_an_earlier_file_is_migrated_and_written_in_the_latest_version(folder, version):
    def metadata(data):
        return json.loads(damage.split(data)[0])["__metadata__"]

    path = ROOT / "tests" / "saved" / folder / "textcat.ncls"
    assert metadata(path.read_bytes())["version"] == str(version)
    contents = read_model(path)
    assert (contents.rules.form, contents.ngrams.vectors) == (1, None)
    assert (contents.readout.none_label is None) == (version == 1)
    assert metadata(made.to_bytes(contents))["version"] == str(VERSION)
