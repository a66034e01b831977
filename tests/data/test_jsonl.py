import pytest


def lines(*labels):
    return "\n".join(f'{{"text": "a", "label": {label}}}' for label in labels)


def test_values_stay_as_typed(read):
    result = read("a.jsonl", lines("1", "1.10", "1.1", '"01"', "true", '"null"'))
    assert [row[1] for row in result.rows] == ["1", "1.10", "1.1", "01", "true", "null"]


def test_missing_values_are_skipped_and_reported(read):
    result = read("a.jsonl", lines("null", "NaN", '"x"') + '\n\n{"text": "b"}')
    assert result.rows == [("a", "x")]
    assert "3 row(s) with no label: line 1, 2, 5." in result.said


def test_lists_and_objects_are_multi_label(read):
    content = lines('["x", "y"]', "[]", '"y"', "null", '{"x": 1.0, "z": false}')
    result = read("a.jsonl", content)
    assert [row[1:] for row in result.rows] == [("x", "y"), (), ("y",), (), ("x",)]
    assert all(list(doc.cats) == ["x", "y", "z"] for doc in result.docs)


def test_only_a_line_feed_ends_a_record(read):
    content = '{"Body": "a\u2028b\x85c", "q": "x"}\r\n'
    assert read("a.ndjson", content, label_columns="q").rows == [("a\u2028b\x85c", "x")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a",', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('["a", "x"]', "one {...} object"),
        ('{"text": ["a"], "label": "x"}', "expected a string"),
        (lines('[["x"]]'), "expected a string"),
        (lines('{"x": 0.7}'), "must be 0 or 1"),
        (lines(r'"\ud83d"'), "half of a character"),
    ],
    ids=lambda value: value[:30],
)
def test_errors(read, line, cause):
    with pytest.raises(ValueError, match=rf"a\.jsonl, line 3: .*{cause}"):
        read("a.jsonl", lines('"x"') + "\n\n" + line)


def test_a_missing_key_lists_those_found(read):
    with pytest.raises(ValueError, match=r"among 'text', 'a', 'b'.*--label-column"):
        read("a.jsonl", '{"text": "a", "a": "x", "b": "y"}')
