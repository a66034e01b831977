"""The shipped configs, through spaCy's own training."""

import shutil
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc
from spacy.training import Corpus, Example

from tests.support.pipelines import FILLERS, TEXT_ONLY, write_corpus

CONFIGS = Path(__file__).parent.parent / "configs"
PARSER_CONFIG = CONFIGS / "textcat_treelstm_parser.cfg"
METRICS = {"textcat": "cats_micro_f", "tagger": "tag_acc"}


@pytest.fixture
def run(tmp_path):
    """Trains a config briefly on tiny data, and returns the folder of model-best."""
    paths = {
        "paths.train": str(write_corpus(tmp_path / "train.spacy", count=96)),
        "paths.dev": str(write_corpus(tmp_path / "dev.spacy", seed=1)),
    }

    def run(config, **overrides):
        short = {"training.max_steps": 60, "training.eval_frequency": 30}
        train(config, tmp_path / "out", overrides=paths | short | overrides)
        return tmp_path / "out" / "model-best"

    return run


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    """A pipeline laid out like spaCy's own: a parser that listens to a tok2vec."""
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe(
        "parser", config={"min_action_freq": 1, "model": {"tok2vec": listener}}
    )
    gold = Doc(nlp.vocab, FILLERS[:3], heads=[1, 1, 1], deps=["det", "ROOT", "mod"])
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    folder = tmp_path_factory.mktemp("parser")
    nlp.to_disk(folder)
    return str(folder)


@pytest.mark.parametrize(("task", "lang"), [("textcat", "de"), ("tagger", "xx")])
def test_model_best_gives_the_score_that_training_reported(
    run, encoder, task, lang, tmp_path
):
    if task == "tagger" and encoder in TEXT_ONLY:
        pytest.skip(f"{encoder} has no state for a token")
    best = run(CONFIGS / f"{task}_{encoder.lower()}.cfg", **{"nlp.lang": lang})
    nlp = spacy.load(best)
    score = nlp.evaluate(list(Corpus(tmp_path / "dev.spacy")(nlp)))[METRICS[task]]
    assert nlp.lang == lang
    assert score == pytest.approx(nlp.meta["performance"][METRICS[task]])
    assert score > 0.85


def test_a_textcat_config_switches_to_multilabel(run, tmp_path):
    write_corpus(tmp_path / "train.spacy", count=96, multi_label=True)
    overrides = {"components.textcat.factory": "textcat_multilabel"}
    nlp = spacy.load(run(CONFIGS / "textcat_cnn.cfg", **overrides))
    cats = nlp("my parcel invoice").cats
    assert {label for label in cats if cats[label] > 0.5} == {"delivery", "billing"}


def test_divergence_stops_training_and_leaves_no_nan_model(run, encoder, tmp_path):
    # One sound step, so that there is a model to keep.
    rates = {"start": 0.001, "stop": 1e25, "compound": 1e28}
    overrides = {
        "training.optimizer.learn_rate": {"@schedules": "compounding.v1", **rates},
        "training.eval_frequency": 1,
    }
    embed = "embed.beside" if encoder == "CharCNN" else "embed"
    overrides[f"components.textcat.model.{embed}.rows"] = 100
    with pytest.raises(ValueError, match="learn_rate"):
        run(CONFIGS / f"textcat_{encoder.lower()}.cfg", **overrides)
    cats = spacy.load(tmp_path / "out" / "model-best")("late parcel").cats
    assert sum(cats.values()) == pytest.approx(1)


def test_the_parser_config_carries_its_parser(run, parser, tmp_path):
    source = shutil.copytree(parser, tmp_path / "source")
    best = run(PARSER_CONFIG, **{"paths.parser": str(source)})
    text = "please help my late parcel"
    heads = [token.head.i for token in spacy.load(source)(text)]
    shutil.rmtree(source)
    doc = spacy.load(best)(text)
    assert [token.head.i for token in doc] == heads
    assert doc.spans["constituents"]
    assert max(doc.cats, key=doc.cats.get) == "delivery"


@pytest.mark.parametrize(
    ("overrides", "setting"),
    [
        ({"components.parser.replace_listeners": []}, "replace_listeners"),
        ({"training.annotating_components": ["parser"]}, "annotating_components"),
        ({"training.annotating_components": ["tree_builder"]}, "annotating_components"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*W0")
def test_a_broken_source_of_trees_is_named(run, parser, overrides, setting):
    with pytest.raises(ValueError, match=setting):
        run(PARSER_CONFIG, **{"paths.parser": parser, **overrides})
