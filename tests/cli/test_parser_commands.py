"""A parser through the commands, and classifiers over its trees."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import spacy
import srsly
from spacy.cli.train import train as spacy_train

from spacy_neuralcls.training import schedule
from spacy_neuralcls.trees import draw, get_parse, parse_trees, to_nltk
from spacy_neuralcls.workflows.evaluate import evaluate
from spacy_neuralcls.workflows.parse import draw_parses, parse
from tests.support import treebank
from tests.support.commands import neuralcls

pytestmark = pytest.mark.usefixtures("short_runs")

CONFIGS = Path(__file__).parents[2] / "configs"
LEFT = "(ROOT (S (NP (DT the) (NN bus)) (VP (VBD left)) (. .)))"
WAIT = "(ROOT (S (VP (VB Wait))))"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelines")
    treebank.parser().to_disk(folder / "parser")
    spacy.blank("en").to_disk(folder / "blank")
    return folder


@pytest.fixture
def parser(saved, tmp_path):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    return "parser"


@pytest.fixture
def sentiment():
    Path("grades.txt").write_text(treebank.sentiment_brackets(96))
    return "grades.txt"


def test_a_treebank_goes_through_every_command(monkeypatch):
    monkeypatch.setattr(schedule, "STEPS_FACTOR", 50)
    for seed, name in enumerate(["train", "dev", "test"]):
        Path(f"{name}.ptb").write_text(treebank.brackets(24, seed))
    output = neuralcls(
        "train", "train.ptb", "--dev=dev.ptb", "--task=parser", "--output=out"
    )
    assert "Bracket F: " in output
    neuralcls("evaluate", "out", "dev.ptb", "--json=dev.json", "--report=dev.html")
    scores = srsly.read_json("dev.json")
    reported = spacy.load("out/model-best").meta["performance"]
    assert scores["bracket_f"] == pytest.approx(reported["bracket_f"])
    assert scores["bracket_f"] > 0.9
    assert "Scores by label" in Path("dev.html").read_text("utf-8")
    documented = (CONFIGS.parent / "docs/reference/components.md").read_text("utf-8")
    assert all(f"`{key}`" in documented for key in scores)

    output = neuralcls(
        "evaluate", "out", "train.ptb", "--json=t.json", "--report=t.html"
    )
    [warning] = srsly.read_json("t.json")["warnings"]
    learned = spacy.load("out/model-best").meta["neuralcls"]["rows"]
    assert f"trained on {learned / 24:.0%} of these texts" in warning
    assert warning in output
    assert warning in Path("t.html").read_text("utf-8")


@pytest.mark.parametrize("task", ["parser", "textcat"])
def test_gold_tokens_are_scored_with_the_vectors(task, sentiment, monkeypatch):
    monkeypatch.setattr(schedule, "PARSER_MIN_STEPS", 8)
    monkeypatch.setattr(schedule, "STEPS_FACTOR", 2)
    nlp = spacy.blank("en")
    nlp.vocab.set_vector("the", np.ones(4, dtype="f"))
    nlp.to_disk("vectors")
    Path("train.ptb").write_text(treebank.brackets(24, 0))
    source = ["train.ptb"] if task == "parser" else [sentiment, "--trees=gold"]
    options = f"--task={task}", "--vectors=vectors", "--output=out"
    assert "On the dev set" in neuralcls("train", *source, *options)


def test_arguments_of_the_wrong_kind_are_named(parser):
    doc = treebank.parser()("the bus left.")
    for call, cause in [
        (lambda: next(parse(parser, "the bus")), "one string"),
        (lambda: draw_parses(parser, ["the bus"], "tree.png"), "end in .svg"),
        (lambda: draw(doc[:]), "found a Span"),
        (lambda: to_nltk(get_parse(doc)), "found a list"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_the_report_draws_mistakes_as_text(parser):
    Path("odd.ptb").write_text("(S (X<b> (DT the) (NN <script>)) (VP (VBD left)))")
    output = neuralcls("evaluate", parser, "odd.ptb", "--report=odd.html")
    assert "never seen in training" in output
    page = Path("odd.html").read_text("utf-8")
    assert page.count("<svg") == page.count("&lt;script&gt;") == 2
    assert "<script>" not in page

    evaluation = evaluate(parser, "odd.ptb")
    fragment, f = evaluation._repr_html_(), evaluation.scores["bracket_f"]
    assert repr(evaluation) == f"<ParserEvaluation of 1 text(s): bracket F {f:.1%}>"
    assert f"Bracket F: {f:.1%}" in fragment
    assert "X&lt;b&gt;" in fragment
    assert evaluation.warnings == []


def test_parse_prints_brackets_or_draws(parser):
    assert neuralcls("parse", parser, "the bus left. Wait").splitlines() == [LEFT, WAIT]
    Path("texts.csv").write_text("id,text\n1,the bus left.\n2,\n3,Wait\n")
    lines = neuralcls("parse", parser, "--file=texts.csv").splitlines()
    assert lines == [LEFT, "", "", WAIT]
    [tree] = parse_trees(neuralcls("parse", parser, "Return the item(s) now :)"))
    assert tree.words == ("Return", "the", "item(s", ")", "now", ":)")

    neuralcls("parse", parser, "--file=texts.csv", "--svg=trees.svg")
    texts = [e.text for e in ElementTree.parse("trees.svg").findall("{*}text")]
    assert texts.count("ROOT") == 2
    rows = neuralcls("predict", parser, "texts.csv").splitlines()
    assert rows == ["id,text,trees", f"1,the bus left.,{LEFT}", "2,,", f"3,Wait,{WAIT}"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("parse parser Wait --svg=t.ptb", "already exists"),
        ("parse parser Wait --file=t.ptb", "not both"),
        ("parse parser --file=t.ptb --svg=t.ptb --force", "replace the input"),
        ("parse parser --file=long.txt --svg=t.svg", "at most 5,000 words"),
        ("parse blank Wait", "no constituency_parser"),
        ("explain parser Wait", "this is a parser"),
        ("predict parser t.csv --top-k=2", "--top-k needs a classifier's"),
        ("evaluate parser t.csv", "a parser needs bracketed trees"),
        ("evaluate parser t.ptb --gold-trees", "tree encoder"),
        ("train flat.ptb --task=parser -o out", "labelled phrases"),
        ("train t.ptb --task=parser --arch=treelstm -o out", "--arch is bilstm or"),
        ("train t.csv --phrases -o out", "--phrases needs trees"),
        ("train t.csv --trees=gold -o out", "needs a tree for each text"),
        ("train t.csv --trees=lefty -o out", "balanced, left, right, gold"),
        ("train t.csv --trees=blank -o out", "no constituency_parser"),
        ("train t.csv --trees=left --arch=cnn -o out", "cnn is none"),
    ],
)
def test_misuse_is_named(parser, command, message):
    Path("t.ptb").write_text(treebank.brackets(24))
    Path("flat.ptb").write_text("(ROOT (A a) (B b))")
    Path("long.txt").write_text("a b\n" * 2501)
    Path("t.csv").write_text(
        "text,label\n" + "".join(f"t{i},{i % 2}\n" for i in range(20))
    )
    assert message in neuralcls(*command.split(), status=1)
    assert not Path("out").exists()


def test_gold_trees_reach_the_model_only_on_request(sentiment):
    # The English parser would find these very trees in the raw text.
    flags = "--trees=gold", "--phrases", "--lang=de"
    output = neuralcls("train", sentiment, *flags, "-o", "out")
    assert "labelled phrase(s)" in output
    for name, flags in {"gold": ["--gold-trees"], "raw": []}.items():
        neuralcls("evaluate", "out", "out/corpus/dev.spacy", f"--json={name}", *flags)
    gold, raw = (srsly.read_json(x)["cats_likelihood"] for x in ("gold", "raw"))
    reported = spacy.load("out/model-best").meta["performance"]["cats_likelihood"]
    assert gold == pytest.approx(reported, abs=1e-5)
    assert raw != pytest.approx(gold, abs=1e-5)


def test_a_classifier_carries_its_parser(parser, sentiment):
    neuralcls("train", sentiment, f"--trees={parser}", "--phrases", "-o", "out")
    shutil.rmtree(parser)
    [tree] = parse_trees(neuralcls("parse", "out", "the bus left."))
    labels, classes = zip(*(c.label.split(":") for c in tree.constituents), strict=True)
    assert labels == tuple(node.label for node in parse_trees(LEFT)[0].constituents)
    assert set(classes) <= set("012")
    neuralcls("parse", "out", "the bus left.", "--svg=tree.svg")
    assert len(ElementTree.parse("tree.svg").findall("{*}rect")) == 1 + len(labels)


@pytest.mark.parametrize(
    "name",
    [
        "parser_bilstm",
        "parser_cnn",
        "textcat_treelstm_phrases",
        "textcat_treelstm_constituents",
    ],
)
def test_the_shipped_configs_train(name, parser, sentiment):
    Path("t.ptb").write_text(treebank.brackets(12))
    is_parser = name.startswith("parser")
    neuralcls("convert", "t.ptb" if is_parser else sentiment, "t.spacy")
    overrides = {"paths.train": "t.spacy", "paths.dev": "t.spacy"}
    steps = 6 if is_parser else 24
    overrides |= {"training.max_steps": steps, "training.eval_frequency": steps}
    if "constituents" in name:
        overrides["paths.parser"] = parser
    spacy_train(CONFIGS / f"{name}.cfg", "out", overrides=overrides)
    nlp = spacy.load("out/model-best")
    assert nlp.meta["performance"]["bracket_f" if is_parser else "cats_accuracy"] > 0.3
    assert nlp("the bus left").spans["constituents"]
