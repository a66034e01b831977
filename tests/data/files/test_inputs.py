import pickle

import pytest

from spacy_neuralcls.data import rows
from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.files.inputs import input_files
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.data.places import describe_lines
from spacy_neuralcls.data.split import concatenate, subset
from spacy_neuralcls.workflows.convert import convert

FIRST = "text,label\none,x\ntwo,x\n"
SECOND = '{"body": "three", "intent": "y"}\n{"body": "four", "intent": "X"}\n'
CONLLU = "1\tGo\t_\tVERB\t_\t_\t_\t_\t_\t_\n2\tin\t_\tADP\t_\t_\t_\t_\t_\t_\n"


@pytest.fixture
def folder(tmp_path, english, monkeypatch):
    """Write files in the folder `data`, and read it or `source`."""
    monkeypatch.chdir(tmp_path)

    def folder(files, source="data", task=None, **options):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        said = []
        options = ReadOptions(**options)
        data = read_dataset(source, english, options, task=task, report=said.append)
        data.said = "\n".join(said).replace("\\", "/")
        return data

    return folder


def test_formats_and_column_names_may_differ(folder):
    data = folder({"a.csv": FIRST, "b.jsonl": SECOND, "c.txt": "__label__y five"})
    assert [doc.text for doc in data.docs] == ["one", "two", "three", "four", "five"]
    assert (data.task, data.labels, str(data.path)) == ("textcat", ["x", "y"], "data")
    assert data.docs[0].cats == {"x": 1, "y": 0}
    assert "data/b.jsonl: Read the text from 'body'" in data.said


def test_the_separator_is_decided_over_all_rows(folder):
    files = {"a.csv": FIRST, "b.csv": "text,label\nc,y\n", "c.csv": "text,label\nd,x|y"}
    data = folder(files)
    assert (data.task, data.labels) == ("multilabel", ["x", "y"])


def test_what_a_folder_leaves_out(folder):
    silent = ".a.csv _SUCCESS ~$a.xlsx .git/a.csv _delta_log/0.json m/.neuralcls-files"
    named = ["README.md", "notes.txt", "old.xls"]
    files = dict.fromkeys([*silent.split(), "m/train.spacy", *named], "Some words")
    files |= {"a.csv": FIRST, "b/b.jsonl": SECOND, "c.csv": "text,label", "d.csv": ""}
    data = folder(files)
    assert len(data.docs) == 4
    assert "no known format: 'README.md', 'notes.txt', 'old.xls'." in data.said
    assert data.said.count("since it has no rows") == 2


def test_format_names_the_files_of_a_folder(folder):
    files = {"part-0": FIRST, "part-1": "text,label\nc,y\n", "_SUCCESS": ""}
    with pytest.raises(ValueError, match=r"part-0: .* Give `format`"):
        folder(files)
    assert len(folder(files, format="csv").docs) == 3


def test_a_file_is_read_once(folder, tmp_path):
    source = ["data/b.jsonl", "data", tmp_path / "data/a.csv"]
    assert len(folder({"a.csv": FIRST, "b.jsonl": SECOND}, source).docs) == 4
    assert [path.name for path in input_files(source)] == ["b.jsonl", "a.csv"]


def test_messages_name_the_file(folder):
    said = folder({"a.csv": FIRST + "c,\n", "b.csv": "text,label\nd,\none,y\n"}).said
    assert "no label: line 4 of data/a.csv; line 2 of data/b.csv." in said
    assert "first on line 2 of data/a.csv and line 3 of data/b.csv." in said


def test_numbers_may_have_different_names(folder):
    files = {"a.csv": "text,score\na,1\n", "b.csv": "text,stars\nb,2\n"}
    data = folder(files, task="regression")
    assert [doc.cats for doc in data.docs] == [{"score": 1}, {"score": 2}]
    with pytest.raises(ValueError, match=r"c\.csv, line 3: .* must be a number"):
        folder({"c.csv": "text,y\nc,3\nd,many\n"}, task="regression")


def test_a_chosen_column_applies_where_it_is(folder):
    files = {"a.csv": FIRST, "b.csv": "Satz,Art,Tag,w\nc,y,Montag,3\n"}
    chosen = {"text_columns": ("Satz",), "label_columns": ("Art",)}
    data = folder(files, weight_column="w", **chosen)
    assert (data.labels, data.docs[2].user_data) == (["x", "y"], {"weight": 3})
    with pytest.raises(ValueError, match="none of the files has a column 'v'"):
        folder(files, weight_column="v", **chosen)


def test_a_file_may_not_lack_some_label_columns(folder):
    files = {"a.csv": "text,x,y\na,0,1\n", "b.csv": "text,x\nb,1\n"}
    with pytest.raises(ValueError, match=r"b\.csv: it lacks the label column.* 'y'"):
        folder(files, label_columns=("x", "y"))


def test_tags_join_tags_but_not_classes(folder):
    data = folder({"a.conllu": CONLLU, "b.ptb": "(S (NN rain) (VBD fell))"})
    assert data.labels == ["ADP", "NN", "VBD", "VERB"]
    with pytest.raises(ValueError, match=r"c\.csv: it has labels for texts, but"):
        folder({"c.csv": FIRST})


def test_the_limits_hold_for_the_total(folder, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 3)
    with pytest.raises(ValueError, match=r"b\.jsonl, line 2: .* over 3 rows"):
        folder({"a.csv": FIRST, "b.jsonl": SECOND})


def test_concatenated_rows_keep_their_places(folder):
    first = folder({"a.csv": FIRST + "c,z\n", "b.jsonl": SECOND}, "data/a.csv")
    both = concatenate(first, folder({}, "data/b.jsonl"))
    assert both.labels == ["X", "x", "y", "z"]
    lines = pickle.loads(pickle.dumps(subset(both, [0, 4]).lines))
    where = describe_lines(lines).replace("\\", "/")
    assert where == "line 2 of data/a.csv; line 2 of data/b.jsonl"
    assert len(set(lines)) == 2


def test_convert_names_its_output_after_the_folder(folder):
    folder({"a.csv": FIRST, "b.jsonl": SECOND})
    assert convert("data", "data").name == "data.spacy"
    with pytest.raises(ValueError, match="would replace the input"):
        convert("data", "data", force=True)
