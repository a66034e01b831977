"""spaCy's own commands, on the shipped configs and components."""

import re
from pathlib import Path

import pytest
import spacy
from spacy.cli import app
from spacy.cli.find_threshold import find_threshold
from spacy.tokens import DocBin
from typer.testing import CliRunner

from tests.support import pipelines, treebank
from tests.support.commands import neuralcls

CONFIGS = Path(__file__).parent.parent / "configs"
# This one sources a downloaded pipeline.
NAMES = sorted(
    {path.stem for path in CONFIGS.glob("*.cfg")} - {"textcat_treelstm_parser"}
)

pytestmark = pytest.mark.usefixtures("few_words")


def spacy_command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, vocab = tmp_path_factory.mktemp("data"), spacy.blank("en").vocab
    pipelines.write_corpus(folder / "rows.spacy", count=120)
    DocBin(docs=treebank.gold_docs(vocab, treebank.brackets(120))).to_disk(
        folder / "trees.spacy"
    )
    (folder / "grades.ptb").write_text(treebank.sentiment_brackets(120))
    neuralcls("convert", f"{folder}/grades.ptb", f"{folder}/grades.spacy")
    (folder / "lines.txt").write_text("my parcel is late\n" * 120)
    treebank.parser(2).to_disk(folder / "parser")
    return folder


def arguments(config, data):
    files = {"parser_": "trees.spacy", "phrases": "grades.spacy", "lm": "lines.txt"}
    path = data / next((files[x] for x in files if x in config.stem), "rows.spacy")
    found = ["--paths.train", path, "--paths.dev", path]
    for section in re.findall(r'\[(.*)\]\n.*\.Embed\.v\d"', config.read_text("utf-8")):
        found += [f"--{section}.rows", 500]
    return found + ["--paths.parser", data / "parser"] * ("constituents" in config.stem)


@pytest.mark.parametrize("name", NAMES)
def test_spacy_debug_accepts_each_config(name, data):
    config = CONFIGS / f"{name}.cfg"
    options = arguments(config, data)
    assert "Config is valid" in spacy_command("debug", "config", config, *options)
    assert "Corpus is loadable" in spacy_command("debug", "data", config, *options)
    last = spacy.util.load_config(config)["nlp"]["pipeline"][-1]
    assert "looks good" in spacy_command("debug", "model", config, last, *options)


@pytest.mark.parametrize(
    ("task", "scores"),
    [("ner", ["ents_f"]), ("tagger+textcat", ["tag_acc", "cats_accuracy"])],
)
def test_a_config_from_init_config_learns(task, scores, data, tmp_path):
    config = tmp_path / "config.cfg"
    neuralcls("init-config", str(config), "--task", task)
    steps = ["--training.max_steps", 40, "--training.eval_frequency", 40]
    # Small batches, since the texts are short.
    steps += ["--training.batcher.size", 60, "--training.optimizer.learn_rate", 0.01]
    spacy_command("train", config, "-o", tmp_path, *arguments(config, data), *steps)
    nlp = spacy.load(tmp_path / "model-best")
    found = nlp.evaluate(pipelines.examples(nlp, seed=1))
    assert min(found[score] for score in scores) > 0.9


def test_evaluate_shows_a_parsers_bracket_scores(data):
    table = spacy_command(
        "evaluate", data / "parser", data / "trees.spacy", "--spans-key", "constituents"
    )
    assert re.search(r"SPAN F +100\.00", table)
    assert re.search(r"NP +100\.00", table)


def test_find_threshold_tries_one_for_all_the_labels(tmp_path):
    nlp, _ = pipelines.neural(task="multilabel")
    pipelines.trained(nlp, data=pipelines.examples(nlp, 96, multi_label=True))
    nlp.to_disk(tmp_path / "model")
    dev = pipelines.write_corpus(tmp_path / "dev.spacy", multi_label=True, seed=1)
    best, score, tried = find_threshold(
        tmp_path / "model",
        dev,
        "neural_textcat",
        "threshold",
        "cats_macro_f",
        n_trials=3,
    )
    assert (best, tried[1.0]) == (0.5, 0)
    assert score > 0.9 > tried[0.0]
