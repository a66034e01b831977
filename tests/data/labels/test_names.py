import pandas as pd
import pytest
from openpyxl import Workbook

from spacy_neuralcls import ReadOptions
from spacy_neuralcls.data.labels.names import in_words, read_names
from spacy_neuralcls.messages import silent

BARE = {"billing": "", "late parcel": ""}
DESCRIBED = {"billing": "Charges, invoices", "late parcel": "Slow vans"}
ROWS = 'billing,"Charges, invoices"\nlate parcel,Slow vans\n'


def read(source, **options):
    return read_names(source, ReadOptions(**options), silent)


@pytest.mark.parametrize(
    "name",
    ["card_not_working", "CardNotWorking", "CARD-NOT-WORKING?", "Card / not working"],
)
def test_a_name_is_put_in_words(name):
    assert in_words(name) == "card not working"


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("a.txt", "\ufeffbilling \r\n\r\nlate parcel\r\nBilling", BARE),
        ("a.txt", "```text\nbilling\n-----\nlate parcel\n```\n", BARE),
        ("a.txt", "- billing\n- late parcel\n", BARE),
        (
            "a.txt",
            "Bills, refunds\nNA\n01",
            dict.fromkeys(["Bills, refunds", "NA", "01"], ""),
        ),
        ("a.txt", "billing\tCharges, invoices\nlate parcel\tSlow vans", DESCRIBED),
        ("a.csv", "billing\nlate parcel\n", BARE),
        ("a.csv", "Our queues\nLabel\nbilling\nlate parcel\n", BARE),
        ("a.csv", ROWS, DESCRIBED),
        ("a.csv", f"label,description\n{ROWS}", DESCRIBED),
        ("a.csv", f"Our queues,\n,\nQueue name,What it is for\n{ROWS}", DESCRIBED),
        (
            "a.csv",
            "ID;Description;Owner;Queue\n1;Charges, invoices;A;billing\n"
            "2;Slow vans;B;late parcel\n",
            DESCRIBED,
        ),
        ("a.jsonl", '{"label": "billing"}\n{"label": "late parcel"}\n', BARE),
        ("a.json", '["billing", "late parcel"]', BARE),
        (
            "a.json",
            '{"billing": "Charges, invoices",\n"late parcel": "Slow vans"}',
            DESCRIBED,
        ),
    ],
)
def test_files_as_users_write_them(tmp_path, file, text, expected):
    (tmp_path / file).write_bytes(text.encode())
    assert read(tmp_path / file) == expected


def test_a_workbook_and_names_in_memory(tmp_path):
    book = Workbook()
    for row in [("Label", "Description"), *DESCRIBED.items()]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    frame = pd.DataFrame(DESCRIBED.items(), columns=["label", "description"])
    for source in (tmp_path / "a.xlsx", DESCRIBED, [*DESCRIBED.items()], frame):
        assert read(source) == DESCRIBED
    assert read([*BARE]) == read(frame["label"]) == BARE
    edited = read(DESCRIBED, rename_labels={"Billing": "x"}, drop_labels="late parcel")
    assert edited == {"x": DESCRIBED["billing"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,description\n", "no label's name"),
        ("label,description\na,b\n,c\n", "line 3: this row has no label's name"),
        ("text,label\nMy parcel is late,delivery\n", "not labelled texts"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read(tmp_path / "a.csv")
