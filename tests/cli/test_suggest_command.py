import pytest
import spacy
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from spacy_neuralcls.workflows import suggest as module
from tests.support.language_models import shared


def suggest(*arguments):
    arguments = ["suggest", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False, color=True)


def test_lists_words_with_their_probabilities(tmp_path):
    nlp = shared()
    nlp.to_disk(tmp_path / "model-best")
    expected = nlp.get_pipe("neural_lm").suggest(nlp("the dog gets"), 2)
    lines = suggest(tmp_path, "the dog gets", "-n", 2).stdout.splitlines()
    assert [line.split() for line in lines] == [[f"{p:.1%}", w] for w, p in expected]
    assert suggest(tmp_path, "").stdout.split()[1] == "the"


def test_a_word_stays_text(monkeypatch):
    # Training drops control characters, but a model saved earlier may hold them.
    monkeypatch.setattr(module, "suggest", lambda *_, count: [("\x1bcred", 0.5)])
    output = suggest("model", "go").stdout
    assert "\\x1bcred" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("folder", "cause"),
    [("", "expected one neural_lm, but found 0"), ("missing", "neither a trained")],
)
def test_another_model_is_refused(tmp_path, folder, cause):
    spacy.blank("xx").to_disk(tmp_path)
    result = suggest(tmp_path / folder, "the dog")
    assert result.exit_code == 1
    assert cause in result.stderr
