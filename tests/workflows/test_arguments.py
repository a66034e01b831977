"""An argument of the wrong kind is named before any work is done."""

from functools import partial

import pytest

from spacy_neuralcls import ReadOptions, explain, init_config, train


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(train, "rows.csv", precision="0.9"), "`precision` must be a number"),
        (partial(explain, "model", 5), "`text` must be a string"),
        (partial(init_config, task="topics"), "`task` must be one of textcat"),
    ],
)
def test_the_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_read_options_show_only_what_was_given():
    assert repr(ReadOptions()) == "ReadOptions()"
    assert (
        repr(ReadOptions(text_columns="body")) == "ReadOptions(text_columns=('body',))"
    )
