"""Commands inherit their flags, and pass each one to their function."""

import inspect

import pytest

import spacy_neuralcls
from spacy_neuralcls.cli import COMMANDS
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.training.options import gather_options
from tests.support.commands import neuralcls


class CalledError(Exception):
    pass


@pytest.mark.parametrize(
    "command",
    [
        "train a.csv -o out",
        "distill a.csv -o out",
        "compare a.csv",
        "audit a.csv",
        "evaluate model a.csv",
        "diff old new a.csv",
        "select a.csv -o out.csv",
        "predict model a.csv",
        "convert a.csv out",
        "vectors encoder -o out",
    ],
)
def test_the_reading_flags_reach_the_function(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").touch()
    name = command.split()[0].replace("vectors", "make_vectors")
    function = getattr(spacy_neuralcls, name)

    def stand_in(**keywords):
        bound = inspect.signature(function).bind(**keywords).arguments
        gather_options(function, bound.get("settings", {}))
        raise CalledError(keywords.get("options") or ReadOptions.from_dict(keywords))

    monkeypatch.setattr(inspect.getmodule(function), name, stand_in)
    with pytest.raises(CalledError) as caught:
        neuralcls(*command.split(), "--text-column=2", "--no-header")
    assert caught.value.args == (ReadOptions(text_columns="2", no_header=True),)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_begins_with_what_the_command_does(name):
    first_words = COMMANDS[name].__doc__.split()[:4]
    assert " ".join(first_words) in neuralcls(name, "--help")
