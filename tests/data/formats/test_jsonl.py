import pytest


def lines(*labels):
    rows = zip("abcdefgh", labels, strict=False)
    return "\n".join(f'{{"text": "{text}", "label": {x}}}' for text, x in rows)


def test_values_stay_as_typed(read):
    result = read("a.jsonl", lines("1", "1.10", "1.1", '"01"', "true", '"null"'))
    assert [row[1] for row in result.rows] == ["1", "1.10", "1.1", "01", "true", "null"]


def test_missing_values_are_skipped_and_reported(read):
    result = read("a.jsonl", lines("null", "NaN", '"x"') + '\n\n{"text": "b"}')
    assert result.rows == [("c", "x")]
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
    ],
    ids=lambda value: value[:30],
)
def test_errors(read, line, cause):
    with pytest.raises(ValueError, match=rf"a\.jsonl, line 3: .*{cause}"):
        read("a.jsonl", lines('"x"') + "\n\n" + line)


def test_half_an_emoji_or_a_null_costs_no_row(read):
    texts = [r"a \ud83d", r"\uDE00\ud83d\ude00", r"\\ud83d", r"b\u0000", "c\0"]
    content = "".join(f'{{"text": "{text}", "label": "x"}}\n' for text in texts)
    result = read("a.jsonl", content + "\0\0\0")
    expected = ["a \ufffd", "\ufffd\U0001f600", r"\ud83d", "b", "c"]
    assert [row[0] for row in result.rows] == expected
    assert "4 row(s) have a damaged character" in result.said
    assert "line 1, 2, 4, 5." in result.said


def test_a_missing_key_lists_those_found(read):
    with pytest.raises(ValueError, match=r"among 'text', 'a', 'b'.*`label_columns`"):
        read("a.jsonl", '{"text": "a", "a": "x", "b": "y"}')
