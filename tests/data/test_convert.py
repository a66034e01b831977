import errno
from functools import partial
from pathlib import Path

import pytest
from spacy.tokens import DocBin

from spacy_neuralcls.workflows import convert as module

# The multilingual tokenizer is the quickest to build.
convert = partial(module.convert, lang="xx")
CONTENT = "text,label\nlate again,delivery\ncharged twice,billing\n"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "train.csv"
    path.write_text(CONTENT)
    return path


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("output", "written"),
    [("new/dir", "new/dir/train.spacy"), ("new/a.spacy", "new/a.spacy")],
)
def test_the_output_is_a_folder_or_a_file(source, tmp_path, output, written):
    path = convert(str(source), str(tmp_path / output))
    assert path == tmp_path / written
    assert len(DocBin().from_disk(path)) == 2


def test_output_is_replaced_only_on_request(source, tmp_path):
    output = tmp_path / "train.spacy"
    output.write_bytes(b"earlier")
    with pytest.raises(ValueError, match="force=True"):
        convert(source, output)
    assert output.read_bytes() == b"earlier"
    convert(source, output, force=True)
    assert len(DocBin().from_disk(output)) == 2


@pytest.mark.parametrize("name", ["a.csv", "a.spacy"])
def test_the_input_is_never_replaced(source, name):
    source = source.rename(source.with_name(name))
    with pytest.raises(ValueError, match="the output"):
        convert(source, source, format="csv", force=True)
    assert source.read_text() == CONTENT


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")])
def test_an_interrupted_write_changes_nothing(source, tmp_path, monkeypatch, error):
    (tmp_path / "train.spacy").write_bytes(b"earlier")
    before = files(tmp_path)
    write_bytes = Path.write_bytes

    def write_half(path, data):
        write_bytes(path, data[: len(data) // 2])
        raise error

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(type(error)):
        convert(source, tmp_path, force=True)
    assert files(tmp_path) == before


def test_an_unknown_ending_needs_the_format(source, tmp_path):
    source = source.rename(tmp_path / "train.dat")
    with pytest.raises(ValueError, match="Give `format`"):
        convert(source, tmp_path)
    assert convert(source, tmp_path, format="csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"xpos": True}, "`xpos` does not apply to csv"),
        ({"tree_labels": "classes"}, "`tree_labels` does not apply to csv"),
        ({"format": "conllu", "text_columns": "a"}, "`text_columns` does not apply"),
        ({"format": "trees", "label_separator": "|"}, "`label_separator` does not"),
        ({"format": "trees", "tree_labels": "tags"}, "must be syntax or classes"),
        ({"format": "docx"}, "`format` must be one of"),
        ({"label_separator": ""}, "cannot be empty"),
        ({"lang": "english"}, "lang.*english.*, which takes a code"),
    ],
)
def test_bad_options_are_refused(source, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        convert(source, tmp_path, **options)
    assert list(files(tmp_path)) == ["train.csv"]
