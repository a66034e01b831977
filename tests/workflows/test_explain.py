import html
import re

import numpy as np
import pytest
import spacy
from scipy.special import logit
from thinc.api import SGD

from spacy_neuralcls.architectures.perceptron.layer import activations
from spacy_neuralcls.workflows.explain import Explanation, explain
from tests.evaluation.test_evaluate import model
from tests.support import pipelines

TEXT = "please help my invoice today"


@pytest.mark.parametrize(
    ("arguments", "label", "link"),
    [
        (("textcat",), "billing", logit),
        (("textcat_multilabel",), "billing", logit),
        (("neural_textcat", "multilabel"), "billing", logit),
        (("neural_textcat", "regression"), "stars", np.array),
    ],
)
def test_a_weight_is_the_fall_when_the_word_is_deleted(arguments, label, link):
    nlp, words = model(*arguments), TEXT.split()
    shorter = [" ".join(words[:i] + words[i + 1 :]) for i in range(len(words))]
    whole, *rest = [doc.cats[label] for doc in nlp.pipe([TEXT, *shorter])]
    explanation = explain(nlp, TEXT)
    assert explanation.weights == pytest.approx(link(whole) - link(rest), abs=0.02)
    assert explanation.strongest(1)[0][0] == "invoice"
    assert explanation.answer == {label: pytest.approx(whole)}
    probability = None if label == "stars" else pytest.approx(whole)
    assert (explanation.label, explanation.confidence) == (label, probability)


def test_another_label_than_the_answer():
    explanation = explain(model("textcat"), TEXT, label="delivery")
    assert list(explanation.answer) == ["billing"]
    assert explanation.confidence < 0.5
    assert dict(explanation.strongest())["invoice"] < 0


def test_an_abstention_explains_the_likeliest_label():
    explanation = explain(model("neural_textcat", precision=0.95), "help")
    assert explanation.confidence > 1 / 3
    assert explanation.to_text().startswith("Answer: none, as the model is not sure")


@pytest.mark.parametrize("text", ["invoice", "\nMy  invoice,\tplease. "])
def test_a_stock_tree_model_and_odd_texts(text):
    nlp = pipelines.trained(pipelines.pipeline("TreeLSTM"), 1)
    explanation = explain(nlp, text)
    assert "".join(map(str.__add__, explanation.tokens, explanation.whitespace)) == text
    assert len(explanation.weights) == len(explanation.tokens)
    assert any(explanation.weights)


@pytest.mark.parametrize(
    ("factory", "text", "label", "message"),
    [
        ("textcat", " \n", None, "text is empty"),
        ("textcat", TEXT, "Billing", "no label 'Billing'. Did you mean 'billing'"),
        ("textcat", TEXT, "x", "It has 'delivery', 'billing', 'account'"),
        ("tagger", TEXT, None, "this is a tagger"),
    ],
)
def test_refusals(factory, text, label, message):
    with pytest.raises(ValueError, match=message):
        explain(model(factory), text, label=label)


HOSTILE = Explanation(
    tokens=("<script>", "{{x}}", "\x1b[2J"),
    whitespace=(" ", " ", ""),
    weights=(-1.0, 12.0, -9.0),
    label="<b>[bold]",
    confidence=0.75,
    answer={"<b>[bold]": 0.75},
    task="textcat",
)


def test_text_with_and_without_colour():
    plain = HOSTILE.to_text()
    assert plain.splitlines() == [
        "Answer: '<b>[bold]' (75.0%).",
        "",
        r"<script> {{x}} \x1b[2J",
        "",
        "Strongest words for and against '<b>[bold]' (75.0%), in log-odds:",
        "  +12.00  {{x}}",
        r"   -9.00  \x1b[2J",
        "   -1.00  <script>",
    ]
    coloured = HOSTILE.to_text(colour=True)
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    # The faint word is plain, and the word against is underlined too.
    pattern = r"\n<script> \x1b\[38;[\d;]+;75m\{\{x\}\}\x1b\[0m \x1b\[4;[\d;]+;208m"
    assert re.search(pattern, coloured)


def test_html_is_escaped_and_a_notebook_gets_no_style_sheet():
    page, fragment = HOSTILE.to_html(), HOSTILE._repr_html_()
    assert page.startswith("<!DOCTYPE html>")
    assert fragment in page
    assert "<style" not in fragment
    assert not re.search("<script|<b>|\x1b", page)
    assert html.escape("<script>") in fragment


def test_the_repr_is_one_short_line():
    assert repr(HOSTILE) == (
        r"<Explanation of '<b>[bold]' (75.0%): '{{x}}' +12.00, '\x1b[2J' -9.00, "
        "'<script>' -1.00>"
    )


def test_a_perceptrons_weights_are_changes_in_its_lead():
    nlp = spacy.blank("en")
    nlp.add_pipe("textcat", config={"model": pipelines.arch("Perceptron")})
    rule = SGD(1.0, L2=0.0, grad_clip=0.0, use_averages=False)
    pipelines.trained(nlp, 5, optimizer=rule)
    docs = [nlp.make_doc(text) for text in ("my parcel", "my")]
    values = activations(nlp.get_pipe("textcat").model, docs)
    leads = values[:, 0] - values[:, 1:].max(axis=1)
    weights = explain(nlp, "my parcel", label="delivery").weights
    assert weights[1] == pytest.approx(leads[0] - leads[1], rel=1e-4)
