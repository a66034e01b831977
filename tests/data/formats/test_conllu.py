import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_neuralcls.messages import InputError

SAMPLE = """\
#text=Trams_don't_stop.
1 Trams tram NOUN NNS Number=Plur 4 nsubj _ _
2-3 don't _ _ _ _ _ _ _ _
2 do do AUX VBP _ 4 aux _ _
3 n't not PART RB _ 4 advmod _ _
4 stop stop VERB VB _ 0 root _ SpaceAfter=No
4.1 stop stop VERB VB _ _ _ 0:root _
5 . . PUNCT . _ 4 punct _ _

1-2 al _ _ _ _ _ _ _ _
1 a _ ADP _ _ _ _ _ _
2 el _ _ _ _ _ _ _ _
3 _ _ SYM _ _ _ _ _ _
""".replace(" ", "\t")


def test_a_sentence_keeps_its_text_and_annotation(read):
    doc, _ = read("a.conllu", SAMPLE).docs
    assert doc.text == "Trams don't stop."
    assert [t.tag_ for t in doc] == ["NOUN", "AUX", "PART", "VERB", "PUNCT"]
    assert [t.pos_ for t in doc] == [t.tag_ for t in doc]
    assert [t.head.i for t in doc] == [3] * 5
    assert [t.dep_ for t in doc] == ["nsubj", "aux", "advmod", "ROOT", "punct"]
    assert (doc[0].lemma_, str(doc[0].morph)) == ("tram", "Number=Plur")


def test_an_underscore_is_no_tag(read):
    _, doc = read("a.conllu", SAMPLE).docs
    assert doc.text == "a el _"
    assert [t.tag_ for t in doc] == ["ADP", "", "SYM"]
    assert not doc.has_annotation("DEP")


def test_xpos(read):
    doc, _ = read("a.conllu", SAMPLE, xpos=True).docs
    assert [t.tag_ for t in doc] == ["NNS", "VBP", "RB", "VB", "."]
    assert doc[0].pos_ == "NOUN"


def test_a_file_without_tags_names_the_option(read):
    with pytest.raises(ValueError, match=r"no word has a tag in UPOS\. Try xpos=True"):
        read("a.conllu", "1 go _ _ VB _ _ _ _ _".replace(" ", "\t"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\tdo\t", "2 do ", "line 4: expected 10 fields"),
        ("\tAUX", "\t", "line 4: a field is empty"),
        ("\n\n", "\n", "line 10: expected word number 6"),
        ("2-3", "2-9", "line 3: there are no words 2-9"),
        ("4\taux", "9\taux", "line 4: the head '9'"),
        ("4\taux", "2\taux", "line 4: .*lead back"),
        ("0\troot", "1\troot", "line [26]: .*lead back"),
        ("Number=Plur", "Plural", "line 2: features must be"),
    ],
)
def test_errors(read, old, new, message):
    with pytest.raises(ValueError, match=r"a\.conllu, " + message):
        read("a.conllu", SAMPLE.replace(old, new))


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from([1, 2, 3, 5, 9, 10]),
    st.sampled_from(range(10)),
    st.sampled_from(["_", "0", "2", "-1", "3-2", "=", "A=b|A=c", "POS=x", "\xa0", "X"]),
)
def test_a_damaged_field_is_refused_or_loses_no_word(load, line, field, value):
    rows = [row.split("\t") for row in SAMPLE.split("\n")]
    rows[line][field] = value
    try:
        docs = load("a.conllu", "\n".join(map("\t".join, rows))).docs
    except InputError as error:
        outcome = str(error)
        assert "a.conllu, line " in outcome
    else:
        assert [len(doc) for doc in docs] == [5, 3]
