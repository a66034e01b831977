import pytest
from spacy.training import Example


def labelled(labels):
    rows = (f"note {i}\t{label}\n" for i, label in enumerate(labels))
    return "text\tlabel\n" + "".join(rows)


def test_labels_stay_as_typed(read):
    labels = ["0", "1", "01", "1.0", "NA", "None", "null", "=SUM(A1)", "${paths.train}"]
    result = read("a.tsv", labelled(labels))
    for doc, label in zip(result.docs, labels, strict=True):
        assert doc.cats == {name: float(name == label) for name in labels}
        assert list(doc.cats) == sorted(labels)


def test_spellings_of_one_label_are_joined_and_reported(read):
    labels = ["Billing", "billing", "billing ", "\uff42illing", "other", "other"]
    result = read("a.tsv", labelled(labels))
    assert [label for _, label in result.rows] == ["billing"] * 4 + ["other"] * 2
    assert "Read the label 'Billing' as 'billing'." in result.said
    assert "Warning" not in result.said


def test_incomplete_rows_are_counted(read):
    result = read("a.csv", "text,label\na,x\n ,x\nb,\nc,y\n,y\n")
    assert result.rows == [("a", "x"), ("c", "y")]
    assert "Skipped 2 row(s) with no text: line 3, 6." in result.said
    assert "Skipped 1 row(s) with no label: line 4." in result.said


def test_long_lists_end_with_a_count(read):
    said = read("a.tsv", labelled([""] * 11 + [*"abcdefghij"] * 2)).said
    assert "line 2, 3, 4, 5, 6, 7, 8, 9 and 3 more.\n" in said
    assert "'g', 'h' and 2 more.\n" in said


def test_multi_label_rows_list_only_the_positives(read):
    result = read("a.tsv", labelled(["x | y", "", "y|"]), label_separator="|")
    assert [doc.cats for doc in result.docs] == [
        {"x": 1, "y": 1},
        {"x": 0, "y": 0},
        {"x": 0, "y": 1},
    ]


def test_very_many_labels_leave_out_only_exclusive_zeros(read):
    content = labelled(range(201))
    assert read("a.tsv", content).docs[7].cats == {"7": 1}
    assert len(read("a.tsv", content, label_separator="|").docs[7].cats) == 201


def test_textcat_reads_a_label_that_is_left_out_as_zero(read, english):
    docs = read("a.tsv", labelled(range(201))).docs[:2]
    textcat = english.create_pipe("textcat")
    for label in "01":
        textcat.add_label(label)
    scores = textcat.model.ops.asarray2f([[0.5, 0.5]] * 2)
    _, gradient = textcat.get_loss([Example(doc, doc) for doc in docs], scores)
    assert (gradient > 0).tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        ("xxx", "every text has the same label"),
        ("abcdefghijkk", "10 labels occur only once in 12 texts"),
        (["a b", "a_b."] * 2, "'a b', 'a_b.' are read as different labels."),
        ("xxyyz", "1 label(s) occur only once: 'z'."),
    ],
)
def test_doubtful_labels_are_kept_with_a_warning(read, labels, warning):
    result = read("a.tsv", labelled(labels))
    assert [label for _, label in result.rows] == list(labels)
    assert f"Warning: {warning}" in result.said


def test_one_label_is_enough_for_multi_label_data(read):
    said = read("a.tsv", labelled(["spam", "", "spam"]), label_separator="|").said
    assert "Warning" not in said


def test_one_text_with_different_labels(read):
    result = read("a.csv", "text,label\na,x\nb,y\nb,y\na,y\na,x\n")
    assert len(result.docs) == 5
    assert "1 text(s) occur again with different labels" in result.said
    assert "lines 2 and 5" in result.said
    assert "multi-label" in result.said


@pytest.mark.parametrize("lang", ["de", "zh"])
def test_unspaced_text_is_split_by_character_with_no_warning(read, lang):
    content = "text,label\n" + "".join(
        f"{text}{end},{label}\n"
        for text, label in [("我的包裹还没有到", "x"), ("发票金额不对", "y")]
        for end in "了啊"
    )
    result = read("a.csv", content, lang=lang)
    assert [token.text for token in result.docs[0]] == [*"我的包裹还没有到了"]
    assert "Warning" not in result.said
