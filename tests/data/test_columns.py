import pytest

from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.messages import InputError


@pytest.mark.parametrize(
    ("header", "text", "label"),
    [
        ("Tweet,target", "Tweet", "target"),
        ("y,Comment Text", "Comment Text", "y"),
        ("queue,text", "text", "queue"),
        ("complaint,category", "complaint", "category"),
        (",complaint,category", "complaint", "category"),
        ("description,text,tags,label", "text", "label"),
    ],
)
def test_columns_are_found_and_named(load, header, text, label):
    cells = [{text: "{0}", label: "{1}"}.get(name, "0") for name in header.split(",")]
    row = ",".join(cells) + "\n"
    dataset = load("a.csv", f"{header}\n" + row.format("p", "a") + row.format("q", "b"))
    assert ([doc.text for doc in dataset.docs], dataset.applying) == ([*"pq"], [*"ab"])
    assert dataset.options == ReadOptions(text_columns=(text,), label_columns=(label,))
    assert f"text from {text!r} and the label from {label!r}" in dataset.said


def test_several_texts_are_joined_in_the_order_given(load):
    content = "body,title,label\nb,t,x\n,u,y\nc, ,y\n"
    dataset = load("a.csv", content, {"text_columns": ("Title", "body")})
    assert [doc.text for doc in dataset.docs] == ["t\nb", "u", "c"]


def test_remembered_columns_apply_where_the_file_has_them(load):
    remembered = ReadOptions(text_columns=("a", "b"), label_columns=("c",))

    def first(content, **options):
        dataset = load(
            "a.csv", content, options, remembered=remembered, known_labels=()
        )
        return dataset.docs[0].text, dataset.applying[0]

    assert first("text,label,a,b,c\n1,2,3,4,5\n") == ("3\n4", "5")
    assert first("text,label,a\n1,2,3\n") == ("1", "2")
    assert first("text,label,a,b,c\n1,2,3,4,5\n", text_columns=("c",)) == ("5", "2")


@pytest.mark.parametrize(
    "content",
    [
        "late again,delivery\ncharged twice,billing\n",
        "late again,delivery\nwhere is it,question\ncharged twice,billing\n",
        "good,y\nbad,n\nfine,y\n",
        "id,text\n1,late again\n",
    ],
)
def test_a_table_without_a_header_or_labels_is_refused(load, content):
    with pytest.raises(InputError, match=r"line 1: .*If the file has no header"):
        load("a.csv", content)


def test_weights(load):
    content, options = "text,w,queue\np,2.5,a\nq,,b\nr,0,a\n", {"weight_column": "w"}
    weights = [doc.user_data["weight"] for doc in load("a.csv", content, options).docs]
    assert weights == [2.5, 1, 0]
    for cell in ("-1", "heavy", "inf"):
        with pytest.raises(InputError, match="line 5: the weight must be"):
            load("a.csv", content + f"s,{cell},a\n", options)
    with pytest.raises(InputError, match="every row has the weight 0"):
        load("a.csv", "text,w,queue\np,0,a\nq,0,b\n", options)


def test_messages_carry_no_control_characters(load):
    assert "\x1b" not in load("a.csv", "text,\x1b[2J\np,\x1bA\nq,\x1ba\nr,b\n").said
    with pytest.raises(InputError) as caught:
        load("\x1b[2J.csv", "text,label\n")
    assert "\x1b" not in str(caught.value)
